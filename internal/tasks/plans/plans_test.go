package plans

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// A planner is a session that has entered the plan mode in a running turn.
type planner struct {
	*Service
	t       *testing.T
	tasks   *sessions.Service
	project string
	params  contract.SubmitPlanParams
}

func newPlanner(t *testing.T) *planner {
	store, bus := must(storage.Open(t.TempDir(), storage.Options{})), &events.Bus{}
	p := &planner{t: t, project: t.TempDir(), tasks: must(sessions.Open(store, bus, projects.New(store, bus), hclog.NewNullLogger()))}
	p.Service = must(Open(store, bus, p.tasks))
	p.tasks.BlockWhile(func(id string) bool { return p.Busy(id) })
	t.Cleanup(func() { p.Close(); p.tasks.Close(); store.Close() })
	id := must(p.tasks.Create(t.Context(), contract.CreateParams{ProjectPath: p.project})).Session.ID
	turn := must(p.tasks.BeginTurn(t.Context(), contract.BeginTurnParams{SessionID: id})).TurnID
	p.params = contract.SubmitPlanParams{
		PlanCall: contract.PlanCall{SessionID: id, TurnID: turn, ToolCallID: "call"}, Title: "Fix it", Markdown: "1. Fix\n", Question: "Shall I?",
	}
	must(p.Enter(p.params.PlanCall))
	return p
}

// submit returns a new proposal, and the params that approve it.
func (p *planner) submit() (contract.Proposal, contract.ResolvePlanParams) {
	proposal := must(p.Submit(p.params)).Proposal
	return proposal, contract.ResolvePlanParams{
		ProposalID: proposal.ID, SessionID: proposal.SessionID, TurnID: proposal.TurnID, ToolCallID: proposal.ToolCallID,
		Action: contract.PlanApprove, TargetPermissionMode: contract.PermissionAcceptEdits,
	}
}

func (p *planner) want(code contract.ErrorCode, err error) {
	p.t.Helper()
	if contract.CodeOf(err) != code || code == "" && err != nil {
		p.t.Errorf("got %q (%v), want %q", contract.CodeOf(err), err, code)
	}
}

func (p *planner) restart() {
	p.Close()
	p.Service = must(Open(p.store, p.bus, p.tasks))
}

func TestSubmitRefusals(t *testing.T) {
	p := newPlanner(t)
	for code, spoil := range map[contract.ErrorCode]func(*contract.SubmitPlanParams){
		"INVALID_PARAMS":          func(s *contract.SubmitPlanParams) { s.Kind = "agent" },
		"PLAN_SESSION_NOT_FOUND":  func(s *contract.SubmitPlanParams) { s.SessionID = "none" },
		"PLAN_INVALID_ARGUMENT":   func(s *contract.SubmitPlanParams) { s.Question = " \n" },
		"PLAN_MARKDOWN_TOO_LARGE": func(s *contract.SubmitPlanParams) { s.Markdown = strings.Repeat("x", maxMarkdown+1) },
		"PLAN_KIND_MISMATCH":      func(s *contract.SubmitPlanParams) { s.Kind = "goal" },
		"PLAN_APPROVAL_STALE":     func(s *contract.SubmitPlanParams) { s.TurnID = "old" },
	} {
		params := p.params
		spoil(&params)
		p.want(code, errOf(p.Submit(params)))
	}
	if left := must(os.ReadDir(p.project)); len(left) > 0 {
		t.Errorf("a refused call left %v", left)
	}
	if os.Symlink(".", filepath.Join(p.project, ".pi")) == nil {
		p.want("PLAN_ARTIFACT_PATH_UNSAFE", errOf(p.Submit(p.params)))
	}
}

func TestApproval(t *testing.T) {
	p := newPlanner(t)
	proposal, approve := p.submit()
	id := proposal.SessionID
	must(p.tasks.EndTurn(t.Context(), contract.EndTurnParams{TurnID: proposal.TurnID}))
	if shown := p.tasks.Live(id).Plan; shown == nil || shown.Markdown != p.params.Markdown {
		t.Errorf("showing %+v", shown)
	}
	for code, spoil := range map[contract.ErrorCode]func(*contract.ResolvePlanParams){
		"PLAN_NOT_FOUND":               func(r *contract.ResolvePlanParams) { r.ProposalID = "none" },
		"PLAN_INVALID_ACTION":          func(r *contract.ResolvePlanParams) { r.Action = "yes" },
		"PLAN_PERMISSION_MODE_INVALID": func(r *contract.ResolvePlanParams) { r.TargetPermissionMode = "inherit" },
		"PLAN_APPROVAL_STALE":          func(r *contract.ResolvePlanParams) { r.Version = new(2) },
	} {
		params := approve
		spoil(&params)
		p.want(code, errOf(p.Resolve(params)))
	}
	file := filepath.Join(p.project, proposal.Artifact.RelativePath)
	p.want("", os.Remove(file))
	p.want("PLAN_ARTIFACT_NOT_READY", errOf(p.Resolve(approve)))
	p.want("", os.WriteFile(file, []byte("1. Fax\n"), 0o600))
	p.want("PLAN_ARTIFACT_HASH_MISMATCH", errOf(p.Resolve(approve)))
	p.want("", os.WriteFile(file, []byte(proposal.Markdown), 0o600))

	first, again := must(p.Resolve(approve)), must(p.Resolve(approve))
	started := must(p.ClaimExecution(contract.ExecutionRef{ExecutionID: first.Execution.ID})).Execution
	if started.Plan != proposal.Markdown || first.Execution.ID != again.Execution.ID || p.tasks.Live(id).Plan != nil {
		t.Fatalf("started %+v", started)
	}
	approve.Action = contract.PlanReject
	p.want("PLAN_APPROVAL_CONFLICT", errOf(p.Resolve(approve)))

	configure := contract.ConfigureParams{ID: id, Mode: contract.ModeGoal}
	p.want("PLAN_CONFIGURATION_BLOCKED", errOf(p.tasks.Configure(t.Context(), configure)))
	for _, step := range [][2]string{{"done", "PLAN_EXECUTION_STATUS_INVALID"}, {completed, ""}, {completed, ""}, {interrupted, "PLAN_EXECUTION_CONFLICT"}} {
		p.want(contract.ErrorCode(step[1]), errOf(p.FinishExecution(contract.FinishExecutionParams{ExecutionID: started.ID, Status: step[0]})))
	}
	p.want("", errOf(p.tasks.Configure(t.Context(), configure)))
}

func TestNothingIsReplayedAfterARestart(t *testing.T) {
	p := newPlanner(t)
	first, approve := p.submit()
	p.restart()
	p.want("PLAN_APPROVAL_CONFLICT", errOf(p.Resolve(approve)))
	second, approve := p.submit()
	if first.Artifact.RelativePath == second.Artifact.RelativePath {
		t.Error("one plan's file replaced another's")
	}
	execution := must(p.Resolve(approve)).Execution
	p.restart()
	p.want("PLAN_EXECUTION_STALE", errOf(p.ClaimExecution(contract.ExecutionRef{ExecutionID: execution.ID})))
	if state := must(p.Resolve(approve)).Execution.State; state != interrupted || p.Busy("") {
		t.Errorf("the execution is %s", state)
	}
}

func TestUnansweredProposalEnds(t *testing.T) {
	p := newPlanner(t)
	proposal, approve := p.submit()
	overdue, _ := p.get(proposal.ID)
	overdue.ExpiresAt = overdue.CreatedAt - 60_000
	p.remember(overdue)
	p.want("PLAN_APPROVAL_TIMEOUT", errOf(p.Resolve(approve)))

	p.submit()
	if p.Withdraw(proposal.SessionID) == "" {
		t.Error("nothing was aborted")
	}
	list := must(p.Pending(contract.SessionFilter{SessionID: proposal.SessionID}))
	if len(list.Plans) > 0 || list.State != "planning" || p.tasks.Live(proposal.SessionID).Plan != nil {
		t.Errorf("got %+v", list)
	}
}

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{"../Add OAuth 2!": "add-oauth-2", "École 修复": "École-修复", "?": "", strings.Repeat("a", 70): strings.Repeat("a", 64)} {
		if got := slug(title); got != want {
			t.Errorf("slug(%q) = %q, want %q", title, got, want)
		}
	}
}

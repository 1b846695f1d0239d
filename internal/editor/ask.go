package editor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// errDismissed says that the editor closed a request and chose nothing.
var errDismissed = errors.New("the request was dismissed")

// putQuestions asks the editor about all that waits for the user, and withdraws what no longer does.
func (t *thread) putQuestions() {
	waiting := map[string]bool{}
	// begin returns the context in which to ask, or nil if the editor has been asked.
	begin := func(id string) (ctx context.Context) {
		waiting[id] = true
		if _, asked := t.asking[id]; !asked {
			ctx, t.asking[id] = context.WithCancel(t.ctx)
		}
		return ctx
	}
	for _, request := range t.activity.Approvals {
		if ctx := begin(request.RequestID); ctx != nil {
			go t.askForApproval(ctx, request, t.subjectOf(request))
		}
	}
	if plan := t.activity.Plan; plan != nil && t.turnID == "" {
		if ctx := begin(plan.ID); ctx != nil {
			go t.askAboutPlan(ctx, *plan)
		}
	}
	for id, withdraw := range t.asking {
		if !waiting[id] {
			if delete(t.asking, id); withdraw != nil {
				withdraw()
			}
		}
	}
}

// subjectOf returns the call that a request is about, which it shows if need be.
func (t *thread) subjectOf(request contract.PermissionRequest) acp.ToolCallUpdate {
	call := acp.SessionUpdateToolCall{ToolCallId: acp.ToolCallId(request.RequestID), Title: cmp.Or(valueOf(request.Dialog).Title, request.ToolName)}
	if r := t.rows[request.ToolCallID]; r != nil {
		if !r.announced { // a subagent's
			t.showCall(r)
		}
		call = t.callOf(&r.Message)
	}
	about := acp.ToolCallUpdate{ToolCallId: call.ToolCallId, Title: acp.PatchSet(call.Title), Kind: acp.PatchSet(cmp.Or(call.Kind, acp.ToolKindOther))}
	if request.Dialog == nil {
		about.RawInput, about.Content = acp.PatchSet(request.ArgsPreview), acp.PatchSet(t.detailsOf(request))
		if request.Path != "" {
			about.Locations = acp.PatchSet([]acp.ToolCallLocation{t.locate(request.Path, request.Diff)})
		}
	}
	return about
}

func (t *thread) askForApproval(ctx context.Context, request contract.PermissionRequest, about acp.ToolCallUpdate) {
	answer, err := t.decide(ctx, request, about)
	unlock := t.lock()
	own := t.own.running()
	// Whoever answered, this takes the editor's buttons away.
	if r := t.rows[request.ToolCallID]; r != nil {
		t.showCall(r)
	} else if string(about.ToolCallId) == request.RequestID {
		t.send(acp.UpdateToolCall(about.ToolCallId, acp.WithUpdateStatus(acp.ToolCallStatusCompleted)))
	}
	unlock()
	switch {
	case err != nil && (ctx.Err() != nil || !own || t.link.gone()): // it is left to the other windows
	case errors.Is(err, errDismissed): // which the protocol keeps for a cancelled turn
		t.report("The turn was not stopped", t.stopOwn(t.ctx))
	default:
		t.report("The editor gave no answer, which counts as a denial", reasonOf(err))
		answer.RequestID = request.RequestID
		_, err = contract.PermissionsResolve.Call(t.ctx, t.host, answer)
		t.report("The answer did not arrive", err)
	}
}

// reasonOf returns an editor's error without the JSON that the SDK prints around it.
func reasonOf(err error) error {
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

// detailsOf returns all that the user should see before allowing a call.
func (t *thread) detailsOf(request contract.PermissionRequest) (content []acp.ToolCallContent) {
	switch {
	case request.Diff != nil:
		content = t.diffsOf(request.Path, request.Diff)
	case request.Command != "":
		content = append(content, markdown(fenced(request.Command)))
	case request.Path != "":
		content = append(content, markdown(fenced(request.Path)))
	}
	if args := request.ShownArgs(); args != "" {
		content = append(content, markdown(fenced(args)))
	}
	if request.Reason != "" {
		content = append(content, markdown(plain(request.Reason)))
	}
	return content
}

// decide returns the user's answer to a request. With an error, that is a denial.
func (t *thread) decide(ctx context.Context, request contract.PermissionRequest, about acp.ToolCallUpdate) (contract.ResolveParams, error) {
	if request.Dialog != nil {
		answer, err := t.askDialog(ctx, *request.Dialog, about)
		if answer == nil {
			return contract.ResolveParams{Decision: contract.Deny}, err
		}
		return contract.ResolveParams{Decision: contract.AllowOnce, Answer: answer}, nil
	}
	kinds := map[contract.Decision]acp.PermissionOptionKind{contract.AllowOnce: acp.PermissionOptionKindAllowOnce, contract.Deny: acp.PermissionOptionKindRejectOnce}
	var options []acp.PermissionOption
	for _, a := range request.AllAnswers() {
		options = append(options, option(string(a.Decision), a.Label, cmp.Or(kinds[a.Decision], acp.PermissionOptionKindAllowAlways)))
	}
	chosen, err := t.choose(ctx, about, options)
	return contract.ResolveParams{Decision: cmp.Or(contract.Decision(chosen), contract.Deny)}, err
}

func (t *thread) askAboutPlan(ctx context.Context, plan contract.Proposal) {
	var options []acp.PermissionOption
	for _, mode := range contract.PermissionModes() {
		kind := acp.PermissionOptionKindAllowAlways
		if mode == contract.PermissionAsk {
			kind = acp.PermissionOptionKindAllowOnce
		}
		options = append(options, option(string(mode), "Approve: "+strings.ToLower(labelOf(string(mode))), kind))
	}
	options = append(options, option(string(contract.PlanReject), "Reject", acp.PermissionOptionKindRejectOnce))
	chosen, err := t.choose(ctx, acp.ToolCallUpdate{
		ToolCallId: acp.ToolCallId(plan.ToolCallID), Title: acp.PatchSet(contract.PrintableLine(plan.Title)), Kind: acp.PatchSet(acp.ToolKindSwitchMode),
		Content: acp.PatchSet([]acp.ToolCallContent{markdown(plan.Markdown), markdown(plain(plan.Question))}),
	}, options)

	// The lock keeps a waiting prompt from seeing the plan gone before its work has begun.
	defer signal(t.progress)
	defer t.lock()()
	if err == nil {
		p := contract.ResolvePlanParams{ProposalID: plan.ID, SessionID: t.id, TurnID: plan.TurnID, ToolCallID: plan.ToolCallID, Version: &plan.Version, Action: contract.PlanReject}
		if chosen != string(contract.PlanReject) {
			p.Action, p.TargetPermissionMode = contract.PlanApprove, contract.PermissionMode(chosen)
		}
		if _, err = contract.PlansResolve.Call(t.ctx, t.host, p); err != nil {
			t.note("The plan was not answered: " + err.Error())
		}
	}
	if withdraw := t.asking[plan.ID]; withdraw != nil {
		withdraw()
		t.asking[plan.ID] = nil // a plan with no answer waits on in the other windows
	}
}

func option(id, name string, kind acp.PermissionOptionKind) acp.PermissionOption {
	return acp.PermissionOption{OptionId: acp.PermissionOptionId(id), Name: contract.PrintableLine(name), Kind: kind}
}

// choose returns the id of the option that the user chose. The request is withdrawn when ctx ends.
func (t *thread) choose(ctx context.Context, about acp.ToolCallUpdate, options []acp.PermissionOption) (string, error) {
	about.Status = acp.PatchSet(acp.ToolCallStatusPending)
	reply, err := t.link.conn.RequestPermission(ctx, acp.RequestPermissionRequest{SessionId: acp.SessionId(t.id), ToolCall: about, Options: options})
	switch chosen := reply.Outcome.Selected; {
	case err != nil:
		return "", err
	case chosen == nil:
		return "", errDismissed
	case !slices.ContainsFunc(options, func(o acp.PermissionOption) bool { return o.OptionId == chosen.OptionId }):
		return "", errors.New("the editor chose an option that was not offered")
	default:
		return string(chosen.OptionId), nil
	}
}

// report notes an error, unless it only says that another window was first.
func (t *thread) report(what string, err error) {
	if err != nil && contract.CodeOf(err) != contract.CodeNotFound {
		defer t.lock()()
		t.note(what + ": " + err.Error())
	}
}

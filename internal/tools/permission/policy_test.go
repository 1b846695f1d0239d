//go:build unix

package permission_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/builtin"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

func newRig(t *testing.T, mode contract.PermissionMode) *toolstest.Rig {
	r := toolstest.New(t, mode)
	r.Use(&builtin.Source{Review: r.Review, Shell: toolstest.Shell, DeniedReads: r.Permissions.DeniedReads})
	r.Use(builtin.AskUser(r.Permissions))
	return r
}

// rules reads patterns between commas. One that starts with ! denies.
func rules(list string) (all []contract.Rule) {
	for text := range strings.SplitSeq(list, ", ") {
		if pattern, deny := strings.CutPrefix(text, "!"); pattern != "" {
			all = append(all, contract.Rule{Pattern: pattern, Deny: deny})
		}
	}
	return all
}

// decide says what becomes of a call that is written as "TOOL SUBJECT": it runs, asks or is denied.
func decide(r *toolstest.Rig, call string, own []contract.Rule) string {
	return decideIn(r, r.Task(), call, own)
}

func decideIn(r *toolstest.Rig, task tools.Task, call string, own []contract.Rule) string {
	name, subject, _ := strings.Cut(call, " ")
	request := tools.Request{Session: task.Session, Scope: task.Scope, Tool: name, Rules: own, Unattended: true}
	request.Effect = map[string]tools.Effect{
		"Bash": tools.Exec, "pwsh": tools.Exec, "Read": tools.Read, "Grep": tools.Read, "Edit": tools.Write, "Write": tools.Write, "Fetch": tools.Remote,
	}[name]
	switch name {
	case "Bash":
		request.Command, request.Shell = subject, toolstest.Shell()
	case "pwsh":
		request.Command, request.Shell = subject, &contract.Shell{Dialect: "powershell"}
	case "Fetch":
		request.Host = subject
	case "Read", "Grep", "Edit", "Write":
		request.Place, _ = task.Resolve(subject)
	}
	switch err := r.Permissions.Approve(r.Context(), request); {
	case err == nil:
		return "runs"
	case strings.Contains(err.Error(), "nobody"):
		return "asks"
	}
	return "denied"
}

func TestWhatRunsUnasked(t *testing.T) {
	r := newRig(t, "")
	t.Setenv("HOME", r.Home)
	for line := range strings.Lines(strings.TrimSpace(`
		agent ask          |                          | Bash ls -l; pwd          | runs
		agent ask          |                          | Bash ls ..               | asks
		agent accept-edits |                          | Bash echo a > f          | asks
		agent ask          | go test *                | Bash go test ./... && ls | runs
		agent ask          | Bash(go test:*)          | Bash go test ./...       | runs
		agent ask          | go test *                | Bash go test; rm f       | asks
		agent ask          | go test *                | Bash go test > f         | asks
		agent ask          | go test *, Write(*.log)  | Bash go test > a/b.log   | runs
		agent accept-edits | go test *                | Bash go test > f         | runs
		agent accept-edits | go test *                | Bash go test > .git/f    | asks
		agent accept-edits | go test *, !Write(f)     | Bash go test > f         | asks
		agent ask          | Bash                     | Bash rm f > ../g         | runs
		agent ask          | 'Bash'                   | Bash rm f                | asks
		agent ask          | git *, !git push *       | Bash git add f; git push | denied
		agent auto         | !git push *              | Bash ls && git push      | denied
		agent auto         | !git push *              | Bash git $X              | asks
		agent auto         | !git push *              | Bash git add $X          | runs
		agent ask          | !ls *                    | Bash ls                  | denied
		agent ask          | go test *                | pwsh go test             | asks
		agent auto         | !git push *              | pwsh git push            | denied
		agent auto         | !git push *              | pwsh & 'GIT.exe' push    | asks
		plan  auto         |                          | Bash ls; pwd             | runs
		plan  auto         |                          | Bash touch f             | asks
		goal  auto         | touch *                  | Bash touch f             | asks
		plan  auto         | !ls *                    | Bash ls                  | denied
		plan  auto         |                          | Fetch go.dev             | runs
		agent ask          | Edit                     | Edit f                   | runs
		agent ask          | Edit                     | Edit ../f                | asks
		agent ask          | Edit                     | Edit .git/config         | asks
		agent accept-edits |                          | Edit sub/.GIT            | asks
		agent accept-edits |                          | Edit .berth/config.toml  | asks
		agent accept-edits |                          | Edit .gitignore          | runs
		agent ask          | Edit(./docs/)            | Edit docs/a/b.md         | runs
		agent ask          | Edit(docs/**)            | Edit docs/../f           | asks
		agent ask          | Read(~/notes/**)         | Read ../home/notes/a     | runs
		agent ask          | Read(**)                 | Read ../home/notes/a     | asks
		agent auto         | !Read(.env*)             | Read sub/.ENV.local      | denied
		agent auto         | !Read(.env)              | Grep .env                | denied
		agent ask          | !Read(.env)              | Bash cat .env            | asks
		agent ask          | !Read(.env)              | Bash wc < sub/.env       | asks
		agent ask          | !Read(.env)              | Bash cat f               | runs
		agent ask          | !Read(.env)              | Bash grep -r key .       | asks
		agent ask          | !Read(.env), rg *        | Bash rg key              | runs
		agent ask          | !Read(~/.ssh)            | Bash grep -r key .       | runs
		agent ask          | !Read(~/../**/.env)      | Bash grep -r key .       | asks
		agent ask          | !Read(/**/.env)          | Bash grep -r key .       | asks
		agent ask          | !Edit(.env)              | Bash grep -r key .       | runs
		agent auto         | !Edit(go.sum)            | Write go.sum             | denied
		agent auto         | !Write(gen/**)           | Edit gen/a.go            | denied
		agent auto         | !Edit(go.sum)            | Read go.sum              | runs
		agent accept-edits | go test *, !Edit(f)      | Bash go test > f         | asks
		agent ask          | Edit(f)                  | Write f                  | asks
		agent auto         | !Edit                    | Edit f                   | denied
		agent ask          | Fetch(*.go.dev)          | Fetch PKG.go.dev         | runs
		agent ask          | Fetch(domain:go.dev)     | Fetch go.dev.example     | asks
		agent ask          | Fetch(go.dev)            | Fetch go.dev:81          | asks
		agent auto         | !Fetch(go.dev)           | Fetch go.dev.:81         | denied
		agent ask          | mcp__docs__*             | mcp__docs__find          | runs
		agent ask          | mcp__docs__*             | mcp__db__drop            | asks
		agent ask          | *                        | mcp__db__drop            | asks
		agent auto         | !mcp__*__drop            | mcp__db__drop            | denied`)) {
		cells := strings.Split(line, "|")
		modes := strings.Fields(cells[0])
		r.OK(r.Sessions.SetMode(r.ID, contract.Mode(modes[0]), contract.PermissionMode(modes[1])))
		r.Config.Rules = rules(strings.TrimSpace(cells[1]))
		if got := decide(r, strings.TrimSpace(cells[2]), nil); got != strings.TrimSpace(cells[3]) {
			t.Errorf("%s, but it %s", strings.Join(strings.Fields(line), " "), got)
		}
	}
}

func TestNoToolShowsAFileThatMayNotBeRead(t *testing.T) {
	r := newRig(t, "accept-edits")
	r.Config.Rules, r.Unattended = rules("!Read(.env), !Edit(lock)"), true
	r.Put("sub/.env", "TOKEN=secret\n")
	r.Put("sub/a", "TOKEN=public\n")
	r.Want(r.Run("Edit", `{"path":"sub/.env","old_string":"TOKEN=guess","new_string":"TOKEN="}`), contract.MessageDenied, "!secret")
	r.Want(r.Run("Grep", `{"pattern":"TOKEN"}`), contract.MessageComplete, "public", "!secret", "1 file that a rule")
	r.Want(r.Run("Bash", `{"command":"grep -r TOKEN sub"}`), contract.MessageDenied, "!secret")

	// A rule holds under the name that it gives, though that is a link's.
	r.Put("kept/values", "TOKEN=secret\n")
	r.OK(os.Symlink("kept/values", filepath.Join(r.Project, ".env")))
	r.OK(os.Symlink("sub", filepath.Join(r.Project, "lock")))
	r.Want(r.Run("Read", `{"path":".env"}`), contract.MessageDenied)
	r.Want(r.Run("Bash", `{"command":"cat .env"}`), contract.MessageDenied)
	r.Want(r.Run("Write", `{"path":"lock/b","content":"x"}`), contract.MessageDenied)
}

func TestATurnsOwnRulesCountInPlan(t *testing.T) {
	r := newRig(t, "ask")
	r.OK(r.Sessions.SetMode(r.ID, contract.ModePlan, ""))
	if got := decide(r, "Bash go test", rules("go test *")); got != "runs" {
		t.Errorf("it %s", got)
	}
}

func TestTheProtocolKeepsItsDecisions(t *testing.T) {
	r := newRig(t, "ask")
	r.Config.Rules = rules("make *, !git push *")
	task := r.Task()
	for command, want := range map[string]contract.Decision{"ls": "", "make all": "allow-once", "make; make": "", "git push": "deny"} {
		request := tools.Request{Session: task.Session, Scope: task.Scope, Tool: "Bash", Effect: tools.Exec, Access: tools.Access{Command: command, Shell: toolstest.Shell()}}
		if got := r.Permissions.Evaluate(t.Context(), request); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAnswersAtARequest(t *testing.T) {
	r := newRig(t, "ask")
	request, row := r.Ask("Bash", `{"command":"touch a && mkdir b"}`)
	if request.Rule != "" || !slices.Equal(request.Patterns, []string{"touch *", "mkdir *"}) || request.OffersAcceptEdits {
		t.Errorf("the request is %+v", request)
	}
	r.Answer(request, contract.AllowPatterns)
	r.Want(row(), contract.MessageComplete)
	r.Want(r.Run("Bash", `{"command":"mkdir c"}`), contract.MessageComplete)

	request, row = r.Ask("Bash", `{"command":"rm a"}`)
	r.Answer(request, contract.AcceptEdits) // which is not on offer
	r.Want(row(), contract.MessageDenied)

	request, row = r.Ask("Write", `{"path":"f","content":"1"}`)
	r.OK(r.Permissions.Resolve(contract.ResolveParams{RequestID: request.RequestID, Decision: contract.Deny, Message: "call it g"}))
	r.Want(row(), contract.MessageDenied, "call it g")

	r.Sessions.OnModesChosen(r.Permissions.ClearGrants) // as the host does
	request, row = r.Ask("Bash", `{"command":"rm a"}`)
	r.Answer(request, contract.AllowSession)
	r.Want(row(), contract.MessageComplete)

	request, row = r.Ask("Write", `{"path":"g","content":"1"}`)
	r.Answer(request, contract.AcceptEdits)
	r.Want(row(), contract.MessageComplete)
	r.Want(r.Run("Write", `{"path":"h","content":"1"}`), contract.MessageComplete)
	if grants := r.Permissions.Grants(r.ID); len(grants) != 1 {
		t.Errorf("after accepting edits, the grants are %v", grants)
	}
}

func TestAWaitingRequestFollowsTheModeAndTheRules(t *testing.T) {
	r := newRig(t, "ask")
	_, row := r.Ask("Bash", `{"command":"touch a"}`)
	r.OK(r.Permissions.SetMode(r.ID, contract.PermissionAcceptEdits))
	r.OK(r.Permissions.AddRules(contract.Group(r.Project), true, "touch *"))
	r.Want(row(), contract.MessageDenied, `rule "touch *"`)

	_, row = r.Ask("Bash", `{"command":"mkdir a"}`)
	r.OK(r.Permissions.SetMode(r.ID, contract.PermissionAuto))
	r.Want(row(), contract.MessageComplete)
	if open := r.Sessions.Live(r.ID).Approvals; len(open) > 0 {
		t.Errorf("still open: %v", open)
	}
}

func TestRulesFromFiles(t *testing.T) {
	r := newRig(t, "")
	user := filepath.Join(r.Home, "config.toml")
	service, err := settings.Open(t.Context(), r.Permissions.Store, &events.Bus{}, settings.Options{UserFile: user, ProjectsChanged: func() {}})
	r.OK(err)
	service.Declare(permission.Section{})
	r.Permissions.Config = func(project contract.Group) permission.Config { return permission.ConfigOf(service.For(project)) }
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(decide(r, "Bash make", nil), " ", decide(r, "Bash go vet", nil), " ", decide(r, "Bash make deploy", nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.OK(os.WriteFile(user, []byte(`allow = ["make *"]`), 0o600))
	r.Put(".berth/config.toml", "allow = ['go *']\ndeny = ['make deploy']")
	expect("runs asks denied")
	project := contract.Group(r.Project)
	r.OK(service.Trust(project, service.Report(project, nil).Trust.Digest))
	expect("runs runs denied")

	// Rules that cannot be read must not stop denying.
	tooLong := "deny = ['make deploy']" + strings.Repeat("\n", 1<<20)
	for _, broken := range []string{`deny = ["make deploy", "a; b"]`, `deny = ["make deploy"`, "[compaction]\ndeny = ['make deploy']", tooLong} {
		r.Put(".berth/config.toml", broken)
		expect("asks asks asks")
	}
}

func TestAskUser(t *testing.T) {
	r := newRig(t, "auto")
	answer := func(request contract.PermissionRequest, a string) error {
		p := contract.ResolveParams{RequestID: request.RequestID, Decision: contract.AllowOnce}
		r.OK(json.Unmarshal([]byte(a), &p.Answer))
		return r.Permissions.Resolve(p)
	}
	for _, test := range []struct{ args, refused, answer, want string }{
		{`{"question":"Which?","choices":["Red",2]}`, `{"item":"9"}`, `{"item":"1"}`, "2"},
		{`{"question":"Which?","options":[{"label":"Red","description":"Warm"}]}`, `null`, `{"text":"Green"}`, "Green"},
		{`{"question":"Which?","choices":["A","B","C"],"multiSelect":true}`, `{"button":"x"}`, `{"button":"answer","values":{"0":"true","2":"true","own":"D"}}`, "A; C; D"},
		{`{"question":"Why?"}`, `{"button":"answer"}`, `{"button":"answer","values":{"own":"Because"}}`, "Because"},
	} {
		request, row := r.Ask("AskUser", test.args)
		if err := answer(request, test.refused); contract.CodeOf(err) != contract.CodeInvalidParams {
			t.Errorf("%s answered with %s: %v", test.args, test.refused, err)
		}
		r.OK(answer(request, test.answer))
		r.Want(row(), contract.MessageComplete, "=The user answered: "+test.want)
	}
	request, row := r.Ask("AskUser", `{"question":"Why?"}`)
	r.Answer(request, contract.Deny)
	r.Want(row(), contract.MessageComplete, "declined")
	r.Want(r.Run("AskUser", `{"question":" "}`), contract.MessageError, "blank")
	r.Unattended = true
	r.Want(r.Run("AskUser", `{"question":"Why?"}`), contract.MessageComplete, "nobody")
}

func TestADenyRuleBindsAWorktreeAndItsProjectAlike(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	task := r.Task()
	project := string(task.Session.Group)
	task.Session.Folder = t.TempDir()
	task.Scope.Project = task.Session.Folder
	for _, c := range [][3]string{
		{"!Read(.env)", "Read " + project + "/.env", "denied"},
		{"!Read(.env)", "Read " + project + "/../.env", "runs"},
		{"!Edit(docs/**)", "Write " + project + "/docs/a", "denied"},
		{"!Edit(docs/**)", "Write " + project + "/sub/docs/a", "runs"},
		{"!Edit(" + project + "/go.sum)", "Edit go.sum", "denied"},
		{"!Edit(" + project + "/go.sum)", "Edit go.mod", "runs"},
	} {
		if got := decideIn(r, task, c[1], rules(c[0])); got != c[2] {
			t.Errorf("%s, %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
	task.Session.PermissionMode = contract.PermissionAsk
	if got := decideIn(r, task, "Bash cat .env", rules("!Read("+project+"/.env)")) + " " + decideIn(r, task, "Edit "+project+"/docs/a", rules("Edit(docs/**)")); got != "asks asks" {
		t.Errorf("a command that shows the file, and an edit that only a rule for the worktree allows: %s", got)
	}
}

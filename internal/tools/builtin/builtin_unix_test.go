//go:build unix

package builtin

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/pkg/contract"
)

const (
	done   = contract.MessageComplete
	failed = contract.MessageError
	denied = contract.MessageDenied
)

func sourceOn(r *toolstest.Rig) *Source {
	s := &Source{Review: r.Review, Shell: toolstest.Shell}
	r.Cleanup(func() { s.Jobs.Close() })
	return s
}

func newRig(t testing.TB, mode contract.PermissionMode) *toolstest.Rig {
	r := toolstest.New(t, mode)
	r.Use(sourceOn(r))
	return r
}

func TestConformance(t *testing.T) {
	site, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page") })
	toolstest.TestSource(t, func(r *toolstest.Rig) tools.Source {
		r.Put("f", "old\n")
		return sourceOn(r)
	}, map[string]string{
		"TodoWrite": `{"todos":[{"content":"x"}]}`,
		"WebFetch":  at(site),
		"Read":      `{"path":"f"}`,
		"Glob":      `{}`,
		"Grep":      `{"pattern":"old"}`,
		"Write":     `{"path":"g","content":"new"}`,
		"Edit":      `{"path":"f","old_string":"old","new_string":"new"}`,
		"Job":       `{}`,
		"Bash":      `{"command":"touch g"}`,
	})
}

func TestNoProject(t *testing.T) {
	r := newRig(t, "ask")
	r.OK(os.Remove(r.Project))
	r.Want(r.Run("Write", `{"path":"f","content":""}`), failed, "is missing")
	r.NewTask("")
	r.Want(r.Run("Bash", `{"command":"pwd"}`), failed, "no project")
	r.ByUser = true
	r.Want(r.Run("Bash", `{"command":"pwd"}`), done, r.Sessions.ScratchDir(r.ID)+"\n")
}

func TestUnattendedRunsOnlyWhatNeedsNoApproval(t *testing.T) {
	r := newRig(t, "accept-edits")
	r.Unattended = true
	r.OK(os.Symlink(r.Home+"/new", r.Project+"/dangling"))
	for _, test := range []struct {
		name, args string
		status     contract.MessageStatus
	}{
		{"Write", `{"path":"in","content":""}`, done},
		{"Write", `{"path":"$BERTH_SCRATCH_DIR/a/b","content":""}`, done},
		{"Write", `{"path":"dangling","content":""}`, denied},
		{"Write", `{"file_path":"../home/new","content":""}`, denied},
		{"Write", `{"path":"~/new","content":""}`, denied},
		{"Edit", `{"path":"../home/missing","old_string":"a","new_string":""}`, denied},
		{"Grep", `{"pattern":"x","path":".."}`, denied},
		{"Glob", `{"pattern":"../*"}`, denied},
		{"Grep", fmt.Sprintf(`{"pattern":"x","glob":"%s/*"}`, r.Home), denied},
		{"Bash", `{"command":"touch ../home/new"}`, denied},
		{"Bash", `{}`, failed},
		{"Nope", `{}`, failed},
	} {
		r.Want(r.Run(test.name, test.args), test.status)
	}
	r.WantFile("../home/new", "absent")
}

func TestAlwaysAllow(t *testing.T) {
	r := newRig(t, "ask")
	request, row := r.Ask("Bash", `{"command":"touch  'hi'"}`)
	r.Answer(request, contract.AllowAlways)
	r.Want(row(), done)
	r.Unattended = true
	check := func(command string, status contract.MessageStatus) {
		t.Helper()
		r.Want(r.Run("Bash", fmt.Sprintf(`{"command":%q}`, command)), status)
	}
	r.NewTask(r.Home)
	check("touch hi", denied)
	r.NewTask(r.Project)
	check("touch hi", done)
	check("touch hi there", denied)
	check("touch hi > f", denied)
	if found, err := r.Permissions.DeleteRule(contract.Group(r.Project), false, `touch "hi"`); !found {
		t.Errorf("there was no rule to delete: %v", err)
	}
	check("touch hi", denied)
}

func TestADeniedEditShowsWhatWasProposed(t *testing.T) {
	r := newRig(t, "ask")
	request, result := r.Ask("Write", `{"file_path":"f","content":"new\n"}`)
	r.Answer(request, contract.Deny)
	row := result()
	r.Want(row, denied)
	if card := row.Card(); card.Subject != "f" || card.Proposed == nil || card.Proposed.Additions != 1 || card.CanUndo {
		t.Errorf("the card is %+v", card)
	}
}

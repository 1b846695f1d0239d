package host

import (
	"fmt"
	"os"
	"testing"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// These try the parts of a window that the in-memory host has no methods for.

// openWindow shows a new task "s" of a project.
func openWindow(t *testing.T, project string) (*wire, *contract.Window) {
	h := open(t, t.TempDir())
	w := connect(t, h, &rpc.Peer{})
	must(contract.SessionCreate.Call(t.Context(), w.Client, contract.CreateParams{ID: "s", ProjectPath: project}))
	bench := contract.Open(t.Context(), contract.NewClient(dial(h, &rpc.Peer{})))
	win := bench.NewWindow(contract.GroupOf(project))
	win.Select("s")
	contracttest.Await(t, win, func(f contract.Frame) bool { return !f.Task.Pending && len(f.Sidebar.Groups) == 2 })
	return w, win
}

func TestWhatWasAllowedCanBeTakenBack(t *testing.T) {
	w, win := openWindow(t, t.TempDir())
	shell := must(contract.CommandShellsList.Call(t.Context(), w.Client, contract.None{})).Effective
	allow := func(command string, decision contract.Decision) {
		ran := make(chan error)
		go func() {
			_, err := contract.ToolsExecute.Call(t.Context(), w.Client, contract.ExecuteParams{
				ToolCallRef: contract.ToolCallRef{SessionID: "s", ToolCallID: command}, ToolName: contract.ToolBash, Args: fmt.Appendf(nil, `{"command":%q}`, command),
				ExpectedCommandShellID: shell.ID, ExpectedCommandShellDialect: shell.Dialect,
			})
			ran <- err
		}()
		asked := contracttest.Await(t, win, func(f contract.Frame) bool {
			return len(f.Transcript.Approvals) > 0 && f.Transcript.Approvals[0].Command == command
		})
		win.Answer(asked.Transcript.Approvals[0].RequestID, decision)
		if err := <-ran; err != nil {
			t.Fatal(err)
		}
	}
	listed := func(n int) []contract.Allowance {
		return contracttest.Await(t, win, func(f contract.Frame) bool { return len(f.Allowances) == n }).Allowances
	}
	allow("echo rule", contract.AllowAlways)
	allow("echo task", contract.AllowSession)
	win.RefreshAllowances()
	win.Revoke(listed(2)[1])
	win.Revoke(listed(1)[0])
	listed(0)

	allow("echo rule", contract.AllowSession) // it is asked about again
	win.Choose(contract.Choices{PermissionMode: contract.PermissionAsk})
	win.Rename("s", "after") // a task's calls are made in order
	w.until(t, func(s contract.Session) bool { return s.Title == "after" })
	allow("echo task", contract.Deny)
}

// until waits for a summary to be announced.
func (w *wire) until(t *testing.T, ok func(contract.Session) bool) {
	for {
		select {
		case n := <-w.notices:
			if changed, is := contract.SessionChanged.Decode(n); is && ok(changed.Session) {
				return
			}
		case <-t.Context().Done():
			t.Fatal("no such summary came")
		}
	}
}

func TestAFolderThatGoesIsMarked(t *testing.T) {
	project := t.TempDir()
	_, win := openWindow(t, project)
	if err := os.Remove(project); err != nil {
		t.Fatal(err)
	}
	win.SetVisible(true)
	contracttest.Await(t, win, func(f contract.Frame) bool { return f.Sidebar.Groups[0].Missing })
}

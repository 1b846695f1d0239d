package host

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// The recipe's file is recipe_command_test.go, and its one line is the first step here.
func TestTheRecipeForACommand(t *testing.T) {
	guide := string(must(os.ReadFile("../../CONTRIBUTING.md")))
	for _, code := range []string{string(must(os.ReadFile("recipe_command_test.go"))), "h.commands.Add(h.ticketCommand())\n"} {
		if !strings.Contains(guide, "```go\n"+code+"```") {
			t.Errorf("CONTRIBUTING.md lacks this block:\n%s", code)
		}
	}
	h := open(t, t.TempDir())
	h.commands.Add(h.ticketCommand())

	win := contract.Open(t.Context(), contract.NewClient(dial(h, &rpc.Peer{}), func(contract.RawEvent) {})).NewWindow(contract.Temporary)
	win.UseDialogs()
	win.NewTask(contract.Temporary)
	win.SetDraft("/ticket")
	win.Send()
	form := contracttest.Await(t, win, func(f contract.Frame) bool { return f.Dialog != nil }).Dialog
	win.AnswerDialog(form.Serial, contract.DialogAnswer{Button: "rename", Values: map[string]string{"number": "42"}})
	task := contracttest.Await(t, win, func(f contract.Frame) bool { return f.Dialog == nil && f.Task.Title == "Ticket 42" }).Task

	connect(t, h, &rpc.Peer{}).gives("commands.run", `{"name":"ticket","sessionId":`+quote(task.ID)+`,"answer":{"button":"rename"}}`,
		`{"dialog":{"fields":[{"error":"Fill this in."}]}}`)
}

func TestCommandsComeFromTheirSources(t *testing.T) {
	h := open(t, t.TempDir())
	says := func(info contract.CommandInfo, word string) commands.Command {
		return commands.Command{CommandInfo: info, Run: func(_ context.Context, c commands.Call) (contract.Outcome, error) {
			return contract.Outcome{Note: word + c.Argument + c.Item, Prompt: c.ProjectPath}, nil
		}}
	}
	h.commands.Add(says(contract.CommandInfo{Name: "own", NeedsTask: true}, "the host's"))
	h.commands.AddSource(func(context.Context, contract.CommandScope) ([]commands.Command, error) {
		return nil, errors.New("this source is broken")
	})
	h.commands.AddSource(func(context.Context, contract.CommandScope) ([]commands.Command, error) {
		return []commands.Command{
			says(contract.CommandInfo{Name: "OWN"}, "a stranger's"),
			says(contract.CommandInfo{Name: "two words"}, ""),
			says(contract.CommandInfo{Name: "git:fix-2", Argument: "TEXT"}, "fix "),
		}, nil
	})
	w := connect(t, h, &rpc.Peer{})
	session := must(contract.SessionCreate.Call(t.Context(), w, contract.CreateParams{ID: "s", ProjectPath: t.TempDir()})).Session

	list := must(contract.CommandsList.Call(t.Context(), w, contract.CommandScope{})).Commands
	if got := list[len(list)-2:]; got[0].Name != "own" || got[1].Name != "git:fix-2" {
		t.Errorf("the list ends with %v", got)
	}
	w.gives("commands.run", `{"name":"Own","sessionId":"s"}`, `{"note":"the host's","prompt":`+quote(string(session.Group))+`}`)
	w.gives("commands.run", `{"name":"git:fix-2","argument":" a ","answer":{"item":"b"}}`, `{"note":"fix ab"}`)
	w.refuses("commands.run", `{"name":"own"}`, 1002, contract.CodeInvalidParams)
	w.refuses("commands.run", `{"name":"own","sessionId":"s","argument":"x"}`, 1002, contract.CodeInvalidParams)
	w.refuses("commands.run", `{"name":"none"}`, 1000, contract.CodeNoCommand)

	h.commands.ListChanged()
	w.await("commands.changed")
	h.commands.DialogChanged("own", "s")
	w.holds(w.await("dialog.changed"), `{"command":"own","sessionId":"s"}`)
}

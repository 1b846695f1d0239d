package sessions

import (
	"encoding/json"
	"testing"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

func TestACommandNamesATaskUntilItsFirstPrompt(t *testing.T) {
	r := newRig(t)
	run := func(id, command string) {
		call := contract.Message{ID: command, Role: contract.RoleTool, AgentName: contract.ShellAgent, ToolArgs: json.RawMessage(`{"command":"` + command + `"}`)}
		r.equal("naming", r.store.Update(func(tx *storage.Tx) error { return NameAfterCommand(tx, id, call) }), nil)
		r.add(id, call)
	}
	for id, want := range map[string]string{"plain": "Why?", "renamed": "!git status"} {
		must(r.Create(t.Context(), contract.CreateParams{ID: id}))
		run(id, " git  status")
		run(id, "ls")
		r.equal("after two commands", r.read(id).Title, "!git status")
		if id == "renamed" {
			must(r.Rename(t.Context(), contract.RenameParams{ID: id, Title: want}))
		}
		r.add(id, message("u", "Why?"))
		r.equal("after a prompt", r.read(id).Title, want)
	}
	must(r.Create(t.Context(), contract.CreateParams{ID: "given", Title: "!urgent"}))
	r.add("given", message("u", "Why?"))
	r.equal("a title that no command gave", r.read("given").Title, "!urgent")
}

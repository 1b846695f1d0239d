//go:build unix

package host

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func TestApprovalAcrossConnections(t *testing.T) {
	_, at := folders(t, "old", "new")
	data := t.TempDir()
	h := open(t, data)
	caller, window := connect(t, h, &rpc.Peer{Env: []string{"WHO=caller"}}), connect(t, h, &rpc.Peer{Renderer: true})
	caller.call("session.create", at(`{"id":"s","projectPath":"@/old"}`))
	done := make(chan error)
	go func() {
		done <- caller.Call(t.Context(), "tools.execute", json.RawMessage(`{"sessionId":"s","toolCallId":"c","toolName":"Bash","mode":"agent",
			"args":{"command":"printenv WHO"},"expectedCommandShellId":"bash","expectedCommandShellDialect":"posix"}`), new(contract.ToolResult))
	}()
	var request contract.PermissionRequest
	must(0, json.Unmarshal(window.await("permissions.request"), &request))
	window.gives("session.get", `{"id":"s"}`, `{"session":{"status":"waiting","live":{"approvals":[{"rule":"printenv WHO"}]}}}`)
	window.call("permissions.resolve", `{"requestId":`+quote(request.RequestID)+`,"decision":"allow-always"}`)
	must(0, <-done)
	caller.holds(caller.await("tools.output"), `{"toolCallId":"c","commandShellId":"bash","chunk":"caller\n"}`)

	window.call("projects.relink", at(`{"path":"@/old","newPath":"@/new"}`))
	must(0, h.Close())
	window = connect(t, open(t, data), &rpc.Peer{})
	window.gives("permissions.listRules", at(`{"path":"@/old"}`), `{"commands":[]}`)
	window.gives("permissions.listRules", at(`{"path":"@/new/"}`), `{"commands":["printenv WHO"]}`)
}

func TestDeleteTakesSnapshotsAndPlansAlong(t *testing.T) {
	_, at := folders(t, "p")
	data := t.TempDir()
	w := connect(t, open(t, data), &rpc.Peer{})
	w.call("session.create", at(`{"id":"s","projectPath":"@/p","permissionMode":"auto"}`))
	for range 2 {
		w.gives("tools.execute", `{"sessionId":"s","toolCallId":"c","toolName":"Write","mode":"agent","args":{"path":"f","content":"x"}}`, `{"ok":true}`)
	}
	turn := must(contract.SessionBeginTurn.Call(t.Context(), w, contract.BeginTurnParams{SessionID: "s"})).TurnID
	call := `{"sessionId":"s","toolCallId":"c","kind":"goal","turnId":` + quote(turn)
	w.call("plans.enter", call+`}`)
	w.holds(w.await("plans.changed"), `{"state":"planning","kind":"goal"}`)
	w.call("plans.submit", call+`,"title":"T","markdown":"M","question":"Q"}`)
	w.holds(w.await("plans.changed"), `{"state":"awaiting_approval","proposal":{"plan":"M"}}`)

	snapshots := func() int { return len(must(os.ReadDir(filepath.Join(data, "snapshots")))) }
	before := snapshots()
	w.call("session.delete", `{"id":"s"}`)
	w.gives("plans.pending", `{}`, `{"plans":[],"state":null,"kind":null}`)
	if before != 1 || snapshots() != 0 {
		t.Errorf("%d tasks had snapshots before, and %d after", before, snapshots())
	}
}

package host

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/dev/apidoc"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestConformance(t *testing.T) {
	contracttest.TestHost(t, func(t *testing.T) contract.Conn {
		model := modeltest.New(t, "always\nhold")
		return dial(open(t, t.TempDir()), &rpc.Peer{Renderer: true, Env: []string{"OPENAI_BASE_URL=" + model.URL}})
	})
}

func TestTheTableIsTheContract(t *testing.T) {
	served := open(t, t.TempDir()).table.Names()
	for _, method := range must(apidoc.Load("../../pkg/contract")).Methods {
		if strings.HasPrefix(method.Name, "renderer.") {
			continue // the process that launched the renderer answers these
		}
		if i := slices.Index(served, method.Name); i < 0 {
			t.Errorf("%s has no handler", method.Name)
		} else {
			served = slices.Delete(served, i, i+1)
		}
	}
	if len(served) > 0 {
		t.Errorf("%q are served, and not declared in pkg/contract", served)
	}
}

func TestApp(t *testing.T) {
	dir := t.TempDir()
	h := open(t, dir)
	if _, err := Open(Config{DataDir: dir}); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("a second Open gave %v", err)
	}
	w := connect(t, h, &rpc.Peer{})
	w.refuses("app.handshake", `{"protocolVersion":10}`, 1011, "PROTOCOL_MISMATCH")
	w.gives("app.getVersion", `{}`, `{"name":"berth","version":"dev","protocolVersion":9}`)
	w.gives("app.health", `{}`, `{"ok":true,"toolBudget":{"total":16,"active":0}}`)

	w.call("providers.create", `{"name":"local"}`)
	w.call("session.create", `{}`)
	w.gives("app.getOnboarding", `{}`, `{"showChecklist":true,"steps":[
		{"id":"provider","done":true},{"id":"secret","done":false},{"id":"project","done":false},{"id":"prompt","done":true},{"id":"plugin"}]}`)
	w.call("settings.set", `{"onboardingDismissed":true}`)
	w.gives("app.getOnboarding", `{}`, `{"showChecklist":false}`)
}

func TestSettings(t *testing.T) {
	dir := t.TempDir()
	h := open(t, dir)
	w := connect(t, h, &rpc.Peer{})
	w.call("settings.set", `{"x":{"a":1},"Theme":7,"defaultMode":"chat","planApprovalPermissionMode":"auto","onboardingDismissed":null}`)
	w.holds(w.await("settings.changed"), `{"x":{"a":1},"theme":"dark"}`)
	w.call("settings.set", `{"x":{"b":2},"contextCompaction":{"enabled":false}}`)
	w.refuses("settings.set", `{"theme":"light","enterToSend":"no"}`, 1002, "INVALID_PARAMS")
	w.refuses("settings.set", `{"theme":"light","defaultCommandShell":5}`, 1002, "COMMAND_SHELL_INVALID")
	w.refuses("settings.set", `{"theme":`+quote(strings.Repeat("x", 1<<20))+`}`, 1002, "TOO_LARGE")

	must(0, h.Close())
	h = open(t, dir)
	w = connect(t, h, &rpc.Peer{})
	w.gives("settings.get", `{}`, `{"x":{"a":"absent","b":2},"Theme":7,"theme":"dark","enterToSend":true,"defaultMode":"plan",
		"planApprovalPermissionMode":"absent","onboardingDismissed":null,"contextCompaction":{"enabled":false,"reserveTokens":"absent"}}`)
	if got := h.settings.Get(); *got.OnboardingDismissed || got.ContextCompaction.Enabled || got.ContextCompaction.ReserveTokens != 16384 {
		t.Errorf("the host reads the settings as %+v", got)
	}
	w.gives("commandShells.list", `{}`, `{"configuredId":`+quote(h.settings.Get().DefaultCommandShell)+`}`)
}

func TestDraftsAndAttachments(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{Renderer: true})
	png := []byte("\x89PNG\r\n\x1a\n....")
	file := must(contract.AttachmentsPut.Call(t.Context(), w, contract.File{Name: "shot.txt", Data: png})).Attachment
	data := quote(base64.StdEncoding.EncodeToString(png))
	w.gives("attachments.put", `{"name":"again","data":`+data+`}`, `{"attachment":{"kind":"image","size":12,"ref":`+quote(file.Ref)+`}}`)
	w.gives("attachments.get", `{"ref":`+quote(file.Ref)+`}`, `{"mimeType":"image/png","data":`+data+`}`)
	w.gives("attachments.put", `{"name":"fake.png","data":"aGk="}`, `{"attachment":{"kind":"file","mimeType":"text/plain"}}`)
	w.refuses("attachments.put", `{"name":"a","data":"not base64"}`, 1002, "INVALID_PARAMS")
	w.refuses("attachments.get", `{"ref":"../secrets.json"}`, 1007, "NOT_FOUND")
	if _, err := open(t, t.TempDir()).attachments.Put(t.Context(), contract.File{Data: make([]byte, contract.MaxAttachment+1)}); contract.CodeOf(err) != "TOO_LARGE" {
		t.Errorf("a file over the limit gave %v", err)
	}

	w.refuses("drafts.set", `{"sessionId":"s","text":"x"}`, 1007, "NOT_FOUND")
	w.call("session.create", `{"id":"s"}`)
	w.gives("drafts.get", `{"sessionId":"s"}`, `{"draft":{"sessionId":"s","text":""}}`)
	w.call("drafts.set", `{"sessionId":"s","text":"half a thought"}`)
	w.holds(w.await("draft.changed"), `{"draft":{"text":"half a thought"}}`)
	w.gives("session.list", `{"drafts":true}`, `{"drafts":[{"sessionId":"s","text":"half a thought"}]}`)
}

func TestTurnsOutliveTheirConnection(t *testing.T) {
	dir := t.TempDir()
	h := open(t, dir)
	first := connect(t, h, &rpc.Peer{})
	first.call("session.create", `{"id":"s"}`)
	turn := first.call("session.beginTurn", `{"sessionId":"s"}`)
	first.Close()

	second := connect(t, h, &rpc.Peer{})
	second.gives("session.get", `{"id":"s"}`, `{"session":{"status":"running","live":`+string(turn)+`}}`)
	if own, _ := h.Turns(); len(own) > 0 {
		t.Errorf("an outside agent's turn is listed as the host's: %+v", own)
	}
	must(0, h.Close())
	<-second.Done()
	third := connect(t, open(t, dir), &rpc.Peer{})
	third.gives("session.endTurn", string(turn), `{"ok":false}`)
	third.gives("session.list", `{}`, `{"sessions":[{"status":"idle"}]}`)
}

func TestFrozenRendererSlowsNobody(t *testing.T) {
	h := open(t, t.TempDir())
	frozen := dial(h, &rpc.Peer{Renderer: true})
	for _, request := range []string{`"app.handshake","params":{"protocolVersion":9}`, `"events.subscribe"`} {
		must(0, frozen.WriteFrame([]byte(`{"id":1,"method":`+request+`}`)))
		must(frozen.ReadFrame())
	}
	lively := connect(t, h, &rpc.Peer{})
	lively.call("session.create", `{"id":"s"}`)
	turn := must(h.sessions.Begin(t.Context(), "s", sessions.Start{}))
	defer func() { _ = turn.End(contract.TurnAborted, nil) }()
	for i := range events.MaxQueued + 10 {
		turn.Open(contract.Message{ID: "row", Content: fmt.Sprint(i)})
		lively.await("agent.event")
	}

	var backlog int
	for !bytes.Contains(must(frozen.ReadFrame()), []byte(contract.HostResync)) {
		backlog++
	}
	if backlog > 1 { // the one that was being written
		t.Errorf("the renderer woke to %d stale events", backlog)
	}
	lively.gives("session.get", `{"id":"s","messageLimit":1}`, fmt.Sprintf(`{"session":{"live":{"rows":[{"content":"%d"}]}}}`, events.MaxQueued+9))
}

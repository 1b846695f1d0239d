package history_test

import (
	"slices"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestTheOfferIsMadeOnce(t *testing.T) {
	r := newRig(t)
	r.put(sessionFile, exchange("", "one", "1"))
	r.put(".pi/agent/sessions/p/s.jsonl", sample(t, "pi.jsonl"))
	r.same("/import brings in your 2 sessions from Claude Code and pi.", enginetest.Call(r.Rig, contract.HistoryOffer, contract.None{}).Note)
	r.Restart()
	r.same("", enginetest.Call(r.Rig, contract.HistoryOffer, contract.None{}).Note)
	r.same("", enginetest.Call(newRig(t).Rig, contract.HistoryOffer, contract.None{}).Note)
}

func TestTheDialogImportsAllInTheBackground(t *testing.T) {
	r := newRig(t)
	r.put(sessionFile, exchange("", "one", "1"))
	r.put(".pi/agent/sessions/p/s.jsonl", sample(t, "pi.jsonl"))
	changed := make(chan struct{}, 100)
	r.Client.Listen(func(e contract.RawEvent) {
		if _, ok := contract.DialogChanged.Decode(e); ok {
			changed <- struct{}{}
		}
	})
	answer := func(button string) *contract.Dialog {
		return enginetest.Call(r.Rig, contract.CommandsRun, contract.RunParams{Name: "import", Answer: contract.DialogAnswer{Button: button}}).Dialog
	}
	d := answer("all")
	for r.same("stop", d.Buttons[0].ID); d.Buttons[0].ID == "stop"; d = answer("") {
		<-changed
	}
	if !slices.ContainsFunc(d.Items, func(item contract.Item) bool { return item.Label == "Imported 1 new task from pi, with 7 messages." }) {
		t.Errorf("no report in %+v", d.Items)
	}
	r.same(2, len(r.tasks()))
}

package storage

import (
	"encoding/json"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestOneWriteHoldsAPromptWithAllItsEffects(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	prompt := message("m", "hello <there>")
	prompt.Status = contract.MessageComplete
	update(t, s, func(tx *Tx) {
		must(tx.CreateSession(contract.Session{ID: "a", Group: "/p"}, transcript("old", 3000)...))
		must(tx.SetDraft(contract.Draft{SessionID: "a", Text: "hello"}))
		check(t, tx.Checkpoint("a", prompt))
	})
	update(t, s, func(tx *Tx) {
		equal(t, "index", add(tx, "a", prompt), 3000)
		equal(t, "index of a repeat", add(tx, "a", message("m", "other")), 3000)
		must(tx.UpdateSession("a", func(s *contract.Session) { s.Title = "hello" }))
		must(tx.SetDraft(contract.Draft{SessionID: "a"}))
		check(t, tx.PutTurn(Turn{ID: "t", SessionID: "a"}))
	})
	view(t, reopen(t, s), func(tx *Tx) {
		want := append(transcript("old", 3000), prompt)
		equal(t, "window", must(tx.Messages("a", 2990, 4000)), want[2990:])
		var got []contract.Message
		check(t, json.Unmarshal(must(tx.AppendTranscriptJSON(nil, "a")), &got))
		equal(t, "JSON", got[2990:], want[2990:])
		list := must(tx.List(contract.ListParams{Drafts: true}))
		equal(t, "list", list.Sessions, []contract.Session{must(tx.Session("a"))})
		equal(t, "title", list.Sessions[0].Title, "hello")
		equal(t, "drafts", list.Drafts, nil)
		equal(t, "checkpoints", must(tx.Checkpoints()), nil)
		equal(t, "turns", must(tx.RunningTurns()), []Turn{{ID: "t", SessionID: "a"}})
	})
}

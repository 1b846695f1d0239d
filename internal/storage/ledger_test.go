package storage

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestASessionIsCountedAgainOnlyAfterAChange(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	for _, c := range []struct {
		what   string
		change func(*Tx)
	}{
		{"creation", func(tx *Tx) { must(tx.CreateSession(contract.Session{ID: "s"})) }},
		{"a message", func(tx *Tx) { add(tx, "s", message("m", "hi")) }},
		{"a revision", func(tx *Tx) { must(tx.AddRevision("s", "m", transcript("r", 2), false)) }},
		{"an outside turn", func(tx *Tx) { check(t, tx.PutTurn(Turn{ID: "t", SessionID: "s", Status: contract.TurnCompleted})) }},
	} {
		update(t, s, c.change)
		update(t, s, func(tx *Tx) {
			changed := must(tx.Uncounted())
			equal(t, "uncounted after "+c.what, len(changed), 1)
			check(t, tx.MarkCounted(changed))
		})
		view(t, s, func(tx *Tx) { equal(t, "uncounted after the count", len(must(tx.Uncounted())), 0) })
	}
}

package storage

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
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
		list := list(tx, contract.ListParams{Drafts: true})
		equal(t, "list", list.Sessions, []contract.Session{must(tx.Session("a"))})
		equal(t, "title", list.Sessions[0].Title, "hello")
		equal(t, "drafts", list.Drafts, nil)
		equal(t, "checkpoints", must(tx.Checkpoints()), nil)
		equal(t, "turns", must(tx.RunningTurns()), []Turn{{ID: "t", SessionID: "a"}})
	})
}

func TestARewriteKeepsTheCompactionsWhoseAnchorsStay(t *testing.T) {
	update(t, open(t, t.TempDir(), Options{}), func(tx *Tx) {
		m := transcript("m", 4)
		must(tx.CreateSession(contract.Session{ID: "a"}, m...))
		all := []contract.Compaction{
			{ID: "first", ThroughMessageID: "m0"},
			{ID: "pair", ThroughMessageID: "m2", FirstKeptMessageID: "m1"},
			{ID: "last", ThroughMessageID: "m3"},
		}
		for _, c := range all {
			check(t, tx.AddCompaction("a", c))
		}
		must(tx.Cut("a", 3))
		equal(t, "after a cut", must(tx.Compactions("a")), all[:2])
		must(tx.Replace("a", []contract.Message{m[0], m[2], m[1]}))
		equal(t, "with anchors out of order", must(tx.Compactions("a")), all[:1])
	})
}

func TestMessageIDsAreUniqueWithinASession(t *testing.T) {
	s, m := open(t, t.TempDir(), Options{}), message(strings.Repeat("id", 50_000), "text")
	check(t, create(s, "a", m))
	check(t, create(s, "b", m))
	equal(t, "in a new session", contract.CodeOf(create(s, "c", m, m)), contract.CodeInvalidParams)
	_, err := Write(s, func(tx *Tx) (contract.Session, error) { return tx.Cut("a", 1, m) })
	equal(t, "after a cut", contract.CodeOf(err), contract.CodeInvalidParams)
	equal(t, "a session's id", contract.CodeOf(create(s, "a")), contract.CodeConflict)
	update(t, s, func(tx *Tx) {
		must(tx.Cut("a", 0, message("other", "")))
		_, _, err := tx.FindMessage("a", m.ID)
		equal(t, "a message that was cut", contract.CodeOf(err), contract.CodeNotFound)
		equal(t, "its index when it returns", add(tx, "a", m), 1)
	})
}

func TestRevisions(t *testing.T) {
	update(t, open(t, t.TempDir(), Options{}), func(tx *Tx) {
		must(tx.CreateSession(contract.Session{ID: "a"}))
		active := func() (flags []bool) {
			for _, r := range must(tx.Revisions("a", "root")) {
				flags = append(flags, r.IsActive)
			}
			return flags
		}
		for i, makeActive := range []bool{true, true, false} {
			equal(t, "index", must(tx.AddRevision("a", "root", transcript("m", i+1), makeActive)).RevisionIndex, i+1)
		}
		equal(t, "active", active(), []bool{false, true, false})
		check(t, tx.ActivateRevision("a", "root", 3))
		equal(t, "active", active(), []bool{false, false, true})
		check(t, tx.PutRevision("a", "root", contract.Revision{RevisionIndex: 2}, transcript("new", 1)))
		equal(t, "messages", must(tx.RevisionMessages("a", "root", 2)), transcript("new", 1))
		equal(t, "roots", must(tx.RevisionRoots("a")), []string{"root"})
		equal(t, "code", contract.CodeOf(tx.ActivateRevision("a", "root", 4)), contract.CodeNotFound)
	})
}

func TestValuesLargerThanATransaction(t *testing.T) {
	size := 4 << 20
	if os.Getenv("BERTH_KILLS") != "" {
		size = contract.MaxFrame
	}
	s, large := open(t, t.TempDir(), Options{}), message("m", noise(rand.New(rand.NewPCG(1, 1)), size))
	check(t, create(s, "a"))
	update(t, s, func(tx *Tx) { add(tx, "a", large) })
	view(t, reopen(t, s), func(tx *Tx) { equal(t, "whole", must(tx.Transcript("a"))[0].Content == large.Content, true) })
	equal(t, "code", contract.CodeOf(checkSize(make([]byte, maxPayload+1))), contract.CodeTooLarge)
}

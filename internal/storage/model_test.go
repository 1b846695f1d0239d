package storage

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// A task is all that the model knows of a session.
type task struct {
	Title     string
	Group     contract.Group
	Messages  []contract.Message
	Revisions [][]contract.Message
	Streamed  string
	Draft     string
	Notes     []string
}

// A model plays a fixed series of random writes, and knows what a store must hold after each.
type model struct {
	seed  uint64
	step  int
	tasks map[string]*task
	rng   *rand.Rand
}

const steps Table[int] = "steps"

func newModel(seed uint64) *model { return &model{seed: seed, tasks: map[string]*task{}} }

func noise(rng *rand.Rand, size int) string {
	data := make([]byte, 0, size/2+8)
	for len(data) < size/2 {
		data = binary.LittleEndian.AppendUint64(data, rng.Uint64())
	}
	return hex.EncodeToString(data[:size/2])
}

// messages returns a few, or now and then too many or too much for one transaction.
func (m *model) messages() []contract.Message {
	prefix := fmt.Sprint("m", m.step, "-")
	switch m.rng.IntN(12) {
	case 0:
		return transcript(prefix, inlineKeys+1)
	case 1:
		return []contract.Message{message(prefix+"a", noise(m.rng, inlineBytes)), message(prefix+"b", "b")}
	}
	return transcript(prefix, m.rng.IntN(6))
}

// next advances the model, and returns the write that does the same to a store.
func (m *model) next() func(*Tx) error {
	m.step++
	m.rng = rand.New(rand.NewPCG(m.seed, uint64(m.step)))
	step, change := m.step, m.change(fmt.Sprint("s", m.rng.IntN(5)))
	return func(tx *Tx) error {
		change(tx)
		return steps.Put(tx, "", step)
	}
}

func (m *model) group() contract.Group { return []contract.Group{"", "/a", "/b"}[m.rng.IntN(3)] }

func (m *model) change(id string) func(*Tx) {
	t, text := m.tasks[id], fmt.Sprint("text ", m.step)
	if t == nil {
		s, messages := contract.Session{ID: id, Title: text, Group: m.group()}, m.messages()
		m.tasks[id] = &task{Title: s.Title, Group: s.Group, Messages: messages}
		return func(tx *Tx) { must(tx.CreateSession(s, messages...)) }
	}
	switch m.rng.IntN(12) {
	case 0:
		delete(m.tasks, id)
		return func(tx *Tx) { must(tx.DeleteSession(id)) }
	case 1:
		t.Messages = m.messages()
		return func(tx *Tx) { must(tx.Replace(id, t.Messages)) }
	case 2:
		n, tail := m.rng.IntN(len(t.Messages)+1), m.messages()
		t.Messages = slices.Concat(t.Messages[:n], tail)
		return func(tx *Tx) { must(tx.Cut(id, n, tail...)) }
	case 3:
		t.Revisions = append(t.Revisions, m.messages())
		return func(tx *Tx) { must(tx.AddRevision(id, "root", t.Revisions[len(t.Revisions)-1], true)) }
	case 4:
		from, to := t.Group, m.group()
		for _, other := range m.tasks {
			if other.Group == from {
				other.Group = to
			}
		}
		return func(tx *Tx) { must(0, tx.Relink(from, to)) }
	case 5:
		t.Draft, t.Notes = text, append(t.Notes, text)
		return func(tx *Tx) {
			must(tx.SetDraft(contract.Draft{SessionID: id, Text: text}))
			must(0, notes.Put(tx, id, fmt.Sprintf("%06d", len(t.Notes)), text))
		}
	case 6, 7:
		t.Streamed += text
		return func(tx *Tx) { must(0, tx.Checkpoint(id, message("reply", text))) }
	case 8:
		fork := fmt.Sprint("s", m.rng.IntN(5))
		m.tasks[fork] = &task{Title: text, Messages: slices.Clone(t.Messages)}
		return func(tx *Tx) {
			messages := must(tx.Transcript(id))
			must(tx.DeleteSession(fork))
			must(tx.CreateSession(contract.Session{ID: fork, Title: text}, messages...))
		}
	}
	reply := message(text, t.Streamed)
	t.Messages, t.Streamed, t.Draft, t.Title = append(slices.Clip(t.Messages), reply), "", "", text
	return func(tx *Tx) {
		add(tx, id, reply)
		must(0, tx.DropCheckpoints(id, "reply"))
		must(tx.SetDraft(contract.Draft{SessionID: id}))
		must(tx.UpdateSession(id, func(s *contract.Session) { s.Title = text }))
	}
}

// catchUp advances the model to where s is.
func (m *model) catchUp(t testing.TB, s *Store) {
	view(t, s, func(tx *Tx) {
		step, _, err := steps.Get(tx, "")
		for check(t, err); m.step < step; {
			m.next()
		}
	})
}

// verify fails unless s holds just what the model does, and is sound.
func (m *model) verify(t testing.TB, s *Store) {
	t.Helper()
	got := map[string]*task{}
	view(t, s, func(tx *Tx) {
		for _, s := range list(tx, contract.ListParams{}).Sessions {
			found := &task{Title: s.Title, Group: s.Group, Messages: must(tx.Transcript(s.ID))}
			found.Draft, found.Notes = must(tx.Draft(s.ID)).Text, must(notes.List(tx, s.ID, ""))
			for _, r := range must(tx.Revisions(s.ID, "root")) {
				found.Revisions = append(found.Revisions, must(tx.RevisionMessages(s.ID, "root", r.RevisionIndex)))
			}
			equal(t, "messageCount", s.MessageCount, len(found.Messages))
			got[s.ID] = found
		}
		for _, row := range must(tx.Checkpoints()) {
			got[row.SessionID].Streamed = row.Value.Content
		}
		equal(t, "garbage", must(tx.garbage()), nil)
	})
	equal(t, "tasks", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(m.tasks)))
	for id, want := range m.tasks {
		equal(t, fmt.Sprintf("seed %d, step %d, task %s", m.seed, m.step, id), got[id].lines(), want.lines())
	}
	equal(t, "findings", must(s.Check(t.Context())).Findings, nil)
}

// lines is a form of t that is quick to compare.
func (t *task) lines() []string {
	lines := []string{t.Title, string(t.Group), t.Streamed, t.Draft, fmt.Sprint(t.Notes)}
	for _, messages := range append([][]contract.Message{t.Messages}, t.Revisions...) {
		var text bytes.Buffer
		for _, m := range messages {
			text.WriteString(m.ID + "=" + m.Content + "\n")
		}
		lines = append(lines, text.String())
	}
	return lines
}

func TestAgreesWithTheModel(t *testing.T) {
	m, s := newModel(1), open(t, t.TempDir(), Options{})
	errRefused := errors.New("refused")
	for step := range 120 {
		write := m.next()
		if step%4 == 0 { // a write that fails at its very end leaves nothing behind
			err := s.Update(func(tx *Tx) error { return errors.Join(write(tx), errRefused) })
			equal(t, "refused", errors.Is(err, errRefused), true)
		}
		check(t, s.Update(write))
		switch step {
		case 30:
			s = reopen(t, s)
		case 60:
			check(t, s.Close())
			must(Vacuum(t.Context(), s.Dir(), VacuumOptions{}))
			s = reopen(t, s)
		case 90:
			var backup bytes.Buffer
			must(s.Backup(t.Context(), &backup, nil))
			dir := t.TempDir()
			check(t, Restore(t.Context(), dir, &backup, Options{}))
			s = open(t, dir, Options{})
		}
		if step%15 == 14 {
			m.verify(t, s)
		}
	}
}

func decode[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	check(t, json.Unmarshal(data, &v))
	return v
}

package sessions

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// A rig is a service over a real store, with a subscriber and a disk that can fill.
type rig struct {
	*testing.T
	*Service
	dir   string
	full  atomic.Bool
	queue *events.Queue
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, dir: t.TempDir()}
	r.start()
	t.Cleanup(func() { r.store.Close() })
	return r
}

func (r *rig) start() {
	store := must(storage.Open(r.dir, storage.Options{FreeSpace: func() int64 {
		if r.full.Load() {
			return 40 << 20
		}
		return 1 << 40
	}}))
	bus := &events.Bus{}
	r.queue = events.NewQueue()
	bus.Subscribe(r.queue)
	r.Service = must(Open(store, bus, projects.New(store, bus), hclog.NewNullLogger()))
}

// crash starts again from what is on disk, with no turn having ended.
func (r *rig) crash() {
	turns, _ := r.allTurns()
	r.store.Close()
	for _, turn := range turns {
		turn.Stop()
		_ = turn.End(contract.TurnAborted, nil) // stops its timers; the store refuses the write
	}
	r.start()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if g, w := must(json.Marshal(got)), must(json.Marshal(want)); string(g) != string(w) {
		r.Errorf("%s:\n got %.600s\nwant %.600s", what, g, w)
	}
}

func (r *rig) refused(code contract.ErrorCode, err error) {
	r.Helper()
	if contract.CodeOf(err) != code {
		r.Errorf("got the error %v, want %s", err, code)
	}
}

// message makes a message whose role is given by its id's first letter: u, a or t.
func message(id, content string) contract.Message {
	role := map[byte]contract.Role{'u': contract.RoleUser, 'a': contract.RoleAssistant, 't': contract.RoleTool}[id[0]]
	return contract.Message{ID: id, Role: role, Content: content, CreatedAt: "then"}
}

func messages(ids string) (list []contract.Message) {
	for id := range strings.FieldsSeq(ids) {
		list = append(list, message(id, "text of "+id))
	}
	return list
}

func idsOf(list []contract.Message) string {
	var ids []string
	for _, m := range list {
		ids = append(ids, m.ID)
	}
	return strings.Join(ids, " ")
}

func (r *rig) create(id string, list ...contract.Message) {
	must(r.Create(r.Context(), contract.CreateParams{ID: id}))
	r.add(id, list...)
}

func (r *rig) add(id string, list ...contract.Message) {
	for _, m := range list {
		must(r.AppendMessage(r.Context(), contract.AppendParams{SessionID: id, Message: m}))
	}
}

func (r *rig) read(id string) contract.SessionDetail { return must(r.Transcript(id)) }

func (r *rig) begin(id string) *Turn { return must(r.Begin(r.Context(), id, Start{})) }

// notices returns the events since it was last called.
func (r *rig) notices() (notices []contract.RawEvent) {
	r.queue.Reply(nil, func() {})
	for frame, _ := r.queue.Next(); frame != nil; frame, _ = r.queue.Next() {
		var n contract.RawEvent
		must(0, json.Unmarshal(frame, &n))
		notices = append(notices, n)
	}
	return notices
}

// heard is notices in short: each change's type and text, and each summary's status.
func (r *rig) heard() string {
	var names []string
	for _, n := range r.notices() {
		name := n.Method
		if update, ok := contract.AgentEvent.Decode(n); ok {
			name = strings.TrimSuffix(string(update.Event.Type)+":"+update.Event.Text, ":")
		} else if changed, ok := contract.SessionChanged.Decode(n); ok {
			name = string(changed.Session.Status)
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

// A mirror is what a reader of session.get and agent.event knows.
type mirror struct {
	Messages []contract.Message
	Live     contract.Live
}

func (r *rig) mirror(id string) mirror {
	detail := must(r.Get(r.Context(), contract.GetParams{ID: id, MessageLimit: 1000})).Session
	return mirror{detail.Messages, detail.Live}
}

// apply reports false at a gap.
func (m *mirror) apply(update contract.AgentUpdate) bool {
	if update.Seq != m.Live.Seq+1 {
		return update.Seq <= m.Live.Seq
	}
	m.Live.Seq++
	e, rows := update.Event, &m.Live.Rows
	if e.Message != nil {
		e.MessageID = e.Message.ID
	}
	i := slices.IndexFunc(*rows, func(row contract.Message) bool { return row.ID == e.MessageID })
	switch e.Type {
	case contract.ChangeTurnStarted:
		m.Live.TurnID = update.TurnID
	case contract.ChangeTurnEnded:
		m.Live.TurnID, *rows = "", nil
	case contract.ChangeActivity:
		m.Live.Activity = *e.Activity
	case contract.ChangeText:
		(*rows)[i].Content += e.Text
	case contract.ChangeThinking:
		(*rows)[i].Thinking += e.Text
	case contract.ChangeRow:
		if i < 0 {
			*rows = append(*rows, *e.Message)
		} else {
			(*rows)[i] = *e.Message
		}
	case contract.ChangeMessage:
		m.Messages = append(m.Messages[:e.Index], *e.Message)
		fallthrough
	case contract.ChangeRowDropped:
		if i >= 0 {
			*rows = slices.Delete(*rows, i, i+1)
		}
	}
	return true
}

package sessions

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// A task is a session's live state. It exists only while the session is locked or has any.
type task struct {
	*Service
	id string

	// The session's lock is held across writes to the disk. live is never held during one, so
	// text keeps streaming. Changing turn or activity takes both locks, and reading them either.
	live     sync.Mutex
	seq      int64
	turn     *Turn
	activity contract.Activity
}

// A status is the part of a summary that is not stored, with the version that it came with.
type status struct {
	status  contract.Status
	version int64
}

func (st status) applyTo(session *contract.Session) {
	session.Status, session.Version = cmp.Or(st.status, contract.StatusIdle), max(session.Version, st.version)
}

func busyAmong(statuses map[string]status) (busy []storage.Busy) {
	for id, st := range statuses {
		if st.status != contract.StatusIdle {
			busy = append(busy, storage.Busy{ID: id, Waiting: st.status == contract.StatusWaiting})
		}
	}
	return busy
}

// lock takes a session's lock, whether or not the session exists.
func (s *Service) lock(id string) *task { return s.tasks.Lock(id) }

func (t *task) unlock() { t.tasks.Unlock(t.id) }

func (s *Service) newTask(id string) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &task{Service: s, id: id, seq: s.seqs[id]}
}

// keep reports whether an unlocked task has live state. If not, it saves the number of its last event.
func (t *task) keep() bool {
	if t.turn != nil || !reflect.ValueOf(t.activity).IsZero() {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seq > 0 {
		t.seqs[t.id] = t.seq
	}
	return false
}

// Status returns what a session is doing.
func (s *Service) Status(id string) contract.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.statuses[id].status, contract.StatusIdle)
}

func (t *task) reported() status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.statuses[t.id]
}

func (t *task) summaryIn(tx *storage.Tx) (contract.Session, error) {
	session, err := tx.Session(t.id)
	t.reported().applyTo(&session)
	return session, err
}

func (t *task) summary() (contract.Session, error) { return storage.Read(t.store, t.summaryIn) }

// updateStatus gives the session a new version if its status has changed, and says so.
func (t *task) updateStatus() bool {
	now := contract.StatusIdle
	if len(t.activity.Approvals) > 0 || t.activity.Plan != nil {
		now = contract.StatusWaiting
	} else if t.turn != nil {
		now = contract.StatusRunning
	}
	if now == cmp.Or(t.reported().status, contract.StatusIdle) {
		return false
	}
	t.instant.Lock()
	defer t.instant.Unlock()
	version := t.store.NextVersion()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.statuses[t.id] = status{now, version}
	return true
}

// changed sends session.changed, and returns the summary in it.
func (t *task) changed() (contract.Session, error) {
	t.updateStatus()
	session, err := t.summary()
	if err == nil {
		events.Publish(t.bus, contract.SessionChanged, contract.SessionResult{Session: session})
	}
	return session, err
}

// emit sends the session's next agent.event.
func (t *task) emit(change contract.Change) {
	t.live.Lock()
	defer t.live.Unlock()
	t.emitLocked(change)
}

func (t *task) emitLocked(change contract.Change) {
	t.seq++
	events.Publish(t.bus, contract.AgentEvent, contract.AgentUpdate{SessionID: t.id, TurnID: t.turnID(), Seq: t.seq, Event: change})
}

func (t *task) turnID() string {
	if t.turn == nil {
		return ""
	}
	return t.turn.ID
}

// emitStored reports a stored message, which takes the place of the live row with its id.
func (t *task) emitStored(m contract.Message, index int) {
	m = display(m)
	t.live.Lock()
	defer t.live.Unlock()
	if t.turn != nil {
		t.turn.close(m.ID)
	}
	t.emitLocked(contract.Change{Type: contract.ChangeMessage, Message: &m, Index: index})
}

// snapshot returns the live state as the events sent so far describe it.
func (t *task) snapshot() contract.Live {
	t.live.Lock()
	defer t.live.Unlock()
	live := contract.Live{Seq: t.seq, TurnID: t.turnID(), Activity: t.activity}
	if t.turn != nil {
		live.Since = t.turn.record.StartedAt
		for _, r := range t.turn.rows {
			live.Rows = append(live.Rows, r.sent())
		}
	}
	return live
}

// setActivity applies change to a copy, because snapshots share the old value's lists.
func (t *task) setActivity(change func(*contract.Activity)) {
	next := t.activity
	next.Approvals, next.Queue = slices.Clone(next.Approvals), slices.Clone(next.Queue)
	change(&next)
	if len(next.Approvals) == 0 {
		next.Approvals = nil
	}
	if len(next.Queue) == 0 {
		next.Queue = nil
	}
	if reflect.DeepEqual(next, t.activity) {
		return
	}
	t.live.Lock()
	defer t.live.Unlock()
	t.activity = next
	t.emitLocked(contract.Change{Type: contract.ChangeActivity, Activity: &next})
}

// UpdateActivity changes a session's activity, and its status with it. The activity is kept
// in memory only. change runs under the session's lock, so it must not call the service,
// and it replaces Plan and Retry rather than alter them. An unknown session is left alone.
func (s *Service) UpdateActivity(id string, change func(*contract.Activity)) {
	t := s.lock(id)
	defer t.unlock()
	if _, err := t.summary(); err != nil {
		return
	}
	t.setActivity(change)
	if t.updateStatus() {
		_, _ = t.changed() // the summary was just read
	}
}

// Live returns the part of a session that is not in its transcript.
func (s *Service) Live(id string) contract.Live {
	t := s.lock(id)
	defer t.unlock()
	return t.snapshot()
}

// TurnID returns the id of a session's running turn, or "".
func (s *Service) TurnID(id string) string {
	t := s.lock(id)
	defer t.unlock()
	return t.turnID()
}

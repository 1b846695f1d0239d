package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxQueued      = 100
	maxQueuedBytes = 2 * MaxPrompt
)

// A sender is who sent a queued prompt, and when.
type sender struct {
	Origin
	// afterStop says that the running turn had been stopped already, and had yet to end.
	// Its end does not pause the prompt.
	afterStop bool
}

func (s *Scheduler) queueOf(id string) []contract.Message {
	return slices.Clone(s.Sessions.Live(id).Queue)
}

// setQueue stores a queue, then shows it. The task is locked.
func (s *Scheduler) setQueue(t *task, queue []contract.Message) error {
	size := 0
	for _, m := range queue {
		size += len(m.Content)
	}
	if len(queue) > maxQueued || size > maxQueuedBytes {
		return contract.CodeTooLarge.Errorf("a queue holds %d prompts or %d MiB: remove some, or wait for the task", maxQueued, maxQueuedBytes>>20)
	}
	err := s.Store.Update(putQueue(t.id, queue))
	if err == nil {
		s.showQueue(t, queue)
	}
	return err
}

func putQueue(id string, queue []contract.Message) func(*storage.Tx) error {
	return func(tx *storage.Tx) error {
		if len(queue) == 0 {
			return sessions.Queues.Delete(tx, id, "")
		}
		return sessions.Queues.Put(tx, id, "", queue)
	}
}

// showQueue shows a queue that is stored, and forgets the senders of the prompts that have left it.
func (s *Scheduler) showQueue(t *task, queue []contract.Message) {
	for id := range t.senders {
		if indexOf(queue, id) < 0 {
			delete(t.senders, id)
		}
	}
	s.Sessions.UpdateActivity(t.id, func(a *contract.Activity) { a.Queue, a.NotStarted = queue, "" })
}

func indexOf(messages []contract.Message, id string) int {
	return slices.IndexFunc(messages, func(m contract.Message) bool { return m.ID == id })
}

// restoreQueues shows the stored queues as paused. So pausing a prompt needs no write.
func (s *Scheduler) restoreQueues() error {
	rows, err := storage.Read(s.Store, sessions.Queues.All)
	for _, row := range rows {
		s.Sessions.UpdateActivity(row.SessionID, func(a *contract.Activity) { a.Queue = paused(row.Value, true) })
	}
	return err
}

// paused pauses or resumes every prompt of a queue, in place.
func paused(queue []contract.Message, pause bool) []contract.Message {
	for i := range queue {
		queue[i].Paused = pause
	}
	return queue
}

// enqueue adds a prompt to the queue of a running task, which is locked. Steering goes ahead
// of the prompts that wait for the turn's end.
func (s *Scheduler) enqueue(t *task, from Origin, prompt contract.Message, clearDraft bool) (result contract.PromptResult, err error) {
	queue := s.queueOf(t.id)
	at := slices.IndexFunc(queue, func(m contract.Message) bool { return prompt.Steer && !m.Steer })
	if at < 0 {
		at = len(queue)
	}
	if err := s.setQueue(t, slices.Insert(queue, at, prompt)); err != nil {
		return result, err
	}
	t.senders[prompt.ID] = sender{from, t.turn != nil && t.turn.Stopped() == contract.MessageAborted}
	if prompt.Steer && t.turn != nil {
		t.turn.stopWaiting()
	}
	result.Accepted, result.Queued = true, true
	if clearDraft {
		if result.DraftVersion, err = s.Sessions.ClearDraft(t.id); err != nil {
			s.Log.Warn("clear the draft of a queued prompt", "session", t.id, "error", err)
		}
	}
	result.Session, err = s.Sessions.Summary(t.id)
	return result, err
}

// UpdateQueued implements [contract.QueueUpdate].
func (s *Scheduler) UpdateQueued(ctx context.Context, p contract.QueueParams) (contract.OK, error) {
	resources, err := s.Resources(ctx, p.SessionID, p.Content)
	if err != nil {
		return contract.OK{}, err
	}
	return s.editQueue(p, func(queue []contract.Message, i int) (_ []contract.Message, err error) {
		queue[i].Content = p.Content
		queue[i].Attachments, err = s.preparePrompt(ctx, p.SessionID, p.Content, queue[i].Attachments, resources)
		return queue, err
	})
}

// RemoveQueued implements [contract.QueueRemove].
func (s *Scheduler) RemoveQueued(_ context.Context, p contract.QueueParams) (contract.OK, error) {
	return s.editQueue(p, func(queue []contract.Message, i int) ([]contract.Message, error) {
		return slices.Delete(queue, i, i+1), nil
	})
}

func (s *Scheduler) editQueue(p contract.QueueParams, edit func([]contract.Message, int) ([]contract.Message, error)) (contract.OK, error) {
	t := s.lock(p.SessionID)
	defer s.unlock(t)
	queue := s.queueOf(t.id)
	i := indexOf(queue, p.MessageID)
	if i < 0 {
		return contract.OK{}, contract.CodeNotFound.Errorf("that prompt is no longer queued: it has been sent or removed")
	}
	queue, err := edit(queue, i)
	if err == nil {
		err = s.setQueue(t, queue)
	}
	return contract.OK{OK: err == nil}, err
}

// ResumeQueue implements [contract.QueueResume]. The result says whether a prompt started.
func (s *Scheduler) ResumeQueue(ctx context.Context, p contract.BySession) (contract.OK, error) {
	t, err := s.lockIdle(p.SessionID)
	if err != nil {
		return contract.OK{}, err
	}
	defer s.unlock(t)
	queue := paused(s.queueOf(t.id), false)
	if len(queue) == 0 {
		_, err := s.Sessions.Summary(t.id)
		return contract.OK{}, err
	}
	by := t.senders[queue[0].ID] // its limits hold, whoever resumes it
	err = s.startQueued(t, queue, 0, Origin{Peer: rpc.PeerOf(ctx), Rules: by.Rules, MaxSteps: by.MaxSteps})
	return contract.OK{OK: err == nil}, err
}

// moveOn starts what waited for the turn that has just ended: the work of an approved plan,
// or else the first prompt that is not paused. A turn that did not complete pauses the prompts
// that waited for it. The task is locked.
func (s *Scheduler) moveOn(t *task, status contract.TurnStatus, from Origin) {
	s.Sessions.UpdateActivity(t.id, func(a *contract.Activity) {
		for i, m := range a.Queue {
			a.Queue[i].Paused = m.Paused || status != contract.TurnCompleted && !t.senders[m.ID].afterStop
		}
	})
	for id, by := range t.senders {
		t.senders[id] = sender{Origin: by.Origin}
	}
	var err error
	live := s.Sessions.Live(t.id)
	next := slices.IndexFunc(live.Queue, func(m contract.Message) bool { return !m.Paused })
	switch {
	case t.approved != nil:
		err = s.execute(t, status)
	case next >= 0 && live.Plan == nil:
		if by, ok := t.senders[live.Queue[next].ID]; ok {
			from = by.Origin
		}
		err = s.startQueued(t, slices.Clone(live.Queue), next, from)
	}
	// If an outside agent has begun a turn first, the end of that one comes back here.
	if err != nil && !errors.Is(err, sessions.ErrClosed) && contract.CodeOf(err) != contract.CodeAgentBusy {
		s.Log.Warn("start the next turn", "session", t.id, "error", err)
		s.Sessions.UpdateActivity(t.id, func(a *contract.Activity) { a.Queue, a.NotStarted = paused(a.Queue, true), err.Error() })
	}
}

// startQueued begins the turn of a queue's ith prompt, and leaves the others as the queue.
// Steering that a stop has paused goes with it, as it would with any new prompt.
func (s *Scheduler) startQueued(t *task, queue []contract.Message, i int, from Origin) error {
	prompt := delivered(queue[i])
	earlier, queue := take(slices.Delete(queue, i, i+1), func(m contract.Message) bool { return m.Steer && m.Paused })
	turn, err := s.begin(t, from, sessions.Start{ID: turnFor(t.id, prompt.ID), Earlier: earlier, Prompt: &prompt, Also: putQueue(t.id, queue)})
	if err != nil {
		return err
	}
	s.showQueue(t, queue)
	s.withdrawPlan(t)
	s.launch(turn, s.answer)
	return nil
}

// delivered returns a queued prompt as it enters the transcript.
func delivered(prompt contract.Message) contract.Message {
	prompt.Steer, prompt.Paused = false, false
	return prompt
}

// take splits a queue into the prompts that match, ready for the transcript, and the rest.
func take(queue []contract.Message, match func(contract.Message) bool) (taken, rest []contract.Message) {
	for _, m := range queue {
		if match(m) {
			taken = append(taken, delivered(m))
		} else {
			rest = append(rest, m)
		}
	}
	return taken, rest
}

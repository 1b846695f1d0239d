package agent

import (
	"context"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxQueued      = 100
	maxQueuedBytes = 2 * maxPrompt
)

func (a *Agent) queueOf(id string) []contract.Message { return slices.Clone(a.Sessions.Live(id).Queue) }

// setQueue stores a queue, then shows it. The task is held.
func (a *Agent) setQueue(id string, queue []contract.Message) error {
	size := 0
	for _, m := range queue {
		size += len(m.Content)
	}
	if len(queue) > maxQueued || size > maxQueuedBytes {
		return contract.CodeTooLarge.Errorf("a queue holds %d prompts or %d MiB: remove some, or wait for the task", maxQueued, maxQueuedBytes>>20)
	}
	err := a.Store.Update(putQueue(id, queue))
	if err == nil {
		a.showQueue(id, queue)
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

func (a *Agent) showQueue(id string, queue []contract.Message) {
	a.Sessions.UpdateActivity(id, func(activity *contract.Activity) { activity.Queue = queue })
}

func (a *Agent) restoreQueues() error {
	rows, err := storage.Read(a.Store, sessions.Queues.All)
	for _, row := range rows {
		a.showQueue(row.SessionID, row.Value)
	}
	return err
}

func (a *Agent) enqueue(t *task, from origin, prompt contract.Message, clearDraft bool) (result contract.PromptResult, err error) {
	if err := a.setQueue(t.id, append(a.queueOf(t.id), prompt)); err != nil {
		return result, err
	}
	t.origins[prompt.ID] = from
	result.Accepted, result.Queued = true, true
	if clearDraft {
		if result.DraftVersion, err = a.Sessions.ClearDraft(t.id); err != nil {
			a.Log.Warn("clear the draft of a queued prompt", "session", t.id, "error", err)
		}
	}
	result.Session, err = a.Sessions.Summary(t.id)
	return result, err
}

// UpdateQueued implements [contract.QueueUpdate].
func (a *Agent) UpdateQueued(_ context.Context, p contract.QueueParams) (contract.OK, error) {
	return a.editQueue(p, func(_ *task, queue []contract.Message, i int) ([]contract.Message, error) {
		queue[i].Content = p.Content
		return queue, a.checkPrompt(p.Content, queue[i].Attachments)
	})
}

// RemoveQueued implements [contract.QueueRemove].
func (a *Agent) RemoveQueued(_ context.Context, p contract.QueueParams) (contract.OK, error) {
	return a.editQueue(p, func(t *task, queue []contract.Message, i int) ([]contract.Message, error) {
		delete(t.origins, p.MessageID)
		return slices.Delete(queue, i, i+1), nil
	})
}

func (a *Agent) editQueue(p contract.QueueParams, edit func(*task, []contract.Message, int) ([]contract.Message, error)) (contract.OK, error) {
	t := a.hold(p.SessionID)
	defer a.release(t)
	queue := a.queueOf(t.id)
	i := slices.IndexFunc(queue, func(m contract.Message) bool { return m.ID == p.MessageID })
	if i < 0 {
		return contract.OK{}, contract.CodeNotFound.Errorf("that prompt is no longer queued: it has been sent or removed")
	}
	queue, err := edit(t, queue, i)
	if err == nil {
		err = a.setQueue(t.id, queue)
	}
	return contract.OK{OK: err == nil}, err
}

// ResumeQueue implements [contract.QueueResume]. The result says whether a prompt started.
func (a *Agent) ResumeQueue(ctx context.Context, p contract.BySession) (contract.OK, error) {
	t, err := a.holdIdle(p.SessionID)
	if err != nil {
		return contract.OK{}, err
	}
	defer a.release(t)
	queue := a.queueOf(t.id)
	if len(queue) == 0 {
		_, err := a.Sessions.Summary(t.id)
		return contract.OK{}, err
	}
	err = a.startQueued(t, queue, origin{peer: rpc.PeerOf(ctx)})
	return contract.OK{OK: err == nil}, err
}

// moveOn starts what waited for the turn that has just ended. The task is held.
func (a *Agent) moveOn(t *task, status contract.TurnStatus, from origin) {
	var err error
	live := a.Sessions.Live(t.id)
	if t.approved != nil {
		err = a.execute(t, status)
	} else if status == contract.TurnCompleted && len(live.Queue) > 0 && live.Plan == nil {
		if queuer, ok := t.origins[live.Queue[0].ID]; ok {
			from = queuer
		}
		err = a.startQueued(t, live.Queue, from)
	}
	if err != nil {
		a.Log.Warn("start the next turn", "session", t.id, "error", err)
	}
}

func (a *Agent) startQueued(t *task, queue []contract.Message, from origin) error {
	prompt := queue[0]
	r, err := a.begin(t, from, sessions.Start{ID: turnFor(t.id, prompt.ID), Prompt: &prompt, Also: putQueue(t.id, queue[1:])})
	if err != nil {
		return err
	}
	delete(t.origins, prompt.ID)
	a.showQueue(t.id, queue[1:])
	a.withdrawPlan(t.id)
	a.launch(r, (*run).converse)
	return nil
}

package contract

import (
	"fmt"
	"slices"
)

// Stop ends the selected task's turn. The reply so far is kept. A sent prompt that still waits
// for one of its files goes back to the composer.
func (w *Window) Stop() {
	defer w.bench.lock()()
	if w.task != nil {
		w.task.withdrawHeld()
	}
	callOnTask(w, "The turn was not stopped", AgentAbort, bySession)
}

// Retry carries on from a turn that failed or was cut short.
func (w *Window) Retry() {
	defer w.bench.lock()()
	w.retry()
}

func (w *Window) retry() { callOnTask(w, "Nothing was retried", AgentRetry, bySession) }

// Resend runs a prompt again with new text, or as it was if text is empty, which
// regenerates its reply. The id is the prompt's, or that of any message of the reply.
// What followed the prompt is kept as a version.
func (w *Window) Resend(messageID, text string) {
	defer w.bench.lock()()
	w.resend(messageID, text)
}

func (w *Window) resend(messageID, text string) {
	w.sendText(text, func(id string) error {
		_, err := ask(w.bench, AgentResend, ResendParams{id, messageID, text})
		return err
	})
}

// ShowVersion shows another version of a prompt that has a RevisionCount, counting from 1.
func (w *Window) ShowVersion(messageID string, index int) {
	defer w.bench.lock()()
	callOnTask(w, "The version was not shown", AgentShowRevision, func(id string) ShowRevisionParams {
		return ShowRevisionParams{id, messageID, index}
	})
}

// EditQueued changes the text of a queued prompt. If it has started, the text goes to the composer.
func (w *Window) EditQueued(messageID, text string) {
	defer w.bench.lock()()
	w.sendText(text, func(id string) error {
		_, err := ask(w.bench, QueueUpdate, QueueParams{id, messageID, text})
		return err
	})
}

// RemoveQueued drops a queued prompt.
func (w *Window) RemoveQueued(messageID string) {
	defer w.bench.lock()()
	callOnTask(w, "The prompt was not removed", QueueRemove, func(id string) QueueParams {
		return QueueParams{SessionID: id, MessageID: messageID}
	})
}

// ResumeQueue starts the first queued prompt, which waits after a turn that did not complete.
func (w *Window) ResumeQueue() {
	defer w.bench.lock()()
	callOnTask(w, "The queue was not resumed", QueueResume, bySession)
}

// Answer settles a request for approval. It is no error if another window was first.
func (w *Window) Answer(requestID string, decision Decision) {
	defer w.bench.lock()()
	w.bench.spawn(func() {
		if _, err := ask(w.bench, PermissionsResolve, ResolveParams{RequestID: requestID, Decision: decision}); CodeOf(err) != CodeNotFound {
			w.report("The answer did not arrive", err)
		}
	})
}

// ApprovePlan starts the work of the plan that the user has read, under a permission mode.
func (w *Window) ApprovePlan(plan Proposal, mode PermissionMode) {
	w.resolvePlan(plan, PlanApprove, mode)
}

// RejectPlan turns a plan down. The task stays in its mode, so the next prompt can say why.
func (w *Window) RejectPlan(plan Proposal) { w.resolvePlan(plan, PlanReject, "") }

func (w *Window) resolvePlan(p Proposal, action PlanAction, mode PermissionMode) {
	inform(w, "The plan was not answered", PlansResolve, ResolvePlanParams{
		ProposalID: p.ID, SessionID: p.SessionID, TurnID: p.TurnID, ToolCallID: p.ToolCallID,
		Action: action, Version: &p.Version, TargetPermissionMode: mode,
	})
}

// Undo takes back one Write or Edit, named by its review's snapshot id.
func (w *Window) Undo(snapshotID string) {
	defer w.bench.lock()()
	w.undo(snapshotID)
}

func (w *Window) undo(snapshotID string) {
	w.write(w.task, "Not undone", func(id string) error {
		result, err := ask(w.bench, ReviewRollback, RollbackParams{id, snapshotID})
		switch {
		case err != nil:
			return err
		case result.Status == RollbackConflict:
			return fmt.Errorf("%s has changed since that edit, so it was left alone", result.Path)
		case result.Status == RollbackUnavailable:
			return fmt.Errorf("no copy of %s was kept", result.Path)
		}
		w.say(&Note{Text: "Undid the change to " + result.Path + "."})
		return nil
	})
}

// last returns the newest loaded message that keep accepts, or nil.
func (w *Window) last(keep func(*Message) bool) *Message {
	for _, m := range slices.Backward(w.log.messages) {
		if keep(m) {
			return m
		}
	}
	return nil
}

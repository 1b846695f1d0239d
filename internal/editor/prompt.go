package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

// An ownTurn is a turn that the editor waits for.
type ownTurn struct {
	// promptID is empty for the turn that a command or a plan's approval may start.
	promptID string
	begun    bool
	end      *contract.Change
	// spent includes the turns that submitted its plan.
	spent contract.Spending
}

func (o *ownTurn) running() bool { return o != nil && o.begun && o.end == nil }

// ended takes the end of the turn. If that leaves a plan to answer, the editor waits on for the plan's work.
func (o *ownTurn) ended(end contract.Change, planWaits bool) {
	o.spent = o.spent.Plus(valueOf(end.Spent))
	if end.Spent = &o.spent; planWaits && end.Status == contract.TurnCompleted {
		o.promptID, o.begun = "", false
	} else {
		o.end = &end
	}
}

var stopped = contract.Change{Status: contract.TurnAborted}

// Neither of these stops a turn, so a prompt that they end is not called cancelled.
var (
	errEnding   = errors.New("berth acp is ending: the task keeps the reply so far")
	errReopened = errors.New("the thread was opened again, and its turn goes on there")
)

// Prompt implements [acp.Agent]. A turn that fails is answered with an error, never with a reason to stop.
func (s *Server) Prompt(ctx context.Context, p acp.PromptRequest) (r acp.PromptResponse, err error) {
	defer explain(&err)
	t, err := s.thread(p.SessionId)
	if err != nil {
		return r, err
	}
	t.prompting.Lock()
	defer t.prompting.Unlock()
	t.win.SetVisible(true)
	defer t.win.SetVisible(false)
	defer t.expect(nil)

	end, err := t.prompt(ctx, p.Prompt)
	switch {
	case err == nil && end.Status == contract.TurnCompleted:
		r.StopReason = acp.StopReasonEndTurn
	case s.link.gone() || s.life.Err() != nil:
		return r, errEnding
	case errors.Is(context.Cause(t.ctx), errReopened):
		return r, errReopened
	case ctx.Err() != nil, t.ctx.Err() != nil, end.Status == contract.TurnAborted:
		r.StopReason = acp.StopReasonCancelled
	case err != nil:
		return r, err
	default:
		failure := valueOf(end.Error)
		return r, contract.ErrorCode(failure.Code).Errorf("%s", cmp.Or(failure.Message, "the turn failed"))
	}
	if spent := valueOf(end.Spent); spent.Tokens() > 0 {
		r.Usage = &acp.Usage{
			InputTokens: spent.InputTokens, OutputTokens: spent.OutputTokens, TotalTokens: spent.Tokens(),
			CachedReadTokens: &spent.CacheReadTokens, CachedWriteTokens: &spent.CacheWriteTokens,
		}
	}
	return r, nil
}

// prompt runs a command or sends a prompt, and waits for the turn that follows.
func (t *thread) prompt(ctx context.Context, blocks []acp.ContentBlock) (none contract.Change, err error) {
	d, err := draftOf(blocks, valueOf(t.win.Frame().Task).WorkingFolder())
	if err != nil {
		return none, err
	}
	own := t.expect(&ownTurn{})
	text, send, err := t.runCommand(ctx, d.text)
	if err != nil {
		return none, err
	} else if !send {
		return t.await(ctx, own)
	}
	p := contract.PromptParams{SessionID: t.id, MessageID: uuid.NewString(), Content: text}
	for _, file := range d.files {
		stored, err := contract.AttachmentsPut.Call(ctx, t.host, file)
		if err != nil {
			return none, fmt.Errorf("attach %s: %w", file.Name, err)
		}
		p.Attachments = append(p.Attachments, stored.Attachment)
	}
	own = t.expect(&ownTurn{promptID: p.MessageID})
	if ctx.Err() != nil {
		return stopped, nil
	}
	// A cancel must not leave it unknown whether the turn began.
	sent, err := contract.AgentPrompt.Call(t.ctx, t.host, p)
	if err != nil {
		return none, err
	}
	if sent.Queued {
		unlock := t.lock()
		t.note("Queued: this task is busy with another window's turn.")
		unlock()
	}
	return t.await(ctx, own)
}

// expect shows what came before, and then makes own the turn that the editor waits for.
func (t *thread) expect(own *ownTurn) *ownTurn {
	defer t.lock()()
	t.drain()
	t.own = own
	t.showToolbar(t.win.Frame())
	return own
}

// await waits until the editor has been shown the whole of its turn. It stops the turn when ctx ends,
// unless that is because the editor has gone.
func (t *thread) await(ctx context.Context, own *ownTurn) (contract.Change, error) {
	for cancelled := ctx.Done(); ; {
		if end, err := t.outcome(own, cancelled == nil); end != nil || err != nil {
			return valueOf(end), err
		}
		select {
		case <-t.progress:
		case <-t.ctx.Done():
			return contract.Change{}, t.ctx.Err()
		case <-cancelled:
			if cancelled = nil; t.link.gone() || t.stopOwn(t.ctx) != nil {
				return stopped, nil
			}
		}
	}
}

// outcome returns how a turn ended, or nil while there is more to wait for.
func (t *thread) outcome(own *ownTurn, cancelled bool) (*contract.Change, error) {
	defer t.lock()()
	t.update()
	switch {
	case own.end != nil || t.fault != nil:
		return own.end, t.fault
	case own.begun:
		return nil, nil
	case cancelled:
		return &stopped, nil
	case own.promptID == "" && t.asking[valueOf(t.activity.Plan).ID] != nil:
		return nil, nil
	case t.turnID != "" && own.promptID != "":
		return nil, nil // it is queued
	}
	// No turn runs, but one may be about to. A read of the task settles that.
	if t.fault = t.catchUp(); t.fault != nil || own.begun {
		return own.end, t.fault
	}
	i := slices.IndexFunc(t.activity.Queue, func(m contract.Message) bool { return m.ID == own.promptID })
	switch why := t.activity.NotStarted; {
	case own.promptID == "":
		return &contract.Change{Status: contract.TurnCompleted, Spent: &own.spent}, nil
	case i < 0:
		return nil, errors.New("the prompt was taken out of the queue in another window")
	case t.activity.Queue[i].Paused || why != "":
		t.unqueue(own)
		return nil, fmt.Errorf("the prompt was not sent: %s", cmp.Or(why, "the turn before it did not complete"))
	}
	return nil, nil
}

// stopOwn stops the turn that the editor waits for, or takes its prompt out of the queue.
func (t *thread) stopOwn(ctx context.Context) (err error) {
	defer t.lock()()
	if t.own == nil {
		return nil
	}
	t.unqueue(t.own)
	if t.drain(); t.own.running() {
		_, err = contract.AgentAbort.Call(ctx, t.host, contract.BySession{SessionID: t.id})
	}
	return err
}

func (t *thread) unqueue(own *ownTurn) {
	if !own.begun && own.promptID != "" {
		// This fails if the prompt has begun, which the events then show.
		_, _ = contract.QueueRemove.Call(t.ctx, t.host, contract.QueueParams{SessionID: t.id, MessageID: own.promptID})
	}
}

// Cancel implements [acp.Agent]. It is Stop, as in any window: it stops the task's turn, whoever began it.
func (s *Server) Cancel(ctx context.Context, p acp.CancelNotification) error {
	t, err := s.thread(p.SessionId)
	if err == nil {
		_, err = contract.AgentAbort.Call(ctx, s.host, contract.BySession{SessionID: t.id})
	}
	return err
}

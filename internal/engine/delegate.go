package engine

import (
	"context"
	"errors"

	"github.com/berth/berth/pkg/contract"
)

// A delegation makes a [Turn] part of one tool call of another.
type delegation struct {
	callID, agent string
	prompt        contract.Message
	// report is the text of the last reply that was saved. Turn.mu guards it.
	report string
}

// Delegate runs an engine on a prompt of its own, within one of this turn's calls, and returns
// its last reply. The engine sees nothing of the conversation, and takes no steering. Its rows
// go into the transcript under the call and the agent's name, and it asks the user as this turn
// does. Several may run at once.
func (turn *Turn) Delegate(ctx context.Context, e Engine, callID, agent, prompt string) (report string, err error) {
	d := &delegation{callID: callID, agent: agent, prompt: turn.scheduler.newMessage(contract.RoleUser)}
	d.prompt.Content = prompt
	inner := &Turn{ID: turn.ID, Session: turn.Session, Origin: turn.Origin, scheduler: turn.scheduler, rows: turn.rows, within: d, allowance: turn.allowance, watch: turn.watch}
	err = turn.scheduler.guard(ctx, inner, e.Run)
	err = errors.Join(err, inner.closeRows(err))
	inner.mu.Lock()
	defer inner.mu.Unlock()
	return d.report, err
}

// own marks a row as the work of the turn's delegation, if it is one.
func (turn *Turn) own(m contract.Message) contract.Message {
	if d := turn.within; d != nil {
		m.ParentToolCallID, m.AgentName = d.callID, d.agent
	}
	return m
}

// Delegated reports whether the turn was made by [Turn.Delegate].
func (turn *Turn) Delegated() bool { return turn.within != nil }

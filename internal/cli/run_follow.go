package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/internal/cli/follow"
	"github.com/berth/berth/pkg/contract"
)

// A scriptedTurn is the one turn of berth run.
type scriptedTurn struct {
	client                      *contract.Client
	sessionID, promptID, turnID string
}

func (t *scriptedTurn) send(ctx context.Context, prompt contract.PromptParams) error {
	prompt.SessionID, prompt.MessageID = t.sessionID, t.promptID
	sent, err := contract.AgentPrompt.Call(ctx, t.client, prompt)
	if err == nil && sent.Queued {
		// Someone else got in first. A script must not leave a prompt to run later, unseen.
		var removed contract.OK
		removed, err = contract.QueueRemove.Call(ctx, t.client, contract.QueueParams{SessionID: t.sessionID, MessageID: t.promptID})
		if removed.OK {
			return errBusy
		}
	}
	t.turnID = sent.TurnID
	return err
}

// follow prints the turn to its end, and returns an error unless it completed. It stops the
// turn when stop ends, or when nothing more can be printed.
func (t *scriptedTurn) follow(ctx, stop context.Context, follower *follow.Follower, print func(contract.AgentUpdate) error) error {
	stop, cancel := context.WithCancelCause(stop)
	defer cancel(nil)
	// The printer may be stuck on a full pipe, so the turn is stopped from another goroutine.
	defer context.AfterFunc(stop, func() {
		_, _ = contract.AgentAbort.Call(ctx, t.client, contract.BySession{SessionID: t.sessionID})
	})()
	printed := true
	end, err := follower.Turn(ctx, t.promptID, t.turnID, func(update contract.AgentUpdate) {
		if err := print(update); err != nil {
			printed = false
			cancel(fmt.Errorf("print the reply: %w", err))
		}
	})
	switch {
	case err != nil:
		return err
	case end.Status == contract.TurnCompleted && printed:
		return nil
	case errors.Is(context.Cause(stop), errTimeUp):
		return fmt.Errorf("%w; carry on with --task %s", context.Cause(stop), t.sessionID)
	case stop.Err() != nil:
		return context.Cause(stop)
	case end.Error == nil:
		return fmt.Errorf("the turn was stopped elsewhere; carry on with --task %s", t.sessionID)
	case end.Error.Code == string(contract.CodeHostChanged) || end.Error.Code == string(contract.CodeStepLimit):
		return fmt.Errorf("%s; carry on with --task %s", end.Error.Message, t.sessionID)
	}
	return errors.New(end.Error.Message)
}

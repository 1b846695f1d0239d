package engine

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// prepare readies the task's working folder.
func (s *Scheduler) prepare(ctx context.Context, turn *Turn) error {
	if s.Prepare == nil {
		return nil
	}
	err := s.Prepare(ctx, turn)
	// The turn of a "!" command writes no reply, so the command's row says why it did not run.
	if open := turn.rows.OpenRows(); err != nil && len(open) > 0 && turn.Stopped() == "" {
		tools.Outcome{Kind: contract.CardCommand, Subject: open[0].Card().Subject, Err: err}.Record(&open[0])
		return errors.Join(err, turn.Save(open[0]))
	}
	return err
}

// ChangeTraits changes the task's traits, in the store and in [Turn.Session]. It is for
// [Services.Prepare], which has the turn to itself.
func (turn *Turn) ChangeTraits(change func(*contract.Traits)) error {
	session, err := turn.scheduler.Sessions.ChangeTraits(turn.Session.ID, change)
	if err == nil {
		turn.Session.Traits = session.Traits
	}
	return err
}

// Tell stores sentences from the host, each that is not empty as a row that the user and the model read.
func (turn *Turn) Tell(topic string, sentences ...string) error {
	for _, sentence := range sentences {
		if sentence == "" {
			continue
		}
		row := turn.NewCall(topic, nil)
		row.AgentName = contract.JobAgent
		tools.Outcome{Subject: sentence, Result: tools.Result{Text: sentence}}.Record(&row)
		if err := turn.Save(row); err != nil {
			return err
		}
	}
	return nil
}

// RunCommand runs a command as if the user had typed it after a "!", and stores its row.
func (turn *Turn) RunCommand(ctx context.Context, command string) error {
	call := turn.scheduler.newCommand(command)
	turn.Open(call)
	if err := turn.SyncRows(); err != nil {
		return err
	}
	return turn.scheduler.RunCommand(ctx, turn, call)
}

// newCommand returns the running row of the user's own command.
func (s *Scheduler) newCommand(command string) contract.Message {
	args, _ := json.Marshal(struct { // a string cannot fail
		Command string `json:"command"`
	}{command})
	call := s.newCall(s.CommandTool, args)
	call.AgentName = contract.ShellAgent
	return call
}

// Package engine schedules the turns of tasks, and hands each to an [Engine].
//
// The [Scheduler] does what is the same for every engine: it stores prompts, keeps the queue,
// delivers steering, starts the work of an approved plan, goes back in a transcript, and ends
// each turn with a transcript that says how it ended. An engine only produces a turn's rows.
// Package agent is the built-in engine, and package enginetest checks any.
package engine

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// An Engine answers the conversation of a task. It runs the turns of many tasks at once.
type Engine interface {
	// Run carries on from the end of the transcript, whose last message is usually a prompt,
	// and returns when the agent is done. It must return soon after ctx ends.
	//
	// An error fails the turn. Its text is shown to the user, and its code is that of
	// [contract.CodeOf]. The scheduler stores the rows that Run leaves open.
	Run(ctx context.Context, turn *Turn) error
}

// A Checker is an [Engine] that can tell beforehand that a turn could not run, as when no
// model is set up. The prompt is then refused, and nothing is stored. No lock is held.
type Checker interface {
	Check(ctx context.Context, session contract.Session, from Origin) error
}

// A Compactor is an [Engine] that can summarise a conversation when the user asks.
type Compactor interface {
	Compact(ctx context.Context, turn *Turn) error
}

// An Origin is who asked for a turn.
type Origin struct {
	// Peer is the caller's connection, which has its environment. It is never nil.
	Peer *rpc.Peer
	// Unattended says that nobody is there to answer a request.
	Unattended bool
	// Quiet keeps the turn's end out of the inbox.
	Quiet bool
	// Rules go into each of the turn's requests for approval.
	Rules []contract.Rule
	// MaxSteps, unless it is 0, is how many times the model may reply. An engine that would ask it
	// once more returns [Origin.OutOfSteps].
	MaxSteps int
}

// OutOfSteps returns the turn's failure if the model, having replied steps times, may not reply again.
func (o Origin) OutOfSteps(steps int) error {
	if o.MaxSteps > 0 && steps >= o.MaxSteps {
		return contract.CodeStepLimit.Errorf("the turn was stopped at its limit of %s (--max-steps)", english.Plural(o.MaxSteps, "step", ""))
	}
	return nil
}

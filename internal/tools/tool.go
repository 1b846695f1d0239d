// Package tools is the seam between engines and what they can do to the world.
//
// A [Tool] is a value that holds all that is known about it, and a [Source] lists tools for a
// task. A [Runner] takes a [Call] through its steps: the tool prepares an [Action], the user
// approves it if need be, and it runs. The [Outcome] is written to a row of the transcript,
// from which [ModelText] and a renderer's card are read. Permissions, modes and cards go by a
// tool's [Effect] and by its action, never by its name.
//
// An engine that runs its own tools needs no Tool: it gives a [Request] to an [Approver], and
// records an Outcome.
package tools

import (
	"context"
	"encoding/json"

	"github.com/berth/berth/pkg/contract"
)

// An Effect is the most that a call of a tool can do.
type Effect int

// The effects. Unknown is the zero value, so a tool that declares none is asked about.
const (
	Unknown Effect = iota
	// Read changes nothing.
	Read
	// Write changes the file that its action names.
	Write
	// Exec runs a program, which can do anything.
	Exec
	// Remote sends a request to another machine.
	Remote
	// Delegate hands work to an engine, whose own calls are approved one by one.
	Delegate
	// Own changes only what Berth keeps about the task, such as its to-do list.
	Own
)

// Risk rates the effect for the user.
func (e Effect) Risk() contract.Risk {
	switch e {
	case Read, Delegate, Own:
		return contract.RiskLow
	case Write, Exec:
		return contract.RiskHigh
	}
	return contract.RiskMedium
}

// ChangesFiles reports whether such a call can itself change a file of the project.
func (e Effect) ChangesFiles() bool { return e == Write || e == Exec || e == Unknown }

// AllowedIn reports whether a task in this mode may make such a call at all. No approval overrides it.
func (e Effect) AllowedIn(mode contract.Mode) bool {
	return mode == contract.ModeAgent || e != Write && e != Unknown
}

// A Tool is something that a model can call. [Define] makes one from a Go function.
type Tool struct {
	// Tool has the name, the description and the JSON Schema that a model is given.
	contract.Tool
	Effect Effect
	// Kind says how a call's card is drawn.
	Kind contract.CardKind
	// Hidden leaves the tool out of requests. It can still be called.
	Hidden bool
	// Prepare says what a call would do, and must change nothing. Its error is for a call that
	// is bound to fail, which the user is then not asked about. So that error must not tell
	// what a file outside the project holds: return such an error from the action's Run.
	Prepare func(context.Context, Call) (Action, error)

	essential []string
}

// Essential returns the tool as one that a model with a tiny context window still gets, with only
// these of its arguments. See [Set.Terse].
func (t Tool) Essential(arguments ...string) Tool {
	t.essential = arguments
	return t
}

// Define returns a tool whose arguments are the fields of the struct A, which must not contain
// itself. A field is required unless its json tag has omitempty, and is described by its
// jsonschema_description tag. Its alias tag lists other names that models know it by.
// An argument that A lacks is named in the result.
func Define[A any](name string, effect Effect, kind contract.CardKind, description string, prepare func(context.Context, Call, A) (Action, error)) Tool {
	return Tool{
		Tool:   contract.Tool{Name: name, Description: description, Risk: effect.Risk(), Parameters: Schema[A]()},
		Effect: effect,
		Kind:   kind,
		Prepare: func(ctx context.Context, call Call) (Action, error) {
			var args A
			ignored, err := decodeArgs(call.Args, &args)
			if err != nil {
				return Action{}, CodeInvalid.Errorf("%s", Paragraphs(err.Error(), ignored))
			}
			action, err := prepare(ctx, call, args)
			action.Note = Paragraphs(action.Note, ignored)
			return action, err
		},
	}
}

// A Call is a request to run a tool.
type Call struct {
	Task
	// ID is the id of the call's row.
	ID   string
	Args json.RawMessage
	// Output, if not nil, shows what the call prints while it runs. The stream is "stdout" or
	// "stderr", and the chunk is valid UTF-8. It never blocks.
	Output func(stream, chunk string)
	// Approve, which the runner sets, is for a running call that finds it needs more than its
	// action named, such as another host. It returns nil if that is allowed.
	Approve func(context.Context, Access) error
}

// An Action is a prepared call: what to show and ask, and how to run it.
type Action struct {
	// Subject is the path, pattern or command that heads the card.
	Subject string
	Access
	// Note is added to the result's note, however the call ends.
	Note string
	// Run does the work, and returns soon after the end of its context. With an error it may
	// also return what it had so far.
	Run func(context.Context) (Result, error)
}

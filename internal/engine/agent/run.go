package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// A run is one turn of the agent. Only the turn's own goroutine uses it.
type run struct {
	*Agent
	ctx  context.Context
	turn *engine.Turn
	// subagent is nil for the task's own agent.
	subagent *subagent

	target     catalog.Target
	compaction *contract.ContextCompaction
	history    *history
	briefing   briefing
	loops      loopWatch
	// toolsRevision is that of the sources when the briefing's tools were gathered.
	toolsRevision uint64
}

func (a *Agent) newRun(ctx context.Context, turn *engine.Turn) *run {
	return &run{Agent: a, ctx: ctx, turn: turn}
}

// load reads what a request needs.
func (r *run) load() (err error) {
	if err = r.chooseTarget(); err != nil {
		return err
	}
	// A conversation that is several times the model's window would only be summarised.
	conversation, err := r.turn.Conversation(max(8<<20, 4*bytesPerToken*r.target.ContextWindow))
	if err != nil {
		return err
	}
	session := conversation.SessionDetail
	if len(session.Compactions) > 0 && conversation.Before.ID != "" { // it may be the compaction's anchor
		session.Messages = slices.Insert(session.Messages, 0, conversation.Before)
	}
	r.history = newHistory(session, r.target, r.turn)
	r.toolsRevision = tools.Revision(r.Tools.Sources...)
	return r.brief()
}

// converse is the loop: a reply, its tool calls, what the user has said meanwhile, and again
// until a reply has no calls.
func (r *run) converse() error {
	if err := r.load(); err != nil {
		return err
	}
	for steps := 0; r.ctx.Err() == nil; steps++ {
		if err := r.turn.OutOfSteps(steps); err != nil {
			return err
		}
		if done, err := r.runEmbedded(); done || err != nil {
			return err
		}
		if err := r.hearNews(); err != nil {
			return err
		}
		reply, err := r.reply()
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		if done, err := r.runCalls(reply); done || err != nil {
			return err
		}
		if err := cmp.Or(r.listen(), r.followTools()); err != nil {
			return err
		}
	}
	return context.Cause(r.ctx)
}

// listen adds what the user has said since the last request to what the model reads next.
func (r *run) listen() error {
	prompts, err := r.turn.TakeSteering()
	for _, m := range prompts {
		r.history.add(m)
	}
	return err
}

// followTools takes in the tools that have come or gone since the last request. The rest of the
// briefing stays as it is, and so does one that has had to give its tools up.
func (r *run) followTools() error {
	revision, old := tools.Revision(r.Tools.Sources...), r.briefing
	if revision == r.toolsRevision || old.role == tersePrompt || old.role == toollessPrompt {
		return nil
	}
	err := r.brief()
	old.callable, old.tools = r.briefing.callable, r.briefing.tools
	r.briefing, r.toolsRevision = old, revision
	return err
}

// save stores a message, and adds it to what the model reads next.
func (r *run) save(m contract.Message) error {
	err := r.turn.Save(m)
	if err == nil && r.history != nil {
		r.history.add(m)
	}
	return err
}

// A failure is an error that the agent has worded for the user.
type failure contract.Failure

func (f *failure) Error() string { return f.Message }

// coded gives a failure, or a provider's error, the code that the transcript shows it with.
func coded(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return contract.ErrorCode(f.Code).Errorf("%s", f.Message)
	}
	if e, ok := errors.AsType[*provider.Error](err); ok {
		return contract.ErrorCode(e.Kind).Errorf("%s", e.Message)
	}
	return err
}

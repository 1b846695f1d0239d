package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// task returns the turn's task as tools see it.
func (r *run) task() (tools.Task, error) {
	task, err := r.Tools.Task(r.turn.Session.ID)
	task.Env, task.Unattended, task.Rules = r.turn.Peer.Env, r.turn.Unattended, r.turn.Rules
	if r.history != nil {
		task.Sightings = r.history.sightings
	}
	return task, err
}

// brief gathers the turn's tools, and what else the model is told besides the conversation.
func (r *run) brief() error {
	task, err := r.task()
	if err != nil {
		return err
	}
	sources := append(slices.Clip(r.Tools.Sources), submitPlan(r.turn))
	set, missing := tools.Gather(r.ctx, task, sources...)
	r.briefing = newBriefing(task.Session, r.Shell(), set)
	r.briefing.facts = tools.Paragraphs(r.briefing.facts, r.git.describe(r.ctx, task))
	r.addSetup(task)
	if missing != nil {
		for fault := range strings.SplitSeq(missing.Error(), "\n") {
			r.briefing.notices = append(r.briefing.notices, "The model got "+fault+".")
		}
	}
	return nil
}

// A plannedCall is a model's call with its tool and its row. It is not run if its outcome has an error already.
type plannedCall struct {
	tool    tools.Tool
	row     contract.Message
	outcome tools.Outcome
}

// runCalls runs a reply's calls in order, and reports whether one of them ended the turn.
// A call that is not reached leaves no trace, here or in later requests.
func (r *run) runCalls(reply provider.Reply) (done bool, err error) {
	task, err := r.task()
	if err != nil {
		return true, err
	}
	for calls := reply.Calls; len(calls) > 0; {
		if r.ctx.Err() != nil {
			return true, context.Cause(r.ctx)
		}
		group := make([]plannedCall, r.groupSize(calls))
		for i := range group {
			group[i] = r.plan(calls[i], reply.Truncated && i == len(calls)-1)
		}
		calls = calls[len(group):]
		r.runGroup(task, group)
		for _, c := range group {
			warning, loop := r.loops.watch(c.tool, c.row.ToolArgs, c.outcome)
			c.outcome.Note = tools.Paragraphs(c.outcome.Note, warning)
			err, done = cmp.Or(err, r.saveCall(c.row, c.outcome), loop), done || c.outcome.EndsTurn
		}
		if err != nil || done {
			return true, err
		}
	}
	return false, nil
}

// groupSize returns how many of the next calls run at once: all that start subagents, or else one.
func (r *run) groupSize(calls []provider.Call) (n int) {
	for n < len(calls) && r.briefing.callable.Find(calls[n].Name).Effect == tools.Delegate {
		n++
	}
	return max(n, 1)
}

func (r *run) plan(call provider.Call, cutOff bool) plannedCall {
	tool := r.briefing.callable.Find(call.Name)
	row := r.turn.NewCall(tool.Name, argsOf(call.Args))
	row.ProviderState = plainjson.Raw(memo{CallID: call.ID, Signature: call.Signature})
	outcome := tools.Outcome{Kind: tool.Kind}
	switch {
	case r.turn.Steered():
		outcome = skipped(outcome, "not run")
	case cutOff:
		outcome.Err = tools.CodeInvalid.Errorf("the call was cut off by the output limit, and was not run: do it in smaller pieces")
	case row.ToolArgs == nil:
		outcome.Err = tools.CodeInvalid.Errorf("the arguments are not a JSON object, so the call was not run: %s", clip(call.Args, 400))
	}
	return plannedCall{tool, row, outcome}
}

// skipped returns the outcome of a call that gave way to steering, and so was what is said: "not run", for example.
func skipped(outcome tools.Outcome, was string) tools.Outcome {
	outcome.Summary = "skipped"
	outcome.Err = tools.CodeSkipped.Errorf("%s, because the user sent a message first: read it, then decide whether to make this call again", was)
	return outcome
}

// runGroup runs calls at once. They are to be saved in order, as some providers demand, so one
// that ends early shows its outcome in its open row until then.
func (r *run) runGroup(task tools.Task, group []plannedCall) {
	var running sync.WaitGroup
	for i := range group {
		switch c := &group[i]; {
		case c.outcome.Err != nil:
		case len(group) == 1:
			c.outcome = r.runTool(c.tool, task, c.row)
		default:
			tools.Begin(&c.row, contract.CardHead{Kind: c.tool.Kind})
			r.turn.Open(c.row) // here, so that the cards stand in order
			running.Go(func() {
				c.outcome = r.runTool(c.tool, task, c.row)
				row, shown := c.row, c.outcome
				shown.Summary = cmp.Or(shown.Summary, shown.Status().Describe())
				shown.Record(&row)
				row.Content, row.Status = shown.Text, contract.MessageRunning
				r.turn.Open(row)
			})
		}
	}
	running.Wait()
}

// argsOf returns a model's arguments as a JSON object, or nil if they are not one.
func argsOf(text string) json.RawMessage {
	var quoted string
	if json.Unmarshal([]byte(text), &quoted) == nil { // encoded twice, or null
		text = quoted
	}
	if args := []byte(cmp.Or(strings.TrimSpace(text), "{}")); isObject(args) {
		return args
	}
	return nil
}

// runTool runs a call, and shows it meanwhile as an open row. A call that can change anything is
// on disk before it starts.
func (r *run) runTool(tool tools.Tool, task tools.Task, row contract.Message) tools.Outcome {
	call := tools.Call{Task: task, ID: row.ID, Args: row.ToolArgs, Output: func(_, chunk string) { r.turn.Text(row.ID, chunk) }}
	show := func(head contract.CardHead) {
		tools.Begin(&row, head)
		r.turn.Open(row)
	}
	caller := tools.Caller{Prepared: show}
	if tool.Effect != tools.Read {
		caller.Starting = func(_ context.Context, action tools.Action) error {
			show(contract.CardHead{Kind: tool.Kind, Subject: action.Subject, Since: contract.TimeOf(time.Now())})
			if tool.Effect.ChangesFiles() {
				return r.turn.Sync()
			}
			return r.turn.SyncRows()
		}
	}
	if tool.Effect != tools.Own {
		return r.Tools.Run(r.ctx, tool, call, caller)
	}
	// Such a call takes time only to wait, as for an answer or a job, so nothing is lost by ending it.
	ctx, cancel := r.turn.UntilSteered(r.ctx)
	defer cancel()
	outcome := r.Tools.Run(ctx, tool, call, caller)
	if outcome.Err != nil && ctx.Err() != nil && r.ctx.Err() == nil {
		return skipped(outcome, "not awaited")
	}
	return outcome
}

func (r *run) saveCall(row contract.Message, outcome tools.Outcome) error {
	outcome.Record(&row)
	if stopped := r.turn.Stopped(); stopped != "" && row.IsError {
		row.Status, row.ToolStatus = stopped, stopped
	}
	return r.save(row)
}

// AnnouncesCalls implements [engine.Announcer], by way of runTool.
func (*Agent) AnnouncesCalls() {}

// RunCommand runs the user's own command, whose row is open, and saves the row.
func (a *Agent) RunCommand(ctx context.Context, turn *engine.Turn, row contract.Message) error {
	r := a.newRun(ctx, turn)
	task, err := r.task()
	if err != nil {
		return err
	}
	task.ByUser = true
	return r.saveCall(row, r.runTool(a.Command(), task, row))
}

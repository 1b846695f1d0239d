package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxFailures is how often one call may fail, with nothing changed in between.
	maxFailures = 3

	codeInvalid contract.ErrorCode = "INVALID_ARGUMENT"
	codeSkipped contract.ErrorCode = "SKIPPED"
)

// runCalls runs a reply's calls in order, and reports whether one of them ended the turn.
// A call that is not reached leaves no trace, here or in later requests.
func (r *run) runCalls(reply provider.Reply) (done bool, err error) {
	for i, call := range reply.Calls {
		if r.ctx.Err() != nil {
			return true, context.Cause(r.ctx)
		}
		m := r.turn.NewCall(call.Name, argsOf(call.Args))
		m.ProviderState = marshal(memo{CallID: call.ID, Signature: call.Signature})
		var result contract.ToolResult
		switch {
		case r.turn.Steered():
			result = failed(codeSkipped, "not run, because the user sent a message first: read it, then decide whether to make this call again")
			result.Denied = true
		case reply.Truncated && i == len(reply.Calls)-1:
			result = failed(codeInvalid, "the call was cut off by the output limit, and was not run: do it in smaller pieces")
		case m.ToolArgs == nil:
			result = failed(codeInvalid, "the arguments are not a JSON object, so the call was not run: "+clip(call.Args, 400))
		case call.Name == contract.ToolSubmitPlan:
			result = r.submitPlan(m)
		default:
			r.turn.Open(m)
			if !slices.Contains([]string{contract.ToolRead, contract.ToolGlob, contract.ToolGrep}, call.Name) {
				if err := r.turn.Sync(); err != nil {
					return true, err
				}
			}
			result = r.runTool(m)
		}
		if err := r.saveCall(m, result); err != nil {
			return true, err
		}
		if result.OK && call.Name == contract.ToolSubmitPlan {
			return true, nil
		}
		if err := r.watchFailures(m, result); err != nil {
			return true, err
		}
	}
	return false, nil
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

// runTool runs the call of an open row, and shows its output there.
func (r *run) runTool(m contract.Message) contract.ToolResult {
	result, err := r.Tools.Run(r.ctx, tools.Call{
		SessionID:  r.turn.Session.ID,
		ID:         m.ID,
		Name:       m.ToolName,
		Args:       m.ToolArgs,
		Env:        r.turn.Peer.Env,
		Output:     func(_, chunk string) { r.turn.Text(m.ID, chunk) },
		Unattended: r.turn.Unattended,
		ByUser:     m.AgentName == contract.ShellAgent,
	})
	if err != nil {
		return failed(contract.CodeOf(err), err.Error())
	}
	return result
}

func failed(code contract.ErrorCode, message string) contract.ToolResult {
	code = cmp.Or(code, contract.CodeInternal)
	return contract.ToolResult{IsError: true, ErrorCode: code, Content: marshal(struct {
		Error string             `json:"error"`
		Code  contract.ErrorCode `json:"code"`
	}{message, code})}
}

func (r *run) saveCall(m contract.Message, result contract.ToolResult) error {
	switch {
	case result.OK:
		m.Status = contract.MessageComplete
	case r.ctx.Err() != nil:
		m.Status = r.turn.Stopped()
	case result.Denied:
		m.Status = contract.MessageDenied
	default:
		m.Status = contract.MessageError
	}
	m.ToolStatus, m.IsError = m.Status, !result.OK
	m.ToolCompletedAt, m.ToolDurationMs = contract.TimeOf(time.Now()).String(), &result.DurationMs
	m.ToolResult = fmt.Appendf(nil, `{"details":%s}`, []byte(result.Content))
	return r.save(m)
}

// watchFailures stops a model that goes round in circles. A test that fails again after an
// edit is not that.
func (r *run) watchFailures(m contract.Message, result contract.ToolResult) error {
	if result.OK {
		if m.ToolName == contract.ToolWrite || m.ToolName == contract.ToolEdit || m.ToolName == contract.ToolBash {
			clear(r.failures)
		}
		return nil
	}
	if result.ErrorCode == codeSkipped {
		return nil
	}
	var args any
	_ = json.Unmarshal(m.ToolArgs, &args) // spacing and the order of keys do not count
	key := [2]string{m.ToolName, string(marshal(args))}
	if r.failures[key]++; r.failures[key] < maxFailures {
		return nil
	}
	return &failure{"REPEATED_FAILURE", fmt.Sprintf(
		"Stopped: the model made the same failing %.64s call %d times. Tell it what to do differently, or choose another model.", m.ToolName, maxFailures)}
}

// RunCommand runs the user's own command, whose row is open, and saves the row.
func (a *Agent) RunCommand(ctx context.Context, turn *engine.Turn, call contract.Message) error {
	r := a.newRun(ctx, turn)
	return r.saveCall(call, r.runTool(call))
}

func (r *run) submitPlan(m contract.Message) contract.ToolResult {
	var args struct{ Title, Markdown, Question string }
	if err := json.Unmarshal(m.ToolArgs, &args); err != nil {
		return failed(codeInvalid, "title, markdown and question must be strings")
	}
	if r.turn.Session.Mode == contract.ModeAgent {
		return failed(codeInvalid, "this task is not in plan or goal mode: do the work itself")
	}
	proposal, err := r.turn.SubmitPlan(m.ID, args.Title, args.Markdown, args.Question)
	if err != nil {
		return failed(contract.CodeOf(err), err.Error())
	}
	return contract.ToolResult{OK: true, Content: marshal(struct {
		Status     string `json:"status"`
		ProposalID string `json:"proposalId"`
		Path       string `json:"path"`
	}{"submitted", proposal.ID, proposal.Artifact.RelativePath})}
}

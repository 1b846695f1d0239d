package acp

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// approve answers a request for permission as the host's approver decides. The agent is only ever
// told "this once", so that it asks again and Berth's rules see every call.
func (r *run) approve(ctx context.Context, asking sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	c, requests := r.beginApproval(asking.ToolCall)
	if c == nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	defer r.approvals.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	yes, once := choose(asking.Options, sdk.PermissionOptionKindAllowOnce)
	err := r.ask(ctx, requests)
	if err == nil {
		err = r.turn.Sync()
	}
	stopped := ctx.Err() != nil || r.ctx.Err() != nil
	words, said := wordsIn(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if said { // the protocol's answer has no room for them, so they follow as a prompt
		r.followUp = fmt.Sprintf("I denied your call (%s %s), and say: %s", c.likeness().tool, brief(c.subject(r.task, 0)), words)
		r.session.cancel()
	}
	r.silence.Reset(r.patience())
	c.asking--
	switch {
	case c.ended:
		return sdk.NewRequestPermissionOutcomeCancelled()
	case stopped:
		r.endCall(c, tools.Aborted())
		return sdk.NewRequestPermissionOutcomeCancelled()
	case err != nil:
		r.denied = true
		r.endCall(c, err)
		no, _ := choose(asking.Options, sdk.PermissionOptionKindRejectOnce)
		return no
	case !once:
		if yes, once = choose(asking.Options, sdk.PermissionOptionKindAllowAlways); once {
			r.notify(fmt.Sprintf("%s had no way to allow %s only once, so it may not ask again.", r.session.label, c.likeness().tool))
		}
	}
	c.since = time.Now()
	r.showCall(c)
	return yes
}

// choose returns the option of a kind, or the outcome that chooses none.
func choose(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) (_ sdk.RequestPermissionOutcome, found bool) {
	if i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		return sdk.NewRequestPermissionOutcomeSelected(options[i].OptionId), true
	}
	return sdk.NewRequestPermissionOutcomeCancelled(), false
}

// beginApproval shows the call, and returns it with what must be allowed. It returns nil if the turn is over.
func (r *run) beginApproval(u sdk.ToolCallUpdate) (*call, []tools.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over || r.ctx.Err() != nil || r.followUp != "" {
		return nil, nil
	}
	u.Status = sdk.PatchSet(sdk.ToolCallStatusPending)
	c := r.updateCall(u, true)
	if c == nil {
		return nil, nil
	}
	r.approvals.Add(1)
	c.asking++
	r.showCall(c)
	return c, r.requestsOf(c)
}

// requestsOf returns one request for each file that a call would touch, or else one for the call.
func (r *run) requestsOf(c *call) (requests []tools.Request) {
	like, paths := c.likeness(), c.paths(r.task)
	request := tools.Request{
		CallID: c.rows[0].ID, Tool: like.tool, Effect: like.effect, Args: c.input,
		Scope: r.task.Scope, Rules: r.turn.Rules, Unattended: r.turn.Unattended,
	}
	switch like.effect {
	case tools.Exec:
		// Only what is known to be the command itself is read as one, and so can be allowed by a rule.
		place, err := r.task.Resolve(cmp.Or(c.folder, "."))
		if request.Command = cmp.Or(c.command(), c.title); err == nil && (c.command() != "" || r.session.titleIsCommand) {
			request.Place, request.Shell = place, r.Shell()
		}
		return []tools.Request{request}
	case tools.Remote:
		if address, err := url.Parse(c.argument("url")); err == nil && address.Host != "" {
			request.Host = address.Host
			return []tools.Request{request}
		}
	case tools.Read, tools.Write:
		for i, path := range paths {
			one := request
			if i < len(c.changes) {
				diff := c.changes[i].diff
				one.CallID, one.Diff = c.rows[i].ID, func() *contract.Diff { return diff }
			}
			var err error
			if one.Place, err = r.task.Resolve(path); err != nil {
				one.Effect = tools.Unknown
			}
			requests = append(requests, one)
		}
		if len(requests) > 0 {
			return requests
		}
	}
	request.Effect, request.Reason = tools.Unknown, fmt.Sprintf("%s asks for permission: %s.", r.session.label, strings.TrimRight(brief(cmp.Or(c.title, like.tool)), ".?"))
	if chosen := r.turn.Session.AgentMode; c.kind == sdk.ToolKindSwitchMode && chosen != "" { // as when it would carry out its plan
		request.Doubt = fmt.Sprintf("It would leave its mode %q.", brief(chosen))
	}
	return []tools.Request{request}
}

// ask returns nil if all of the requests are allowed.
func (r *run) ask(ctx context.Context, requests []tools.Request) error {
	for _, request := range requests {
		task, err := r.Tools.Task(r.turn.Session.ID) // its permission mode can change during a turn
		if err != nil {
			return err
		}
		request.Session = task.Session
		if err := r.Tools.Approver.Approve(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// wordsIn returns what the user said with a denial.
func wordsIn(denial error) (words string, said bool) {
	if denial == nil {
		return "", false
	}
	return strings.CutPrefix(denial.Error(), permission.ErrDenied.Error()+permission.AndSaid)
}

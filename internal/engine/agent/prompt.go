package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxPrompt      = 4 << 20
	maxAttachments = 50
)

// Prompt implements [contract.AgentPrompt].
func (a *Agent) Prompt(ctx context.Context, p contract.PromptParams) (contract.PromptResult, error) {
	if err := a.checkPrompt(p.Content, p.Attachments); err != nil {
		return contract.PromptResult{}, err
	}
	t := a.hold(p.SessionID)
	defer a.release(t)
	if result, repeated, err := a.repeated(p); repeated || err != nil {
		return result, err
	}
	from := origin{rpc.PeerOf(ctx), p.Unattended}
	target, err := a.resolve(ctx, p.SessionID, from)
	if err != nil {
		return contract.PromptResult{}, err
	}
	prompt := a.newMessage(contract.RoleUser)
	prompt.ID, prompt.Content, prompt.Attachments = cmp.Or(p.MessageID, prompt.ID), p.Content, p.Attachments
	r, err := a.begin(t, from, sessions.Start{ID: turnFor(t.id, prompt.ID), Prompt: &prompt, ClearDraft: p.ClearDraft})
	if contract.CodeOf(err) == contract.CodeAgentBusy {
		return a.enqueue(t, from, prompt, p.ClearDraft)
	} else if err != nil {
		return contract.PromptResult{}, err
	}
	r.target = target
	a.withdrawPlan(t.id)
	a.launch(r, (*run).converse)
	return r.accepted(), nil
}

func (a *Agent) checkPrompt(content string, attachments []contract.Attachment) error {
	switch {
	case strings.TrimSpace(content) == "" && len(attachments) == 0:
		return contract.CodeInvalidParams.Errorf("the prompt is empty: type something, or attach a file")
	case len(content) > maxPrompt:
		return contract.CodeTooLarge.Errorf("the prompt is over %d MiB: save it as a file in the project, and name that", maxPrompt>>20)
	case len(attachments) > maxAttachments:
		return contract.CodeTooLarge.Errorf("a prompt takes at most %d attachments: remove some", maxAttachments)
	}
	for _, attachment := range attachments {
		if _, err := a.Attachments.Read(attachment.Ref); err != nil {
			return err
		}
	}
	return nil
}

// turnFor names the turn that a message starts, so that a repeated call gets the same answer.
func turnFor(sessionID, messageID string) string {
	return uuid.NewSHA1(uuid.Nil, []byte(sessionID+"/"+messageID)).String()
}

// repeated answers a call whose message is already stored, running or queued.
func (a *Agent) repeated(p contract.PromptParams) (result contract.PromptResult, repeated bool, err error) {
	if p.MessageID == "" {
		return result, false, nil
	}
	// A live row becomes a stored message, so it is looked for first.
	live := a.Sessions.Live(p.SessionID)
	isIt := func(m contract.Message) bool { return m.ID == p.MessageID }
	result.Accepted, result.Queued = true, slices.ContainsFunc(live.Queue, isIt)
	if !result.Queued && !slices.ContainsFunc(live.Rows, isIt) {
		if _, stored, err := a.Sessions.Message(p.SessionID, p.MessageID); !stored || err != nil {
			return contract.PromptResult{}, false, err
		}
	}
	if !result.Queued {
		result.TurnID = turnFor(p.SessionID, p.MessageID)
	}
	result.Session, err = a.Sessions.Summary(p.SessionID)
	return result, true, err
}

func (a *Agent) newMessage(role contract.Role) contract.Message {
	return contract.Message{ID: uuid.NewString(), Role: role, CreatedAt: a.Sessions.Now().String()}
}

// Retry implements [contract.AgentRetry].
func (a *Agent) Retry(ctx context.Context, p contract.BySession) (contract.BeginTurnResult, error) {
	return a.again(ctx, p.SessionID, func(messages []contract.Message) (work, error) {
		if len(messages) == 0 {
			return nil, contract.CodeConflict.Errorf("there is nothing to retry: send a prompt")
		}
		last := messages[len(messages)-1]
		if last.Role == contract.RoleAssistant && !unfinished(last) && last.Error == nil && last.Content != "" {
			return nil, contract.CodeConflict.Errorf("the last reply is complete: regenerate it, or send a prompt")
		}
		if last.Role == contract.RoleAssistant && last.Content == "" && last.Thinking == "" {
			return (*run).converse, a.Sessions.Truncate(p.SessionID, last.ID) // only a notice, now out of date
		}
		return (*run).converse, nil
	})
}

// Compact implements [contract.AgentCompact].
func (a *Agent) Compact(ctx context.Context, p contract.BySession) (contract.BeginTurnResult, error) {
	return a.again(ctx, p.SessionID, func(messages []contract.Message) (work, error) {
		if len(messages) < 2 {
			return nil, contract.CodeConflict.Errorf("there is nothing to compact yet")
		}
		return (*run).compactAll, nil
	})
}

// again starts a turn that has no new prompt, in an idle task. Prepare sees the transcript
// once there is known to be a model, and may change it.
func (a *Agent) again(ctx context.Context, id string, prepare func([]contract.Message) (work, error)) (result contract.BeginTurnResult, err error) {
	t, err := a.holdIdle(id)
	if err != nil {
		return result, err
	}
	defer a.release(t)
	from := origin{peer: rpc.PeerOf(ctx)}
	target, err := a.resolve(ctx, id, from)
	if err != nil {
		return result, err
	}
	session, err := a.Sessions.Transcript(id)
	if err != nil {
		return result, err
	}
	do, err := prepare(session.Messages)
	if err != nil {
		return result, err
	}
	r, err := a.begin(t, from, sessions.Start{})
	if err != nil {
		return result, err
	}
	r.target = target
	a.launch(r, do)
	return contract.BeginTurnResult{TurnID: r.turn.ID}, nil
}

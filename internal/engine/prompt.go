package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	// MaxPrompt is the most bytes of text that a prompt may have.
	MaxPrompt      = 4 << 20
	maxAttachments = 50
)

// Prompt implements [contract.AgentPrompt].
func (s *Scheduler) Prompt(ctx context.Context, p contract.PromptParams) (contract.PromptResult, error) {
	resources, err := s.Resources(ctx, p.SessionID, p.Content)
	if err != nil {
		return contract.PromptResult{}, err
	}
	if p.Attachments, err = s.preparePrompt(ctx, p.SessionID, p.Content, p.Attachments, resources); err != nil {
		return contract.PromptResult{}, err
	}
	for _, rule := range p.Rules {
		if err := permission.CheckRule(rule.Pattern); err != nil {
			return contract.PromptResult{}, err
		}
	}
	from := Origin{Peer: rpc.PeerOf(ctx), Unattended: p.Unattended, Quiet: p.Quiet, Rules: p.Rules, MaxSteps: p.MaxSteps}
	refusal := s.check(ctx, p.SessionID, from)
	t := s.lock(p.SessionID)
	defer s.unlock(t)
	if result, repeated, err := s.repeated(p); repeated || err != nil {
		return result, err
	} else if refusal != nil {
		return result, refusal
	}
	prompt := s.newMessage(contract.RoleUser)
	prompt.ID, prompt.Content, prompt.Attachments = cmp.Or(p.MessageID, prompt.ID), p.Content, p.Attachments
	turn, err := s.converse(t, from, sessions.Start{ID: turnFor(t.id, prompt.ID), Prompt: &prompt, ClearDraft: p.ClearDraft})
	if contract.CodeOf(err) == contract.CodeAgentBusy {
		// A prompt with rules of its own needs a turn of its own.
		prompt.Steer = p.Steer && len(p.Rules) == 0 && s.takesSteering(ctx, t.turn)
		return s.enqueue(t, from, prompt, p.ClearDraft)
	} else if err != nil {
		return contract.PromptResult{}, err
	}
	return turn.accepted(), nil
}

func (turn *Turn) accepted() contract.PromptResult {
	return contract.PromptResult{Accepted: true, TurnID: turn.ID, Session: turn.rows.Session, DraftVersion: turn.rows.DraftVersion}
}

// check returns why the engine could not run a turn in a task, if it can tell. It also sees to it
// that the turn adds to a total which has what the task spent before.
func (s *Scheduler) check(ctx context.Context, id string, from Origin) error {
	s.Sessions.CountStoredOnce(ctx, id)
	session, _, err := s.next(id)
	if err == nil {
		err = s.checkMode(ctx, session, from.Peer)
	}
	if checker, ok := s.engineOf(session).(Checker); ok && err == nil {
		err = checker.Check(ctx, session, from)
	}
	return err
}

// preparePrompt checks a prompt, and returns its attachments with the resources and the files that it mentions.
func (s *Scheduler) preparePrompt(ctx context.Context, id, content string, attached, resources []contract.Attachment) ([]contract.Attachment, error) {
	// A prompt that is edited, or was taken back into the composer, has its resources as they were then.
	attached = append(slices.DeleteFunc(slices.Clone(attached), func(old contract.Attachment) bool {
		return slices.ContainsFunc(resources, func(fresh contract.Attachment) bool { return fresh.Name == old.Name })
	}), resources...)
	if err := s.checkPrompt(content, attached); err != nil || !strings.Contains(content, "@") {
		return attached, err
	}
	session, err := s.Sessions.Summary(id)
	if err != nil {
		return nil, err
	}
	all, err := s.Attachments.WithMentioned(ctx, attached, content, session)
	if err != nil {
		return nil, err
	}
	return all, s.checkPrompt(content, all)
}

func (s *Scheduler) checkPrompt(content string, attachments []contract.Attachment) error {
	switch {
	case strings.TrimSpace(content) == "" && len(attachments) == 0:
		return contract.CodeInvalidParams.Errorf("the prompt is empty: type something, or attach a file")
	case len(content) > MaxPrompt:
		return contract.CodeTooLarge.Errorf("the prompt is over %d MiB: save it as a file in the project, and name that", MaxPrompt>>20)
	case len(attachments) > maxAttachments:
		return contract.CodeTooLarge.Errorf("a prompt takes at most %d attachments: remove some", maxAttachments)
	}
	for _, attachment := range attachments {
		if _, err := s.Attachments.Read(attachment.Ref); err != nil {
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
func (s *Scheduler) repeated(p contract.PromptParams) (result contract.PromptResult, repeated bool, err error) {
	if p.MessageID == "" {
		return result, false, nil
	}
	// A live row becomes a stored message, so it is looked for first.
	live := s.Sessions.Live(p.SessionID)
	result.Accepted, result.Queued = true, indexOf(live.Queue, p.MessageID) >= 0
	if !result.Queued && indexOf(live.Rows, p.MessageID) < 0 {
		if _, stored, err := s.Sessions.Message(p.SessionID, p.MessageID); !stored || err != nil {
			return contract.PromptResult{}, false, err
		}
	}
	if !result.Queued {
		result.TurnID = turnFor(p.SessionID, p.MessageID)
	}
	result.Session, err = s.Sessions.Summary(p.SessionID)
	return result, true, err
}

// Shell implements [contract.AgentShell].
func (s *Scheduler) Shell(ctx context.Context, p contract.PromptParams) (contract.PromptResult, error) {
	if strings.TrimSpace(p.Content) == "" || len(p.Attachments) > 0 {
		return contract.PromptResult{}, contract.CodeInvalidParams.Errorf("type a command after the !, with no attachments")
	}
	if err := s.checkPrompt(p.Content, nil); err != nil {
		return contract.PromptResult{}, err
	}
	t := s.lock(p.SessionID)
	defer s.unlock(t)
	if result, repeated, err := s.repeated(p); repeated || err != nil {
		return result, err
	}
	call := s.newCommand(p.Content)
	id := cmp.Or(p.MessageID, call.ID)
	call.ID, call.ToolCallID = id, id
	turn, err := s.beginAside(t, Origin{Peer: rpc.PeerOf(ctx)}, sessions.Start{
		ID: turnFor(t.id, id), ClearDraft: p.ClearDraft,
		Also: func(tx *storage.Tx) error {
			if err := sessions.NameAfterCommand(tx, t.id, call); err != nil {
				return err
			}
			return tx.Checkpoint(t.id, call) // on disk before it starts
		},
	})
	if err != nil {
		return contract.PromptResult{}, err
	}
	turn.Open(call)
	s.launch(turn, func(ctx context.Context, turn *Turn) error { return s.RunCommand(ctx, turn, call) })
	return turn.accepted(), nil
}

// beginAside begins a turn that is no part of the conversation: it writes no reply, and its
// end starts none of the prompts that were queued before it. The task is locked.
func (s *Scheduler) beginAside(t *task, from Origin, start sessions.Start) (*Turn, error) {
	start.Quiet = true
	turn, err := s.begin(t, from, start)
	if err == nil {
		s.showQueue(t, paused(s.queueOf(t.id), true))
	}
	return turn, err
}

// Retry implements [contract.AgentRetry].
func (s *Scheduler) Retry(ctx context.Context, p contract.BySession) (contract.BeginTurnResult, error) {
	return s.whenIdle(ctx, p.SessionID, func(t *task, from Origin) (*Turn, error) {
		last, found, err := s.Sessions.LastMessage(t.id)
		isReply := last.Role == contract.RoleAssistant
		switch {
		case err != nil:
		case !found:
			err = contract.CodeConflict.Errorf("there is nothing to retry: send a prompt")
		case isReply && isComplete(last):
			err = contract.CodeConflict.Errorf("the last reply is complete: regenerate it, or send a prompt")
		case isReply && last.Content == "" && last.Thinking == "":
			err = s.Sessions.Truncate(t.id, last.ID) // only a notice, now out of date
		}
		if err != nil {
			return nil, err
		}
		return s.converse(t, from, sessions.Start{Spent: last.Spent})
	})
}

func isComplete(reply contract.Message) bool {
	return cmp.Or(reply.Status, contract.MessageComplete) == contract.MessageComplete && reply.Error == nil && reply.Content != ""
}

// Compact implements [contract.AgentCompact].
func (s *Scheduler) Compact(ctx context.Context, p contract.BySession) (contract.BeginTurnResult, error) {
	return s.whenIdle(ctx, p.SessionID, func(t *task, from Origin) (*Turn, error) {
		session, err := s.Sessions.Summary(t.id)
		compactor, able := s.engineOf(session).(Compactor)
		switch {
		case err != nil:
			return nil, err
		case !able:
			return nil, contract.CodeConflict.Errorf("this task's agent cannot compact its conversation on request")
		case session.MessageCount < 2:
			return nil, contract.CodeConflict.Errorf("there is nothing to compact yet")
		}
		turn, err := s.beginAside(t, from, sessions.Start{})
		if err == nil {
			s.launch(turn, compactor.Compact)
		}
		return turn, err
	})
}

// whenIdle calls start with the task locked, if it has no turn and its engine is ready for one.
func (s *Scheduler) whenIdle(ctx context.Context, id string, start func(*task, Origin) (*Turn, error)) (result contract.BeginTurnResult, err error) {
	from := Origin{Peer: rpc.PeerOf(ctx)}
	refusal := s.check(ctx, id, from)
	t, err := s.lockIdle(id)
	if err != nil {
		return result, err
	}
	defer s.unlock(t)
	if refusal != nil {
		return result, refusal
	}
	turn, err := start(t, from)
	if err != nil {
		return result, err
	}
	return contract.BeginTurnResult{TurnID: turn.ID}, nil
}

package contract

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

var (
	errTaskGone      = CodeNotFound.Errorf("the task is gone")
	errChoosingAgent = errors.New("the agent is still being chosen: send again once the toolbar shows it")
	errWithdrawn     = errors.New("you stopped the turn while a file was still on its way")
)

// A submission is a prompt on its way to the host.
type submission struct {
	files []*upload
	// wanted ends, with the reason, once the prompt is no longer to be sent.
	wanted   context.Context
	withdraw context.CancelCauseFunc
}

// Send clears the composer and sends what it held: a prompt, a !command or a /command.
// On the home it first creates a session. If the host refuses, the text comes back.
// During a turn, a prompt is queued for after it.
//
// The result is empty, unless the text was a command that the renderer must carry out.
func (w *Window) Send() Action { return w.SendAs(uuid.NewString()) }

// SendAs is [Window.Send] with an id, such as a UUID, for the prompt and for any session
// that it creates. The host stores a prompt once however often its id is sent, so a
// renderer that cannot tell whether a send arrived can repeat it.
func (w *Window) SendAs(id string) Action { return w.send(id, false) }

// Steer is [Window.Send], but a running turn reads the prompt before its next tool call.
func (w *Window) Steer() Action { return w.SteerAs(uuid.NewString()) }

// SteerAs is [Window.Steer] with an id, as for [Window.SendAs].
func (w *Window) SteerAs(id string) Action { return w.send(id, true) }

func (w *Window) send(id string, steering bool) Action {
	defer w.bench.lock()()
	c := w.composer()
	c.files = c.shownFiles()
	if name, argument, ok := parseCommand(c.text); ok {
		return w.sendCommand(name, argument)
	}
	if strings.TrimSpace(c.text) == "" && len(c.files) == 0 {
		return ""
	}
	if w.agents.choosing > 0 { // the prompt would go to the agent that the user is leaving
		w.report("Not sent", errChoosingAgent)
		return ""
	}
	w.submit(w.ensureTask(id), id, steering)
	return ""
}

// ensureTask returns the selected task. On the home it creates one, slot or no slot.
func (w *Window) ensureTask(id string) *task {
	if b := w.bench; w.task == nil && b.tasks[id] != nil {
		w.enter(b.tasks[id])
	} else if w.task == nil {
		w.enter(w.create(b.group(w.group), id, false))
	}
	return w.task
}

func (w *Window) submit(t *task, id string, steering bool) {
	b, refusal := w.bench, t.refusal
	if t.ModelID == "" && t.chosen.ModelID == "" && !t.creating && b.preferred.ModelID != "" {
		w.choose(t, b.preferred)
	}
	if w.task == t { // a command's prompt may come after the user has moved on
		if w.log.detached() {
			w.log.goToEnd(w)
		}
		w.log.leaveHit()
		w.say(nil)
	}
	unsent := t.draft.take()
	t.draft.dirty = false
	s := &submission{files: unsent.files}
	s.wanted, s.withdraw = context.WithCancelCause(b.ctx)
	t.submitted = append(t.submitted, s)
	prompt := &Message{
		ID: id, Role: RoleUser, Content: unsent.text, Status: MessageSending,
		CreatedAt: TimeOf(time.Now()).String(), Attachments: attachmentsOf(unsent.files),
	}
	method, content := AgentPrompt, unsent.text
	if command, ok := strings.CutPrefix(content, "!"); ok && strings.TrimSpace(command) != "" {
		method, content = AgentShell, strings.TrimSpace(command)
	} else {
		t.sending = append(t.sending, prompt)
		for _, other := range b.showing(t) {
			other.log.expect(prompt)
		}
	}
	b.touch(t)

	// A stored draft that this composer has not shown is not the text being sent.
	params := PromptParams{Content: content, MessageID: prompt.ID, ClearDraft: t.draft.loaded, Steer: steering}
	end, answered := b.group(t.Group).beginWrite(), b.keepUntilAnswered(unsent.text)
	b.enqueue(t, func(t *task) {
		defer end()
		defer answered()
		defer s.withdraw(nil)
		err := valueOf(refusal) // it must not run with other choices than the toolbar showed
		if err == nil {
			b.replaceLostProvider(t) // only now is it known which task New Task has found
			err = b.deliver(t, method, params, s)
		}
		t.submitted = slices.DeleteFunc(t.submitted, func(other *submission) bool { return other == s })
		t.sending = slices.DeleteFunc(t.sending, func(m *Message) bool { return m == prompt })
		if err != nil {
			w.takeBack(t, prompt.ID, unsent, err)
		}
		if !t.gone && (err != nil || !t.draft.empty()) {
			t.draft.dirty = true
		}
		b.saveDraft(t)
		b.touch(t)
	})
}

func (b *Workbench) deliver(t *task, method Method[PromptParams, PromptResult], params PromptParams, s *submission) error {
	if err := b.awaitUploads(s.wanted, s.files); err != nil {
		return err
	}
	if t.gone {
		return errTaskGone
	}
	params.SessionID, params.Attachments = t.ID, attachmentsOf(s.files)
	result, err := ask(b, method, params)
	if err != nil {
		return err
	}
	b.learn(result.Session, result.Session.Version)
	d := &t.draft
	d.version = max(d.version, result.DraftVersion)
	if d.parked != nil && d.parked.Version == result.DraftVersion {
		d.parked = nil // it was the echo of the clearing
	}
	return nil
}

// withdrawHeld gives up the first prompt that waits for a file, and those behind it, which may
// make no sense without it. The task's later writes then wait for nothing but the host.
func (t *task) withdrawHeld() {
	held := false
	for _, s := range t.submitted {
		if held = held || slices.ContainsFunc(s.files, (*upload).pending); held {
			s.withdraw(errWithdrawn)
		}
	}
}

// takeBack returns a prompt that failed to its composer, or to the home if its task is gone.
func (w *Window) takeBack(t *task, id string, unsent composer, why error) {
	if t.gone {
		w.homeComposer().putBack(unsent)
		if w.note == nil { // else it already says why the task is gone
			w.report("Not sent, and kept on the home", why)
		}
		w.wake()
		return
	}
	t.draft.putBack(unsent)
	for _, other := range w.bench.showing(t) {
		other.log.settle(id)
	}
	if w.task == t {
		w.report("Not sent", why)
	} else {
		w.report("Not sent, and kept as the draft of “"+t.Title+"”", why)
	}
}

package contract

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// slowCommand is how long a command of the host may take before the window says that it runs.
const slowCommand = 400 * time.Millisecond

// An invocation is one use of a command that answers with outcomes: the host's, or a renderer's own.
type invocation struct {
	name, argument string
	// own is nil for a command of the host.
	own func(argument string, answer DialogAnswer) (Outcome, error)

	// Where the window was.
	view  int
	task  *task
	group Group
	agent string

	// shown has the newest version of each of its dialogs, by id.
	shown map[string]*Dialog
	// missed says that a change was announced, which a dialog on its way may not show.
	missed     bool
	refreshJob reload
}

// hostCommands mirrors the commands that the host offers where a window is.
type hostCommands struct {
	list   []Command
	scope  CommandScope
	wanted bool
	job    reload
}

// AddCommand adds a command of the renderer's own to this window. It goes before any other of
// its name. Run is called on the goroutine that calls the window, first with an empty answer
// and then with each answer to its dialogs. It may use the window, and must not wait.
func (w *Window) AddCommand(info CommandInfo, run func(argument string, answer DialogAnswer) (Outcome, error)) {
	defer w.bench.lock()()
	c := commandOf(info)
	c.own = run
	w.own = append(w.own, c)
}

func (w *Window) invocation(name, argument string) *invocation {
	return &invocation{name: name, argument: argument, view: w.view, task: w.task, group: w.currentGroup(), agent: w.choices().Agent, shown: map[string]*Dialog{}}
}

func scopeOf(t *task, group Group, agent string) CommandScope {
	if t != nil && !t.creating {
		return CommandScope{SessionID: t.ID, Agent: agent}
	}
	return CommandScope{ProjectPath: string(group), Agent: agent}
}

func (w *Window) scope() CommandScope { return scopeOf(w.task, w.currentGroup(), w.choices().Agent) }

// askHost sends an answer, or none, to a command of the host. It first waits for the task's
// earlier writes, but holds up no later one.
func (w *Window) askHost(c *invocation, answer DialogAnswer) (Outcome, error) {
	b, scope := w.bench, scopeOf(nil, c.group, c.agent)
	if c.task != nil {
		written := make(chan struct{})
		b.enqueue(c.task, func(t *task) {
			scope = scopeOf(t, c.group, c.agent)
			close(written)
		})
		if err := b.await(written); err != nil {
			return Outcome{}, err
		}
	}
	return ask(b, CommandsRun, RunParams{CommandScope: scope, Name: c.name, Argument: c.argument, Answer: answer})
}

// runOnHost runs a command that the window does not have. If it fails, typed goes back to its composer.
func (w *Window) runOnHost(c *invocation, typed string) {
	b, done := w.bench, false
	running := &Note{Text: "Running /" + c.name + "…"}
	b.after(slowCommand, func() {
		if !done && w.view == c.view {
			w.say(running)
		}
	})
	w.running = append(w.running, c)
	answered := b.keepUntilAnswered(either(c.argument == "", "", typed)) // a bare name is not worth keeping
	b.spawn(func() {
		defer answered()
		outcome, err := w.askHost(c, DialogAnswer{})
		w.running = slices.DeleteFunc(w.running, func(other *invocation) bool { return other == c })
		if done = true; w.note == running {
			w.say(nil)
		}
		if err == nil && outcome.Dialog != nil && !w.drawsDialogs {
			err = errNoDialogs
		}
		if err != nil {
			w.putBack(c.task, typed)
			w.report("/"+c.name, err)
			return
		}
		w.carryOut(c, outcome)
	})
}

// putBack returns text to the composer of a task, or of the home.
func (w *Window) putBack(t *task, text string) {
	switch {
	case text == "":
	case t == nil || t.gone:
		w.homeComposer().putBack(composer{text: text})
	default:
		t.draft.putBack(composer{text: text})
		w.bench.draftEdited(t)
	}
}

// carryOut does what an outcome says. c is nil for one that has no prompt and no dialog.
func (w *Window) carryOut(c *invocation, o Outcome) (action Action) {
	if o.SessionID != "" {
		w.open(o.SessionID)
		if c != nil {
			c.view, c.task = w.view, w.task
		}
	}
	if o.Prompt != "" {
		w.sendPrompt(c, o.Prompt)
	}
	if o.Note != "" {
		w.say(&Note{Text: o.Note})
	}
	if o.Dialog != nil && w.view == c.view {
		w.showOutcome(c, o.Dialog)
	}
	if o.Command != "" && (c == nil || w.view == c.view) {
		action = w.runAndReport(o.Command, "")
	}
	return action
}

// sendPrompt sends a command's prompt with the composer's files, and leaves the composer's text.
func (w *Window) sendPrompt(c *invocation, prompt string) {
	if strings.HasPrefix(prompt, "!") {
		prompt = " " + prompt // or it would run with no approval
	}
	id := uuid.NewString()
	if w.view == c.view {
		c.task = w.ensureTask(id)
		c.view = w.view
	}
	t := c.task
	if t == nil || t.gone {
		w.putBack(nil, prompt)
		w.say(&Note{Text: "/" + c.name + ": its prompt was not sent, and is kept on the home.", IsError: true})
		return
	}
	typed := t.draft.text
	t.draft.text, t.draft.files = prompt, t.draft.shownFiles()
	w.submit(t, id, false)
	w.putBack(t, typed)
}

// showOutcome opens a command's dialog, or goes back to the open one that has its id.
func (w *Window) showOutcome(c *invocation, d *Dialog) {
	id := d.ID
	c.shown[id] = d
	if i := slices.IndexFunc(w.stack, func(p *page) bool { return p.call == c && p.id == id }); i >= 0 {
		w.stack = w.stack[:i+1]
		// The page keeps the errors until its next answer, because a live form is fetched again without them.
		w.stack[i].fieldErrors = map[string]string{}
		for _, f := range d.Fields {
			w.stack[i].fieldErrors[f.Name] = f.Error
		}
		w.wake()
	} else {
		w.push(c.name, w.outcomePage(c, id))
	}
	if c.missed {
		c.missed = false
		w.refreshLive(c)
	}
}

func (w *Window) outcomePage(c *invocation, id string) *page {
	return &page{
		call: c, id: id, late: true,
		draw: func(f Frame) *Dialog {
			if f.View != c.view {
				return nil
			}
			return c.shown[id]
		},
		answer: func(answer DialogAnswer) (r reply) {
			if c.own != nil {
				r.Outcome, r.err = c.own(c.argument, answer)
				return r
			}
			return reply{wait: func() (r reply) {
				defer w.bench.lock()()
				r.Outcome, r.err = w.askHost(c, answer)
				return r
			}}
		},
	}
}

// refreshDialogs fetches again the live dialogs that a change is about. With no command, that is all of them.
func (b *Workbench) refreshDialogs(change DialogChange) {
	for _, w := range b.windows {
		calls := slices.Clone(w.running)
		for _, p := range w.stack {
			calls = append(calls, p.call)
		}
		for _, c := range calls {
			if c != nil && c.own == nil && (change.Command == "" || strings.EqualFold(change.Command, c.name)) &&
				(change.SessionID == "" || c.task != nil && c.task.ID == change.SessionID) {
				c.missed = true
				w.refreshLive(c)
			}
		}
	}
}

func (w *Window) refreshLive(c *invocation) {
	w.bench.refresh(&c.refreshJob, func() error {
		for _, p := range slices.Clone(w.stack) {
			if p.call != c || !c.shown[p.id].Live {
				continue
			}
			// A dialog that cannot be fetched stays as it was, until the next change.
			if o, err := w.askHost(c, DialogAnswer{Dialog: p.id}); err == nil && o.Dialog != nil && o.Dialog.ID == p.id {
				c.shown[p.id] = o.Dialog
				w.wake()
			}
		}
		return nil
	})
}

// otherCommands returns the renderer's commands and the host's. The host is asked each time
// that the user begins to look for one, so that a launch costs nothing and a new file is seen.
func (w *Window) otherCommands() []Command {
	h, scope := &w.hostCommands, w.scope()
	wanted := w.showsCommands()
	moved := scope != h.scope
	if moved {
		h.list, h.scope = nil, scope
	}
	if wanted && (moved || !h.wanted) {
		w.loadCommands()
		w.discoverCommands()
	}
	if h.wanted = wanted; len(h.list) == 0 {
		return w.own
	}
	return slices.Concat(w.own, h.list)
}

// showsCommands reports whether the user is looking for a command. Listing them may start an MCP
// server, which no other dialog should.
func (w *Window) showsCommands() bool {
	p := w.topPage()
	return strings.HasPrefix(w.composer().text, "/") || p != nil && (p.command == paletteName || p.command == string(ActionHelp))
}

// discoverCommands learns an outside agent's commands if the user is still looking for one a moment
// later. Whoever only types /new so starts no agent.
func (w *Window) discoverCommands() {
	if w.choices().outsideAgent() == "" {
		return
	}
	w.bench.after(slowCommand, func() {
		if w.showsCommands() {
			w.discoverAgent()
		}
	})
}

func (w *Window) loadCommands() {
	h := &w.hostCommands
	w.bench.refresh(&h.job, func() error {
		scope := h.scope
		// Without an answer none is on offer, and they can still be typed.
		if found, _ := ask(w.bench, CommandsList, scope); scope == h.scope {
			h.list = nil
			for _, info := range found.Commands {
				c := commandOf(info)
				c.onHost = true
				h.list = append(h.list, c)
			}
			w.wake()
		}
		return nil
	})
}

func (b *Workbench) refreshCommands() {
	for _, w := range b.windows {
		if w.hostCommands.wanted {
			w.loadCommands()
		}
	}
}

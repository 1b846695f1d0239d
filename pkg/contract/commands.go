package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// An Action is the part of a command that needs a screen, which the renderer carries out.
// A renderer ignores those that it does not know. After [Window.UseDialogs] most are dialogs instead.
type Action string

// The actions.
const (
	ActionHelp      Action = "help"
	ActionQuit      Action = "quit"
	ActionInbox     Action = "inbox"
	ActionProviders Action = "providers"
	// ActionCopy copies the last reply.
	ActionCopy Action = "copy"
	// ActionSearch moves to the sidebar's filter.
	ActionSearch Action = "search"
	// ActionDelete asks whether to delete the selected task.
	ActionDelete Action = "delete"

	// The rest ask the user for the argument that the command of that name was not given.
	ActionOpen        Action = "open"
	ActionRelink      Action = "relink"
	ActionAttach      Action = "attach"
	ActionRename      Action = "rename"
	ActionModel       Action = "model"
	ActionMode        Action = "mode"
	ActionThinking    Action = "thinking"
	ActionPermissions Action = "permissions"
	ActionAgent       Action = "agent"
	ActionWorktree    Action = "worktree"
)

// A Command is typed in the composer after a slash, or picked from a palette.
type Command struct {
	Name string
	// Argument describes what may follow the name.
	Argument string
	Help     string
	// NeedsTask marks a command that does not work on the home.
	NeedsTask bool

	// run carries the command out. A command that takes an argument and has none, or has no
	// run, opens its page about a task, or else is the action of its name.
	run  func(w *Window, argument string) error
	page func(w *Window, t *task) *page
	// atEnd marks a command that is about the last message of some kind, so it needs the task's end.
	atEnd bool
	// able, unless it is nil, says whether an agent has what the command needs.
	able func(AgentAbilities) bool
	// own is set for a command of the renderer, and onHost for one of the host.
	own    func(argument string, answer DialogAnswer) (Outcome, error)
	onHost bool
}

func commandOf(info CommandInfo) Command {
	return Command{Name: info.Name, Argument: info.Argument, Help: info.Help, NeedsTask: info.NeedsTask}
}

func (c Command) usage() string { return strings.TrimSpace("/" + c.Name + " " + c.Argument) }

// Commands lists the commands that every window has. [Frame.Commands] has the host's and the renderer's too.
func Commands() []Command {
	return []Command{
		{Name: "new", Help: "New task", run: plain(func(w *Window) { w.newTask(w.currentGroup()) })},
		{Name: "open", Argument: "FOLDER", Help: "Open a project", run: (*Window).openProject},
		{Name: "search", Argument: "TEXT", Help: "Search titles and messages", run: runSearch},
		{Name: "attach", Argument: "FILE", Help: "Attach a file", run: runAttach, page: attachPage},
		{Name: "model", Argument: "PROVIDER/MODEL", Help: "Choose the model", run: (*Window).chooseModel, page: modelPage},
		{Name: "mode", Argument: "MODE", Help: "Work at once, or plan first", run: runMode, page: modePage},
		{Name: "thinking", Argument: "LEVEL", Help: "Choose how much the model thinks", run: chooser(ThinkingLevels(), thinkingOf), page: thinkingPage, able: func(can AgentAbilities) bool { return can.Thinking }},
		{Name: "agent", Argument: "NAME", Help: "Choose Berth’s agent, Claude Code, Codex or another", run: runAgent, page: agentPage},
		{Name: "permissions", Argument: "MODE", Help: "Choose what needs approval", run: runPermissions, page: permissionsPage},
		{Name: "worktree", Argument: "on|off", Help: "Choose whether the task works in a worktree of its own", run: runWorktree, page: worktreePage},
		{Name: "deny", Argument: "WORDS", Help: "Deny the call that waits, and tell the model why", NeedsTask: true, run: runDeny, page: denyPage},
		{Name: "rename", Argument: "TITLE", Help: "Rename this task", NeedsTask: true, run: runRename, page: renamePage},
		{Name: "pin", Help: "Pin or unpin this task", NeedsTask: true, run: plain(func(w *Window) { w.pin(w.task, !w.task.Pinned) })},
		{Name: "archive", Help: "Archive or restore this task", NeedsTask: true, run: plain(func(w *Window) { w.archive(w.task, !w.task.Archived) })},
		{Name: unarchiveName, Help: "Restore this task, or the one archived last", run: plain((*Window).unarchive)},
		{Name: "delete", Help: "Delete this task", NeedsTask: true, page: deletePage},
		{Name: "fork", Help: "Carry on in a copy of this task", NeedsTask: true, run: plain(func(w *Window) { w.fork("") })},
		{Name: "retry", Help: "Carry on after a failure or a stop", NeedsTask: true, run: plain((*Window).retry)},
		{Name: "regenerate", Help: "Get another reply to the last prompt", NeedsTask: true, atEnd: true, run: onLastPrompt(func(w *Window, id string) { w.resend(id, "") })},
		{Name: "rewind", Help: "Go back to before the last prompt, files too", NeedsTask: true, atEnd: true, run: onLastPrompt((*Window).previewRewind)},
		{Name: "undo", Help: "Undo the last edit to a file", NeedsTask: true, atEnd: true, run: runUndo},
		{Name: "subagent", Help: "Show or hide the latest subagent's transcript", NeedsTask: true, atEnd: true, run: runSubagent},
		{Name: "compact", Help: "Summarise this task to free context", NeedsTask: true, run: plain(func(w *Window) { callOnTask(w, "Not compacted", AgentCompact, bySession) }), able: func(can AgentAbilities) bool { return can.Compact }},
		{Name: "copy", Help: "Copy the last reply", NeedsTask: true, atEnd: true},
		{Name: "archived", Help: "Show or hide archived tasks", run: plain(func(w *Window) { w.setShowArchived(!w.showArchived) })},
		{Name: "relink", Argument: "FOLDER", Help: "Point this project at its new folder", run: func(w *Window, path string) error { return w.relink(w.currentGroup(), path) }},
		{Name: "inbox", Help: "See what finished, failed or waits", page: inboxPage},
		{Name: "alerts", Help: "Turn alerts for tasks out of sight on or off", run: plain(toggleAlerts)},
		{Name: "providers", Help: "Add or change a model provider", page: providersPage},
		{Name: "help", Help: "Show keys and commands", page: helpPage},
		{Name: "quit", Help: "Quit"},
	}
}

// Commands lists those that work where the window is, for a palette.
func (f Frame) Commands() []Command {
	return slices.DeleteFunc(allCommands(f.otherCommands, f.Toolbar.Can()), func(c Command) bool { return c.NeedsTask && f.Task == nil })
}

// allCommands adds others to those of every window that an agent can carry out. Where names clash,
// the renderer's command wins, and the host's loses.
func allCommands(others []Command, can AgentAbilities) []Command {
	all := slices.DeleteFunc(Commands(), func(c Command) bool { return c.able != nil && !c.able(can) })
	for _, c := range others {
		if i := indexOfCommand(all, c.Name); i < 0 {
			all = append(all, c)
		} else if !c.onHost {
			all[i] = c
		}
	}
	return all
}

func indexOfCommand(commands []Command, name string) int {
	return slices.IndexFunc(commands, func(c Command) bool { return strings.EqualFold(c.Name, name) })
}

// Run carries out a command, as from a palette, and leaves the composer alone. The result
// is empty, unless the renderer has the rest to do.
func (w *Window) Run(name, argument string) Action {
	defer w.bench.lock()()
	return w.runAndReport(name, strings.TrimSpace(argument))
}

// OpenTaskDialog opens the dialog of "rename" or "delete" for a task that need not be selected.
func (w *Window) OpenTaskDialog(id, command string) {
	defer w.bench.lock()()
	commands, t := Commands(), w.bench.tasks[id]
	if i := indexOfCommand(commands, command); i >= 0 && commands[i].page != nil && t != nil {
		w.push(command, commands[i].page(w, t))
	}
}

func (w *Window) runAndReport(name, argument string) Action {
	action, err := w.run(name, argument, "")
	w.report("/"+name, err)
	return action
}

// sendCommand runs the command in the composer. If it is refused, its text stays there.
func (w *Window) sendCommand(name, argument string) Action {
	typed := w.composer().text
	w.setText("")
	w.note = nil
	action, err := w.run(name, argument, typed)
	if err != nil {
		w.setText(typed)
		w.report("/"+name, err)
	}
	return action
}

// run carries out a command of the window or the renderer, and passes any other to the host.
func (w *Window) run(name, argument, typed string) (Action, error) {
	w.typedAt = time.Time{}
	commands := allCommands(w.own, w.outsideAgent().abilities())
	i := indexOfCommand(commands, name)
	if i < 0 {
		w.runOnHost(w.invocation(name, argument), typed)
		return "", nil
	}
	c := commands[i]
	if err := (CommandInfo{Argument: c.Argument, NeedsTask: c.NeedsTask}).Check(argument, w.task != nil); err != nil {
		return "", err
	}
	switch {
	case c.atEnd && c.run != nil && w.log.loading:
		w.log.whenLoaded = func() { w.runAndReport(name, argument) }
		return "", nil
	case c.atEnd && w.log.loading:
		return "", errors.New("this task is still loading: try again")
	case c.atEnd && w.log.detached():
		w.log.goToEnd(w)
		return "", errors.New("the end of this task was not in view: now it is, so try again")
	case c.own != nil:
		return w.runOwn(c, argument)
	case c.run != nil && (c.Argument == "" || argument != ""):
		return "", c.run(w, argument)
	case c.page != nil && w.drawsDialogs:
		p := c.page(w, w.task)
		w.push(cmp.Or(p.command, c.Name), p)
		return "", nil
	}
	return Action(c.Name), nil
}

func (w *Window) runOwn(c Command, argument string) (_ Action, err error) {
	call := w.invocation(c.Name, argument)
	call.own = c.own
	var outcome Outcome
	if w.bench.unlocked(func() { outcome, err = c.own(argument, DialogAnswer{}) }); err != nil {
		return "", err
	}
	return w.carryOut(call, outcome), nil
}

// IsCommand reports whether a composer's text is a /command or a !command, and not a prompt.
func IsCommand(text string) bool {
	_, _, ok := parseCommand(text)
	return ok || strings.HasPrefix(text, "!")
}

// parseCommand splits "/name argument". A path such as /etc/hosts is no command.
func parseCommand(text string) (name, argument string, ok bool) {
	rest, ok := strings.CutPrefix(text, "/")
	end := strings.IndexFunc(rest+" ", unicode.IsSpace)
	name = rest[:end]
	return name, strings.TrimSpace(rest[end:]), ok && IsCommandName(name)
}

// IsCommandName reports whether name can be typed after a slash: see [CommandInfo].
func IsCommandName(name string) bool {
	for i, r := range name {
		alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !alphanumeric && (i == 0 || !strings.ContainsRune("-_:.", r)) {
			return false
		}
	}
	return name != "" && !strings.HasSuffix(name, ".")
}

// Check returns why the command cannot run with an argument, in a task or on the home, or nil.
func (c CommandInfo) Check(argument string, inTask bool) error {
	switch {
	case c.NeedsTask && !inTask:
		return CodeInvalidParams.Errorf("open a task first")
	case c.Argument == "" && argument != "":
		return CodeInvalidParams.Errorf("this command takes nothing after its name; a leading space sends this as text")
	}
	return nil
}

func plain(do func(*Window)) func(*Window, string) error {
	return func(w *Window, _ string) error {
		do(w)
		return nil
	}
}

func chooser[T ~string](options []T, field func(*Choices) *T) func(*Window, string) error {
	return func(w *Window, argument string) error {
		var c Choices
		if *field(&c) = T(strings.ToLower(argument)); !slices.Contains(options, *field(&c)) {
			return fmt.Errorf("choose one of %s", strings.Trim(fmt.Sprint(options), "[]"))
		}
		w.pick(c)
		return nil
	}
}

// onLastPrompt names the last message if a long turn has pushed its prompt out of view, or if there
// are only !commands. The host looks back from there.
func onLastPrompt(do func(w *Window, messageID string)) func(*Window, string) error {
	return func(w *Window, _ string) error {
		m := cmp.Or(w.last(func(m *Message) bool { return m.Role == RoleUser }), w.last(func(*Message) bool { return true }))
		if m == nil {
			return errors.New("this task has no prompt yet")
		}
		do(w, m.ID)
		return nil
	}
}

func runSearch(w *Window, text string) error {
	w.setFilter(text)
	return nil
}

func runAttach(w *Window, path string) error {
	return w.attachPath(resolvePath(path, w.currentGroup()))
}

func runRename(w *Window, title string) error {
	w.rename(w.task, title)
	return nil
}

func runUndo(w *Window, _ string) error {
	edit := w.last(func(m *Message) bool { return m.Role == RoleTool && m.Card().CanUndo })
	if agent := w.outsideAgent(); agent != nil { // an older edit that could be undone is not the last one
		return fmt.Errorf("%s makes its own edits: revert one in /changes, or /rewind", agent.Label)
	} else if edit == nil {
		return errors.New("no edit in view can be undone")
	}
	w.undo(edit.Card().Review.SnapshotID)
	return nil
}

func toggleAlerts(w *Window) {
	on := !w.bench.settings.AlertsOn()
	w.bench.spawn(func() {
		_, err := ask(w.bench, SettingsSet, Settings{Alerts: &on})
		w.conclude(either(on, "Alerts are on.", "Alerts are off."), "The setting was not saved", err)
	})
}

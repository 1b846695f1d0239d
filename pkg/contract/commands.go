package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// An Action is the part of a command that needs a screen, which the renderer carries out.
// A renderer ignores those that it does not know.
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
)

// A Command is typed in the composer after a slash, or picked from a palette.
type Command struct {
	Name string
	// Argument describes what may follow the name.
	Argument string
	Help     string
	// NeedsTask marks a command that does not work on the home.
	NeedsTask bool

	// run carries the command out. A command that takes an argument and has none, or has
	// no run, is the action of its name.
	run func(w *Window, argument string) error
}

// Commands lists the commands.
func Commands() []Command {
	return []Command{
		{Name: "new", Help: "New task", run: plain(func(w *Window) { w.newTask(w.currentGroup()) })},
		{Name: "open", Argument: "FOLDER", Help: "Open a project", run: (*Window).openProject},
		{Name: "search", Argument: "TEXT", Help: "Search titles and messages", run: runSearch},
		{Name: "attach", Argument: "FILE", Help: "Attach a file", run: runAttach},
		{Name: "model", Argument: "PROVIDER/MODEL", Help: "Choose the model", run: (*Window).chooseModel},
		{Name: "mode", Argument: "MODE", Help: "Work at once, or plan first", run: chooser(Modes(), func(c *Choices) *Mode { return &c.Mode })},
		{Name: "thinking", Argument: "LEVEL", Help: "Choose how much the model thinks", run: chooser(ThinkingLevels(), func(c *Choices) *ThinkingLevel { return &c.ThinkingLevel })},
		{Name: "permissions", Argument: "MODE", Help: "Choose what needs approval", run: chooser(PermissionModes(), func(c *Choices) *PermissionMode { return &c.PermissionMode })},
		{Name: "rename", Argument: "TITLE", Help: "Rename this task", NeedsTask: true, run: runRename},
		{Name: "pin", Help: "Pin or unpin this task", NeedsTask: true, run: plain(func(w *Window) { w.pin(w.task, !w.task.Pinned) })},
		{Name: "archive", Help: "Archive or restore this task", NeedsTask: true, run: plain(func(w *Window) { w.archive(w.task, !w.task.Archived) })},
		{Name: "delete", Help: "Delete this task", NeedsTask: true},
		{Name: "fork", Help: "Carry on in a copy of this task", NeedsTask: true, run: plain(func(w *Window) { w.fork("") })},
		{Name: "retry", Help: "Carry on after a failure or a stop", NeedsTask: true, run: plain((*Window).retry)},
		{Name: "regenerate", Help: "Get another reply to the last prompt", NeedsTask: true, run: onLastPrompt(func(w *Window, id string) { w.resend(id, "") })},
		{Name: "rewind", Help: "Go back to before the last prompt, files too", NeedsTask: true, run: onLastPrompt((*Window).previewRewind)},
		{Name: "undo", Help: "Undo the last edit to a file", NeedsTask: true, run: runUndo},
		{Name: "compact", Help: "Summarise this task to free context", NeedsTask: true, run: plain(func(w *Window) { steer(w, "Not compacted", AgentCompact, bySession) })},
		{Name: "copy", Help: "Copy the last reply", NeedsTask: true},
		{Name: "archived", Help: "Show or hide archived tasks", run: plain(func(w *Window) { w.setShowArchived(!w.showArchived) })},
		{Name: "relink", Argument: "FOLDER", Help: "Point this project at its new folder", run: func(w *Window, path string) error { return w.relink(w.currentGroup(), path) }},
		{Name: "inbox", Help: "See what finished, failed or waits"},
		{Name: "alerts", Help: "Turn alerts for tasks out of sight on or off", run: plain(toggleAlerts)},
		{Name: "providers", Help: "Add or change a model provider"},
		{Name: "help", Help: "Show keys and commands"},
		{Name: "quit", Help: "Quit"},
	}
}

// Commands lists those that work where the window is, for a palette.
func (f Frame) Commands() []Command { return commandsFor(f.Task != nil) }

func commandsFor(inTask bool) []Command {
	return slices.DeleteFunc(Commands(), func(c Command) bool { return c.NeedsTask && !inTask })
}

// Run carries out a command, as from a palette, and leaves the composer alone. The result
// is empty, unless the renderer has the rest to do.
func (w *Window) Run(name, argument string) Action {
	defer w.bench.lock()()
	action, err := w.run(name, strings.TrimSpace(argument))
	w.report("/"+name, err)
	return action
}

// sendCommand runs the command in the composer. If it is refused, its text stays there.
func (w *Window) sendCommand(name, argument string) Action {
	typed := w.composer().text
	w.setText("")
	w.note = nil
	action, err := w.run(name, argument)
	if err != nil {
		w.setText(typed)
		w.report("/"+name, err)
	}
	return action
}

func (w *Window) run(name, argument string) (Action, error) {
	commands := Commands()
	i := slices.IndexFunc(commands, func(c Command) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return "", errors.New("no such command; /help lists them, and a leading space sends this as text")
	}
	switch c := commands[i]; {
	case c.NeedsTask && w.task == nil:
		return "", errors.New("open a task first")
	case c.Argument == "" && argument != "":
		return "", errors.New("this command takes nothing after its name; a leading space sends this as text")
	case c.run == nil, c.Argument != "" && argument == "":
		return Action(c.Name), nil
	default:
		return "", c.run(w, argument)
	}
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
		if !alphanumeric && (i == 0 || !strings.ContainsRune("-_:", r)) {
			return false
		}
	}
	return name != ""
}

// Accepts returns why the command cannot run with an argument, in a task or on the home, or nil.
func (c CommandInfo) Accepts(argument string, inTask bool) error {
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

func onLastPrompt(do func(w *Window, messageID string)) func(*Window, string) error {
	return func(w *Window, _ string) error {
		prompt := w.last(func(m *Message) bool { return m.Role == RoleUser })
		if prompt == nil {
			return errors.New("no prompt is in view")
		}
		do(w, prompt.ID)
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
	if edit == nil {
		return errors.New("no edit in view can be undone")
	}
	w.undo(edit.Card().Review.SnapshotID)
	return nil
}

func toggleAlerts(w *Window) {
	on := !w.bench.settings.AlertsOn()
	w.saveSettings(Settings{Alerts: &on})
	w.say(&Note{Text: map[bool]string{true: "Alerts are on.", false: "Alerts are off."}[on]})
}

package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const quitHint = "Press Ctrl+C again to quit."

// A choice is something that the user can do. One list of them makes a part's key
// bindings, its hints and its menu.
type choice struct {
	key           string // as Bubble Tea names it
	label, detail string
	current       bool
	danger        bool
	do            func()

	// The rest is for the rows of a dialog. The id finds one again when the list has changed,
	// and draw stands in for the label and the detail.
	id, section string
	state       func() paint.Line
	draw        func(width int) []paint.Line
	buttons     []choice
}

// press runs the choice that a key is bound to, and reports whether there is one.
func press(choices []choice, key string) bool {
	i := slices.IndexFunc(choices, func(c choice) bool { return c.key == key })
	if i >= 0 {
		choices[i].do()
	}
	return i >= 0
}

// shortcuts work wherever the keyboard is, unless a dialog is open. None is a plain
// letter or Enter, so no typing can set one off.
func (m *Model) shortcuts() []choice {
	return []choice{
		{key: "ctrl+p", label: "Command palette", do: m.command("palette")},
		{key: "ctrl+f", id: "search", label: "Search titles and messages", do: m.startSearch},
		{key: "ctrl+l", id: "model", label: "Choose the model", do: m.command("model")},
		{key: "alt+e", id: "editor", label: "Write the prompt in $EDITOR", do: m.composeOutside},
		{key: "ctrl+t", label: "Mode, thinking and permissions", do: m.pickSetting},
		{key: "ctrl+o", label: "Expand or fold thinking and tool output", do: m.toggleAll},
		{key: "ctrl+s", label: "Show or hide the sidebar", do: m.toggleSidebar},
		{key: "ctrl+y", label: "Allow the waiting call once", do: m.allowOnce},
		{key: "ctrl+x", label: "Deny the waiting call or plan", do: m.refuse},
		{key: "ctrl+g", label: "Go to the waiting call or plan", do: m.review},
		{key: "ctrl+r", id: "retry", label: "Retry, or resume the queue", do: m.carryOn},
		{key: "alt+up", label: "Previous task", do: func() { m.stepTask(-1) }},
		{key: "alt+down", label: "Next task", do: func() { m.stepTask(1) }},
		{key: "ctrl+end", label: "Go to the latest message", do: m.toLatest},
		{key: "f1", id: "help", label: "Help", do: m.command("help")},
	}
}

func (m *Model) key(key tea.KeyPressMsg) {
	name, asked := key.Keystroke(), m.flash == quitHint
	if key.Text != "" {
		name = key.Text
	}
	m.flash, m.pointer, m.log.toStart = "", pointer{}, false
	m.setVisible(true) // tmux may not report that the focus is back
	switch {
	case m.strayKey(name):
	case name == "ctrl+n":
		m.newTask(m.frame.Group)
	case name == "ctrl+q", name == "ctrl+c" && asked:
		m.later(tea.Quit)
	case name == "ctrl+z":
		m.suspend()
	case name == "ctrl+c":
		m.interrupt()
	case m.dialog != nil:
		m.dialogKey(name, key)
	case name == "ctrl+y" && m.focus == inComposer && m.composer.CanYank():
		m.request.touched = time.Now() // in case the key repeats
		m.composerKey(name, key)
	case press(m.shortcuts(), name):
	case m.focus == inComposer:
		m.composerKey(name, key)
	case m.focus == inRequest:
		m.requestKey(name)
	case name == "tab", name == "shift+tab":
		m.cycleFocus(name == "tab")
	case m.focus == inSearch:
		m.searchKey(name, key)
	case name == "?":
		m.win.Run("help", "")
	case m.focus == inSidebar && m.sidebarKey(name):
	case m.focus == inTranscript && m.transcriptKey(name):
	case key.Text != "": // the user is typing, and did not see the keyboard leave the composer
		m.focus = inComposer
		m.composerKey(name, key)
	}
}

func (m *Model) paste(text string) {
	m.flash, m.gesture = "", gesture{}
	switch {
	case m.dialog != nil:
		m.dialog.paste(text)
	case m.focus == inSearch:
		m.sidebar.filter.Insert(oneLine(text))
		m.filterChanged()
	default:
		m.focus = inComposer
		if !m.win.Paste(text) {
			m.edit(func() { m.composer.Insert(text) })
		}
	}
}

func (m *Model) newTask(group contract.Group) {
	m.closeDialog()
	m.focus = inComposer
	m.win.NewTask(group)
}

// interrupt takes back the nearest thing, and quits only when asked twice.
func (m *Model) interrupt() {
	switch {
	case m.dialog != nil:
		m.closeDialog()
	case m.focus != inComposer:
		m.focus = inComposer
	case m.frame.Transcript.Running:
		m.win.Stop()
	case m.composer.Text() != "":
		m.win.EditDraft(m.composer.Text(), "")
		m.flash = "Cleared. Ctrl+_ brings it back."
	default:
		m.flash = quitHint
	}
}

func (m *Model) suspend() {
	m.background(func() func() {
		if err := m.launcher.MaySuspend(m.ctx); err != nil {
			return func() { m.flash = err.Error() }
		}
		return func() { m.later(tea.Suspend) }
	})
}

// cycleFocus goes round the composer, the sidebar and the transcript. A request is not on
// the round, so that Tab and Enter, typed for a completion, cannot answer one.
func (m *Model) cycleFocus(forward bool) {
	round := []area{inComposer, inSidebar}
	if len(m.frame.Transcript.Messages) > 0 {
		round = append(round, inTranscript)
	}
	at, step := slices.Index(round, m.focus), 1
	if m.focus == inSearch {
		at = 0
	}
	if !forward {
		step = len(round) - 1
	}
	switch m.focus = round[(at+step)%len(round)]; m.focus {
	case inSidebar:
		m.sidebar.reveal = m.frame.Sidebar.Filter == ""
	case inTranscript:
		m.selectInSight()
	}
}

// carryOn restarts what has stalled: a turn that did not finish, or else a queue that waits.
func (m *Model) carryOn() {
	switch log := m.frame.Transcript; {
	case log.CanRetry:
		m.win.Retry()
	case !log.Running && len(log.Queue) > 0:
		m.win.ResumeQueue()
	}
}

// perform carries out the part of a command that needs a screen.
func (m *Model) perform(action contract.Action) {
	switch action {
	case contract.ActionQuit:
		m.later(tea.Quit)
	case contract.ActionCopy:
		m.copyMessage(m.frame.Transcript.LastReply())
	case contract.ActionSearch:
		m.startSearch()
	case contract.ActionOpen:
		m.pickFolder("Open a project", m.frame.Group, m.win.OpenProject)
	case contract.ActionRelink:
		m.relink(m.frame.Group, m.frame.GroupName)
	}
}

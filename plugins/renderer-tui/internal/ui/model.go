// Package ui draws the frames of a [contract.Window] on a terminal, and turns keys and
// clicks into calls on that window.
//
// Every message takes the same path: handle it, take a fresh frame, draw. So the screen
// after a key already shows what the key did, whether or not the host has answered.
package ui

import (
	"context"
	"image"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/markdown"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// A Launcher is the process that started the renderer.
type Launcher interface {
	SaveState(v any) error
	MaySuspend(ctx context.Context) error
}

// An area is a part of the screen that can have the keyboard. A dialog goes before them all.
type area int

const (
	inComposer area = iota
	inSidebar
	inSearch
	inTranscript
	inRequest
)

// A Model is the terminal renderer, as a [tea.Model].
type Model struct {
	ctx      context.Context
	launcher Launcher
	win      *contract.Window
	options  Options

	frame    contract.Frame
	bookmark contract.Bookmark // the last one saved
	theme    *paint.Theme
	markdown *markdown.Renderer
	size     image.Point
	hidden   bool // the terminal has lost the focus

	focus    area
	composer composer
	sidebar  sidebar
	log      transcript
	request  request
	dialog   *dialog
	pointer  pointer
	gesture  gesture
	flash    string // a note of the renderer's own, until the next key, click or note
	ticking  bool
	commands []tea.Cmd

	screen []paint.Line
	cursor *tea.Cursor
}

type (
	changedMsg struct{}
	tickMsg    struct{}
	// An outcomeMsg applies the result of work that was done off the UI's goroutine.
	outcomeMsg func()
)

// New returns the model for a window. It works until ctx ends.
func New(ctx context.Context, launcher Launcher, win *contract.Window, options Options) *Model {
	m := &Model{ctx: ctx, launcher: launcher, win: win, options: options}
	m.setTerminal(paint.Terminal{Light: options.Theme == "light", NoColor: options.NoColor, Method: ansi.WcWidth})
	m.addEditorCommand()
	win.UseDialogs(m.keyHelp()...)
	m.frame = contract.Frame{View: -1}
	m.sync()
	return m
}

// Init implements [tea.Model]. Nothing waits for the terminal's answer about its colour.
func (m *Model) Init() tea.Cmd {
	if m.options.Theme != "" || m.options.NoColor {
		return m.awaitChange
	}
	return tea.Batch(m.awaitChange, tea.RequestBackgroundColor)
}

func (m *Model) awaitChange() tea.Msg {
	select {
	case <-m.win.Changed():
		return changedMsg{}
	case <-m.ctx.Done():
		return nil
	}
}

// Update implements [tea.Model].
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case changedMsg:
		m.later(m.awaitChange)
	case tickMsg:
		m.ticking = false
	case outcomeMsg:
		msg()
	case tea.KeyPressMsg:
		m.key(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.MouseMsg:
		m.mouse(msg)
	default:
		m.terminalEvent(msg)
	}
	m.sync()
	m.draw()
	m.keepTime()
	commands := m.commands
	m.commands = nil
	return m, tea.Batch(commands...)
}

func (m *Model) terminalEvent(msg tea.Msg) {
	term := m.theme.Terminal
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = image.Pt(msg.Width, msg.Height)
	case tea.FocusMsg, tea.ResumeMsg:
		m.setVisible(true)
	case tea.BlurMsg:
		m.setVisible(false)
	case tea.BackgroundColorMsg:
		term.Light, term.Background = !msg.IsDark(), msg.Color
	case tea.ColorProfileMsg:
		term.NoColor = term.NoColor || msg.Profile <= colorprofile.ASCII
	case tea.ModeReportMsg:
		// Bubble Tea turns this mode on where it can, and measures by graphemes from then on.
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			term.Method = ansi.GraphemeWidth
		}
	}
	if term != m.theme.Terminal {
		m.setTerminal(term)
	}
}

func (m *Model) setVisible(visible bool) {
	if m.hidden == visible {
		m.hidden = !visible
		m.win.SetVisible(visible)
	}
}

func (m *Model) setTerminal(term paint.Terminal) {
	m.theme = paint.NewTheme(term)
	m.markdown = markdown.New(m.theme, m.copy)
	m.log.blocks, m.request.body = nil, nil
}

// View implements [tea.Model].
func (m *Model) View() tea.View {
	view := tea.View{Content: paint.Render(m.screen), Cursor: m.cursor, AltScreen: true, ReportFocus: true}
	if !m.options.NoMouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	view.WindowTitle = m.theme.Plain.Line(contract.PrintableLine(m.title())).Clip(80).String() + " · Berth"
	return view
}

// sync takes a fresh frame, and brings what the renderer keeps of its own into step with it.
func (m *Model) sync() {
	if d := m.dialog; d != nil && d.shared != nil && d.retyped {
		m.win.SearchDialog(d.typed())
	}
	old := m.frame
	m.frame = m.win.Frame()
	f := &m.frame
	if f.View != old.View {
		m.composer.Reset(f.Composer.Text)
		m.log = transcript{following: true, seeking: f.Transcript.Focus != "", expandAll: m.log.expandAll}
		m.sidebar.reveal = m.focus != inSidebar
		if m.focus == inTranscript {
			m.focus = inComposer
		}
	}
	m.composer.SetText(f.Composer.Text)
	m.syncSidebar()
	m.syncRequest()
	m.syncDialog()
	if f.Note != old.Note && f.Note != nil {
		m.flash = "" // or it would hide the note
	}
	if f.Alert != old.Alert && f.Alert != nil {
		m.flash = f.Alert.What + ": " + f.Alert.Title
		m.later(tea.Raw("\a"))
	}
	if mark := m.win.Bookmark(); mark != m.bookmark {
		m.bookmark = mark
		_ = m.launcher.SaveState(mark) // it fails only when the host is gone, which ends ctx
	}
}

// keepTime runs a timer only while something on screen moves.
func (m *Model) keepTime() {
	interval := spinnerStep
	switch log := m.frame.Transcript; {
	case m.ticking || !log.Running && len(log.Jobs) == 0 && !m.countsTime():
		return
	case len(log.Approvals) > 0 || !log.Running:
		interval = time.Second
	}
	m.ticking = true
	m.later(func() tea.Msg {
		<-time.After(interval)
		return tickMsg{}
	})
}

func (m *Model) later(command tea.Cmd) { m.commands = append(m.commands, command) }

// background runs work that waits, and then the function that it returns, as an update.
func (m *Model) background(work func() (apply func())) {
	m.later(func() tea.Msg { return outcomeMsg(work()) })
}

// copy asks the terminal to put text on the clipboard, which works over SSH too.
func (m *Model) copy(text string) {
	m.later(tea.SetClipboard(text))
	m.flash = "Copied."
}

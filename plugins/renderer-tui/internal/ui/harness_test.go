package ui

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// A session is a model on an in-memory host, with the test as its event loop.
type session struct {
	*Model
	t        testing.TB
	host     *contracttest.Host
	bench    *contract.Workbench
	messages chan tea.Msg
	asked    []string // what the model has asked of the terminal
	saved    any
}

func (s *session) SaveState(v any) error            { s.saved = v; return nil }
func (s *session) MaySuspend(context.Context) error { return fmt.Errorf("a turn is running") }

func start(t testing.TB, host *contracttest.Host) *session {
	s := &session{t: t, host: host, bench: host.Open(), messages: make(chan tea.Msg)}
	s.Model = New(t.Context(), s, s.bench.NewWindow(contract.Temporary), Options{})
	s.run(s.Init())
	s.send(tea.WindowSizeMsg{Width: 100, Height: 30})
	s.settle()
	return s
}

// openTask starts on a task whose messages are prompts and replies in turn.
func openTask(t testing.TB, messages ...string) *session {
	host := contracttest.NewHost(t)
	addTask(t, host, "task", messages...)
	s := start(t, host)
	s.win.Select("task")
	s.settle()
	return s
}

func addTask(t testing.TB, host *contracttest.Host, id string, texts ...string) {
	var messages []contract.Message
	for i, text := range texts {
		messages = append(messages, contract.Message{ID: fmt.Sprint("m", i), Role: either(i%2 == 0, contract.RoleUser, contract.RoleAssistant), Content: text})
	}
	call(t, host, contract.SessionCreate, contract.CreateParams{ID: id, Title: "Title of " + id})
	if messages != nil {
		call(t, host, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: id, Messages: messages})
	}
}

func call[P, R any](t testing.TB, host *contracttest.Host, method contract.Method[P, R], params P) R {
	t.Helper()
	result, err := method.Call(t.Context(), host, params)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (s *session) run(command tea.Cmd) {
	if command == nil {
		return
	}
	go func() {
		select {
		case s.messages <- command():
		case <-s.ctx.Done():
		}
	}()
}

func (s *session) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.BatchMsg:
		for _, command := range msg {
			s.run(command)
		}
	case changedMsg, tickMsg, outcomeMsg, tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg, tea.WindowSizeMsg, tea.BlurMsg, tea.BackgroundColorMsg:
		_, command := s.Update(msg)
		s.run(command)
	default:
		s.asked = append(s.asked, fmt.Sprintf("%T %v", msg, msg))
	}
}

// settle waits until the host has answered all that was asked of it, and draws.
func (s *session) settle() {
	s.t.Helper()
	if err := s.bench.Flush(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	s.send(outcomeMsg(func() {}))
}

func (s *session) await(what string, ok func() bool) {
	s.t.Helper()
	for deadline := time.After(20 * time.Second); !ok(); {
		select {
		case msg := <-s.messages:
			s.send(msg)
		case <-deadline:
			s.t.Fatalf("waited for %s:\n%s", what, s.text())
		}
	}
}

func (s *session) see(text string) {
	s.t.Helper()
	s.await(text, func() bool { return s.shows(text) })
}

func (s *session) awaitAsked(text string) {
	s.t.Helper()
	s.await(text, func() bool { return strings.Contains(strings.Join(s.asked, "\n"), text) })
}

func (s *session) shows(text string) bool { return strings.Contains(s.text(), text) }

func (s *session) text() string {
	var lines []string
	for _, line := range s.screen {
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}

// press sends keys by their names, such as "ctrl+n enter y".
func (s *session) press(names string) {
	codes := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "f1": tea.KeyF1, "home": tea.KeyHome,
		"end": tea.KeyEnd, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
	}
	for name := range strings.FieldsSeq(names) {
		var key tea.KeyPressMsg
		if mod, rest, ok := strings.Cut(name, "+"); ok {
			key.Mod, name = map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "alt": tea.ModAlt, "shift": tea.ModShift}[mod], rest
		}
		if key.Code = codes[name]; key.Code == 0 {
			key.Code, key.Text = rune(name[0]), either(key.Mod == 0, name, "")
		}
		s.send(key)
	}
}

func (s *session) write(text string) {
	for _, r := range text {
		s.send(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

// find returns where text starts on the screen.
func (s *session) find(text string) (x, y int) {
	s.t.Helper()
	s.see(text)
	for y, line := range s.screen {
		if before, _, ok := strings.Cut(line.String(), text); ok {
			return s.theme.Plain.Line(before).Width(), y
		}
	}
	return -1, -1
}

func (s *session) clickOn(text string) {
	s.t.Helper()
	x, y := s.find(text)
	s.send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	s.send(tea.MouseReleaseMsg{X: x, Y: y, Button: tea.MouseLeft})
}

func (s *session) wantCalls(method fmt.Stringer, want int) {
	s.t.Helper()
	if s.settle(); s.host.Count(method) != want {
		s.t.Fatalf("%s was called %d times, want %d:\n%s", method, s.host.Count(method), want, s.text())
	}
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("message %d.", i))
	}
	return texts
}

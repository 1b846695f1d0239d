package main

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/pkg/contract"
)

const help = "Ctrl+N new task · Tab next task · Ctrl+C stop · Ctrl+Q quit"

const (
	ctrlC, ctrlD, ctrlG, ctrlN = "\x03", "\x04", "\x07", "\x0e"
	ctrlQ, ctrlS, ctrlY        = "\x11", "\x13", "\x19"
	enter, tab, backspace      = "\r", "\t", "\x7f"
	escape, up, down           = "\x1b", "\x1b[A", "\x1b[B"
	pageUp, pageDown           = "\x1b[5~", "\x1b[6~"
	pasteStart, pasteEnd       = "\x1b[200~", "\x1b[201~"
)

// resizeSignal is SIGWINCH, by a number so that this compiles for Windows too.
const resizeSignal = syscall.Signal(28)

// A screen is a window, and the little that the renderer must keep for itself.
type screen struct {
	win    *contract.Window
	dialog dialog
}

func newScreen(win *contract.Window) *screen {
	win.UseDialogs(
		contract.Item{Section: "Keys", ID: "new", Label: "Ctrl+N", Detail: "New task"},
		contract.Item{Label: "Tab", Detail: "Next task"},
		contract.Item{Label: "Ctrl+C", Detail: "Stop the turn"},
		contract.Item{ID: "answer", Label: "Ctrl+G", Detail: "Answer a plan or a question"},
		contract.Item{ID: "quit", Label: "Ctrl+Q", Detail: "Quit"},
	)
	// A command of this renderer's own. One with a dialog returns it in the outcome.
	win.AddCommand(contract.CommandInfo{Name: "clear", Help: "Dismiss the note"}, func(string, contract.DialogAnswer) (contract.Outcome, error) {
		win.Dismiss()
		return contract.Outcome{}, nil
	})
	return &screen{win: win}
}

// press carries out one key. No call here waits for the host.
func (s *screen) press(key string) contract.Action {
	win := s.win
	frame := win.Frame()
	if frame.Dialog != nil && key != ctrlN && key != ctrlQ {
		return s.dialog.press(win, frame.Dialog, key)
	}
	draft := frame.Composer.Text
	switch key {
	case ctrlN:
		win.CloseDialogs()
		win.NewTask(frame.Group)
	case tab:
		selectNext(win, frame)
	case enter:
		return win.Send() // a prompt, a !command or a /command
	case ctrlC:
		win.Stop()
	case ctrlG:
		return win.Run("answer", "")
	case ctrlY:
		answer(win, frame, contract.AllowOnce)
	case ctrlD:
		answer(win, frame, contract.Deny)
	case ctrlQ:
		return contract.ActionQuit
	default:
		if text, pasted := strings.CutPrefix(key, pasteStart); !pasted || !win.Paste(text) {
			win.EditDraft(draft, edited(draft, key))
		}
	}
	return ""
}

// edited returns text after a character, a paste or a backspace at its end.
func edited(text, key string) string {
	if paste, ok := strings.CutPrefix(key, pasteStart); ok {
		return text + strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste)
	}
	if key == backspace {
		_, size := utf8.DecodeLastRuneInString(text)
		return text[:len(text)-size]
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return text
	}
	return text + key
}

func selectNext(win *contract.Window, frame contract.Frame) {
	var rows []contract.Row
	for _, group := range frame.Sidebar.Groups {
		rows = append(rows, group.Rows...)
	}
	at := slices.IndexFunc(rows, func(row contract.Row) bool { return frame.Task != nil && row.ID == frame.Task.ID })
	if len(rows) > 0 {
		win.Select(rows[(at+1)%len(rows)].ID)
	}
}

func answer(win *contract.Window, frame contract.Frame, decision contract.Decision) {
	if open := frame.Transcript.Approvals; len(open) > 0 && (open[0].Dialog == nil || decision == contract.Deny) {
		win.Answer(open[0].RequestID, decision)
	}
}

// readKeys sends each key: a character, an escape sequence, or pasteStart and a whole paste.
func readKeys(in io.Reader, keys chan<- string) {
	defer close(keys)
	var key strings.Builder
	for r := bufio.NewReader(in); ; {
		next, _, err := r.ReadRune()
		if err != nil {
			return
		}
		key.WriteRune(next)
		switch s := key.String(); {
		case strings.HasPrefix(s, pasteStart) && !strings.HasSuffix(s, pasteEnd):
		case s == "\x1b" && r.Buffered() > 0, s == "\x1b[", strings.HasPrefix(s, "\x1b[") && next < '@':
		default:
			keys <- strings.TrimSuffix(s, pasteEnd)
			key.Reset()
		}
	}
}

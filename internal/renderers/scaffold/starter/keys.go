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
	ctrlC, ctrlD, ctrlN, ctrlQ, ctrlY = "\x03", "\x04", "\x0e", "\x11", "\x19"
	enter, tab, backspace             = "\r", "\t", "\x7f"
	pasteStart, pasteEnd              = "\x1b[200~", "\x1b[201~"
)

// resizeSignal is SIGWINCH, by a number so that this compiles for Windows too.
const resizeSignal = syscall.Signal(28)

// press carries out one key. No call here waits for the host.
func press(win *contract.Window, key string) contract.Action {
	frame := win.Frame()
	draft := frame.Composer.Text
	switch key {
	case ctrlN:
		win.NewTask(frame.Group)
	case tab:
		selectNext(win, frame)
	case enter:
		return win.Send() // a prompt, a !command or a /command
	case ctrlC:
		win.Stop()
	case ctrlY:
		answer(win, frame, contract.AllowOnce)
	case ctrlD:
		answer(win, frame, contract.Deny)
	case ctrlQ:
		return contract.ActionQuit
	case backspace:
		_, size := utf8.DecodeLastRuneInString(draft)
		win.EditDraft(draft, draft[:len(draft)-size])
	default:
		if text, pasted := strings.CutPrefix(key, pasteStart); pasted && !win.Paste(text) {
			win.EditDraft(draft, draft+strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
		} else if !strings.ContainsFunc(key, unicode.IsControl) {
			win.EditDraft(draft, draft+key)
		}
	}
	return ""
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
	if open := frame.Transcript.Approvals; len(open) > 0 {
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

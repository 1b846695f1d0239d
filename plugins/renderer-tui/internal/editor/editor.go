// Package editor is a text field of one line or many.
//
// It stands in for the textarea of Bubbles, which turns tabs into spaces, drops what is
// past 10,000 lines, and draws every line on every key. A prompt has to arrive as it was
// pasted, so this one keeps its text byte for byte and lays out only the rows in sight.
package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const undoDepth = 100

// An Editor holds text and a cursor. The zero value is an empty one.
type Editor struct {
	state
	// Secret hides the text.
	Secret bool

	undo   []state
	killed string // what the last change cut out, for Ctrl+Y
	cutAt  int    // where that left the cursor
	typing bool   // the last change was a typed letter, which the next one is undone with

	// The rest is from the last view.
	style paint.Style
	width int
	top   int // the offset of the first row in sight
	shift int // how many columns of a single row are out of sight on its left
}

type state struct {
	text   string
	cursor int
}

// Text returns what the editor holds.
func (e *Editor) Text() string { return e.text }

// AtEnd says whether the cursor is after the last character.
func (e *Editor) AtEnd() bool { return e.cursor == len(e.text) }

// Split returns the text on each side of the cursor.
func (e *Editor) Split() (before, rest string) { return e.text[:e.cursor], e.text[e.cursor:] }

// MoveBefore puts the cursor before rest, which is the end of the text.
func (e *Editor) MoveBefore(rest string) { e.cursor = len(strings.TrimSuffix(e.text, rest)) }

// Reset starts afresh with text, and the cursor at its end.
func (e *Editor) Reset(text string) {
	e.state, e.undo, e.killed, e.typing, e.top = state{text, len(text)}, nil, "", false, 0
}

// SetText changes the text. The cursor stays with the text after it, if that is still there.
func (e *Editor) SetText(text string) {
	if text == e.text {
		return
	}
	cursor := len(text)
	if after := e.text[e.cursor:]; strings.HasSuffix(text, after) {
		cursor -= len(after)
	} else if strings.HasPrefix(text, e.text) {
		cursor = e.cursor
	}
	e.replace(0, len(e.text), text)
	e.cursor = cursor
}

// Insert adds text at the cursor. Terminals paste line ends as CR, so those become LF.
func (e *Editor) Insert(text string) {
	e.replace(e.cursor, e.cursor, strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

func (e *Editor) replace(from, to int, text string) {
	if from == to && text == "" {
		return
	}
	e.killed = ""
	letter := from == to && utf8.RuneCountInString(text) == 1 && strings.TrimSpace(text) != ""
	if !letter || !e.typing {
		e.undo = append(e.undo[max(0, len(e.undo)-undoDepth+1):], e.state)
	}
	e.state, e.typing = state{e.text[:from] + text + e.text[to:], from + len(text)}, letter
}

func (e *Editor) kill(from, to int) {
	// Cuts in a row add up, as in a shell.
	if e.cursor != e.cutAt {
		e.killed = ""
	}
	text := e.killed + e.text[from:to]
	if to == e.cursor {
		text = e.text[from:to] + e.killed
	}
	e.replace(from, to, "")
	e.killed, e.cutAt = text, from
}

// CanYank says whether Ctrl+Y has something to put back.
func (e *Editor) CanYank() bool { return e.killed != "" }

// Key applies a key, with the bindings of a shell's line editor.
func (e *Editor) Key(key tea.KeyPressMsg) {
	name := key.Keystroke()
	if to, ok := e.motion(name); ok {
		e.cursor, e.typing = to, false
		return
	}
	switch name {
	case "backspace", "shift+backspace", "ctrl+h":
		e.replace(e.left(), e.cursor, "")
	case "delete", "ctrl+d":
		e.replace(e.cursor, e.right(), "")
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.kill(e.wordLeft(), e.cursor)
	case "alt+d", "alt+delete", "ctrl+delete":
		e.kill(e.cursor, e.wordRight())
	case "ctrl+u":
		e.kill(min(e.lineStart(e.cursor), e.left()), e.cursor)
	case "ctrl+k":
		e.kill(e.cursor, max(e.lineEnd(e.cursor), e.right()))
	case "ctrl+y":
		e.Insert(e.killed)
	case "ctrl+_", "ctrl+/", "ctrl+-", "ctrl+shift+-":
		if n := len(e.undo); n > 0 {
			e.state, e.undo, e.typing = e.undo[n-1], e.undo[:n-1], false
		}
	default:
		e.Insert(key.Text)
	}
}

// motion returns where a key moves the cursor to, if it is one that does.
func (e *Editor) motion(key string) (to int, ok bool) {
	switch key {
	case "left", "ctrl+b":
		return e.left(), true
	case "right":
		return e.right(), true
	case "up":
		return e.vertical(-1), true
	case "down":
		return e.vertical(1), true
	case "alt+left", "ctrl+left", "alt+b":
		return e.wordLeft(), true
	case "alt+right", "ctrl+right", "alt+f":
		return e.wordRight(), true
	case "home", "ctrl+a":
		return e.lineStart(e.cursor), true
	case "end", "ctrl+e":
		return e.lineEnd(e.cursor), true
	case "alt+<":
		return 0, true
	case "alt+>":
		return len(e.text), true
	}
	return 0, false
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int {
	if n := strings.IndexByte(e.text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(e.text)
}

func (e *Editor) left() int {
	at := e.lineStart(max(e.cursor-1, 0))
	for at < e.cursor {
		cluster, _ := e.style.Next(e.text[at:])
		if at+len(cluster) >= e.cursor {
			break
		}
		at += len(cluster)
	}
	return at
}

func (e *Editor) right() int {
	if e.AtEnd() {
		return e.cursor
	}
	cluster, _ := e.style.Next(e.text[e.cursor:])
	return e.cursor + len(cluster)
}

func inWord(r rune) bool  { return r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }
func between(r rune) bool { return !inWord(r) }

func (e *Editor) wordLeft() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.text[:e.cursor], between), inWord))
}

func (e *Editor) wordRight() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.text[e.cursor:], between), inWord))
}

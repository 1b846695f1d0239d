package editor

import (
	"image"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

var keys = map[string]tea.KeyPressMsg{
	"left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight}, "up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown},
	"home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd}, "backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete},
	"^w": {Code: 'w', Mod: tea.ModCtrl}, "^u": {Code: 'u', Mod: tea.ModCtrl}, "^k": {Code: 'k', Mod: tea.ModCtrl},
	"undo": {Code: '_', Mod: tea.ModCtrl}, "M-b": {Code: 'b', Mod: tea.ModAlt}, "x": {Code: 'x', Text: "x"},
	"^y": {Code: 'y', Mod: tea.ModCtrl},
}

func marked(e *Editor) string { return e.text[:e.cursor] + "|" + e.text[e.cursor:] }

func TestKeys(t *testing.T) {
	for _, test := range []struct{ text, keys, want string }{
		{"a👩‍👩‍👧", "backspace", "a|"},
		{"e\u0301b", "home right x", "e\u0301x|b"},
		{"one two", "^w", "one |"},
		{"one two", "M-b ^k", "one |"},
		{"one\ntwo", "^u ^u", "one|"},
		{"中文字\nabcd", "up", "中文|字\nabcd"},
		{"aaaa bbbb cccc", "up", "aaaa| bbbb cccc"},
		{"one two", "^w ^w ^y", "one two|"},
		{"one two six", "^w M-b ^w end ^y", "two one |"},
		{"one", "x x ^w undo", "onexx|"},
		{"one", "x x undo", "one|"},
		{"", "backspace delete up down ^u ^k undo", "|"},
	} {
		var e Editor
		e.Reset(test.text)
		for key := range strings.FieldsSeq(test.keys) {
			e.View(paint.Style{}, 12, 5)
			e.Key(keys[key])
		}
		if got := marked(&e); got != test.want {
			t.Errorf("%q after %s = %q, want %q", test.text, test.keys, got, test.want)
		}
	}
}

func TestPasteIsKeptWhole(t *testing.T) {
	var e Editor
	e.Insert(strings.Repeat("all:\r\tgo build\r\n", 20_000))
	if e.Text() != strings.Repeat("all:\n\tgo build\n", 20_000) {
		t.Error("the paste changed in more than its line ends")
	}
	if lines, cursor := e.View(paint.Style{}, 40, 3); len(lines) != 3 || cursor != image.Pt(0, 2) {
		t.Errorf("the view has %d lines and its cursor at %v", len(lines), cursor)
	}
}

func TestCursorStaysWithItsTextWhenMoreArrives(t *testing.T) {
	var e Editor
	e.Reset("typed")
	e.Key(keys["left"])
	if e.SetText("returned\ntyped"); marked(&e) != "returned\ntype|d" {
		t.Errorf("got %q", marked(&e))
	}
}

func TestCursorIsAlwaysInSight(t *testing.T) {
	names := rapid.SampledFrom(strings.Fields("left right up down home end backspace delete ^w ^u ^k undo M-b x"))
	pieces := rapid.SampledFrom([]string{"word ", "\n", "中文", "\t", "\x1b", "🎉", "a-very-long-word-indeed"})
	rapid.Check(t, func(t *rapid.T) {
		var e Editor
		width, height := rapid.IntRange(6, 20).Draw(t, "width"), rapid.IntRange(1, 4).Draw(t, "height")
		t.Repeat(map[string]func(*rapid.T){
			"key":    func(t *rapid.T) { e.Key(keys[names.Draw(t, "key")]) },
			"insert": func(t *rapid.T) { e.Insert(pieces.Draw(t, "text")) },
			"click": func(t *rapid.T) {
				e.Click(image.Pt(rapid.IntRange(-2, 22).Draw(t, "x"), rapid.IntRange(-1, 5).Draw(t, "y")))
			},
			"": func(t *rapid.T) {
				lines, cursor := e.View(paint.Style{}, width, height)
				if !cursor.In(image.Rect(0, 0, width, len(lines))) || len(lines) > height || !utf8.ValidString(marked(&e)) {
					t.Fatalf("%q has its cursor at %v in %q", marked(&e), cursor, lines)
				}
			},
		})
	})
}

func TestAWordThatMovesDownLeavesRoomForWhatFollows(t *testing.T) {
	var e Editor
	e.Reset(" abcdefgh\t")
	if lines, cursor := e.View(paint.Style{}, 10, 5); cursor.X >= 10 {
		t.Errorf("the cursor is at %v in %q", cursor, lines)
	}
}

func TestASingleRowScrollsSideways(t *testing.T) {
	var e Editor
	shows := func(want string, x int) {
		t.Helper()
		if lines, cursor := e.View(paint.Style{}, 12, 1); lines[0].String() != want || cursor.X != x {
			t.Errorf("%q with the cursor at %d, want %q and %d", lines[0], cursor.X, want, x)
		}
	}
	e.Reset("one two three four")
	shows("…three four", 11)
	e.Click(image.Pt(7, 0))
	shows("…three four", 7)
	e.Key(keys["home"])
	shows("one two thre", 0)
}

package paint

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

var theme = NewTheme(Terminal{Method: ansi.GraphemeWidth})

func texts(lines []Line) (out []string) {
	for _, line := range lines {
		out = append(out, line.String())
	}
	return out
}

func TestWrap(t *testing.T) {
	for _, test := range []struct {
		text  string
		width int
		want  []string
	}{
		{"one two three", 7, []string{"one two", "three"}},
		{"  indented words", 10, []string{"  indented", "words"}},
		{"unbreakable", 4, []string{"unbr", "eaka", "ble"}},
		{"新建任务", 5, []string{"新建", "任务"}},
		{"你好吗，再见", 6, []string{"你好", "吗，再", "见"}},
		{"👩‍👩‍👧👩‍👩‍👧", 3, []string{"👩‍👩‍👧", "👩‍👩‍👧"}},
		{"宽", 1, []string{"宽"}},
		{"a\r\n\nb", 9, []string{"a", "", "b"}},
	} {
		if got := texts(theme.Plain.Wrap(test.text, test.width)); !slices.Equal(got, test.want) {
			t.Errorf("Wrap(%q, %d) = %q, want %q", test.text, test.width, got, test.want)
		}
	}
}

func TestLinesKeepTheirTextAndTheirWidth(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word", " ", "  ", "中", "🎉", "👩‍👩‍👧", "e\u0301", "\t", "\x1b[2J", "\r", "\u009b", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		var line Line
		for _, parts := range rapid.SliceOf(rapid.SliceOf(pieces)).Draw(t, "spans") {
			line = append(line, theme.Bold.Text(strings.Join(parts, "")))
		}
		width := rapid.IntRange(2, 30).Draw(t, "width")
		if strings.ContainsFunc(line.String(), unicode.IsControl) {
			t.Fatalf("%q has a control character", line)
		}
		if got := strings.Join(texts(line.Break(width)), ""); got != line.String() {
			t.Fatalf("Break made %q of %q", got, line)
		}
		squeeze := strings.NewReplacer(" ", "")
		if got := strings.Join(texts(line.Wrap(width)), ""); squeeze.Replace(got) != squeeze.Replace(line.String()) {
			t.Fatalf("Wrap made %q of %q", got, line)
		}
		for _, row := range slices.Concat(line.Wrap(width), line.Break(width), []Line{line.Fit(width), line.Slice(1, width)}) {
			if real := ansi.StringWidth(Render([]Line{row})); real != row.Width() || real > width {
				t.Fatalf("%q takes %d cells and counts %d, of %d", row, real, row.Width(), width)
			}
		}
	})
}

func TestMarkKeepsButtonsAndIgnoresCase(t *testing.T) {
	clicked := false
	line := Line{theme.Plain.Text("中 Nee"), theme.Bold.Text("dle!").OnClick(func() { clicked = true })}.Mark("needle", theme.Reverse)
	var marked string
	for _, span := range line {
		if strings.HasSuffix(span.style.sgr, theme.Reverse.sgr) {
			marked += span.text
		}
	}
	if line.Button(7)(); marked != "Needle" || !clicked || line.Button(0) != nil {
		t.Errorf("marked %q, clicked %v", marked, clicked)
	}
}

package markdown

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

var theme = paint.NewTheme(paint.Terminal{})

func plain(lines []paint.Line) string {
	var out []string
	for _, line := range lines {
		out = append(out, strings.TrimRight(strings.TrimSuffix(line.String(), "copy "), " "))
	}
	return strings.Join(out, "\n")
}

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\ntext with **bold**":            "Title\n\ntext with bold",
		"3. a\n1. b\n   - c":                     "3. a\n4. b\n   • c",
		"- [x] done\n- [ ] not":                  "• [x] done\n• [ ] not",
		"> one\n> two":                           "▎ one\n▎ two",
		"[a?x.test](x.test)":                     "a?x.test (x.test)",
		"See [x.test](x.test)":                   "See x.test",
		"[bank](http://x.test)":                  "bank (http://x.test)",
		`\&amp; &amp; \* <b>` + " `&lt;`":        "&amp; & * <b> &lt;",
		"```go\r\nif x {\r\n\ty()\r\n}\r\n```":   " go\n if x {\n     y()\n }",
		"a|b\n-|-:\n中|1\nx|200":                  "a  │   b\n───┼────\n中 │   1\nx  │ 200",
		"a|b|c\n-|-|-\nfar too|wide for|columns": "a  far too\nb  wide for\nc  columns",
	} {
		if got := plain(New(theme, nil).Render(source, theme.Plain, 21)); got != want {
			t.Errorf("%q:\n%s\nwant:\n%s", source, got, want)
		}
	}
}

func TestEscapesStayText(t *testing.T) {
	source := "&#27;[2J &#x9b; [a](&#27;]52;c;x&#7;) <a\x1b>\n\n```\x1b\n\x1b[31m\r\n```\n\n```go\n// a\rb\n```"
	for _, line := range New(theme, nil).Render(source, theme.Plain, 80) {
		if strings.ContainsFunc(line.String(), unicode.IsControl) {
			t.Errorf("%q has a control character", line)
		}
	}
}

func TestCodeIsHighlightedAndCopied(t *testing.T) {
	var copied string
	lines := New(theme, func(code string) { copied = code }).Render("```go\n\treturn\n```", theme.Plain, 20)
	if lines[0].Button(17)(); copied != "\treturn\n" {
		t.Errorf("copied %q", copied)
	}
	if keyword := paint.Render([]paint.Line{theme.Keyword.Line("return")}); !strings.Contains(paint.Render(lines), keyword) {
		t.Errorf("no keyword in %q", paint.Render(lines))
	}
}

func TestStreamDrawsWhatRenderDoes(t *testing.T) {
	blocks := rapid.SampledFrom([]string{
		"\n", "\n", "some **bold** words that wrap around the edge\n", "# Head\n", "#tag\n", "- item\n", "  - nested\n", "1. one\n", "  more\n",
		"> quote\n", "```\n", "~~~text\n", "---\n", "===\n", "a|b\n-|-\n1|2\n", "    indented\n", "<div>\n", strings.Repeat("line\n\nline\n", 9),
	})
	r := New(theme, nil)
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(blocks, 0, 14).Draw(t, "blocks"), "")
		stream, step := r.Stream(theme.Plain, 24), rapid.IntRange(1, 40).Draw(t, "step")
		for n := 0; n < len(source); n += step {
			stream.Lines(source[:n])
		}
		if got, want := plain(stream.Lines(source)), plain(r.Render(source, theme.Plain, 24)); got != want {
			t.Fatalf("streamed:\n%s\nwhole:\n%s", got, want)
		}
	})
}

func TestStreamStartsAgainWhenItsTextDoes(t *testing.T) {
	stream := New(theme, nil).Stream(theme.Plain, 20)
	stream.Lines("first\n\ntry\n")
	if got := plain(stream.Lines("second")); got != "second" {
		t.Errorf("got %q", got)
	}
}

// shapes are replies that could each be made to cost quadratic time: a start, and a part to repeat.
var shapes = map[string][2]string{
	"paragraphs": {"", "Some **words** that make a paragraph.\n\n"},
	"paragraph":  {"", "one endless run of words that goes on "},
	"list":       {"", "1. an item of one very long list here\n"},
	"code":       {"```text\n", "a line of code in a fence still open\n"},
	"table":      {"a|b\n-|-\n", "one cell of a row | and the other one\n"},
}

func streamShape(shape [2]string, parts int) []paint.Line {
	source := shape[0] + strings.Repeat(shape[1], parts)
	stream := New(theme, nil).Stream(theme.Plain, 60)
	for n := 0; n < len(source); n += 150 {
		stream.Lines(source[:n])
	}
	return stream.Lines(source)
}

func TestStreamIsLinearAndLosesNothing(t *testing.T) {
	for name, shape := range shapes {
		allocated := func(parts int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			lines := streamShape(shape, parts)
			runtime.ReadMemStats(&after)
			word := " " + strings.Fields(shape[1])[3] + " "
			if got := strings.Count(strings.Join(strings.Fields(plain(lines)), " "), word); got != parts*strings.Count(shape[1], word) {
				t.Errorf("%s shows %d of %d parts", name, got, parts)
			}
			return after.TotalAlloc - before.TotalAlloc
		}
		if short, long := allocated(200), allocated(800); long > 6*short {
			t.Errorf("%s: four times the text allocates %d times as much", name, long/short)
		}
	}
}

func BenchmarkStream(b *testing.B) {
	for name, shape := range shapes {
		for _, parts := range []int{2500, 10_000} {
			b.Run(fmt.Sprint(name, "/", parts), func(b *testing.B) {
				b.SetBytes(int64(parts * len(shape[1])))
				for b.Loop() {
					streamShape(shape, parts)
				}
			})
		}
	}
}

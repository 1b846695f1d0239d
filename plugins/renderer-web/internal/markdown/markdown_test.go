package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	for _, c := range []struct{ name, source, want, never string }{
		{"table", "a|b\n-|-:\n1|2", `<td align="right">2</td>`, "style="},
		{"long cell", "a|b\n-|-\n配置文件|这是一段很长的说明", "<td>配置文件</td>\n<td class=\"long\">", "<table>"},
		{"formula that may scroll", "$a$\n\n$$b$$", `<p><span class="formula" tabindex="0">`, "<span class=\"tex\""},
		{"code", "```go\nfunc f() {}\n```", `<span class="k">func</span>`, "style="},
		{"copy button", "    x", `aria-label="Copy code"`, "<span class"},
		{"unknown language", "```\"><b>\n<i>\n```", "&lt;i&gt;", "<b>"},
		{"inline HTML", "a <img src=x onerror=f()> b", "&lt;img src=x onerror=f()&gt;", "<img"},
		{"block HTML", "<script>\nf()\n</script>", "f()\n&lt;/script&gt;", "<script"},
		{"web link", "[a](https://example.com/?a=1&b)", `href="https://example.com/?a=1&amp;b"`, "<span"},
		{"link leaves no trace", "see www.example.com", `target="_blank" rel="noopener noreferrer"`, "<span"},
		{"mail", "<me@example.com>", `href="mailto:me@example.com"`, "<span"},
		{"script link", "[a](javascript:f())", ">a</span>", "href"},
		{"disguised script link", "[a](&#106;ava&#x09;Script:f())", ">a</span>", "href"},
		{"script autolink", "<javascript:f()>", ">javascript:f()</span>", "href"},
		{"data link", "[a](data:text/html,x)", ">a</span>", "href"},
		{"link to the workbench", "[a](/task/1) [b](//example.com) [c](http:/task/1)", ">c</span>", "href"},
		{"quote in a link", `[a](<https://example.com/" onclick="f()>)`, "%22", `" onclick`},
		{"image", "![cat](https://example.com/cat.png)", ">Image: cat</a>", "<img"},
		{"reordering mark", "a\u202eb", "&lt;U+202E&gt;", "\u202e"},
		{"CRLF", "```\r\na\r\n```\r\n", "<code>a\n</code>", "\r"},
	} {
		if got := string(Render(c.source)); !strings.Contains(got, c.want) || strings.Contains(got, c.never) {
			t.Errorf("%s: got %s, want %s and no %q", c.name, got, c.want, c.never)
		}
	}
}

func TestStreamMatchesWhole(t *testing.T) {
	blocks := []string{
		"A *short* paragraph.\n", "\n", "\n", "# Title\n", "#tag\n", "Setext\n===\n", "---\n", "- a\n- b\n", "  more\n", "1. one\n", "2. two\n",
		"> quote\n", "```go\nfunc f() {\n\n}\n```\n", "~~~\n", "    indented\n", "a|b\n-|-\n1|2\n", "<div>\n", "<pre>\n\n</pre>\n", "\ttab\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var source string
		for range 10 {
			source += blocks[random.IntN(len(blocks))]
		}
		var stream Stream
		var settled string
		for end := 0; end < len(source); {
			start := end
			end = min(len(source), end+1+random.IntN(12))
			step := stream.Add(source[start:end])
			settled += string(step.Settled)
			if got, want := settled+string(step.Tail), string(Render(source[:end])); got != want {
				t.Fatalf("after %q:\n got %s\nwant %s", source[:end], got, want)
			}
		}
	}
}

// shapes are replies that go on for ever: a start, and a piece to repeat.
var shapes = []struct{ name, start, piece string }{
	{"paragraphs", "", "Some words of a paragraph, with `code` in them.\n\n"},
	{"one paragraph", "", "Some words of one paragraph that never ends at all. "},
	{"open fence", "```go\n", "func f(a, b int) int { return a + b } // sum\n\n"},
	{"loose list", "", "- An item of a list, with a blank line after it.\n\n"},
	{"table", "a|b\n-|-\n", "the first cell of a row|and the second cell\n"},
}

func sent(start, piece string, pieces int) (bytes int) {
	var stream Stream
	for i := range pieces {
		if i > 0 {
			start = ""
		}
		step := stream.Add(start + piece)
		bytes += len(step.Settled) + len(step.Tail) + len(step.Text)
	}
	return bytes
}

func TestStreamIsLinear(t *testing.T) {
	for _, shape := range shapes {
		start := strings.Replace(shape.start, "go", "", 1) // colours only slow the test
		if short, long := sent(start, shape.piece, 200), sent(start, shape.piece, 800); long > 5*short {
			t.Errorf("%s: four times the text took %d bytes, against %d", shape.name, long, short)
		}
	}
}

func TestOpenLineOfCodeStaysOpen(t *testing.T) {
	if got := string(Render("```go\nx := 1 // unfinis")); !strings.Contains(got, "unfinis</span></code>") {
		t.Errorf("text that is appended would start a new line: %s", got)
	}
}

func BenchmarkStream(b *testing.B) {
	for _, shape := range shapes {
		for _, pieces := range []int{2_000, 20_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, pieces), func(b *testing.B) {
				size := pieces * len(shape.piece)
				b.SetBytes(int64(size))
				for b.Loop() {
					b.ReportMetric(float64(sent(shape.start, shape.piece, pieces))/float64(size), "sent/byte")
				}
			})
		}
	}
}

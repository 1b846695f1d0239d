package markdown

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMathsStaysIntact(t *testing.T) {
	for _, source := range []string{
		"$a*b + c*d$ and $_*a*_$", `\(\{a\}\) \[ x_1 \]`, "$$\na\n=\n- b \\\\\n  + c\n$$", "so \\(a +\nb\\)", "$$\n# open", "$5 and $6, 3~5 or 7~9",
	} {
		if got := plain(New(theme, nil).Render(source, theme.Plain, 40)); got != source {
			t.Errorf("%q reads %q", source, got)
		}
	}
}

func TestCellsBreakLines(t *testing.T) {
	for source, want := range map[string]string{
		"a|b\n-|-\n1<br>22|**注：**这":                       "a  │ b\n───┼───────\n1  │ 注：这\n22 │",
		"a|b<br>B|c\n-|-|-\nfar too|wide<br>for it|cols.": "a  far too\nb B  wide\n  for it\nc  cols.",
	} {
		if got := plain(New(theme, nil).Render(source, theme.Plain, 20)); got != want {
			t.Errorf("%q:\n%s\nwant:\n%s", source, got, want)
		}
	}
}

func TestMathsStreamsAsItRenders(t *testing.T) {
	parts := rapid.SampledFrom([]string{"$$", "$$\n", "\n", "\n\n", "\\[\n", "\\]", "a = b", "\n- c\n", "\n=\n", "$x$", `\(`, `\)`, "these are words "})
	r := New(theme, nil)
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(parts, 0, 16).Draw(t, "parts"), "")
		stream := r.Stream(theme.Plain, 24)
		for n := range len(source) {
			stream.Lines(source[:n])
		}
		if got, want := plain(stream.Lines(source)), plain(r.Render(source, theme.Plain, 24)); got != want {
			t.Fatalf("streamed:\n%s\nwhole:\n%s", got, want)
		}
	})
}

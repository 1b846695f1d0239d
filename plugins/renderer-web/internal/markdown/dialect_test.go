package markdown

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	typeset = regexp.MustCompile(`(?s)<span class="formula"[^>]*><span[^>]*>([^<]*)</span><math.*?</math></span>`)
	intact  = regexp.MustCompile(`(?s)<span class="tex">(.*?)</span>`)
	frame   = regexp.MustCompile(`</?(p|table|thead|tbody|tr|td|th)( [^>]*)?>\n?`)
)

// outline is a text's HTML with typeset formulas as «source», and those left as written as ‹source›.
func outline(source string) string {
	drawn := intact.ReplaceAllString(typeset.ReplaceAllString(string(Render(source)), "«$1»"), "‹$1›")
	return html.UnescapeString(strings.TrimSpace(frame.ReplaceAllString(strings.NewReplacer("</td>\n", ";", "</p>\n", "¶").Replace(drawn), "")))
}

func TestProseKeepsItsCharacters(t *testing.T) {
	for _, source := range []string{
		"$5 and $6", "$5-$10, $5/$6 or US$5,US$6", "5$ and 6$", "costs $5, and 10$ there", "Price ($) or cost ($)", "价格是$5，优惠后$3。", "from $, $$ to $$$",
		"$HOME/$USER:$PATH", "${A}${B} $(a)/$(b) $(a)-$(b) $a$b $A$1:$B$2", `"$@" and "$*"`, "$?/$!", "echo $$ is the id in /tmp/x.$$", "$$ is the id of the shell", "$ make and $ ls",
		"3~5 days or 7~9 weeks", "~5 ms, ~/a and ~/b~", "3~~5 or 7~~9", "2*3 + 4*5", "a*b + (c)*(d) + e*f", "x**2 + y**2", "a<br>b",
	} {
		if got := outline(source); got != source+"¶" {
			t.Errorf("%q reads %q", source, got)
		}
	}
}

func TestDialect(t *testing.T) {
	const table = "a|b\n-|-\n"
	for source, want := range map[string]string{
		`$a*b + c*d$, \(x_1 + y_1\), $5$ and $n$th`: `«$a*b + c*d$», «\(x_1 + y_1\)», «$5$» and «$n$»th¶`,
		`$5 or $x$, H$_2$O, $ a^2 $, $O(n log n)$`:  `$5 or «$x$», H«$_2$»O, «$ a^2 $», «$O(n log n)$»¶`,
		"设$x$为**$y$**的值":                            "设«$x$»为<strong>«$y$»</strong>的值¶",
		`so $$a$$ and \[ b \], not \[1\] or \$c$`:   `so «$$a$$» and «\[ b \]», not [1] or $c$¶`,
		`价格$5，角度$\alpha$`:                           `价格$5，角度«$\alpha$»¶`,
		"`$a$` and $5 `b$`":                         "<code>$a$</code> and $5 <code>b$</code>¶",
		"So:\n$$\na\n=\n- b\n\n+ c^2\n$$\nand":      "So:¶«$$\na\n=\n- b\n\n+ c^2\n$$»¶and¶",
		"So $$\na\n=\nb\n$$ holds":                  "So¶«$$\na\n=\nb\n$$»¶holds¶",
		"So $$a =\nb\n$$ holds":                     "So «$$a =\nb\n$$» holds¶",
		"\\[ a =\n- b \\]":                          "«\\[ a =\n- b \\]»¶",
		"> $$\n> a\n> $$":                           "<blockquote>\n«$$\na\n$$»¶</blockquote>",
		"1. So\n   \\[\n   - a\n   \\]":             "<ol>\n<li>So\n«\\[\n- a\n\\]»¶</li>\n</ol>",
		"\\begin{align}\na &= b\n\\end{align}":      "«\\begin{align}\na &= b\n\\end{align}»¶",
		"```math\na\n```":                           "«a\n»¶",
		`$\unknown{*a*}<b>$`:                        `‹$\unknown{*a*}<b>$›¶`,
		`open \(\{a\} *b* `:                         `open ‹\(\{a\} *b*›¶`,
		"$$\n# a\n\nThe rest is *prose*.":           "‹$$\n# a›¶The rest is <em>prose</em>.¶",

		"~~a~~ **S**ingle **a*b**": "<del>a</del> <strong>S</strong>ingle <strong>a*b</strong>¶",
		"**注意：**这是*「引用」*和~~（旧）~~的": "<strong>注意：</strong>这是<em>「引用」</em>和<del>（旧）</del>的¶",
		"**중요(필수)**는":              "<strong>중요(필수)</strong>는¶",

		table + "1<br>2<BR />3|`<br>`": "ab1<br>\n2<br>\n3;<code><br></code>;",
		table + "$|x|$|`a|b`":          "ab«$|x|$»;<code>a|b</code>;",
		table + "$a|b$":                "ab$a;b$;",
	} {
		if got := outline(source); got != want {
			t.Errorf("%q:\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestMathsStreamsAsItRenders(t *testing.T) {
	parts := []string{"$$", "$$\n", "\n", "\n\n", "\\[\n", "\\]", "a = b", "- ", "> ", "  ", "\t", "$x$", `\(`, `\)`, "these are words", "|", "-|-\n", "`", "\\begin{align}", "\\end{align}"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var stream Stream
		var source, settled string
		for range 16 {
			part := parts[random.IntN(len(parts))]
			source += part
			step := stream.Add(part)
			settled += string(step.Settled)
			if got, want := settled+string(step.Tail), string(Render(source)); got != want {
				t.Fatalf("after %q:\n got %s\nwant %s", source, got, want)
			}
		}
	}
}

func BenchmarkUnclosedMaths(b *testing.B) {
	for _, piece := range []string{`\(a `, "$a ", "$$ a\n", "a $$\n", `\[`, "$\n", "|`|$|\n-|-\n"} {
		b.Run(piece, func(b *testing.B) {
			source := strings.Repeat(piece, 20_000)
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				Render(source)
			}
		})
	}
}

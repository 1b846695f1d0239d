package tex

import (
	"encoding/xml"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMathML(t *testing.T) {
	for source, want := range map[string]string{
		`x_i^23`:                      "<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup><mn>3</mn>",
		`f''^2`:                       `′′</mo></mrow><mn>2</mn></msup>`,
		`\frac12`:                     "<mfrac><mn>1</mn><mn>2</mn></mfrac>",
		`{a \over b}`:                 "<mfrac><mrow><mi>a</mi></mrow><mrow><mi>b</mi></mrow></mfrac>",
		`\sqrt[3]x`:                   "<mroot><mi>x</mi><mrow><mn>3</mn></mrow></mroot>",
		`a = -1{,}000.5`:              `<mo form="prefix">−</mo><mn>1,000.5</mn>`,
		`\sum_i`:                      "∑</mo><mi>i</mi></munder>",
		`\mathbb{RA}\mathbf\alpha h`:  "<mi>ℝ</mi><mi>𝔸</mi></mrow><mi>𝛂</mi><mi>h</mi>",
		`\sin x`:                      `<mi>sin</mi><mspace width="0.17em">`,
		`\left. a \right\}`:           ">}</mo></mrow>",
		`50% x`:                       "%</mi><mi>x</mi>",
		`\text{<b> \& $x$}`:           "<mtext>&lt;b&gt;\u00a0&amp;\u00a0</mtext><mrow><mi>x</mi>",
		`a &= b \\[2pt] &= c \\`:      "<mi>c</mi></mrow></mtd></mtr></mtable>",
		`\begin{cases}a&b\end{cases}`: `{</mo><mtable><mtr><mtd class="align-l">`,

		`\begin{array}{c|r}\hline a&b\end{array}`: `<mtd class="align-r rule-before">`,
	} {
		if got, ok := MathML(source, false); !ok || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v, want %s", source, got, ok, want)
		}
	}
}

func TestWhatCannotBeTypesetIsRefused(t *testing.T) {
	for _, source := range []string{
		"", `\nope`, `{a`, `a}`, `a^`, `a^1^2`, `\frac1`, `\left(a`, `a\right)`, `\text{a`, `\`, `\begin{matrix}a\end{cases}`, `\begin{array}{p{1em}}a\end{array}`,
		`\def\a{\a\a}\a`, `\href{javascript:f()}{a}`, `\color{red" onclick="f()}a`, `\hspace{9999em}`,
		strings.Repeat("{", 5000), strings.Repeat(`a\over `, 1000) + "b", strings.Repeat(`\text{$`, 1000), strings.Repeat(`\sqrt`, 1000) + "2", strings.Repeat("a", maxSize+1),
	} {
		if got, ok := MathML(source, true); ok {
			t.Errorf("%.40s gives %.200s", source, got)
		}
	}
}

func TestAnyInputGivesOnlyMathML(t *testing.T) {
	tokens := strings.Fields(`{ } { } [ ] ^ _ ' & \\ $ < > " a 1 é <img> &amp; \ \frac \sqrt \text{ \left( \right) \not \over \rm \mathbb \hat \big| \limits \sum
		\begin{matrix} \end{matrix} \begin{array}{ \hline \color{ \substack{ \xrightarrow \operatorname \tag{`)
	random, typeset := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var source string
		for range 1 + random.IntN(6) {
			source += tokens[random.IntN(len(tokens))] + " "[random.IntN(2):]
		}
		math, ok := MathML(source, false)
		if !ok {
			continue
		}
		typeset++
		for decoder := xml.NewDecoder(strings.NewReader(math)); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, isStart := token.(xml.StartElement); err != nil || isStart && start.Name.Local[0] != 'm' {
				t.Fatalf("%s gives %s: %v", source, math, err)
			}
		}
	}
	if typeset < 1000 {
		t.Errorf("only %d formulas were typeset", typeset)
	}
}

package tex

import (
	"html"
	"strings"
)

// The starts of an operator with no space around it, and of a bracket that grows.
const (
	tight = `mo stretchy="false" lspace="0" rspace="0"`
	fence = `mo stretchy="true" symmetric="true" lspace="0" rspace="0"`
)

// symbol returns the atom of a token that takes no argument.
func symbol(token string, f font) (atom, bool) {
	if letter, ok := letters[token]; ok {
		return atom{xml: f.identifier(letter)}, true
	}
	if width, ok := spaces[strings.Replace(token, "\n", " ", 1)]; ok {
		return atom{xml: space(width)}, true
	}
	for _, kind := range symbolKinds {
		if text, ok := kind.table[token]; ok {
			return atom{tag(kind.start, html.EscapeString(text)), kind.class, kind.limits}, true
		}
	}
	return atom{}, false
}

var symbolKinds = []struct {
	table  map[string]string
	start  string
	class  class
	limits bool
}{
	{table: signs, start: "mo", class: operator},
	{table: operators, start: `mo stretchy="false"`, class: operator},
	{table: openers, start: tight, class: opening},
	{table: closers, start: tight},
	{table: bars, start: tight},
	{table: constants, start: `mi mathvariant="normal"`},
	{table: functions, start: "mi", class: function},
	{table: limitFunctions, start: `mo movablelimits="true" lspace="0" rspace="0"`, class: function, limits: true},
	{table: sums, start: `mo movablelimits="true"`, class: operator, limits: true},
	{table: integrals, start: "mo", class: operator},
	{table: pairs(`\bmod mod \mod mod`), start: `mo lspace="0.28em" rspace="0.28em"`, class: operator},
	{table: pairs(`\mid ∣ \iff ⟺ \implies ⟹ \impliedby ⟸ : :`), start: `mo stretchy="false" lspace="0.28em" rspace="0.28em"`, class: operator},
}

// pairs reads tokens, each followed by its text.
func pairs(list string) map[string]string {
	fields := strings.Fields(list)
	table := make(map[string]string, len(fields)/2)
	for i := 0; i < len(fields); i += 2 {
		table[fields[i]] = fields[i+1]
	}
	return table
}

// named reads commands whose text is their name.
func named(list string) map[string]string {
	table := map[string]string{}
	for name := range strings.FieldsSeq(list) {
		table[`\`+name] = name
	}
	return table
}

var (
	letters = pairs(`\alpha α \beta β \gamma γ \delta δ \epsilon ϵ \varepsilon ε \zeta ζ \eta η \theta θ \vartheta ϑ \iota ι \kappa κ \varkappa ϰ
		\lambda λ \mu μ \nu ν \xi ξ \omicron ο \pi π \varpi ϖ \rho ρ \varrho ϱ \sigma σ \varsigma ς \tau τ \upsilon υ \phi ϕ \varphi φ \chi χ
		\psi ψ \omega ω \Gamma Γ \Delta Δ \Theta Θ \Lambda Λ \Xi Ξ \Pi Π \Sigma Σ \Upsilon Υ \Phi Φ \Psi Ψ \Omega Ω
		\ell ℓ \hbar ℏ \imath ı \jmath ȷ \partial ∂ \wp ℘ \R ℝ \N ℕ \Z ℤ \Q ℚ \C ℂ`)
	constants = pairs(`\infty ∞ \nabla ∇ \emptyset ∅ \varnothing ∅ \aleph ℵ \Re ℜ \Im ℑ \forall ∀ \exists ∃ \nexists ∄ \neg ¬ \lnot ¬ \top ⊤ \intercal ⊺ \bot ⊥
		\angle ∠ \triangle △ \triangledown ▽ \square □ \Box □ \blacksquare ■ \Diamond ◇ \checkmark ✓ \prime ′ \degree ° \dagger † \ddagger ‡ \complement ∁
		\ldots … \dots … \dotsc … \cdots ⋯ \dotsb ⋯ \vdots ⋮ \ddots ⋱ \clubsuit ♣ \diamondsuit ♢ \heartsuit ♡ \spadesuit ♠ \flat ♭ \sharp ♯
		\$ $ \% % % % \& & \# # # # \_ _ . . ! ! ? ? ° ° \S § \pounds £ \euro €`)
	signs     = pairs(`+ + - − \pm ± \mp ∓`)
	operators = pairs(`* ∗ \times × \div ÷ \cdot ⋅ \cdotp ⋅ \ast ∗ \star ⋆ \circ ∘ \bullet ∙ \oplus ⊕ \ominus ⊖ \otimes ⊗ \oslash ⊘ \odot ⊙ \diamond ⋄
		\cup ∪ \cap ∩ \sqcup ⊔ \sqcap ⊓ \uplus ⊎ \setminus ∖ \wedge ∧ \land ∧ \vee ∨ \lor ∨ \ltimes ⋉ \rtimes ⋊ \bowtie ⋈ \colon :
		\le ≤ \leq ≤ \ge ≥ \geq ≥ \leqslant ⩽ \geqslant ⩾ \lt < \gt > \ne ≠ \neq ≠ \ll ≪ \gg ≫ \nless ≮ \ngtr ≯ \nleq ≰ \ngeq ≱ \lesssim ≲ \gtrsim ≳
		\approx ≈ \sim ∼ \nsim ≁ \simeq ≃ \cong ≅ \ncong ≇ \equiv ≡ \propto ∝ \asymp ≍ \doteq ≐ \triangleq ≜ \coloneqq ≔
		\prec ≺ \succ ≻ \preceq ⪯ \succeq ⪰ \in ∈ \notin ∉ \ni ∋ \subset ⊂ \supset ⊃ \subseteq ⊆ \supseteq ⊇ \subsetneq ⊊ \supsetneq ⊋ \nsubseteq ⊈
		\sqsubseteq ⊑ \sqsupseteq ⊒ \triangleleft ◃ \triangleright ▹ \trianglelefteq ⊴ \perp ⟂ \parallel ∥ \nmid ∤ \vdash ⊢ \dashv ⊣ \models ⊨ \vDash ⊨
		\therefore ∴ \because ∵ \to → \rightarrow → \gets ← \leftarrow ← \leftrightarrow ↔ \Rightarrow ⇒ \Leftarrow ⇐ \Leftrightarrow ⇔
		\longrightarrow ⟶ \longleftarrow ⟵ \longleftrightarrow ⟷ \Longrightarrow ⟹ \Longleftarrow ⟸ \Longleftrightarrow ⟺ \mapsto ↦ \longmapsto ⟼
		\hookrightarrow ↪ \twoheadrightarrow ↠ \rightleftharpoons ⇌ \leadsto ⇝ \uparrow ↑ \downarrow ↓ \Uparrow ⇑ \Downarrow ⇓ \nearrow ↗ \searrow ↘
		\updownarrow ↕ \nRightarrow ⇏ \nrightarrow ↛ \rightsquigarrow ⇝ \rightharpoonup ⇀`)
	openers = pairs(`( ( [ [ \lbrack [ \{ { \lbrace { \langle ⟨ \lfloor ⌊ \lceil ⌈ \lvert | \lVert ‖ \llbracket ⟦`)
	closers = pairs(`) ) ] ] \rbrack ] \} } \rbrace } \rangle ⟩ \rfloor ⌋ \rceil ⌉ \rvert | \rVert ‖ \rrbracket ⟧`)
	bars    = pairs(`| | \vert | \| ‖ \Vert ‖ / / \backslash \`)
	sums    = pairs(`\sum ∑ \prod ∏ \coprod ∐ \bigcup ⋃ \bigcap ⋂ \bigsqcup ⨆ \bigvee ⋁ \bigwedge ⋀ \bigoplus ⨁ \bigotimes ⨂ \bigodot ⨀`)

	integrals      = pairs(`\int ∫ \iint ∬ \iiint ∭ \oint ∮ \oiint ∯`)
	functions      = named("sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg arg deg dim hom ker")
	limitFunctions = named("lim limsup liminf max min sup inf det gcd Pr argmax argmin")

	spaces = map[string]string{
		`\,`: "0.17em", `\:`: "0.22em", `\>`: "0.22em", `\;`: "0.28em", `\ `: "0.33em", "~": "0.33em", `\!`: "0", `\enspace`: "0.5em", `\quad`: "1em", `\qquad`: "2em",
	}
)

package tex

import "strings"

// An environment is a way to set rows of cells.
type environment struct {
	start       string
	left, right string
	// columns has l, c or r for each column, and | for a rule. It repeats.
	columns string
}

const (
	matrix    = "mtable"
	equations = `mtable displaystyle="true" class="equations"`
)

var environments = map[string]environment{
	"matrix": {matrix, "", "", "c"}, "pmatrix": {matrix, "(", ")", "c"}, "bmatrix": {matrix, "[", "]", "c"}, "Bmatrix": {matrix, "{", "}", "c"},
	"vmatrix": {matrix, "|", "|", "c"}, "Vmatrix": {matrix, "‖", "‖", "c"}, "smallmatrix": {`mtable class="small"`, "", "", "c"}, "array": {matrix, "", "", "c"},
	"cases": {matrix, "{", "", "l"}, "dcases": {`mtable displaystyle="true"`, "{", "", "l"}, "rcases": {matrix, "", "}", "l"},
	"aligned": {equations, "", "", "rl"}, "align": {equations, "", "", "rl"}, "split": {equations, "", "", "rl"},
	"alignat": {equations, "", "", "rl"}, "alignedat": {equations, "", "", "rl"},
	"gathered": {equations, "", "", "c"}, "gather": {equations, "", "", "c"}, "equation": {equations, "", "", "c"}, "multline": {equations, "", "", "c"},
}

type tableRow struct {
	cells []string
	ruled bool // there is a line above it
}

// environment reads from after \begin to the end of its \end.
func (p *parser) environment() string {
	name := p.raw("{", "}")
	kind := strings.TrimSuffix(name, "*")
	env, known := environments[kind]
	switch kind {
	case "array":
		env.columns = strings.ReplaceAll(p.raw("{", "}"), " ", "")
	case "alignat", "alignedat":
		p.raw("{", "}") // the number of columns
	}
	rows := p.rows()
	p.expect(`\end`)
	if p.raw("{", "}") != name || !known || strings.Trim(env.columns, "lcr|") != "" || strings.Trim(env.columns, "|") == "" {
		p.fail()
		return ""
	}
	return env.draw(rows)
}

// rows reads cells that are parted by & and \\.
func (p *parser) rows() (rows []tableRow) {
	for {
		var row tableRow
		for p.accept(`\hline`) {
			row.ruled = true
		}
		if len(rows) > 0 && p.atRowEnd() && p.peek() != "&" && p.peek() != `\\` { // the last row ended with \\
			if row.ruled {
				rows = append(rows, row)
			}
			return rows
		}
		for more := true; more; more = p.accept("&") {
			row.cells = append(row.cells, p.row())
		}
		if rows = append(rows, row); !p.accept(`\\`) {
			return rows
		}
		if gap, _, _ := strings.Cut(p.rest[:min(len(p.rest), 12)], "]"); strings.HasPrefix(gap, "[") && length.MatchString(gap[1:]) {
			p.raw("[", "]")
		}
	}
}

func (e environment) draw(rows []tableRow) string {
	var classes []string
	for i, column := range e.columns {
		if column == '|' {
			continue
		}
		class := "align-" + string(column)
		if strings.HasSuffix(e.columns[:i], "|") {
			class += " rule-before"
		}
		if e.columns[i+1:] == "|" {
			class += " rule-after"
		}
		classes = append(classes, class)
	}
	var out strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row.cells))
		for i, cell := range row.cells {
			if e.columns == "rl" && i%2 == 1 { // a sign at the start of the cell has an operand to its left
				cell = strings.Replace(cell, `<mrow><mo form="prefix">`, "<mrow><mo>", 1)
				cell = strings.Replace(cell, "<mrow>", "<mrow><mi></mi>", 1)
			}
			cells[i] = tag(`mtd class="`+classes[i%len(classes)]+`"`, cell)
		}
		if row.ruled {
			out.WriteString(tag(`mtr class="ruled"`, cells...))
		} else {
			out.WriteString(tag("mtr", cells...))
		}
	}
	return fenced(e.left, tag(e.start, out.String()), e.right)
}

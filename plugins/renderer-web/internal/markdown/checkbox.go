package markdown

import (
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// drawCheckBox gives a task list's box the name that goldmark's own lacks.
func drawCheckBox(_ []byte, n ast.Node) string {
	if n.(*gfm.TaskCheckBox).IsChecked {
		return `<input type="checkbox" aria-label="Done" checked disabled> `
	}
	return `<input type="checkbox" aria-label="Done" disabled> `
}

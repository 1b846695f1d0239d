package ui

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/markdown"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func TestADiffExplainsAMissingNewline(t *testing.T) {
	theme := paint.NewTheme(paint.Terminal{})
	m := &Model{theme: theme, markdown: markdown.New(theme, nil)}
	hunk := contract.Hunk{Header: "@@ -1 +1 @@", Lines: []contract.DiffLine{{Type: contract.LineDeleted, Text: "a"}, {Type: contract.LineAdded, Text: "a", NoNewline: true}}}
	lines := m.drawDiff("f", &contract.Diff{Hunks: []contract.Hunk{hunk}}, 40, everything)
	if len(lines) != 3 || strings.TrimSpace(lines[2].String()) != "No newline at end of file" {
		t.Errorf("got\n%s", paint.Render(lines))
	}
}

package ui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func diffLines(diff *contract.Diff) (n int) {
	for _, hunk := range diff.Hunks {
		n += len(hunk.Lines)
	}
	return n
}

// drawDiff draws up to limit lines of a change, numbered and highlighted. Long ones wrap.
func (m *Model) drawDiff(path string, diff *contract.Diff, width, limit int) (lines []paint.Line) {
	switch t := m.theme; {
	case diff.Binary:
		return t.Muted.Wrap("A binary file.", width)
	case diff.Truncated:
		return t.Muted.Wrap("The change is too large to show as a diff.", width)
	}
	for i, hunk := range diff.Hunks {
		if limit <= 0 {
			break
		}
		if hunk.Header != "" && !strings.HasPrefix(hunk.Header, "@@") { // it names a file of a patch
			lines = append(lines, m.theme.Muted.Line("   "+oneLine(hunk.Header)).Clip(width))
		} else if i > 0 {
			lines = append(lines, m.theme.Muted.Line("   ⋮"))
		}
		hunk.Lines = hunk.Lines[:min(len(hunk.Lines), limit)]
		limit -= len(hunk.Lines)
		drawLine := m.hunkDrawer(path, hunk)
		for l := range hunk.Lines {
			lines = append(lines, drawLine(l, width)...)
		}
	}
	return lines
}

// hunkStart returns the numbers of a hunk's first line in the old file and in the new.
func hunkStart(hunk contract.Hunk) (before, after int) {
	_, added, _ := strings.Cut(hunk.Header, "+")
	_, _ = fmt.Sscanf(hunk.Header, "@@ -%d", &before)
	_, _ = fmt.Sscanf(added, "%d", &after)
	return before, after
}

// hunkDrawer highlights a hunk as a whole, and returns a function that draws one of its lines.
func (m *Model) hunkDrawer(path string, hunk contract.Hunk) func(line, width int) []paint.Line {
	t, numbers, words := m.theme, hunk.LineNumbers(), hunk.ChangedWords()
	digits := max(len(fmt.Sprint(slices.Max(append(numbers, 0)))), 3)
	texts := make([]string, len(hunk.Lines))
	for i, line := range hunk.Lines {
		texts[i] = strings.ReplaceAll(line.Text, "\n", "␊")
	}
	language := cmp.Or(strings.TrimPrefix(filepath.Ext(path), "."), filepath.Base(path))
	highlighted := m.markdown.Highlight(language, strings.Join(texts, "\n"))
	return func(i, width int) (lines []paint.Line) {
		code, text := highlighted[i], hunk.Lines[i].Text
		sign, under, changed := paint.Gap(2), t.Plain, t.Plain
		switch hunk.Lines[i].Type {
		case contract.LineAdded:
			sign, under, changed = t.Good.Text("+ "), t.Added, t.AddedWord
		case contract.LineDeleted:
			sign, under, changed = t.Bad.Text("- "), t.Removed, t.RemovedWord
		}
		for _, r := range words[i] {
			from, to := t.Plain.Line(text[:r.From]).Width(), t.Plain.Line(text[:r.To]).Width()
			code = code.Overlay(from, code.Slice(from, to).With(changed))
		}
		rows := paint.Hang(sign, sign, code.Break(width-digits-3))
		if hunk.Lines[i].NoNewline {
			rows = append(rows, indent(t.Muted.With(t.Italic).Wrap("No newline at end of file", width-digits-3), 2)...)
		}
		margin := t.Muted.Text(fmt.Sprintf("%*d ", digits, numbers[i]))
		if !strings.HasPrefix(hunk.Header, "@@") { // an imported edit may not say where in its file it was
			margin = paint.Gap(digits + 1)
		}
		for _, row := range paint.Hang(margin, paint.Gap(digits+1), rows) {
			lines = append(lines, row.Fit(width).On(under))
		}
		return lines
	}
}

// diffRows returns a row for each hunk and each line of a file. Only those in sight are drawn.
func (m *Model) diffRows(item contract.Item, d contract.Dialog) (rows []choice) {
	if item.Diff == nil {
		return nil
	}
	if item.Diff.Binary || item.Diff.Truncated {
		return []choice{{do: func() {}, draw: func(width int) []paint.Line { return indent(m.drawDiff(item.Label, item.Diff, width-3, 0), 3) }}}
	}
	for h, hunk := range item.Diff.Hunks {
		at := contract.DialogAnswer{Item: item.ID, Hunk: h + 1}
		hunkButtons := m.buttons(d.HunkButtons, at)
		rows = append(rows, choice{
			id: fmt.Sprint(item.ID, "\n", at.Hunk), do: func() {}, buttons: hunkButtons,
			draw: func(width int) []paint.Line {
				return []paint.Line{m.theme.Muted.Line("   " + oneLine(hunk.Header)).Clip(width)}
			},
		})
		drawer := sync.OnceValue(func() func(line, width int) []paint.Line { return m.hunkDrawer(item.Label, hunk) })
		for l := range hunk.Lines {
			at.Line = l + 1
			row := choice{id: fmt.Sprint(item.ID, "\n", at.Hunk, at.Line), do: func() {}, draw: func(width int) []paint.Line {
				lines, bar := drawer()(l, width), m.theme.Accent.Text("    ┃ ")
				for _, text := range item.CommentsOn(h+1, l+1) {
					lines = append(lines, paint.Hang(bar, bar, m.theme.Plain.Wrap(text, width-6))...)
				}
				return lines
			}}
			if d.LineButton != nil {
				row.buttons = m.buttons([]contract.Button{*d.LineButton}, at)
				row.do = either(d.LineButton.Danger, row.do, row.buttons[0].do)
			}
			row.buttons = append(row.buttons, hunkButtons...)
			rows = append(rows, row)
		}
	}
	return rows
}

// drawWork draws the branch and the counts of a task's heading.
func (m *Model) drawWork(work contract.Work) (line paint.Line) {
	t := m.theme
	if work.Branch != "" {
		line = t.Muted.Line("  " + work.Branch).Clip(30)
	}
	if work.Files > 0 {
		line = append(line, t.Muted.Text("  "+work.ChangedFiles()), t.Good.Text(fmt.Sprint(" +", work.Additions)), t.Bad.Text(fmt.Sprint(" −", work.Deletions)))
	}
	return line.OnClick(m.command("changes"))
}

package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file words the parts of a frame for a renderer that has no layout of its own for them.
// Every result is [Printable], is not wrapped, and has no final newline.

// PlainText returns all that the user must read before answering: why it is asked, and the whole
// command, path or change. For a question it is the dialog. [PermissionRequest.AllAnswers] has the rest.
// The text is [Printable].
func (r PermissionRequest) PlainText() string {
	if r.Dialog != nil {
		return r.Dialog.plainText()
	}
	lines := []string{cmp.Or(r.Reason, r.ToolName+" needs your approval."), hang("  ", r.Path)}
	if r.Diff != nil {
		lines = append(lines, r.Diff.PlainText())
	}
	return joinPrintable("\n", append(lines, hang("$ ", r.Command), hang("  ", r.ShownArgs()))...)
}

// ShownArgs returns the call's arguments, if it has any and no command, path or diff says what it would do.
func (r PermissionRequest) ShownArgs() string {
	args, said := string(r.ArgsPreview), r.Command != "" || r.Path != "" && (r.Diff == nil || len(r.Diff.Hunks) > 0)
	return either(said || args == "{}" || args == "null", "", args)
}

// PlainText returns the hunks in unified form, and says so if they are not the whole change.
// The text is [Printable].
func (d Diff) PlainText() string {
	var lines []string
	for _, hunk := range d.Hunks {
		lines = append(lines, hunk.Header)
		for _, line := range hunk.Lines {
			lines = append(lines, line.PlainText())
		}
	}
	switch {
	case d.Binary:
		lines = append(lines, "The file is binary.")
	case d.Truncated:
		lines = append(lines, "The change is too large to show whole.")
	}
	return joinPrintable("\n", lines...)
}

// PlainText returns the line behind its sign: "+", "-" or a space. A missing newline is
// noted on a second line. The text is [Printable].
func (l DiffLine) PlainText() string {
	sign := " "
	switch l.Type {
	case LineAdded:
		sign = "+"
	case LineDeleted:
		sign = "-"
	}
	return sign + Printable(l.Text) + either(l.NoNewline, "\n\\ No newline at end of file", "")
}

// PlainText returns one line, such as "openai/gpt-5 · agent · ask · 12% of the context · $0.31".
// The text is [Printable].
func (t Toolbar) PlainText() string {
	facts := []string{t.Model, t.ModeName()}
	if t.ThinkingLevel != "" && t.ThinkingLevel != ThinkingOff {
		facts = append(facts, "thinking "+string(t.ThinkingLevel))
	}
	facts = append(facts, t.PermissionName())
	if t.Workplace == WorkplaceWorktree {
		facts = append(facts, string(t.Workplace))
	}
	if t.ContextUsed > 0 {
		facts = append(facts, fmt.Sprintf("%d%% of the context", t.ContextPercent()))
	}
	return PrintableLine(joinPrintable(" · ", append(facts, t.Spent.Brief())...))
}

// PlainText returns the plan's title, its text and its question. The text is [Printable].
func (p Proposal) PlainText() string {
	return joinPrintable("\n", p.Title, strings.TrimSpace(p.Markdown), p.Question)
}

func (d *Dialog) plainText() string {
	lines := []string{d.Title, hang("> ", d.Quote), d.Text, d.Error}
	for _, item := range d.Items {
		lines = append(lines, item.Section, hang("- ", joinPrintable("  ", item.Label, item.Detail, item.State, either(item.Current, "✓", ""))))
		if item.Diff != nil {
			lines = append(lines, item.Diff.PlainText())
		}
	}
	if len(d.Items) == 0 {
		lines = append(lines, d.Empty)
	}
	for _, f := range d.Fields {
		var options []string
		for _, option := range f.Options {
			options = append(options, cmp.Or(option.Label, option.Value))
		}
		value := either(f.Type == FieldSecret, "", f.Value)
		lines = append(lines, f.Section, joinPrintable(" ", f.Label+":", value), hang("  ", joinPrintable("\n", strings.Join(options, " | "), f.Help, f.Error)))
	}
	var buttons []string
	for _, b := range d.Buttons {
		buttons = append(buttons, "["+b.Label+"]")
	}
	return joinPrintable("\n", append(lines, strings.Join(buttons, " "))...)
}

func (r *Rewind) plainText() string {
	lines := r.consequences()
	for _, file := range r.Files {
		lines = append(lines, hang("  ", file.Path+": "+file.Action.Describe()))
	}
	return joinPrintable("\n", lines...)
}

// hang puts a mark of two columns before text and indents its other lines, so that none of them
// can pass for a line of the renderer's. Empty text stays empty.
func hang(mark, text string) string {
	if text == "" {
		return ""
	}
	return mark + strings.ReplaceAll(text, "\n", "\n  ")
}

// joinPrintable joins the parts that are not empty.
func joinPrintable(between string, parts ...string) string {
	return Printable(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), between))
}

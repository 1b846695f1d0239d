package ui

import (
	"fmt"
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/editor"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// A composer is the editor's copy of the frame's draft.
type composer struct {
	editor.Editor
	offer     int    // the highlighted completion
	dismissed string // the text for which no completions are wanted
	rest      string // what followed the cursor at the last edit

	box    image.Rectangle
	origin image.Point // where the text starts
}

// edit runs a change to the editor, and tells the window.
func (m *Model) edit(change func()) {
	before := m.composer.Text()
	change()
	if m.composer.Text() != before {
		m.composer.offer, m.composer.dismissed = 0, ""
		_, m.composer.rest = m.composer.Split()
		m.win.EditDraft(before, m.composer.Text())
		m.win.SetCursor(m.composer.rest)
	}
}

func (m *Model) composerKey(name string, key tea.KeyPressMsg) {
	if m.completionKey(name) {
		return
	}
	empty, files := m.composer.Text() == "", len(m.frame.Composer.Attachments)
	switch {
	case name == "enter", name == "ctrl+enter":
		m.send()
	case isNewLineKey(name):
		m.edit(func() { m.composer.Insert("\n") })
	case name == "esc":
		m.escape()
	case name == "tab" && m.completing(): // with nothing on offer, the next letters are still text
	case name == "tab" && m.canQueue():
		m.queue()
	case name == "tab", name == "shift+tab":
		m.cycleFocus(name == "tab")
	case m.scrollKey(name):
	case name == "backspace" && empty && files > 0:
		m.win.Detach(files - 1)
	case name == "alt+a" && files > 0:
		m.pickAttached()
	case name == "up" && empty && len(m.frame.Transcript.Queue) > 0:
		m.pickQueued()
	case name == "up" && m.recall(-1), name == "down" && m.recall(1):
	default:
		m.edit(func() { m.composer.Key(key) })
	}
}

func (m *Model) send() {
	if c := m.frame.Composer; c.Text == "" && len(c.Attachments) == 0 && m.frame.Toolbar.NeedsProvider {
		m.win.Run(either(len(m.frame.Toolbar.InstalledAgents) > 0, "agent", "providers"), "")
		return
	}
	m.focus, m.log.following = inComposer, true
	m.perform(m.win.Steer())
}

// canQueue says whether the composer holds a prompt that could wait for the running turn's end.
func (m *Model) canQueue() bool {
	text := m.composer.Text()
	return m.frame.Transcript.Running && m.focus == inComposer && m.request.id == "" &&
		strings.TrimSpace(text) != "" && !contract.IsCommand(text) && !m.completing()
}

func (m *Model) queue() {
	m.log.following = true
	m.perform(m.win.Send())
}

func (m *Model) escape() {
	if m.frame.Transcript.Running && m.frame.Sidebar.Filter == "" {
		m.win.Stop()
		return
	}
	m.win.Dismiss()
	m.clearSearch()
}

func (m *Model) recall(step int) bool {
	if !m.composer.AtEnd() || !m.win.Recall(step) {
		return false
	}
	m.composer.Reset(m.win.Frame().Composer.Text)
	m.composer.dismissed = m.composer.Text()
	return true
}

// completing says whether the cursor follows a word that Tab is meant to finish.
func (m *Model) completing() bool {
	text, _ := m.composer.Split()
	start := strings.LastIndexAny(text, " \t\n") + 1
	return strings.HasPrefix(text[start:], "@") || start == 0 && strings.HasPrefix(text, "/")
}

// completions are offered only where the user typed, so that the arrow keys can pass through a mention.
func (m *Model) completions() []contract.Completion {
	c := &m.composer
	_, rest := c.Split()
	moved := rest != c.rest && (rest != "" || strings.HasSuffix(c.Text(), c.rest))
	if m.focus != inComposer || moved || c.Text() == c.dismissed {
		return nil
	}
	return m.frame.Composer.Completions
}

// completionKey handles the keys of the completion list, while there is one.
func (m *Model) completionKey(name string) bool {
	c, offers := &m.composer, m.completions()
	if len(offers) == 0 {
		return false
	}
	switch offer := offers[min(c.offer, len(offers)-1)]; {
	case name == "up":
		c.offer = (c.offer + len(offers) - 1) % len(offers)
	case name == "down":
		c.offer = (c.offer + 1) % len(offers)
	case name == "esc":
		c.dismissed = c.Text()
	case name == "tab", name == "enter" && offer.Text != c.Text():
		m.complete(offer)
	default:
		return false
	}
	return true
}

func (m *Model) complete(offer contract.Completion) {
	m.edit(func() {
		m.composer.SetText(offer.Text)
		m.composer.MoveBefore(offer.Rest)
	})
}

func (m *Model) drawCompletions(width, height int) []paint.Line {
	var choices []choice
	for _, offer := range m.completions() {
		choices = append(choices, choice{label: offer.Label, detail: offer.Detail, do: func() { m.complete(offer) }})
	}
	at, height := min(m.composer.offer, len(choices)-1), min(height, 8)
	lines := m.drawChoices(choices, at, scrolled(0, at, len(choices), height), width, height)
	for i, line := range lines {
		lines[i] = line.On(m.theme.Surface)
	}
	return lines
}

// drawComposer returns the box, and the cursor's place in the text.
func (m *Model) drawComposer(width, rows int) ([]paint.Line, image.Point) {
	t, c := m.theme, &m.composer
	lines := m.drawAttached(width-4, min(max(rows/3, 1), 3))
	c.origin = image.Pt(4, 1+len(lines))

	edge, prompt := t.Rule, t.Muted
	if m.focus == inComposer {
		edge, prompt = t.Muted, t.Accent
	}
	text, cursor := c.View(t.Plain, width-6, rows)
	if c.Text() == "" {
		text[0] = t.Muted.Line(m.placeholder())
	}
	var title, corner paint.Line
	if strings.HasPrefix(c.Text(), "!") && len(m.frame.Composer.Attachments) == 0 {
		edge, title = t.Warn, t.Warn.Line("Shell command")
	}
	if m.canQueue() && !m.frame.Toolbar.Can().Steer {
		title = m.button("enter", "Queue for after this turn", m.queue)
	} else if m.canQueue() {
		title = paint.Join(m.button("enter", "Steer this turn", m.send), t.Muted.Line(" · "), m.button("tab", "Queue for after it", m.queue))
	}
	if n := strings.Count(c.Text(), "\n") + 1; n > len(text) {
		corner = t.Muted.Line(english.Plural(n, "line", ""))
	}
	lines = append(lines, paint.Hang(prompt.Text("❯ "), paint.Gap(2), text)...)
	return paint.Box(edge, title, corner, lines, width), cursor
}

func (m *Model) placeholder() string {
	if m.frame.Transcript.Running {
		return either(m.frame.Toolbar.Can().Steer, "Type to steer this turn, or to queue a prompt…", "Type to queue a prompt…")
	}
	return "Type a prompt, / for commands, @ for files, ! for the shell…"
}

// drawAttached lists the composer's files, or counts them if they need more rows than there are.
func (m *Model) drawAttached(width, rows int) []paint.Line {
	files := m.frame.Composer.Attachments
	if len(files) == 0 {
		return nil
	}
	if lines := m.drawAttachments(files, m.win.Detach).Wrap(width); len(lines) <= rows {
		return lines
	}
	count := m.theme.Code.Line("▤ " + english.Plural(len(files), "file", ""))
	last := m.theme.Muted.Line(", the last " + files[len(files)-1].Name)
	return []paint.Line{paint.Spread(paint.Join(count, last), m.button("alt+a", "List", m.pickAttached), width)}
}

func (m *Model) pickAttached() {
	m.dialog = &dialog{title: "Remove an attached file", choices: func(string) (choices []choice) {
		for i, file := range m.frame.Composer.Attachments {
			choices = append(choices, choice{label: file.Name, do: func() { m.win.Detach(i) }})
		}
		return choices
	}}
}

// drawAttachments lists files, each with a button to remove it unless detach is nil.
func (m *Model) drawAttachments(files []contract.Attachment, detach func(index int)) (line paint.Line) {
	for i, file := range files {
		style := m.theme.Code
		if file.Ref == "" {
			style = m.theme.Muted
		}
		line = append(line, style.Text("▤ "+file.Name))
		if detach != nil {
			line = append(line, m.theme.Muted.Text(" ×").OnClick(func() { detach(i) }))
		}
		line = append(line, paint.Gap(2))
	}
	return line
}

func (m *Model) drawToolbar(width int) paint.Line {
	t, bar := m.theme, m.frame.Toolbar
	model, mode, permissions := t.Accent, t.Plain, t.Plain
	if bar.NeedsProvider {
		model = t.Warn
	}
	if bar.ModeName() != string(contract.ModeAgent) {
		mode = t.Warn
	}
	if bar.PermissionMode == contract.PermissionAuto {
		permissions = t.Bad
	}
	dot := t.Muted.Text(" · ")
	choices := paint.Line{
		dot, mode.Text(bar.ModeName()).OnClick(m.command("mode")),
		dot, permissions.Text(bar.PermissionName()).OnClick(m.command("permissions")),
	}
	var thinking, place paint.Line
	if bar.Can().Thinking {
		thinking = paint.Line{dot, t.Plain.Text("thinking " + string(bar.ThinkingLevel)).OnClick(m.command("thinking"))}
	}
	if bar.Workplace != "" {
		place = paint.Line{dot, t.Plain.Text("in " + string(bar.Workplace)).OnClick(m.command("worktree"))}
		if choices.Width()+thinking.Width()+place.Width()+30 > width { // the level of thinking gives way
			thinking = nil
		}
	}
	choices = paint.Join(choices, thinking, place)
	button := t.Muted.Line(either(m.focus == inComposer, "Enter Send", "Send")).OnClick(m.send)
	if m.frame.Transcript.Running {
		button = t.Warn.Line(either(m.focus == inComposer && m.frame.Sidebar.Filter == "", "Esc Stop", "Stop")).OnClick(m.win.Stop)
	}
	name := model.Line(bar.Model).OnClick(m.command("model"))
	var spent paint.Line
	room := width - name.Width() - choices.Width()
	// A long name gives way to the task's total, but not by so much that it cannot be told from others.
	spare := width - min(name.Width(), 24) - choices.Width() - m.drawContext(false).Width() - button.Width()
	if total := bar.Spent.Brief(); total != "" && spare > len(total)+2 {
		spent = t.Muted.Line(total + "  ").OnClick(m.command("usage"))
	}
	right := paint.Join(spent, m.drawContext(room-spent.Width() > 34), button)
	name = name.Clip(max(width-right.Width()-choices.Width()-1, 16))
	return paint.Spread(paint.Join(name, choices), right, width)
}

func (m *Model) drawContext(roomy bool) paint.Line {
	bar, style := m.frame.Toolbar, m.theme.Muted
	if bar.ContextUsed <= 0 {
		return nil
	}
	percent := bar.ContextPercent()
	if bar.ContextIsLow() {
		style = m.theme.Warn
	}
	if !roomy {
		return style.Line(fmt.Sprintf("%d%%  ", percent))
	}
	return style.Line(fmt.Sprintf("%d%% of %dk context  ", percent, bar.ContextWindow/1000))
}

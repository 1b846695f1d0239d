package ui

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// readingTime is how long a request must have stood before one key or click allows it. A key
// that repeats, or that was meant for the request before, comes sooner.
const readingTime = 500 * time.Millisecond

// A request is the panel for the approval or the plan that waits. It never takes the
// keyboard: only Ctrl+G gives it that, and only until this one request is settled.
type request struct {
	id string
	// touched is when it appeared, or when Ctrl+Y last came too soon after that.
	touched time.Time
	title   string
	answers []choice // the narrowest allowance first; for a plan, the refusal last
	at      int

	body  []paint.Line // as drawn for width
	width int
	top   int
	whole bool // all of the body was on screen
	box   image.Rectangle

	squeeze
	fitted image.Point // the size of screen that the squeeze was chosen for
}

func (m *Model) syncRequest() {
	var id string
	log := m.frame.Transcript
	if len(log.Approvals) > 0 {
		id = log.Approvals[0].RequestID
	} else if log.Plan != nil {
		id = fmt.Sprint(log.Plan.ID, "/", log.Plan.Version)
	}
	if id == m.request.id {
		return
	}
	m.request = request{id: id, touched: time.Now()}
	if m.focus == inRequest {
		m.focus = inComposer
	}
	offer := func(label, detail string, answer func()) {
		key := strconv.Itoa(len(m.request.answers) + 1)
		m.request.answers = append(m.request.answers, choice{key: key, label: label, detail: detail, do: func() {
			m.focus = inComposer
			answer()
		}})
	}
	if question := m.question(); question != nil {
		m.request.title = oneLine(question.Title)
		offer("Decline", "", func() { m.win.Answer(id, contract.Deny) })
	} else if len(log.Approvals) > 0 {
		asked := log.Approvals[0]
		m.request.title = "Allow this " + asked.ToolName + " call?"
		// The answers that only some requests have come last, so that they move no denial's number.
		var further []contract.Answer
		for _, answer := range asked.AllAnswers() {
			if answer.Decision == contract.AcceptEdits || answer.Decision == contract.AllowPatterns {
				further = append(further, answer)
			} else {
				offer(answer.Label, "", func() { m.win.Answer(id, answer.Decision) })
			}
		}
		offer("Say why not, and deny…", "", func() { m.win.Run("deny", "") })
		for _, answer := range further {
			offer(answer.Label, "", func() { m.win.Answer(id, answer.Decision) })
		}
		offer("Change the permission mode, or add a rule…", "", func() { m.win.Run("permissions", "") })
	} else if plan := log.Plan; plan != nil {
		m.request.title = "Approve this " + string(plan.Kind) + "?"
		for _, mode := range contract.PermissionModes() {
			offer("Approve: "+string(mode), mode.Describe(), func() { m.win.ApprovePlan(*plan, mode) })
		}
		offer("Reject", "Then say what to change", func() { m.win.RejectPlan(*plan) })
	}
}

// question returns the dialog that the waiting request carries, or nil.
func (m *Model) question() *contract.Dialog {
	if open := m.frame.Transcript.Approvals; len(open) > 0 {
		return open[0].Dialog
	}
	return nil
}

func (m *Model) review() {
	if m.question() != nil {
		m.win.Run("answer", "")
	} else if m.request.id != "" {
		m.focus = inRequest
	}
}

// allowOnce allows a call that the user can see in full. Anything else is opened to be read.
func (m *Model) allowOnce() {
	switch r := &m.request; {
	case len(m.frame.Transcript.Approvals) == 0 || !r.whole || m.question() != nil:
		m.review()
	case time.Since(r.touched) < readingTime:
		r.touched, m.flash = time.Now(), "This request is new: read it, then allow it."
	default:
		r.answers[0].do()
	}
}

func (m *Model) refuse() {
	if answers := m.request.answers; len(m.frame.Transcript.Approvals) > 0 {
		m.win.Answer(m.request.id, contract.Deny)
	} else if len(answers) > 0 {
		answers[len(answers)-1].do()
	}
}

func (m *Model) requestKey(name string) {
	r := &m.request
	switch page := max(r.box.Dy()-len(r.answers)-5, 1); name {
	case "esc", "tab", "shift+tab":
		m.focus = inComposer
	case "up":
		r.at = max(r.at-1, 0)
	case "down":
		r.at = min(r.at+1, len(r.answers)-1)
	case "pgup":
		r.top -= page
	case "pgdown", " ":
		r.top += page
	case "k":
		r.top--
	case "j":
		r.top++
	case "enter":
		r.answers[r.at].do()
	default:
		press(r.answers, name)
	}
}

// drawRequest uses part of the room there is, or as much as it needs once it has the keyboard.
func (m *Model) drawRequest(width, room int) []paint.Line {
	t, r, log := m.theme, &m.request, m.frame.Transcript
	if r.id == "" {
		return nil
	}
	if r.body == nil || r.width != width {
		r.body, r.width = m.requestBody(width-4), width
	}
	const chrome = 3 // the frame, and the line under the body
	switch {
	case m.focus == inTranscript: // on a small screen, this is the way to read what led to the request
		room /= 3
	case m.focus != inRequest && !r.tight:
		room = max(room*3/4, min(room-2, 12))
	}
	answers := m.drawAnswers(width-4, true)
	if r.whole = len(r.body)+len(answers)+chrome <= room; !r.whole {
		answers = m.drawAnswers(width-4, false)
	}
	height := min(max(room-len(answers)-chrome, 1), len(r.body))
	r.top = max(min(r.top, len(r.body)-height), 0)

	var place, corner paint.Line
	if height < len(r.body) {
		place = t.Warn.Line(fmt.Sprintf("Lines %d-%d of %d", r.top+1, r.top+height, len(r.body))).OnClick(m.review)
	}
	var remarks []string
	if len(log.Approvals) > 0 && log.Approvals[0].ExpiresAt != 0 {
		remarks = append(remarks, "denied in "+until(log.Approvals[0].ExpiresAt).String())
	}
	if n := len(log.Approvals); n > 1 {
		remarks = append(remarks, fmt.Sprintf("%d more", n-1))
	}
	if len(remarks) > 0 {
		corner = t.Muted.Line(strings.Join(remarks, " · "))
	}
	return paint.Box(t.Warn, t.Warn.With(t.Bold).Line(r.title), corner, slices.Concat(r.body[r.top:r.top+height], []paint.Line{place}, answers), width)
}

func (m *Model) drawAnswers(width int, whole bool) (lines []paint.Line) {
	r := &m.request
	if m.focus == inRequest {
		for i, answer := range r.answers { // wrapped, since a label says how much it allows
			text := m.theme.Plain.Line(answer.label)
			if answer.detail != "" {
				text = append(text, m.theme.Muted.Text("  "+answer.detail))
			}
			for _, line := range paint.Hang(m.theme.Accent.Text(" "+answer.key+" "), paint.Gap(3), text.Wrap(width-3)) {
				line = line.Fit(width).OnClick(answer.do)
				if i == r.at {
					line = line.On(m.theme.Selected)
				}
				lines = append(lines, line)
			}
		}
		return lines
	}
	gap := paint.Line{paint.Gap(3)}
	switch {
	case m.question() != nil:
		return paint.Join(m.button("ctrl+g", "Answer", m.review), gap, m.button("ctrl+x", "Decline", m.refuse)).Wrap(width)
	case len(m.frame.Transcript.Approvals) == 0:
		return paint.Join(m.button("ctrl+g", "Read and approve", m.review), gap, m.button("ctrl+x", "Reject", m.refuse)).Wrap(width)
	case !whole:
		return paint.Join(m.button("ctrl+g", "Read it all and answer", m.review), gap, m.button("ctrl+x", "Deny", m.refuse)).Wrap(width)
	}
	return paint.Join(m.button("ctrl+y", "Allow once", m.allowOnce), gap, m.button("ctrl+x", "Deny", m.refuse), gap, m.button("ctrl+g", "More…", m.review)).Wrap(width)
}

func (m *Model) requestBody(width int) (lines []paint.Line) {
	t, log := m.theme, m.frame.Transcript
	if len(log.Approvals) == 0 {
		lines = append(t.Bold.Wrap(log.Plan.Title, width), nil)
		lines = append(lines, m.markdown.Render(log.Plan.Markdown, t.Plain, width)...)
		if log.Plan.Question != "" {
			lines = append(append(lines, nil), t.Italic.Wrap(log.Plan.Question, width)...)
		}
		return lines
	}
	asked := log.Approvals[0]
	if asked.Dialog != nil {
		return m.drawDialogBody(*asked.Dialog, asked.Dialog.Items, width)
	}
	if asked.Reason != "" {
		lines = t.Muted.Wrap(asked.Reason, width)
	}
	if asked.Path != "" {
		lines = append(lines, t.Bold.Break(asked.Path, width)...)
	}
	if diff := asked.Diff; diff != nil {
		if m.request.tight {
			diff = withContext(*diff, m.request.context)
		}
		lines = append(lines, m.drawDiff(asked.Path, diff, width, everything)...)
	}
	switch {
	case asked.Command != "":
		lines = append(lines, paint.Hang(t.Muted.Text("$ "), paint.Gap(2), t.Bold.Break(asked.Command, width-2))...)
	case asked.ShownArgs() != "":
		lines = append(lines, t.Plain.Break(asked.ShownArgs(), width)...)
	}
	return lines
}

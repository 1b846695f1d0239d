package ui

import (
	"fmt"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

const spinnerStep = 125 * time.Millisecond

// drawStatus says what is wrong and what is going on. It always takes a row, so that the
// transcript does not jump when a turn starts.
func (m *Model) drawStatus(width int) (lines []paint.Line) {
	const longestNote = 5
	t, f := m.theme, &m.frame
	say := func(style paint.Style, text string) {
		wrapped := style.Wrap(text, width)
		lines = append(lines, wrapped[:min(len(wrapped), longestNote)]...)
	}
	if activity := m.drawActivity(); activity != nil {
		lines = activity.Wrap(width)
		lines = lines[:min(len(lines), longestNote)]
	}
	if f.Offline != "" {
		say(t.Bad, "The host cannot be reached: "+f.Offline)
	}
	if why := f.Transcript.Unsaved; why != "" {
		say(t.Bad, "Not saved: "+why)
	}
	if why := f.Transcript.NotStarted; why != "" {
		say(t.Bad, "The next turn did not start: "+why)
	}
	for _, warning := range f.Toolbar.Warnings {
		say(t.Warn, warning)
	}
	switch {
	case m.flash != "":
		say(t.Accent, m.flash)
	case f.Note != nil && f.Note.IsError:
		say(t.Bad, f.Note.Text)
	case f.Note != nil:
		say(t.Good, f.Note.Text)
	}
	if len(lines) == 0 && m.request.id == "" {
		return []paint.Line{nil}
	}
	return lines
}

func (m *Model) drawActivity() paint.Line {
	t, log, now := m.theme, m.frame.Transcript, time.Now()
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := t.Accent.Text(string(frames[now.UnixNano()/int64(spinnerStep)%int64(len(frames))]) + " ")
	switch retry := log.Retry; {
	case m.frame.Offline != "": // nobody knows what still runs
		return nil
	case retry != nil:
		countdown := fmt.Sprintf("Trying again in %s (%d of %d). ", until(retry.At), retry.Attempt, retry.Of)
		return paint.Line{spinner, t.Warn.Text(countdown), t.Muted.Text(retry.Reason)}
	case m.request.id != "":
		return nil
	case log.Compacting:
		return paint.Line{spinner, t.Muted.Text("Summarising to free context…" + elapsed(log.Since, now))}
	case log.Running:
		return paint.Line{spinner, t.Muted.Text("Working…" + elapsed(log.Since, now))}
	case log.CanRetry:
		return m.button("ctrl+r", "Retry", m.win.Retry)
	}
	return nil
}

// elapsed returns a space and the time since a start, or "" if there is no start.
func elapsed(since contract.Time, now time.Time) string {
	return either(since == 0, "", " "+since.Elapsed(now))
}

// drawJobs names the task's newest job on one row, and counts the others.
func (m *Model) drawJobs(width int) []paint.Line {
	t, jobs := m.theme, m.frame.Transcript.Jobs
	if len(jobs) == 0 || m.frame.Offline != "" || m.request.id != "" { // a request needs the room
		return nil
	}
	job, others := jobs[len(jobs)-1], either(len(jobs) > 1, fmt.Sprintf(" · %d more", len(jobs)-1), "")
	name := paint.Line{t.Accent.Text("◐ "), t.Plain.Text("Job " + job.Title())}
	end := paint.Line{t.Muted.Text(" " + elapsed(job.Since, time.Now()) + others + " · "), t.Accent.Text("/jobs")}
	return []paint.Line{paint.Join(name.Clip(width-end.Width()), end).OnClick(m.command("jobs"))}
}

func (m *Model) button(key, label string, do func()) paint.Line {
	return paint.Line{m.theme.Accent.Text(keyName(key)), m.theme.Plain.Text(" " + label)}.OnClick(do)
}

// until says how long is left before t, in whole seconds.
func until(t contract.Time) time.Duration {
	return max(time.Until(t.Time())+time.Second-1, 0).Truncate(time.Second)
}

func (m *Model) drawQueue(width int) (lines []paint.Line) {
	const shown = 4
	t, log := m.theme, m.frame.Transcript
	if len(log.Queue) == 0 {
		return nil
	}
	heading := t.Muted.Line(fmt.Sprintf("%d queued · ↑ to edit%s", len(log.Queue), either(log.CanRetry, " or", ""))).OnClick(m.pickQueued)
	if !log.Running {
		resume := t.Accent.Line(" resume").OnClick(m.win.ResumeQueue)
		if !log.CanRetry { // else Ctrl+R retries
			resume = paint.Join(t.Muted.Line(" · "), m.button("ctrl+r", "resume", m.win.ResumeQueue))
		}
		heading = paint.Join(heading, resume)
	}
	lines = append(lines, heading)
	for _, prompt := range log.Queue[:min(len(log.Queue), shown)] {
		text := paint.Join(t.Muted.Line("↳ "), m.drawAttachments(prompt.Attachments, nil), t.Plain.Line(excerpt(prompt.Content)))
		when := either(prompt.Steer, t.Accent, t.Muted).Line(" " + log.DescribeWait(prompt, log.Running))
		remove := paint.Join(when, t.Muted.Line(" × ").OnClick(func() { m.win.RemoveQueued(prompt.ID) }))
		lines = append(lines, paint.Spread(text.OnClick(func() { m.editQueued(prompt) }), remove, width))
	}
	return lines
}

// excerpt returns enough of the start of text to fill one line.
func excerpt(text string) string { return oneLine(fmt.Sprintf("%.400s", text)) }

func (m *Model) pickQueued() {
	m.dialog = &dialog{title: "Queued prompts", choices: func(string) (choices []choice) {
		log := m.frame.Transcript
		for _, prompt := range log.Queue {
			choices = append(choices, choice{label: excerpt(prompt.Content), do: func() {
				m.menu(excerpt(prompt.Content), []choice{
					{key: "e", label: "Edit", do: func() { m.editQueued(prompt) }},
					{key: "d", label: "Remove", do: func() { m.win.RemoveQueued(prompt.ID) }},
				})
			}})
		}
		if !log.Running && len(log.Queue) > 0 {
			choices = append(choices, choice{key: "r", label: "Resume the queue", do: m.win.ResumeQueue})
		}
		return choices
	}}
}

func (m *Model) editQueued(prompt contract.Message) {
	m.editPrompt("Edit the queued prompt", &prompt, func(text string) { m.win.EditQueued(prompt.ID, text) })
}

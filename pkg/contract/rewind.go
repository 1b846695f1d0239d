package contract

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
)

// PreviewRewind asks what going back to before a prompt would do. The answer is the frame's Rewind.
func (w *Window) PreviewRewind(messageID string) {
	defer w.bench.lock()()
	w.previewRewind(messageID)
}

func (w *Window) previewRewind(messageID string) {
	w.typedAt = time.Time{}
	w.write(w.task, "Cannot rewind", w.rewindPreviewer(messageID, false))
}

// rewindPreviewer returns a job that shows a preview, unless the window has moved on by then.
func (w *Window) rewindPreviewer(messageID string, again bool) func(id string) error {
	view := w.view
	return func(id string) error {
		preview, err := ask(w.bench, AgentRewind, RewindParams{SessionID: id, MessageID: messageID, Preview: true})
		if err == nil && w.view == view {
			preview.Refreshed = again
			w.rewind = &preview
			w.say(nil)
		}
		return err
	}
}

// ConfirmRewind does what the frame's Rewind shows, and puts its prompt in the composer.
// If that is no longer what a rewind would do, it changes nothing, and shows a new preview.
func (w *Window) ConfirmRewind() {
	b := w.bench
	defer b.lock()()
	preview, t := w.rewind, w.task
	if preview == nil {
		return
	}
	w.rewind = nil
	w.wake()
	previewAgain := w.rewindPreviewer(preview.Prompt.ID, true)
	w.write(t, "Not rewound", func(id string) error {
		done, err := ask(b, AgentRewind, RewindParams{SessionID: id, MessageID: preview.Prompt.ID, Confirm: preview.Digest})
		if CodeOf(err) == CodeConflict {
			return previewAgain(id)
		} else if err != nil {
			return err
		}
		if done.Prompt.Plan == nil { // the user did not write a plan's approval
			t.draft.putBack(composerOf(Draft{Text: done.typed(), Attachments: done.Prompt.Attachments}))
			b.draftEdited(t)
		}
		w.say(rewindNote(done))
		return nil
	})
}

// typed returns what the user sent to begin the messages that go.
func (r Rewind) typed() string {
	if r.Prompt.AgentName != ShellAgent {
		return r.Prompt.Content
	}
	var args struct{ Command string }
	_ = json.Unmarshal(r.Prompt.ToolArgs, &args) // an imported row may have none
	return "!" + args.Command
}

func (r Rewind) noun() string { return either(r.Prompt.AgentName == ShellAgent, "command", "prompt") }

func rewindNote(done Rewind) *Note {
	note := &Note{Text: "Rewound. The " + done.noun() + " is back in the composer."}
	if done.Prompt.Plan != nil {
		note.Text = "Rewound to before your approval."
	}
	for _, file := range done.Files {
		if file.Action == RewindConflict || file.Action == RewindUnavailable {
			note.Text += fmt.Sprintf(" %s: %s.", file.Path, file.Action.Describe())
			note.IsError = true
		}
	}
	return note
}

// consequences returns the sentences that a preview shows above its files.
func (r Rewind) consequences() (lines []string) {
	if r.Refreshed {
		lines = append(lines, "The task or its files have changed since the last preview, so nothing was rewound.")
	}
	removes := "This removes " + english.Plural(r.Messages, "message", "")
	if r.Versions > 0 {
		removes += fmt.Sprintf(" (%d in other versions)", r.Versions)
	}
	if r.Prompt.Plan == nil {
		removes += ", and puts the " + r.noun() + " back in the composer"
	}
	lines = append(lines, removes+".")
	if r.Mode != "" {
		lines = append(lines, fmt.Sprintf("Your approval is taken back, and the task returns to %s mode.", r.Mode))
	}
	if r.Commands > 0 {
		lines = append(lines, fmt.Sprintf("What %s changed cannot be restored.", english.Plural(r.Commands, "command", "")))
	}
	if r.NotRecorded != "" {
		lines = append(lines, r.NotRecorded)
	}
	if r.Recorded > 0 {
		lines = append(lines, fmt.Sprintf("What %s did to ignored files, to git itself or outside the project stays.", english.Plural(r.Recorded, "command", "")))
	}
	return lines
}

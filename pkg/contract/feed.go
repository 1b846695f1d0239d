package contract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Feed works out what is new in each frame of one window. It is for a renderer that adds to what
// it has shown and cannot redraw it, such as one that prints lines, speaks, or posts to a chat.
// Frames may be skipped. The zero value is ready to use, by one goroutine.
type Feed struct {
	last     Frame
	started  bool
	toolbar  string
	messages map[string]*toldMessage
	standing []FeedEntry

	entries []FeedEntry // of the frame in hand
	open    *FeedEntry  // the last entry with text, if that did not end its line
}

// A FeedEntry is one thing that has come, grown, changed or gone.
type FeedEntry struct {
	Kind FeedKind
	// ID is that of the task, message, request or plan, if the entry is about one.
	ID string
	// Text is [Printable] plain text, and may be empty. Written one after another, the texts of all
	// entries, or of some kinds, make a log: each line is ended before an entry about something else.
	Text string
	// Gone says that what was told under this ID no longer holds: a request has been answered, here
	// or elsewhere, a turn has ended, or a message has left the transcript.
	Gone bool
	// Message is set for a part of a message, and for a queued prompt.
	Message *Message
	// Request is set for the kind [FeedRequest].
	Request *PermissionRequest
}

// A FeedKind says what a [FeedEntry] is about. Later versions may add kinds.
type FeedKind string

// The kinds for the parts of a message. Thinking, a reply and output come in pieces.
const (
	FeedPrompt   FeedKind = "prompt"
	FeedThinking FeedKind = "thinking"
	FeedReply    FeedKind = "reply"
	// FeedCall names a tool call that runs, or whose output follows.
	FeedCall FeedKind = "call"
	// FeedOutput is whole lines of a call's output or diff, if its card [Card.StartsOpen], or the
	// calls of a subagent at work.
	FeedOutput FeedKind = "output"
	// FeedResult says how a call ended, or what was wrong with a reply. It comes again after an undo.
	FeedResult FeedKind = "result"
	// FeedSpent follows the last message of a turn, and says what that turn has spent.
	FeedSpent FeedKind = "spent"
)

// The kinds that hold until an entry says that they are Gone. One whose text changes comes again.
const (
	// FeedTurn is a running turn. It has no text.
	FeedTurn    FeedKind = "turn"
	FeedRequest FeedKind = "request"
	FeedPlan    FeedKind = "plan"
	FeedQueued  FeedKind = "queued"
	// FeedDialog is the frame's Dialog, or else its Rewind.
	FeedDialog FeedKind = "dialog"
	// FeedStatus is a retry, a job, a compaction, the toolbar's warnings, or trouble with the host or the disk.
	FeedStatus FeedKind = "status"
)

// The other kinds.
const (
	// FeedView says that the window has gone to a task or a home. Nothing told before it still
	// holds, and what is there now follows.
	FeedView FeedKind = "view"
	// FeedToolbar comes when the toolbar has changed, once no turn runs and nothing is being read.
	FeedToolbar FeedKind = "toolbar"
	FeedNote    FeedKind = "note"
	// FeedAlert says that another task finished, failed or waits, if the user wants alerts.
	FeedAlert FeedKind = "alert"
)

// Next returns what has changed since the frame of the last call, in the order in which to tell it.
// It leaves out the sidebar, the composer, and messages older than those that it has told.
func (f *Feed) Next(frame Frame) []FeedEntry {
	f.entries = nil
	task := valueOf(frame.Task)
	if !f.started {
		f.last.Alert = frame.Alert // it is from before this feed
	}
	if !f.started || frame.View != f.last.View {
		f.started, f.messages, f.standing = true, nil, nil
		f.addLines(FeedEntry{Kind: FeedView, ID: task.ID}, PrintableLine(task.Title))
	}

	// An answer comes before what it led to, and a turn's start and end stand around its messages.
	before, now := f.standing, standingIn(frame)
	isTurn := func(e FeedEntry) bool { return e.Kind == FeedTurn }
	isOther := func(e FeedEntry) bool { return e.Kind != FeedTurn }
	f.tellGone(before, now, isOther)
	f.tellCome(before, now, isTurn)
	if log := frame.Transcript; !log.Loading && (log != f.last.Transcript || f.messages == nil) {
		f.tellMessages(log)
	}
	f.tellCome(before, now, isOther)
	f.tellGone(before, now, isTurn)

	if note := frame.Note; note != nil && note != f.last.Note {
		f.addLines(FeedEntry{Kind: FeedNote}, note.Text)
	}
	if alert := frame.Alert; alert != nil && alert != f.last.Alert && alert.SessionID != task.ID {
		f.addLines(FeedEntry{Kind: FeedAlert, ID: alert.SessionID}, alert.What+": "+PrintableLine(alert.Title))
	}
	if frame.Ready && !frame.Refreshing && !frame.Transcript.Running {
		if text := frame.Toolbar.PlainText(); text != f.toolbar {
			f.toolbar = text
			f.addLines(FeedEntry{Kind: FeedToolbar}, text)
		}
	}
	f.last, f.standing = frame, now
	return f.entries
}

// standingIn lists what holds in a frame until it goes.
func standingIn(frame Frame) (all []FeedEntry) {
	log := frame.Transcript
	status := func(id, text string) {
		if text != "" {
			all = append(all, FeedEntry{Kind: FeedStatus, ID: id, Text: text})
		}
	}
	if log.Running {
		all = append(all, FeedEntry{Kind: FeedTurn})
	}
	if n := len(log.Compactions); n > 0 {
		last := log.Compactions[n-1]
		status(last.ID, "The model sees "+either(IsExtract(last.Summary), "only an extract", "a summary")+" of the earlier messages.")
	}
	for _, job := range log.Jobs {
		status("job "+strconv.Itoa(job.ID), "Job "+job.Title())
	}
	if r := log.Retry; r != nil {
		status("retry", fmt.Sprintf("Trying again (%d of %d): %s", r.Attempt, r.Of, r.Reason))
	}
	status("compacting", either(log.Compacting, "Summarising…", ""))
	status("unsaved", log.Unsaved)
	status("not started", log.NotStarted)
	status("offline", frame.Offline)
	status("warnings", strings.Join(frame.Toolbar.Warnings, "\n"))
	for i, prompt := range log.Queue {
		// Between two turns nothing runs for an instant, which is no pause to tell of.
		running := log.Running || log.Plan == nil && log.NotStarted == ""
		text := hang("> ", prompt.Content) + " (" + log.DescribeWait(prompt, running) + ")"
		all = append(all, FeedEntry{Kind: FeedQueued, ID: prompt.ID, Text: text, Message: &log.Queue[i]})
	}
	if plan := log.Plan; plan != nil {
		all = append(all, FeedEntry{Kind: FeedPlan, ID: plan.ID, Text: plan.PlainText()})
	}
	// One request at a time, so that the one told last is the one that an answer is for.
	if open := log.Approvals; len(open) > 0 {
		all = append(all, FeedEntry{Kind: FeedRequest, ID: open[0].RequestID, Text: open[0].PlainText(), Request: &open[0]})
	}
	if d := frame.Dialog; d != nil {
		all = append(all, FeedEntry{Kind: FeedDialog, ID: strconv.Itoa(d.Serial), Text: d.plainText()})
	} else if frame.Rewind != nil {
		all = append(all, FeedEntry{Kind: FeedDialog, ID: frame.Rewind.Prompt.ID, Text: frame.Rewind.plainText()})
	}
	return all
}

func (e FeedEntry) sameSubject(other FeedEntry) bool { return e.Kind == other.Kind && e.ID == other.ID }

func (f *Feed) tellCome(before, now []FeedEntry, which func(FeedEntry) bool) {
	for _, e := range now {
		if i := slices.IndexFunc(before, e.sameSubject); which(e) && (i < 0 || before[i].Text != e.Text) {
			f.addLines(e, e.Text)
		}
	}
}

func (f *Feed) tellGone(before, now []FeedEntry, which func(FeedEntry) bool) {
	for _, e := range before {
		if which(e) && !slices.ContainsFunc(now, e.sameSubject) {
			e.Gone = true
			f.addLines(e, either(e.Kind == FeedRequest || e.Kind == FeedPlan, "That no longer waits for an answer.", ""))
		}
	}
}

// addLines adds an entry whose text is complete.
func (f *Feed) addLines(e FeedEntry, text string) {
	if text != "" {
		f.endLine()
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	f.add(e, text)
}

func (f *Feed) add(e FeedEntry, text string) {
	if e.Text = Printable(text); text != "" {
		if f.open != nil && !f.open.sameSubject(e) {
			f.endLine()
		}
		f.open = either(strings.HasSuffix(text, "\n"), nil, &e)
	}
	f.entries = append(f.entries, e)
}

// endLine ends an open line with an entry of that line's own kind, so that kinds can be left out.
func (f *Feed) endLine() {
	if f.open != nil {
		f.add(*f.open, "\n")
	}
}

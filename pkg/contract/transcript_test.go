package contract_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("message %03d", i))
	}
	return texts
}

func TestOlderPagesLoadWhileAReplyStreams(t *testing.T) {
	atDesk(t, func(d *desk) {
		all := numbered(120)
		id := d.stored(project, all...)
		d.win.Select(id)
		expect(d, "loading", d.win.Frame().Transcript.Loading, true)
		first := d.settle()
		expect(d, "the first page", textsIn(first), all[70:])

		release := d.host.HoldReplies(contract.SessionGet)
		d.win.LoadOlder()
		d.settle()
		d.host.Stream(id, "reply")
		release()
		d.settle()
		d.win.LoadOlder()
		last := d.settle()
		expect(d, "all of it", textsIn(last), append(all, "reply"))
		expect(d, "has older", last.Transcript.HasOlder, false)
		expect(d, "a message keeps its pointer", last.Transcript.Messages[70] == first.Transcript.Messages[0], true)
		expect(d, "an earlier frame", textsIn(first), all[70:120])
	})
}

func TestOpeningMidReplyHasNoGapAndNoRepeat(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "question")
		d.host.Stream(id, "one ")
		run, reply := d.host.Hold(contract.SessionGet), d.host.HoldReplies(contract.SessionGet)
		d.win.Select(id)
		d.settle()
		d.host.Stream(id, "two ")
		run()
		d.settle()
		d.host.Stream(id, "three ")
		reply()
		d.settle()
		d.host.Lose(func() { d.host.Stream(id, "four ") })
		d.host.Stream(id, "five")
		expect(d, "the transcript", textsIn(d.settle()), []string{"question", "one two three four five"})
	})
}

func TestSearchJumpsToADeepMessage(t *testing.T) {
	atDesk(t, func(d *desk) {
		all := numbered(200)
		id := d.stored(project, all...)
		d.win.SetFilter("message 06")
		d.win.SetFilter(" MESSAGE 060 ")
		hits := d.settle().Sidebar.Hits
		expect(d, "hits", len(hits), 1)
		d.win.Jump(hits[0])
		frame := d.settle()
		expect(d, "around the hit", textsIn(frame), all[35:85])
		expect(d, "focus and newer", []any{frame.Transcript.Focus, frame.Transcript.HasNewer}, []any{hits[0].MessageID, true})

		d.say(id, "late")
		d.win.LoadNewer()
		expect(d, "a page further", textsIn(d.settle()), all[35:135])
		d.send("sent from the middle")
		texts := textsIn(d.settle())
		expect(d, "the end", texts[len(texts)-2:], []string{"late", "sent from the middle"})
	})
}

func TestStopThenRetryIsOffered(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.send("question")
		d.host.Stream(selectedIn(d.settle()), "half")
		d.send("queued")
		log := d.settle().Transcript
		expect(d, "while running", []any{log.Running, log.CanRetry, len(log.Messages), len(log.Queue)}, []any{true, false, 2, 1})
		d.win.Stop()
		log = d.settle().Transcript
		expect(d, "after Stop", []any{log.Running, log.CanRetry, log.LastReply().Content, log.Messages[1].Trouble()}, []any{false, true, "half", "Stopped."})
	})
}

func TestARepeatedSendIsStoredOnce(t *testing.T) {
	atDesk(t, func(d *desk) {
		for range 2 {
			d.win.SetDraft("once")
			d.win.SendAs("the-id")
			expect(d, "the transcript", textsIn(d.settle()), []string{"once"})
			d.restart()
		}
		expect(d, "stored", []any{len(d.sessions()), d.prompts("the-id")}, []any{1, []string{"once"}})
	})
}

func TestABookmarkOutlivesTheProcess(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(otherProject, "hello")
		d.win.SetDraft("on the home")
		d.win.Select(id)
		mark := d.win.Bookmark()
		d.launch()
		d.win.Restore(mark)
		frame := d.settle()
		expect(d, "restored", []any{frame.Group, textsIn(frame), d.win.Bookmark()}, []any{otherProject, []string{"hello"}, mark})

		d.win.Select("no-such-task")
		frame = d.settle()
		expect(d, "an unknown task", []any{selectedIn(frame), frame.Note != nil}, []any{"", true})
	})
}

package contract_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func reply(id, text string, status contract.MessageStatus) *contract.Message {
	return &contract.Message{ID: id, Role: contract.RoleAssistant, Content: text, Status: status}
}

func liveCommand(output string) *contract.Message {
	return &contract.Message{
		ID: "c", Role: contract.RoleTool, ToolName: contract.ToolBash, ToolArgs: json.RawMessage(`{"command":"make"}`),
		Status: contract.MessageRunning, Content: output,
	}
}

func storedCommand(stdout, stderr string) *contract.Message {
	m := liveCommand("")
	m.Status = contract.MessageComplete
	m.ToolResult = fmt.Appendf(nil, `{"details":{"stdout":%q,"stderr":%q,"exitCode":0}}`, stdout, stderr)
	return m
}

func logOf(feed *contract.Feed, frame contract.Frame) string {
	var log strings.Builder
	for _, entry := range feed.Next(frame) {
		log.WriteString(entry.Text)
	}
	return log.String()
}

func TestFeedTellsEachThingOnce(t *testing.T) {
	const running, complete = contract.MessageRunning, contract.MessageComplete
	type log = contract.Transcript
	of := func(messages ...*contract.Message) log { return log{Messages: messages} }
	paged := func(messages ...*contract.Message) log { return log{Messages: messages, HasOlder: true} }
	asks := func(ids ...string) (l log) {
		for _, id := range ids {
			l.Approvals = append(l.Approvals, contract.PermissionRequest{RequestID: id, Reason: "May I?", Command: id})
		}
		return l
	}
	a, b, c := reply("a", "A", complete), reply("b", "B", complete), reply("c", "C", complete)
	broken := reply("r", "Half", contract.MessageAborted)
	queue := contract.Activity{Queue: []contract.Message{{ID: "q", Content: "Next"}}}
	cut := reply("r", "Lo…", complete)
	cut.Cut = true
	paid := reply("p", "Done", complete)
	paid.Spent = &contract.Spending{Requests: 1, InputTokens: 1000, CostUSD: 0.25}
	working := log{Messages: []*contract.Message{paid}, Running: true}
	subagent := func(status contract.MessageStatus, output string) *contract.Message {
		result := json.RawMessage(`{"card":{"kind":"agent","subject":"Look"}}`)
		return &contract.Message{ID: "s", Role: contract.RoleTool, ToolName: "Task", ToolResult: result, Status: status, Content: output}
	}
	for name, tt := range map[string]struct {
		frames []log
		want   string
	}{
		"a reply streams":       {[]log{of(reply("r", "He", running)), of(reply("r", "Hello", running)), of(reply("r", "Hello.", complete))}, "Hello.\n"},
		"CRLF comes in two":     {[]log{of(reply("r", "a\r", running)), of(reply("r", "a\r\nb\x1b", complete))}, "a\nb␛\n"},
		"a reply starts again":  {[]log{of(reply("r", "Bad", running)), of(reply("r", "", running)), of(reply("r", "Good", complete))}, "Bad\nWithdrawn: Bad\nGood\n"},
		"a reply is carried on": {[]log{of(broken), of(reply("s", " done", complete).JoinedTo(broken))}, "Half\nStopped.\n done\n"},
		"a reply is cut":        {[]log{of(reply("r", "Long", running)), of(cut)}, "Long\n"},
		"a prompt is refused":   {[]log{of(&contract.Message{ID: "p", Role: contract.RoleUser, Content: "Hi", Status: contract.MessageSending}), of()}, ""},
		"a rewind":              {[]log{of(a, b, c), of(a)}, "A\nB\nC\nWithdrawn: B\nWithdrawn: C\n"},
		"a rewind pages in":     {[]log{paged(b, c), paged(a, b)}, "B\nC\nWithdrawn: C\n"},
		"a reload pages out":    {[]log{paged(a, b), paged(b, c)}, "A\nB\nC\n"},
		"a command prints":      {[]log{of(liveCommand("1\n50%")), of(liveCommand("1\n50%\r99%\n")), of(storedCommand("1\n50%\r99%\n", ""))}, "Bash make\n1\n99%\nBash make: exit 0\n"},
		"stderr moves":          {[]log{of(liveCommand("err\nout\n")), of(storedCommand("out\nlast", "err\n"))}, "Bash make\nerr\nout\nlast\nBash make: exit 0\n"},
		"the queue moves on":    {[]log{{Running: true, Activity: queue}, {Activity: queue}, {Running: true}}, "> Next (after this turn)\n"},
		"requests take turns":   {[]log{asks("x"), asks("x", "y"), asks("y")}, "May I?\n$ x\nThat no longer waits for an answer.\nMay I?\n$ y\n"},
		"a turn has spent":      {[]log{working, of(paid), working, of(paid)}, "Done\n1,000 tokens · $0.25\n"},
		"a subagent works":      {[]log{of(subagent(running, "Read a\n")), of(subagent(running, "Read a\nRead b\n")), of(subagent(complete, "A report."))}, "Task Look\nRead a\nRead b\nTask Look\n"},
		"a line is interrupted": {[]log{of(reply("r", "On", running)), {Messages: []*contract.Message{reply("r", "On", running)}, Activity: contract.Activity{Unsaved: "Disk full."}}}, "On\nDisk full.\n"},
	} {
		var feed contract.Feed
		var got string
		for _, transcript := range tt.frames {
			got += logOf(&feed, contract.Frame{Transcript: &transcript})
			expect(t, name+", the same frame again", logOf(&feed, contract.Frame{Transcript: &transcript}), "")
		}
		expect(t, name, got, tt.want)
	}
}

// However many frames a slow renderer skips, it tells the same conversation.
func TestFeedMaySkipFrames(t *testing.T) {
	for seed := range uint64(20) {
		atDesk(t, func(d *desk) {
			var feed contract.Feed
			var got strings.Builder
			random := rand.New(rand.NewPCG(seed, 0))
			look := func(always bool) {
				if frame := d.settle(); always || random.IntN(2) == 0 {
					for _, entry := range feed.Next(frame) {
						if entry.Message != nil {
							got.WriteString(entry.Text)
						}
					}
				}
			}
			for _, prompt := range []string{"One", "Two"} {
				d.send(prompt)
				for _, piece := range []string{"Yes,", " and\n", "more"} {
					look(false)
					d.host.Stream(d.selected(), piece)
				}
				look(false)
				d.host.Finish(d.selected())
				look(prompt == "Two")
			}
			expect(d, "log", got.String(), "> One\nYes, and\nmore\n> Two\nYes, and\nmore\n")
		})
	}
}

func TestFeedFollowsTheWindow(t *testing.T) {
	atDesk(t, func(d *desk) {
		var feed contract.Feed
		expect(d, "at first", logOf(&feed, d.settle()), "test/model · agent · ask\n")
		first, second := d.stored(project, "First"), d.stored(project, "Second")
		d.win.Select(first)
		expect(d, "a task", logOf(&feed, d.settle()), "First\n> First\n")
		outside(d, contract.SettingsSet, contract.Settings{Alerts: new(true)})
		d.host.Finish(second)
		expect(d, "another task", logOf(&feed, d.settle()), "Finished: Second\n")
		d.win.Choose(contract.Choices{Mode: contract.ModePlan, ThinkingLevel: "high"})
		expect(d, "a choice", logOf(&feed, d.settle()), "test/model · plan · thinking high · ask\n")
	})
}

func TestPlainTextOfARequest(t *testing.T) {
	diff := &contract.Diff{Truncated: true, Hunks: []contract.Hunk{{Header: "@@ -1,2 +1,2 @@", Lines: []contract.DiffLine{
		{Type: contract.LineContext}, {Type: contract.LineDeleted, Text: "old"}, {Type: contract.LineAdded, Text: "new\x1b[2K"},
	}}}}
	for want, request := range map[string]contract.PermissionRequest{
		"Why.\n$ ls\n  $ rm x␍": {Reason: "Why.", Command: "ls\n$ rm x\r"},
		"Why.\n  /p/a\n@@ -1,2 +1,2 @@\n \n-old\n+new␛[2K\nThe change is too large to show whole.": {Reason: "Why.", Path: "/p/a", Diff: diff},
		"Proceed needs your approval.":                  {ToolName: "Proceed", ArgsPreview: json.RawMessage(`{}`)},
		"Fetch needs your approval.\n  {\"url\":\"u\"}": {ToolName: "Fetch", ArgsPreview: json.RawMessage(`{"url":"u"}`)},
		"Which?\n- Red  warm\nKey:\n[Send]": {Dialog: &contract.Dialog{
			Title: "Which?", Items: []contract.Item{{Label: "Red", Detail: "warm"}},
			Fields: []contract.Field{{Label: "Key", Type: contract.FieldSecret, Value: "sk-1"}}, Buttons: []contract.Button{{Label: "Send"}},
		}},
	} {
		expect(t, "text", request.PlainText(), want)
	}
}

func TestStoredOutputEndsAsItDidLive(t *testing.T) {
	for _, output := range []string{"a\n", "a", "a\n\n", "\n"} {
		expect(t, "output", storedCommand(output, "").Card().Output, liveCommand(output).Card().Output)
	}
	expect(t, "both streams", storedCommand("out\n", "err\n").Card().Output, "out\nerr\n")
}

func ExampleFeed() {
	host := contracttest.NewHost(exampleT{})
	win := host.Open().NewWindow(contract.Temporary)
	var feed contract.Feed
	show := func(frame contract.Frame) {
		for _, entry := range feed.Next(frame) {
			if entry.Kind == contract.FeedPrompt || entry.Kind == contract.FeedReply {
				fmt.Print(entry.Text)
			}
		}
	}
	win.SetDraft("Hello")
	win.Send()
	frame := contracttest.Await(exampleT{}, win, func(f contract.Frame) bool { return f.Transcript.Running })
	host.Stream(frame.Task.ID, "Hello ")
	host.Stream(frame.Task.ID, "yourself.")
	host.Finish(frame.Task.ID)
	contracttest.Await(exampleT{}, win, func(f contract.Frame) bool { show(f); return !f.Transcript.Running })
	// Output:
	// > Hello
	// Hello yourself.
}

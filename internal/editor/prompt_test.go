package editor_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestATurnWithAnEditIsShownAndReplayed(t *testing.T) {
	r, c := start(t, `think Look first.
call Read {"path":"a.txt"}

call TodoWrite {"todos":[{"content":"Read","status":"completed"},{"content":"Edit","status":"in_progress"}]}
call Edit {"path":"a.txt","old_string":"two","new_string":"2"}

text "It is "
text done.
usage 900 100`)
	r.WriteFile("a.txt", "one\ntwo\n")
	enginetest.Call(r, contract.DraftsSet, contract.Draft{SessionID: r.Task, Text: "typed in the terminal"})
	end := c.say("Fix it")
	asked := next(c, c.requests)
	content, _ := asked.ToolCall.Content.Value()
	const diff = `PROJECT/a.txt "one\ntwo\n" => "one\n2\n"`
	if got := c.drawn(content); !strings.Contains(got, diff) || r.File("a.txt") != "one\ntwo\n" {
		t.Errorf("the request shows %s, and the file has %q", got, r.File("a.txt"))
	}
	if first, last := asked.Options[0], asked.Options[len(asked.Options)-1]; first.Kind != acp.PermissionOptionKindAllowOnce || last.Kind != acp.PermissionOptionKindRejectOnce {
		t.Errorf("the options are %+v", asked.Options)
	}
	asked.choose("allow-once")
	c.ends(end, "end_turn")
	turn := []string{
		"thought: Look first.",
		"read: Read a.txt [completed] ``` 1 one 2 two ``` 2 lines",
		"think: TodoWrite Edit [completed] ``` [x] Read [>] Edit ``` 1 of 2 done",
		"edit: Edit a.txt [completed] " + diff,
		"agent: It is done.",
	}
	c.shows(turn...)
	plan := c.awaitUpdate(func(u acp.SessionUpdate) bool { return u.Plan != nil }).Plan.Entries
	if len(plan) != 2 || plan[1].Content != "Edit" || plan[1].Status != acp.PlanEntryStatusInProgress {
		t.Errorf("the plan is %+v", plan)
	}
	c.awaitUpdate(func(u acp.SessionUpdate) bool { return u.UsageUpdate != nil && u.UsageUpdate.Used == 1000 })
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		return u.SessionInfoUpdate != nil && *u.SessionInfoUpdate.Title.Ptr() == "Fix it"
	})
	if draft := enginetest.Call(r, contract.DraftsGet, r.By()).Draft.Text; draft != "typed in the terminal" {
		t.Errorf("the other window's draft is now %q", draft)
	}

	later := connect(r, acp.ClientCapabilities{})
	must(later.load("task"))
	later.shows(append([]string{"user: Fix it"}, turn...)...)
}

func TestAPromptTakesImagesFilesAndLinks(t *testing.T) {
	r, c := start(t, "")
	r.WriteFile("my notes.txt", "Buy oats.")
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	folder := "file://" + filepath.ToSlash(r.Project)
	c.ends(c.send("task",
		acp.TextBlock("Compare"),
		acp.ResourceBlock(acp.EmbeddedResourceResource{TextResourceContents: &acp.TextResourceContents{Uri: folder + "/src/a.go#L2:3", Text: "not saved yet"}}),
		acp.TextBlock(" with "), acp.ResourceLinkBlock("notes", folder+"/my%20notes.txt"),
		acp.TextBlock(", and"), acp.ResourceLinkBlock("page", "https://example.test/page"),
		acp.ImageBlock(base64.StdEncoding.EncodeToString(picture.Bytes()), "image/png"),
	), "end_turn")
	const text = "Compare src/a.go#L2:3 with my notes.txt, and https://example.test/page"
	r.Told(text, "not saved yet", "Buy oats.")
	if images := r.LastRequest().Messages[0].Images; len(images) != 1 {
		t.Errorf("the model got the images %v", images)
	}

	c.ends(c.send("task", acp.ImageBlock("%%%", "image/png")), "error -32602", "not base64")
	c.ends(c.send("task", acp.AudioBlock("AAAA", "audio/wav")), "error -32602", "no sound")
	c.ends(c.say(" "), "error -32602", "empty")
	c.ends(c.say(strings.Repeat("x", 10<<20)), "error -32602", "10 MiB")
	c.ends(c.send("other", acp.TextBlock("Hello")), "error -32002", "not open")

	later := connect(r, acp.ClientCapabilities{})
	must(later.load("task"))
	later.shows("user: "+text+" Attached: a.go Attached: my notes.txt<image/png>", "agent: Reply 1.")
	c.chat("The connection is still there")
}

func TestAFailureIsNeverAnEndOfTurn(t *testing.T) {
	r, c := start(t, "status 400 Out of oats\n\ntext Better.")
	c.ends(c.say("Hello"), "error -32603", "Out of oats")
	c.shows()
	later := connect(r, acp.ClientCapabilities{})
	must(later.load("task"))
	if got := later.screen(); !strings.Contains(got, "Out of oats") {
		t.Errorf("the replay hides the failure:\n%s", got)
	}
	c.chat("/retry")
	c.shows("agent: Better.")
}

func TestCancel(t *testing.T) {
	r, c := start(t, "text So far\nhold\n\ncall Bash {\"command\":\"touch x\"}\n\ncall Bash {\"command\":\"touch x\"}")
	cancel := func() {
		if err := c.Cancel(r.Ctx, acp.CancelNotification{SessionId: "task"}); err != nil {
			t.Fatal(err)
		}
	}
	end := c.say("One")
	c.awaitText("So far")
	cancel()
	c.ends(end, "cancelled")
	r.Shows("One", "So far[aborted]")

	end = c.say("Two")
	asked := next(c, c.requests)
	cancel()
	c.ends(end, "cancelled")
	next(c, asked.ctx.Done())

	// A request that is dismissed stops the turn, which would otherwise wait unseen.
	end = c.say("Three")
	next(c, c.requests).answer <- acp.NewRequestPermissionOutcomeCancelled()
	c.ends(end, "cancelled")
	if r.File("x") != "absent" {
		t.Error("the command ran")
	}
	c.chat("Four")
}

func TestATurnThatGoesOnIsNotCalledCancelled(t *testing.T) {
	r, c := start(t, "text One\nhold\n\ntext Two\nhold two")
	end := c.say("Hello")
	c.awaitText("One")
	must(c.load("task"))
	c.ends(end, "error", "goes on")
	r.Model.Release("")
	r.Ends("completed")

	end = c.say("More")
	c.awaitText("Two")
	c.quit()
	c.ends(end, "error", "berth acp is ending")
	r.Model.Release("two")
	r.Ends("completed")
}

func TestAChangeOfTheFinalNewlineIsShown(t *testing.T) {
	r, c := start(t, `call Read {"path":"a.txt"}`+"\n\n"+`call Write {"path":"a.txt","content":"one\n"}`)
	r.WriteFile("a.txt", "one")
	c.say("End the line")
	if content, _ := next(c, c.requests).ToolCall.Content.Value(); !strings.Contains(c.drawn(content), `"one" => "one\n"`) {
		t.Errorf("the request shows %s", c.drawn(content))
	}
}

func TestATurnOfAnotherWindow(t *testing.T) {
	r, c := start(t, "text Working.\ncall Bash {\"command\":\"touch x\"}\n\ntext Made.\nhold\n\ntext Second.")
	r.Send("From the terminal")
	next(c, c.requests).choose("allow-once")
	c.awaitText("Made.")
	end := c.say("From the editor")
	c.awaitText("Queued")
	r.Model.Release("")
	c.ends(end, "end_turn")
	c.shows("user: From the terminal", "agent: Working.", "execute: touch x [completed] exit 0",
		"agent: Made. > Queued: this task is busy with another window's turn. Second.")
	r.Shows("From the terminal", "Working.", "Bash", "Made.", "From the editor", "Second.")
}

func TestAQueuedPromptThatNeverRuns(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(*enginetest.Rig)
		want string
	}{
		"stopped": {func(r *enginetest.Rig) { r.Stop() }, "not sent"},
		"removed": {func(r *enginetest.Rig) {
			enginetest.Call(r, contract.QueueRemove, contract.QueueParams{SessionID: r.Task, MessageID: r.Detail().Live.Queue[0].ID})
			r.Model.Release("")
		}, "taken out of the queue"},
	} {
		t.Run(name, func(t *testing.T) {
			r, c := start(t, "text Busy.\nhold")
			r.Send("First")
			end := c.say("Second")
			c.awaitText("Queued")
			test.act(r)
			c.ends(end, "error", test.want)
			if queue := r.Detail().Live.Queue; len(queue) > 0 {
				t.Errorf("it would run later, unseen: %+v", queue)
			}
		})
	}
}

func TestATaskThatChangesElsewhere(t *testing.T) {
	r, c := start(t, "text One.\n\ntext Again.\n\ntext Long\nhold")
	r.Chat("Hello")
	c.awaitText("One.")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: "Hello"})
	c.awaitText("gone back")
	c.awaitText("Again.")
	r.AwaitIdle()

	end := c.say("More")
	c.awaitText("Long")
	enginetest.Call(r, contract.SessionDelete, contract.ByID{ID: r.Task})
	if got := next(c, end); got != "cancelled" && !strings.Contains(got, "deleted") {
		t.Errorf("the prompt ended with %q", got)
	}
	c.ends(c.say("Anyone?"), "error -32002")
}

func TestCommands(t *testing.T) {
	r, c := start(t, "")
	for name, text := range map[string]string{".berth/commands/review.md": "Review $ARGUMENTS with care.", ".berth/config.toml": `allow = ["make *"]`} {
		mkdirFor(t, filepath.Join(r.Project, name))
		r.WriteFile(name, text)
	}
	must(c.load("task"))
	c.awaitText("until you trust them")
	c.awaitUpdate(func(u acp.SessionUpdate) bool {
		var names []string
		if u.AvailableCommandsUpdate != nil {
			for _, command := range u.AvailableCommandsUpdate.AvailableCommands {
				names = append(names, command.Name)
			}
		}
		all := " " + strings.Join(names, " ") + " "
		return strings.Contains(all, " review ") && strings.Contains(all, " compact ") && !strings.Contains(all, " quit ")
	})
	c.chat("/review main")
	r.Told("Review main with care.")
	c.chat("/etc/hosts is a path")
	c.chat("/rename Better name")
	if title := r.Detail().Title; title != "Better name" {
		t.Errorf("the title is %q", title)
	}
	c.chat("/context")
	c.awaitText("**Context")
	c.ends(c.say("/quit"), "error -32602", "no such command")
	c.ends(c.say("/mode"), "error -32602", "one of agent, plan")
	c.ends(c.say("/model"), "error -32602", "one of openai/")
	c.ends(c.say("/rename"), "error -32602", "type /rename TITLE")
	c.ends(c.say("/mode fast"), "error -32602", "/mode: choose one of")
	c.ends(c.say("/undo"), "error", "no edit")

	end := c.say("/trust")
	asked := next(c, c.requests)
	if content, _ := asked.ToolCall.Content.Value(); !strings.Contains(c.drawn(content), "make *") {
		t.Errorf("the confirmation shows %s", c.drawn(content))
	}
	asked.choose("0")
	c.ends(end, "end_turn")
	if enginetest.Call(r, contract.ConfigGet, contract.ByPath{Path: r.Project}).Trust.Pending {
		t.Error("the project is not trusted")
	}
}

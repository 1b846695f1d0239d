//go:build unix

package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/testscripts/modeltest"
)

// A desk is a window on a real host, for a user who has the outside agents "mine" and "wild".
// The second never asks.
type desk struct {
	*wire
	*contract.Window
	model   *modeltest.Server
	project string
	starts  string // a file that gains a byte each time that an agent starts
}

func openDesk(t *testing.T, config, script string, hasProvider bool) *desk {
	home := t.TempDir()
	d := &desk{model: modeltest.New(t, script), project: t.TempDir(), starts: filepath.Join(home, "starts")}
	for name, quirk := range map[string]string{"mine": "", "wild": "modeless"} {
		start := fmt.Sprintf("echo >> %q; exec %q %s %s", d.starts, must(os.Executable()), acptest.Flag, quirk)
		config += fmt.Sprintf("\n[agents.%s]\ncommand = '/bin/sh'\nargs = ['-c', '%s']\nenv = {OPENAI_BASE_URL = %q}", name, start, d.model.URL)
	}
	file := filepath.Join(home, "config.toml")
	must(0, os.WriteFile(file, []byte(config), 0o600))
	h := must(Open(Config{DataDir: t.TempDir(), ConfigFile: file}))
	t.Cleanup(func() { h.Close() })
	must(0, os.Symlink("/bin/sh", filepath.Join(home, "sh")))
	env := []string{"HOME=" + home, "PATH=" + home}
	if hasProvider {
		env = append(env, "OPENAI_BASE_URL="+d.model.URL)
	}
	d.wire = connect(t, h, &rpc.Peer{Env: env})
	d.Window = contract.Open(t.Context(), contract.NewClient(dial(h, &rpc.Peer{Env: env}))).NewWindow(contract.GroupOf(d.project))
	d.UseDialogs()
	d.until(func(f contract.Frame) bool {
		return f.Ready && f.Settings.Theme != "" && (len(f.Providers) > 0 || !hasProvider)
	})
	return d
}

func (d *desk) until(ok func(contract.Frame) bool) contract.Frame {
	d.Helper()
	return contracttest.Await(d.TB, d.Window, ok)
}

func (d *desk) enter(text string) {
	d.SetDraft(text)
	d.Steer()
}

// chat sends text, and waits for an idle task whose last message has reply.
func (d *desk) chat(text, reply string) contract.Frame {
	d.Helper()
	d.enter(text)
	return d.until(func(f contract.Frame) bool {
		m := f.Transcript.Messages
		return !f.Transcript.Running && f.Task != nil && f.Task.Status == contract.StatusIdle && len(m) > 0 && strings.Contains(m[len(m)-1].Content, reply)
	})
}

func (d *desk) refusal(text, why string) {
	d.Helper()
	d.enter(text)
	d.until(func(f contract.Frame) bool { return f.Note != nil && strings.Contains(f.Note.Text, why) })
}

// choose waits for the open dialog to have an item, and chooses it.
func (d *desk) choose(label string) {
	d.Helper()
	is := func(item contract.Item) bool { return item.Label == label }
	open := d.until(func(f contract.Frame) bool { return f.Dialog != nil && slices.ContainsFunc(f.Dialog.Items, is) }).Dialog
	d.AnswerDialog(open.Serial, contract.DialogAnswer{Item: open.Items[slices.IndexFunc(open.Items, is)].ID})
}

// toolbar waits for the toolbar and its warnings to have each text. One that starts with ! must be absent.
func (d *desk) toolbar(texts ...string) contract.Frame {
	d.Helper()
	return d.until(func(f contract.Frame) bool {
		bar := f.Toolbar
		shown := strings.Join(append([]string{bar.Model, bar.ModeName(), bar.PermissionName()}, bar.Warnings...), " · ")
		return !slices.ContainsFunc(texts, func(text string) bool {
			text, absent := strings.CutPrefix(text, "!")
			return strings.Contains(shown, text) == absent
		})
	})
}

func offers(f contract.Frame, name string) bool {
	return slices.ContainsFunc(f.Commands(), func(c contract.Command) bool { return c.Name == name })
}

func TestAUserWithNoProviderIsLedToAnAgent(t *testing.T) {
	d := openDesk(t, "", "", false)
	d.until(func(f contract.Frame) bool { return slices.Contains(f.Toolbar.InstalledAgents, "mine") })
	d.refusal("/agent gemini", "npm install")
	d.refusal("/agent nobody", "choose one of berth, claude")
	d.enter("Hello")
	d.choose("mine")
	if f := d.toolbar("mine"); f.Toolbar.NeedsProvider || f.Composer.Text != "Hello" || f.Dialog != nil || f.Note != nil {
		t.Fatalf("after the choice, the frame is %+v", f)
	}
	d.chat("Hello", "Reply 1.")
	d.until(func(f contract.Frame) bool { return f.Settings.DefaultAgent == "mine" })
	d.NewTask(contract.GroupOf(d.project))
	if bar := d.Frame().Toolbar; bar.Outside == nil || bar.NeedsProvider {
		t.Errorf("the first frame of a new task has %+v", bar)
	}
}

func TestTheDefaultAgentStartsOnlyForAPrompt(t *testing.T) {
	d := openDesk(t, "agent = 'mine'\nspending_limit = 2", "", true)
	d.NewTask(contract.GroupOf(d.project))
	d.toolbar("mine", "limit of $2.00 does not hold")
	d.until(func(f contract.Frame) bool { return f.Task.Agent == "mine" })
	if _, err := os.Stat(d.starts); err == nil {
		t.Fatal("an agent was started before any prompt")
	}
	d.chat("Hello", "Reply 1.")
	d.toolbar("!does not hold")

	// A client that knows nothing of agents gets the default, unless it names a model.
	d.call("session.create", `{"id":"plain"}`)
	d.gives("agent.prompt", `{"sessionId":"plain","content":"Hi"}`, `{"session":{"agent":"mine"}}`)
	d.call("session.create", `{"id":"named","modelId":"`+modeltest.Model+`"}`)
	d.gives("agent.prompt", `{"sessionId":"named","content":"Hi"}`, `{"session":{"agent":"absent"}}`)
}

func TestTheToolbarAndTheCommandsFollowTheAgent(t *testing.T) {
	d := openDesk(t, "", "", true)
	d.Run("model", "")
	d.choose("mine")
	d.SetDraft("/sta") // on the home, and before the agent has ever run
	f := d.until(func(f contract.Frame) bool { return offers(f, "status") })
	if offers(f, "compact") || offers(f, "thinking") || f.Toolbar.ThinkingLevel != "" {
		t.Errorf("what the agent cannot do is on offer: %+v", f.Toolbar)
	}
	d.Run("model", "")
	d.choose("Large")
	d.toolbar("mine/Large · agent · ask")
	d.chat("/status", "Mode default, model large.")
	d.refusal("/compact", "mine cannot")
	d.refusal("/undo", "/changes")
	d.refusal("/context", "loads its own")
	d.refusal("/model huge", "small, large")
	d.refusal("/mode plan", "has only these")

	d.Run("mode", "")
	d.choose("Free")
	d.toolbar("Free · may not ask")
	d.chat("/status", "Mode free")
	d.Run("permissions", "ask")
	d.toolbar("agent · ask")
	d.chat("/status", "Mode default")

	d.Run("agent", "WILD")
	d.toolbar("wild", "!Large", "may not ask", "hands the transcript so far to wild")
	id := d.Frame().Task.ID
	d.until(func(f contract.Frame) bool { return f.Task.Agent == "wild" })
	d.call("session.configure", `{"id":"`+id+`","mode":"plan"}`)
	d.toolbar("cannot work in Berth’s plan mode")
	d.refuses("agent.prompt", `{"sessionId":"`+id+`","content":"Go"}`, 1008, contract.CodeConflict)
}

func TestATaskChangesItsAgentBothWays(t *testing.T) {
	d := openDesk(t, "permission_mode = 'auto'", `text First.

call Write {"path":"a.txt","content":"made outside\n"}
call Bash {"command":"echo ran-$((6*7))"}
call TodoWrite {"todos":[{"content":"Tidy up","status":"pending"}]}

text Second.
hold

text Queued.

text Third.`, true)
	d.chat("One", "First.")
	d.Run("agent", "mine")
	d.toolbar("hands the transcript so far to mine")
	d.enter("Two")
	d.until(func(f contract.Frame) bool {
		return slices.ContainsFunc(f.Transcript.Messages, func(m *contract.Message) bool { return m.Content == "Second." })
	})
	if told := d.model.Requests()[1].Text(); !strings.Contains(told, "First.") {
		t.Errorf("the outside agent was told %s", told)
	}
	d.enter("Steer")
	if f := d.until(func(f contract.Frame) bool { return len(f.Transcript.Queue) > 0 }); f.Transcript.Queue[0].Steer {
		t.Error("the prompt is said to steer an agent that takes no steering")
	}
	d.model.Release("")
	d.chat("", "Queued.")
	if f := d.toolbar("!hands"); f.Toolbar.ContextWindow != 100_000 || f.Toolbar.ContextUsed == 0 {
		t.Errorf("the meter has %d of %d", f.Toolbar.ContextUsed, f.Toolbar.ContextWindow)
	}

	d.Run("agent", "berth")
	if f := d.toolbar("hands the transcript so far to Berth"); f.Toolbar.ContextUsed != 0 {
		t.Error("the meter shows another agent's context")
	}
	messages := d.chat("Three", "Third.").Transcript.Messages
	if notices := messages[len(messages)-1].Notices; !strings.Contains(fmt.Sprint(notices), "transcript") {
		t.Errorf("the reply's notices are %q", notices)
	}
	requests := d.model.Requests()
	for _, want := range []string{"First.", "a.txt", "ran-42", "Second.", "Queued."} {
		if told := requests[len(requests)-1].Text(); !strings.Contains(told, want) {
			t.Errorf("the built-in agent was not told %q:\n%s", want, told)
		}
	}
}

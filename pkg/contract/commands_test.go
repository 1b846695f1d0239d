package contract_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func TestWhatSendMakesOfText(t *testing.T) {
	for _, c := range []struct {
		typed           string
		action          contract.Action
		prompts, shells int
		refusal         string
	}{
		{typed: " \n "},
		{typed: "/help", action: contract.ActionHelp},
		{typed: "/MODEL ", action: contract.ActionModel},
		{typed: "/mode Plan"},
		{typed: "/mode fast", refusal: "agent plan goal"},
		{typed: "/tmp is full", refusal: "no such command"},
		{typed: "/new idea: use a queue", refusal: "takes nothing"},
		{typed: "/fork", refusal: "open a task"},
		{typed: "/attach no-such-file", refusal: "no-such-file"},
		{typed: " /tmp is full", prompts: 1},
		{typed: "/etc/hosts is wrong", prompts: 1},
		{typed: "/tmp. is full", prompts: 1},
		{typed: "!", prompts: 1},
		{typed: "!ls", shells: 1, refusal: "agent.shell"},
	} {
		atDesk(t, func(d *desk) {
			d.win.SetDraft(c.typed)
			action := d.win.Send()
			frame := d.settle()
			expect(d, c.typed, []any{action, d.host.Count(contract.AgentPrompt), d.host.Count(contract.AgentShell)}, []any{c.action, c.prompts, c.shells})
			if c.refusal == "" {
				expect(d, "the note for "+c.typed, frame.Note, nil)
			} else {
				expect(d, frame.Note.Text, []any{strings.Contains(frame.Note.Text, c.refusal), frame.Composer.Text}, []any{true, c.typed})
			}
		})
	}
}

func TestAWholeCommandNameCompletesFirst(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.SetDraft("/mode")
		offers := d.settle().Composer.Completions
		expect(d, "offers", []string{offers[0].Text, offers[1].Text}, []string{"/mode", "/model"})
	})
}

func TestAPromptWaitsInTheComposerForAProvider(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.RemoveProvider("test")
		expect(d, "needs a provider", d.settle().Toolbar.NeedsProvider, true)
		d.send("hello")
		frame := d.settle()
		expect(d, "refused", []any{frame.Note.Code, frame.Composer.Text}, []any{contract.CodeNoProvider, "hello"})

		form := contract.ProviderForm{Name: " Local ", Protocol: contract.ProtocolCompatible, Model: "org/tiny"}
		expect(d, "refused with no address", d.win.SaveProvider(d.Context(), form) != nil, true)
		form.BaseURL = "http://localhost:1"
		expect(d, "saving", d.win.SaveProvider(d.Context(), form), nil)
		d.win.Send()
		frame = d.settle()
		expect(d, "sent", []any{frame.Toolbar.Model, textsIn(frame), len(d.sessions())}, []any{"Local/org/tiny", []string{"hello"}, 1})
	})
}

func TestThePreferredModelReachesAReusedSlot(t *testing.T) {
	atDesk(t, func(d *desk) {
		slot := d.stored(project)
		d.bench.PreferModel("TEST/org/big")
		d.win.NewTask(project)
		d.send("hello")
		expect(d, "the toolbar", d.settle().Toolbar.Model, "test/org/big")
		expect(d, "the session", d.detail(slot).ModelID, "org/big")
	})
}

func TestAModelIsChosenBeforeTheProvidersAreKnown(t *testing.T) {
	for _, typed := range []string{"test/big", "big"} {
		host := contracttest.NewHost(t)
		thaw := host.Freeze()
		win := host.Open().NewWindow(project)
		win.Run("model", typed)
		if note := win.Frame().Note; note != nil {
			t.Errorf("/model %s: %s", typed, note.Text)
		}
		thaw()
		contracttest.Await(t, win, func(f contract.Frame) bool { return f.Toolbar.Model == "test/big" })
	}
}

func TestContextPercent(t *testing.T) {
	for used, want := range map[int]int{0: 0, 1: 1, 741: 75, 5000: 100} {
		bar := contract.Toolbar{ContextUsed: used, ContextWindow: 1000}
		if got := bar.ContextPercent(); got != want || bar.ContextIsLow() != (want >= 75) {
			t.Errorf("%d of 1000 is %d%%, low: %v", used, got, bar.ContextIsLow())
		}
	}
}

func TestAnAttachmentThatFails(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Attach(contract.File{Name: "huge", Data: make([]byte, contract.MaxAttachment+1)})
		expect(d, "too large", []any{d.settle().Note.Code, d.creates()}, []any{contract.CodeTooLarge, 0})

		release := d.host.Hold(contract.AttachmentsPut)
		d.host.Fail(contract.AttachmentsPut, diskFull())
		d.win.Attach(contract.File{Name: "notes"})
		d.send("see the notes")
		release()
		frame := d.settle()
		expect(d, "the prompt is not sent without it", frame.Composer, contract.Composer{Text: "see the notes"})

		d.host.Fail(contract.AttachmentsPut, diskFull())
		d.win.Attach(contract.File{Name: "notes"})
		d.settle()
		d.win.Send()
		d.settle()
		expect(d, "prompts, once the failure is known", d.host.Count(contract.AgentPrompt), 1)
	})
}

func TestADraftIsSavedOnceTheDiskHasRoom(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project)
		d.win.Select(id)
		d.host.Fail(contract.DraftsSet, diskFull())
		d.win.SetDraft("precious")
		d.pause()
		expect(d, "the draft", d.detail(id).Draft.Text, "precious")
	})
}

package contract_test

import (
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

func TestEveryTextOnItsWayIsUnsaved(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "old")
		d.win.Select(id)
		d.settle()
		d.host.SetActivity(id, contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r"}}})
		d.settle()
		thaw := d.host.Freeze()
		for _, text := range []string{"a prompt", "!make it", "/deny not that file", "/review the parser"} {
			d.send(text)
		}
		d.win.Resend("said-1", "a better prompt")
		d.win.EditQueued("queued", "a later prompt")
		unsaved := d.bench.Unsaved()
		thaw()
		expect(d, "with a frozen host", unsaved, []string{"a prompt", "!make it", "not that file", "/review the parser", "a better prompt", "a later prompt"})
		d.pause()
		expect(d, "once it has answered", d.bench.Unsaved(), []string{})
	})
}

func TestAnEditOutlivesItsTask(t *testing.T) {
	for _, save := range []func(*contract.Window, string, string){(*contract.Window).Resend, (*contract.Window).EditQueued} {
		atDesk(t, func(d *desk) {
			id := d.stored(project, "old")
			d.win.Select(id)
			outside(d, contract.SessionDelete, contract.ByID{ID: id})
			save(d.win, "said-1", "typed in a dialog")
			expect(d, "the home", d.settle().Composer.Text, "typed in a dialog")
		})
	}
}

func TestARefusedRegenerationClaimsNoDraft(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Select(d.stored(project, "old"))
		d.host.Fail(contract.AgentResend, diskFull())
		d.win.Resend("said-1", "")
		d.win.Home(project)
		expect(d, "the note", d.settle().Note.Text, "Not sent: the disk is full")
	})
}

func TestASlowUploadHoldsUpNeitherTheDraftNorStop(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "old")
		stored := func() contract.Draft {
			return outside(d, contract.DraftsGet, contract.BySession{SessionID: id}).Draft
		}
		d.win.Select(id)
		d.win.AttachFrom("big.txt", func() ([]byte, error) {
			<-time.After(time.Minute)
			return []byte("at last"), nil
		})
		d.win.SetDraft("typed meanwhile")
		d.pause()
		d.win.Stop()
		d.settle()
		text, stops := stored().Text, d.host.Count(contract.AgentAbort)

		outside(d, contract.DraftsSet, contract.Draft{SessionID: id, Text: "typed meanwhile, and elsewhere"})
		<-time.After(time.Minute)
		d.pause()
		expect(d, "the draft during the upload", text, "typed meanwhile")
		expect(d, "the stops during the upload", stops, 1)
		expect(d, "the text after it", stored().Text, "typed meanwhile, and elsewhere")
		expect(d, "the files after it", len(stored().Attachments), 1)
	})
}

func TestStopDoesNotWaitForASentPromptsFile(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "Earlier")
		d.win.Select(id)
		d.send("No file")
		d.win.AttachFrom("big.txt", func() ([]byte, error) {
			<-time.After(time.Minute)
			return []byte("at last"), nil
		})
		d.send("With a file")
		d.send("Behind it")
		d.settle()
		d.win.Stop()
		f := d.settle()
		stops := d.host.Count(contract.AgentAbort)

		<-time.After(time.Minute)
		d.pause()
		expect(d, "the stops during the upload", stops, 1)
		expect(d, "the composer", f.Composer.Text, "With a file\nBehind it")
		expect(d, "the note", f.Note.Text, "Not sent: you stopped the turn while a file was still on its way")
		expect(d, "the prompts sent", d.host.Count(contract.AgentPrompt), 1)
		expect(d, "the draft's files", len(outside(d, contract.DraftsGet, contract.BySession{SessionID: id}).Draft.Attachments), 1)
	})
}

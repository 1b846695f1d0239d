package contract_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestRule13RapidPressesMakeOneSession(t *testing.T) {
	atDesk(t, func(d *desk) {
		second := d.bench.NewWindow(project)
		release := d.host.Hold(contract.SessionCreate)
		for range 10 {
			d.win.NewTask(project)
			second.NewTask(project)
			d.settle()
		}
		expect(d, "the second window's task", selectedIn(second.Frame()), d.selected())
		second.NewTask(otherProject)
		d.settle()
		expect(d, "creates in flight, one a group", d.creates(), 2)
		release()
		d.settle()
		expect(d, "sessions", len(d.sessions()), 2)
	})
}

func TestRule14TypingChoosingAndSendingDuringTheCreate(t *testing.T) {
	atDesk(t, func(d *desk) {
		release := d.host.Hold(contract.SessionCreate)
		d.win.NewTask(project)
		d.settle()
		d.win.Choose(contract.Choices{Mode: contract.ModePlan})
		d.win.Attach(contract.File{Name: "notes.txt", Data: []byte("notes")})
		d.send("first")
		d.win.SetDraft("second")
		expect(d, "the toolbar", d.win.Frame().Toolbar.Mode, contract.ModePlan)
		release()
		s := d.detail(selectedIn(d.pause()))
		expect(d, "creates", d.creates(), 1)
		expect(d, "the session", []any{s.Mode, s.Messages[0].Content, s.Messages[0].Attachments[0].Name, s.Draft.Text},
			[]any{contract.ModePlan, "first", "notes.txt", "second"})
	})
}

func TestRule15NewTaskSendNewTask(t *testing.T) {
	atDesk(t, func(d *desk) {
		acknowledge := d.host.HoldReplies(contract.AgentPrompt)
		thaw := d.host.Freeze()
		d.win.NewTask(project)
		first := d.selected()
		d.send("hello")
		d.win.NewTask(project)
		second := d.selected()
		thaw()
		d.settle()
		expect(d, "creates before the prompt is acknowledged", d.creates(), 1)
		acknowledge()
		expect(d, "rows", rowsIn(d.settle(), project), []string{second, first})
		expect(d, "prompts", [][]string{d.prompts(first), d.prompts(second)}, [][]string{{"hello"}, nil})
	})
}

func TestRule16LeavingDuringTheCreate(t *testing.T) {
	atDesk(t, func(d *desk) {
		old := d.stored(project, "old")
		release := d.host.Hold(contract.SessionCreate)
		d.win.NewTask(project)
		created := d.selected()
		d.win.SetDraft("for the new one")
		d.win.Select(old)
		release()
		frame := d.pause()
		expect(d, "selected", frame.Task.ID, old)
		expect(d, "rows", rowsIn(frame, project), []string{created, old})
		expect(d, "its draft", d.detail(created).Draft.Text, "for the new one")
	})
}

func TestRule17AFailedCreate(t *testing.T) {
	for _, waiting := range []bool{true, false} {
		atDesk(t, func(d *desk) {
			want := d.stored(project, "old")
			release := d.host.Hold(contract.SessionCreate)
			d.host.Fail(contract.SessionCreate, diskFull())
			d.win.NewTask(project)
			d.send("sent")
			d.win.SetDraft("typed")
			if waiting {
				want = ""
			} else {
				d.win.Select(want)
			}
			release()
			frame := d.settle()
			expect(d, "selected", selectedIn(frame), want)
			expect(d, "the note", *frame.Note, contract.Note{Text: "The task could not be created: the disk is full", IsError: true, Code: contract.CodeDiskFull})

			d.win.Home(project)
			expect(d, "the home", d.win.Frame().Composer.Text, "sent\ntyped")
			d.win.Send()
			expect(d, "the next attempt", d.prompts(selectedIn(d.settle())), []string{"sent\ntyped"})
		})
	}
}

func TestRule18LateRepliesChangeNothing(t *testing.T) {
	atDesk(t, func(d *desk) {
		renamed, deleted := d.stored(project), d.stored(project)
		release := d.host.HoldReplies(contract.SessionRename)
		d.win.Rename(renamed, "older")
		d.win.Rename(deleted, "doomed")
		d.settle()
		outside(d, contract.SessionRename, contract.RenameParams{ID: renamed, Title: "newer"})
		outside(d, contract.SessionDelete, contract.ByID{ID: deleted})
		release()
		frame := d.settle()
		expect(d, "rows", rowsIn(frame, project), []string{renamed})
		expect(d, "the title", groupIn(frame, project).Rows[0].Title, "newer")
	})
}

func TestRule18DeletedElsewhere(t *testing.T) {
	for _, heard := range []bool{true, false} {
		atDesk(t, func(d *desk) {
			id := d.stored(project, "hello")
			release := d.host.HoldReplies(contract.SessionGet)
			d.win.Select(id)
			d.win.SetDraft("being typed")
			d.settle()
			remove := func() { outside(d, contract.SessionDelete, contract.ByID{ID: id}) }
			if heard {
				remove()
			} else {
				d.host.Lose(remove)
			}
			d.settle()
			release()
			frame := d.settle()
			expect(d, "the home", []any{selectedIn(frame), frame.Group, frame.Composer.Text}, []any{"", project, "being typed"})
			expect(d, "rows", rowsIn(frame, project), nil)
		})
	}
}

func TestRule19ProcessesLearnOfASlotByEvent(t *testing.T) {
	atDesk(t, func(d *desk) {
		other := d.host.Open().NewWindow(project)
		other.NewTask(project)
		d.settle()
		d.win.NewTask(project)
		expect(d, "selected", d.selected(), selectedIn(other.Frame()))

		thaw := d.host.Freeze()
		other.NewTask(otherProject)
		d.win.NewTask(otherProject)
		thaw()
		expect(d, "rows after presses in the same instant", len(rowsIn(d.settle(), otherProject)), 2)
		d.win.NewTask(otherProject)
		d.settle()
		expect(d, "creates", d.creates(), 3)
	})
}

func TestRule20TheHomeStoresNothing(t *testing.T) {
	atDesk(t, func(d *desk) {
		expect(d, "selected at start", d.selected(), "")
		d.win.SetDraft("thinking aloud")
		d.win.ChooseModel("test/other")
		d.win.Choose(contract.Choices{Mode: contract.ModeGoal, ThinkingLevel: "high", PermissionMode: contract.PermissionAuto})
		d.pause()
		d.restart()
		expect(d, "sessions", len(d.sessions()), 0)
	})
}

func TestRule21TheHomesFirstPrompt(t *testing.T) {
	atDesk(t, func(d *desk) {
		slot := d.stored(project)
		d.win.Choose(contract.Choices{ProviderID: "test", ModelID: "big", Mode: contract.ModePlan, ThinkingLevel: "high", PermissionMode: contract.PermissionAuto})
		d.send("one")
		d.send("two")
		s := d.detail(selectedIn(d.settle()))
		expect(d, "creates, although there is a slot", []any{d.creates(), s.ID != slot, s.Group}, []any{1, true, project})
		expect(d, "choices", []any{s.ModelID, s.Mode, s.ThinkingLevel, s.PermissionMode},
			[]any{contract.Nullable("big"), contract.ModePlan, contract.ThinkingLevel("high"), contract.PermissionAuto})
		expect(d, "prompts", []string{s.Messages[0].Content, s.Live.Queue[0].Content}, []string{"one", "two"})
	})
}

func TestRule21AFilePastedOnTheHome(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my notes.txt")
	if err := os.WriteFile(path, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, pasted := range []string{path, "'" + path + "' ", path + "\r\n", "file://" + strings.ReplaceAll(path, " ", "%20"), strings.ReplaceAll(path, " ", `\ `)} {
		atDesk(t, func(d *desk) {
			d.win.SetDraft("see this")
			expect(d, "text that only has a path in it", d.win.Paste("see "+path), false)
			expect(d, pasted, d.win.Paste(pasted), true)
			draft := d.detail(selectedIn(d.pause())).Draft
			expect(d, "the session", []any{d.creates(), draft.Text, draft.Attachments[0].Name}, []any{1, "see this", "my notes.txt"})
		})
	}
}

func TestRule21TheHomesTextMovesOnNewTask(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.SetDraft("moving")
		d.win.NewTask(project)
		expect(d, "the destination", d.win.Frame().Composer.Text, "moving")
		d.win.Home(project)
		expect(d, "the home", d.win.Frame().Composer.Text, "")
	})
}

func TestRule22EachSessionKeepsItsDraft(t *testing.T) {
	atDesk(t, func(d *desk) {
		a, slot := d.stored(project, "a"), d.stored(project)
		for _, id := range []string{a, slot} {
			d.win.Select(id)
			d.win.SetDraft("for " + id)
		}
		d.restart()
		d.win.Select(a)
		expect(d, "after a restart", d.win.Frame().Composer.Text, "for "+a)
		d.win.Home(project)
		d.win.SetDraft("from the home")
		d.win.NewTask(project)
		expect(d, "the reused slot", d.win.Frame().Composer.Text, "for "+slot+"\nfrom the home")
		d.win.Delete(slot)
		expect(d, "the home after a delete", d.pause().Composer.Text, "")
	})
}

func TestRule22ADraftSavedElsewhere(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project)
		d.win.Select(id)
		outside(d, contract.DraftsSet, contract.Draft{SessionID: id, Text: "shared"})
		expect(d, "a composer at rest", d.settle().Composer.Text, "shared")

		d.win.SetDraft("mine")
		outside(d, contract.DraftsSet, contract.Draft{SessionID: id, Text: "theirs"})
		expect(d, "a composer being typed in", d.settle().Composer.Text, "mine")
		expect(d, "after a pause", d.pause().Composer.Text, "mine\ntheirs")
		expect(d, "the stored draft", d.detail(id).Draft.Text, "mine\ntheirs")
	})
}

func TestRule23SendingClearsAtOnce(t *testing.T) {
	for _, fails := range []bool{false, true} {
		atDesk(t, func(d *desk) {
			id, want := d.stored(project), "since"
			d.win.Select(id)
			release := d.host.Hold(contract.AgentPrompt)
			if fails {
				d.host.Fail(contract.AgentPrompt, diskFull())
				d.host.Fail(contract.AgentPrompt, diskFull())
				want = "one\ntwo\nsince"
			}
			d.send("one")
			d.send("two")
			frame := d.win.Frame()
			expect(d, "at once", []any{frame.Composer.Text, textsIn(frame)}, []any{"", []string{"one", "two"}})
			d.win.SetDraft("since")
			d.pause()
			release()
			frame = d.pause()
			expect(d, "the composer and its draft", []string{frame.Composer.Text, d.detail(id).Draft.Text}, []string{want, want})
			expect(d, "the transcript", textsIn(frame), d.prompts(id))
		})
	}
}

func TestRule23ALateSaveCannotBringSentTextBack(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project)
		d.win.Select(id)
		release := d.host.Hold(contract.DraftsSet)
		d.win.SetDraft("hello")
		d.pause()
		d.win.Send()
		d.settle()
		expect(d, "prompts sent ahead of the save", d.host.Count(contract.AgentPrompt), 0)
		release()
		expect(d, "the composer and its draft", []string{d.pause().Composer.Text, d.detail(id).Draft.Text}, []string{"", ""})
	})
}

func TestRule23DraftsAreFlushedOnQuit(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.NewTask(project)
		id := d.selected()
		d.win.SetDraft("last words")
		d.restart()
		expect(d, "the draft", d.detail(id).Draft.Text, "last words")
	})
}

func TestRule24TheFirstPromptRetitles(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.send("Fix  the\nparser")
		expect(d, "a default title", d.settle().Task.Title, "Fix the parser")
		d.win.NewTask(project)
		d.win.Rename(d.selected(), "Mine")
		d.send("hello")
		expect(d, "the user's title", d.settle().Task.Title, "Mine")
	})
}

func TestASlotThatIsFoundLateStillLosesItsLostProvider(t *testing.T) {
	atDesk(t, func(d *desk) {
		slot := outside(d, contract.SessionCreate, contract.CreateParams{ProjectPath: string(project), Choices: contract.Choices{ProviderID: "gone", ModelID: "old"}}).Session.ID
		release := d.host.Hold(contract.SessionList)
		d.restart()
		d.win.NewTask(project)
		d.send("hello")
		release()
		d.settle()
		expect(d, "the slot's prompts", d.prompts(slot), []string{"hello"})
		expect(d, "requests for the default model", d.host.Count(contract.ProvidersDescribeModel), 1)
	})
}

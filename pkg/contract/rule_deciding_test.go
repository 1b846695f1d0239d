package contract_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// The tests named TestRuleNN hold the numbered lines of docs/new-task.md.

func TestDecideCases(t *testing.T) {
	data, err := os.ReadFile("../../docs/new-task-cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Selected, Slot string
		Group                []contract.Candidate
		Verdict              contract.Verdict
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		if verdict, slot := contract.Decide(c.Group, c.Selected); verdict != c.Verdict || slot != c.Slot {
			t.Errorf("%s: got %s %q, want %s %q", c.Name, verdict, slot, c.Verdict, c.Slot)
		}
	}
}

func TestRule01SlotIsReused(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Select(d.stored(project, "old"))
		slot := d.stored(project)
		d.win.NewTask(project)
		expect(d, "selected", d.selected(), slot)
		d.settle()
		expect(d, "creates", d.creates(), 0)
	})
}

func TestRule02SelectedSlotStays(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.Select(d.stored(project))
		d.win.SetDraft("typed, not sent")
		before := d.pause()
		calls := func() []int {
			return []int{d.creates(), d.host.Count(contract.SessionGet), d.host.Count(contract.SessionList), d.host.Count(contract.DraftsSet)}
		}
		callsBefore := calls()
		expect(d, "the forecast", d.win.PeekNewTask(project).Stay, true)
		d.win.NewTask(project)
		expect(d, "the frame", d.pause(), before)
		expect(d, "the calls", calls(), callsBefore)
	})
}

func TestRule03CreatesOneDurableRow(t *testing.T) {
	atDesk(t, func(d *desk) {
		old := d.stored(project, "old")
		d.win.NewTask(project)
		frame := d.settle()
		expect(d, "creates", d.creates(), 1)
		expect(d, "the sidebar", rowsIn(frame, project), []string{frame.Task.ID, old})
		expect(d, "the selected summary", frame.Task.Session, d.sessions()[0])
	})
}

func TestRule04OnlyTheLatestCounts(t *testing.T) {
	atDesk(t, func(d *desk) {
		talking, older := d.stored(project, "question"), d.stored(project)
		d.host.Stream(talking, "an answer")
		d.win.Select(talking)
		d.win.SetDraft("a draft")
		d.pause()
		d.win.NewTask(project)
		expect(d, "while only drafts and deltas have come", d.selected(), older)

		d.host.Finish(talking)
		d.settle()
		d.win.NewTask(project)
		d.settle()
		expect(d, "creates once the reply has landed", d.creates(), 1)
		expect(d, "sessions, with the older empty one", len(d.sessions()), 3)
	})
}

func TestRule05TitlesNeverDecide(t *testing.T) {
	for _, title := range []string{"New task", "新建任务"} {
		atDesk(t, func(d *desk) {
			empty := d.stored(project)
			d.win.Rename(empty, "Important work")
			expect(d, "rows", rowsIn(d.settle(), project), []string{empty})
			d.win.NewTask(project)
			expect(d, "a renamed empty session", d.selected(), empty)

			d.say(empty, "hello")
			d.win.Rename(empty, title)
			d.settle()
			d.win.NewTask(project)
			d.settle()
			expect(d, "creates after "+title, d.creates(), 1)
		})
	}
}

func TestRule06ArchivedAndLeavingArePassedOver(t *testing.T) {
	for name, remove := range map[string]func(d *desk, id string){
		"archived":  func(d *desk, id string) { d.win.Archive(id, true); d.settle() },
		"archiving": func(d *desk, id string) { d.host.Freeze(); d.win.Archive(id, true) },
		"deleting":  func(d *desk, id string) { d.host.Freeze(); d.win.Delete(id) },
	} {
		for _, prompts := range [][]string{nil, {"hello"}} {
			atDesk(t, func(d *desk) {
				below := d.stored(project)
				remove(d, d.stored(project, prompts...))
				d.win.NewTask(project)
				expect(d, name, d.selected(), below)
			})
		}
	}
}

func TestRule06SlotBelowManyLeavingRows(t *testing.T) {
	atDesk(t, func(d *desk) {
		slot := d.stored(project)
		var above []string
		for range 45 {
			above = append(above, d.stored(project, "hello"))
		}
		d.restart()
		release := d.host.Hold(contract.SessionList)
		for _, id := range above {
			outside(d, contract.SessionUpdate, contract.UpdateParams{ID: id, Archived: new(true)})
		}
		d.win.NewTask(project)
		release()
		expect(d, "selected", selectedIn(d.settle()), slot)
		expect(d, "creates", d.creates(), 0)
	})
}

func TestRule07GroupsAreIndependentAndNormalised(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		testscripts.Skip(t, err.Error())
	}
	atDesk(t, func(d *desk) {
		for _, path := range []string{dir, dir + "/", dir + "/../" + filepath.Base(dir), link} {
			d.win.NewTask(contract.Group(path))
		}
		d.settle()
		expect(d, "creates for one folder", d.creates(), 1)
		d.win.NewTask(contract.Temporary)
		d.win.NewTask(project)
		d.settle()
		expect(d, "creates for three groups", d.creates(), 3)
	})
}

func TestRule08RewrittenToNothingIsEmpty(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "hello")
		d.win.Select(id)
		d.settle()
		outside(d, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: id})
		d.win.NewTask(project)
		expect(d, "selected", d.selected(), id)
		expect(d, "the transcript", textsIn(d.settle()), nil)
	})
}

func TestRule09EmptySessionsStay(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.win.NewTask(project)
		slot := d.selected()
		d.win.Home(project)
		d.restart()
		expect(d, "rows", rowsIn(d.settle(), project), []string{slot})
		d.win.NewTask(project)
		expect(d, "selected", d.selected(), slot)
	})
}

func TestRule10FirstFrameIsClean(t *testing.T) {
	for _, draft := range []string{"", "the slot's own"} {
		atDesk(t, func(d *desk) {
			previous := d.stored(project, "old prompt")
			if draft != "" {
				outside(d, contract.DraftsSet, contract.Draft{SessionID: d.stored(project), Text: draft})
			}
			d.host.Stream(previous, "old reply")
			d.win.Select(previous)
			d.win.SetDraft("old draft")
			expect(d, "before", textsIn(d.settle()), []string{"old prompt", "old reply"})

			d.host.Freeze()
			expect(d, "the forecast", d.win.PeekNewTask(project), contract.Destination{Draft: contract.Composer{Text: draft}})
			d.win.NewTask(project)
			frame := d.win.Frame()
			expect(d, "the transcript", *frame.Transcript, contract.Transcript{})
			expect(d, "the composer", frame.Composer.Text, draft)
			expect(d, "the title", frame.Task.Title, contract.DefaultTitle)
		})
	}
}

func TestRule11NoListOrGetForANewSession(t *testing.T) {
	atDesk(t, func(d *desk) {
		lists := d.host.Count(contract.SessionList)
		d.win.NewTask(project)
		d.send("hello")
		d.settle()
		d.host.Stream(d.selected(), "hi")
		d.host.Finish(d.selected())
		expect(d, "the transcript", textsIn(d.settle()), []string{"hello", "hi"})
		expect(d, "lists and gets", []int{d.host.Count(contract.SessionList), d.host.Count(contract.SessionGet)}, []int{lists, 0})
	})
}

func TestRule11PressedDuringStartUp(t *testing.T) {
	start := func(d *desk) (thaw func()) {
		thaw = d.host.Freeze()
		d.launch()
		d.win.NewTask(project)
		d.win.NewTask(project)
		frame := d.win.Frame()
		expect(d, "revealed before the list", frame.Task != nil && !frame.Ready, true)
		return thaw
	}
	atDesk(t, func(d *desk) {
		slot := d.stored(project)
		outside(d, contract.DraftsSet, contract.Draft{SessionID: slot, Text: "kept"})
		thaw := start(d)
		d.win.SetDraft("typed early")
		thaw()
		expect(d, "selected", selectedIn(d.pause()), slot)
		expect(d, "the draft", d.detail(slot).Draft.Text, "kept\ntyped early")
		expect(d, "creates", d.creates(), 0)
	})
	atDesk(t, func(d *desk) {
		slot := d.stored(project)
		outside(d, contract.DraftsSet, contract.Draft{SessionID: slot, Text: "kept"})
		thaw := start(d)
		d.send("sent early")
		d.win.NewTask(project)
		thaw()
		d.pause()
		expect(d, "the slot's prompts", d.prompts(slot), []string{"sent early"})
		expect(d, "the slot's draft", d.detail(slot).Draft.Text, "kept")
		expect(d, "creates", d.creates(), 1)
	})
}

func TestRule12TheTurnLeftBehindStaysThere(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.send("question")
		left := selectedIn(d.settle())
		d.host.Stream(left, "part one")
		d.win.NewTask(project)
		d.win.SetDraft("next")
		d.host.Stream(left, ", part two")
		d.host.Finish(left)
		frame := d.pause()
		expect(d, "the transcript", *frame.Transcript, contract.Transcript{})
		expect(d, "the composer", frame.Composer.Text, "next")
		d.win.Select(left)
		expect(d, "the session left", textsIn(d.settle()), []string{"question", "part one, part two"})
	})
}

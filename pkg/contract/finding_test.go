package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

func TestHitsAndTitlesComeInPagesToTheirEnd(t *testing.T) {
	atDesk(t, func(d *desk) {
		var ids []string
		for i := range 130 {
			ids = slices.Insert(ids, 0, d.stored(project, fmt.Sprint("needle ", i)))
		}
		for range 40 {
			d.stored(project, "hay")
		}
		d.win.Archive(ids[3], true)
		d.restart()
		d.win.SetFilter("needle")
		expect(d, "searching", d.win.Frame().Sidebar.Searching, true)
		for _, want := range []int{50, 100, 130} {
			list := d.settle().Sidebar
			expect(d, "hits, more and searching", []any{len(list.Hits), list.MoreHits, list.Searching}, []any{want, want < 130, false})
			d.win.ShowMoreHits()
		}
		for shown := 20; groupIn(d.settle(), project).More; shown += 20 {
			expect(d, "titles", rowsIn(d.settle(), project), ids[:shown])
			d.win.ShowMore(project)
		}
		expect(d, "all titles", rowsIn(d.settle(), project), ids)

		d.win.SetFilter("needl")
		expect(d, "another search", []int{len(d.settle().Sidebar.Hits), len(rowsIn(d.settle(), project))}, []int{50, 20})
	})
}

func TestResultsAndTheInboxFollowTheirTasks(t *testing.T) {
	atDesk(t, func(d *desk) {
		renamed, deleted, rewound := d.stored(project, "needle 1"), d.stored(project, "needle 2"), d.stored(project, "hay", "needle 3")
		d.host.Finish(renamed)
		d.host.Finish(deleted)
		d.win.SetFilter("needle")
		expect(d, "at first", []int{len(d.settle().Sidebar.Hits), len(d.settle().Sidebar.Inbox)}, []int{3, 2})

		outside(d, contract.SessionRename, contract.RenameParams{ID: renamed, Title: "New"})
		outside(d, contract.SessionDelete, contract.ByID{ID: deleted})
		outside(d, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: rewound, Messages: []contract.Message{}})
		list := d.settle().Sidebar
		expect(d, "what is left", []int{len(list.Hits), len(list.Inbox), len(list.Groups)}, []int{1, 1, 0})
		expect(d, "its titles", []string{list.Hits[0].SessionTitle, list.Inbox[0].Title}, []string{"New", "New"})

		d.host.Lose(func() { outside(d, contract.SessionDelete, contract.ByID{ID: renamed}) })
		outside(d, contract.SessionRename, contract.RenameParams{ID: rewound, Title: "Any change"})
		expect(d, "after a deletion that was not heard", len(d.settle().Sidebar.Hits), 0)
	})
}

func TestABookmarkLeadsBackToAHit(t *testing.T) {
	atDesk(t, func(d *desk) {
		all := numbered(200)
		id := d.stored(project, all...)
		d.win.SetFilter("message 060")
		d.win.Jump(d.settle().Sidebar.Hits[0])
		mark := d.win.Bookmark()
		d.restart()
		d.win.Restore(mark)
		frame := d.settle()
		expect(d, "restored", []any{textsIn(frame), frame.Transcript.Focus, frame.Transcript.Find}, []any{all[35:85], mark.MessageID, "message 060"})

		d.win.Select(id)
		expect(d, "the task itself", []any{textsIn(d.settle()), d.win.Bookmark().MessageID}, []any{all[150:], ""})

		mark.MessageID = "gone"
		d.win.Restore(mark)
		frame = d.settle()
		expect(d, "a message that is gone", []any{textsIn(frame), frame.Transcript.Focus, frame.Note.IsError}, []any{all[150:], "", true})
	})
}

func TestOnlyATaskThatWasDeletedIsSaidToBe(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "hello")
		d.win.Delete(id)
		d.settle()
		for _, c := range [][2]string{{"nope", `There is no task with the id "nope".`}, {id, "That task has been deleted."}} {
			d.win.Select(c[0])
			frame := d.pause()
			expect(d, frame.Note.Text, []any{frame.Task == nil, strings.HasPrefix(frame.Note.Text, c[1])}, []any{true, true})
		}
	})
}

func TestThePaletteFindsTasksThatNoRowShows(t *testing.T) {
	atDesk(t, func(d *desk) {
		old, archived, folded := d.stored(project, "Mend the roof"), d.stored(project, "The roof leaks"), d.stored(otherProject, "Paint")
		for _, title := range numbered(40) {
			d.stored(project, title)
		}
		d.win.Archive(archived, true)
		d.win.FoldGroup(otherProject, true)
		d.restart()
		d.win.UseDialogs()
		d.win.Run("palette", "")
		found := func(query string) (ids []string) {
			d.win.SearchDialog(query)
			d.settle() // drawing asks the host
			for _, item := range d.settle().Dialog.Items {
				ids = append(ids, strings.TrimPrefix(item.ID, "open "))
			}
			return ids
		}
		expect(d, "before any typing", slices.Contains(found(""), folded), true)
		expect(d, "words in any order", found("roof mend"), []string{old})
		expect(d, "archived too", found("ROOF"), []string{archived, old})
		d.win.AnswerDialog(d.settle().Dialog.Serial, contract.DialogAnswer{Item: "open " + old})
		expect(d, "chosen", textsIn(d.settle()), []string{"Mend the roof"})
	})
}

func TestArchivingOffersTheWayBack(t *testing.T) {
	atDesk(t, func(d *desk) {
		first, second := d.stored(project, "first"), d.stored(project, "second")
		d.win.Select(first)
		d.win.Run("archive", "")
		d.settle()
		d.win.Archive(second, true)
		note := d.settle().Note
		expect(d, "the note", note.Text, "Archived “second”. /unarchive brings it back.")
		d.win.Run(note.Undo, "")
		expect(d, "one back, in its place", []any{rowsIn(d.settle(), project), d.selected(), d.settle().Note == nil}, []any{[]string{second}, "", true})
		d.win.Run("unarchive", "")
		expect(d, "both back", []any{rowsIn(d.settle(), project), d.selected()}, []any{[]string{second, first}, first})
		d.win.Run("unarchive", "")
		expect(d, "with none left", d.settle().Sidebar.ShowArchived, true)
	})
}

func TestNamesakesDifferAndKeepTheirOrder(t *testing.T) {
	atDesk(t, func(d *desk) {
		for _, path := range []string{"/work/alpha", "/beta", "/play/alpha", "/work/alpha", "/play/alpha"} {
			outside(d, contract.WorkspaceSet, contract.ByPath{Path: path})
			names := []string{}
			for _, g := range d.settle().Sidebar.Groups {
				names = append(names, g.Name)
			}
			if i := slices.Index(names, "alpha (play)"); i >= 0 {
				expect(d, "after opening "+path, names[i+1], "alpha (work)")
			}
		}
		d.win.Home("/work/alpha")
		expect(d, "the heading", d.settle().GroupName, "alpha (work)")
	})
	want := map[contract.Group]string{
		"/a/src/x": "x (a/src)", "/b/src/x": "x (b/src)", "/src/x": "x (/src)", "/x": "x (/)", "/b/x": "x (b)",
		"/a/y": "y", "/a/Temporary": "Temporary (a)", contract.Temporary: "Temporary",
	}
	expect(t, "names", contract.GroupNames([]contract.Group{"/a/src/x", "/b/src/x", "/src/x", "/x", "/b/x", "/a/y", "/a/y", "/a/Temporary"}), want)
}

func TestAHitsDate(t *testing.T) {
	now := time.Date(2026, 3, 4, 18, 0, 0, 0, time.FixedZone("", 3600))
	for ago, want := range map[time.Duration]string{time.Hour: "17:00", 19 * time.Hour: "3 Mar", 365 * 24 * time.Hour: "4 Mar 2025"} {
		expect(t, "the date", contract.Hit{CreatedAt: contract.TimeOf(now.Add(-ago))}.Date(now), want)
	}
}

func TestACommandAboutTheLastMessageIsNotRunOnAnEarlierPage(t *testing.T) {
	atDesk(t, func(d *desk) {
		all := numbered(200)
		d.stored(project, all...)
		d.win.SetFilter("message 060")
		for _, command := range []string{"/regenerate", "/rewind", "/undo", "/copy"} {
			d.win.Jump(d.settle().Sidebar.Hits[0])
			d.settle()
			d.win.SetDraft(command)
			expect(d, command+"'s action", d.win.Send(), "")
			frame := d.settle()
			expect(d, command, []any{textsIn(frame), frame.Composer.Text, strings.Contains(frame.Note.Text, "try again")}, []any{all[150:], command, true})
		}
		expect(d, "calls", d.host.Count(contract.AgentResend)+d.host.Count(contract.AgentRewind), 0)
		expect(d, "at the end", d.win.Send(), contract.ActionCopy)
	})
}

func TestAHitThatIsRewoundLeavesTheBookmark(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "hay", "needle")
		d.win.SetFilter("needle")
		d.win.Jump(d.settle().Sidebar.Hits[0])
		d.settle()
		outside(d, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: id, Messages: d.detail(id).Messages[:1]})
		expect(d, "the note", d.settle().Note, nil)
		expect(d, "the bookmark", d.win.Bookmark(), contract.Bookmark{Group: project, SessionID: id})
	})
}

func TestThePaletteKnowsAProjectByTheNameThatIsShown(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.stored("/work/alpha", "Mend the roof")
		old := d.stored("/play/alpha", "Mend the roof")
		for _, title := range numbered(40) {
			d.stored("/play/alpha", title)
		}
		d.restart()
		d.win.UseDialogs()
		d.win.Run("palette", "")
		d.win.SearchDialog("roof alpha play")
		d.settle() // drawing asks the host
		items := d.settle().Dialog.Items
		expect(d, "how many", len(items), 1)
		expect(d, "which", []string{items[0].ID, items[0].Detail}, []string{"open " + old, "alpha (play)"})
	})
}

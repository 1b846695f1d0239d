package contract_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestSidebarPagesPinsAndArchives(t *testing.T) {
	atDesk(t, func(d *desk) {
		var ids []string
		for _, title := range numbered(70) {
			ids = slices.Insert(ids, 0, d.stored(project, title))
		}
		d.win.Pin(ids[69], true)
		d.win.Archive(ids[0], true)
		d.restart()
		frame := d.settle()
		expect(d, "the first page", rowsIn(frame, project), slices.Concat(ids[69:], ids[1:21]))
		d.win.SetDraft("typing")
		expect(d, "typing keeps the sidebar's pointer", d.settle().Sidebar == frame.Sidebar, true)

		for groupIn(d.settle(), project).More {
			d.win.ShowMore(project)
		}
		d.win.ShowArchived(true)
		expect(d, "all", rowsIn(d.settle(), project), slices.Concat(ids[69:], ids[1:69], ids[:1]))

		d.restart()
		d.win.SetFilter("SAGE 005")
		expect(d, "a title that was not loaded", rowsIn(d.settle(), project), ids[64:65])
	})
}

func TestARefusedArchiveBringsTheRowBack(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(project, "hello")
		release := d.host.Hold(contract.SessionUpdate)
		d.host.Fail(contract.SessionUpdate, diskFull())
		d.win.Archive(id, true)
		expect(d, "rows while asked", rowsIn(d.settle(), project), nil)
		release()
		frame := d.settle()
		expect(d, "after the refusal", []any{rowsIn(frame, project), frame.Note.Code}, []any{[]string{id}, contract.CodeDiskFull})
	})
}

func TestUnreadMarksAndAlerts(t *testing.T) {
	atDesk(t, func(d *desk) {
		seen, unseen := d.stored(project, "seen"), d.stored(project, "unseen")
		d.win.Run("alerts", "")
		d.win.Select(seen)
		d.settle()
		d.host.Finish(seen)
		expect(d, "an alert for a task in sight", d.settle().Alert, nil)
		d.host.Finish(unseen)
		frame := d.settle()
		rows := groupIn(frame, project).Rows
		expect(d, "marks", []any{rows[0].Unread, rows[1].Unread, frame.Sidebar.Unread, frame.Alert.SessionID}, []any{true, false, 1, unseen})

		d.win.Select(unseen)
		d.restart()
		expect(d, "unread once seen", d.settle().Sidebar.Unread, 0)

		d.host.SetActivity(seen, contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r"}}})
		frame = d.settle()
		expect(d, "a task that waits", []any{frame.Alert.What, frame.Sidebar.Inbox[0].SessionID}, []any{"Waiting for you", seen})
	})
}

func TestProjectsOpenFoldAndClose(t *testing.T) {
	dir := t.TempDir()
	group := contract.GroupOf(dir)
	atDesk(t, func(d *desk) {
		d.win.OpenProject(filepath.Join(dir, "absent"))
		expect(d, "a folder that is not there", []any{d.settle().Group, d.settle().Note.IsError}, []any{project, true})
		d.win.OpenProject(` "` + dir + `/" `)
		d.send("hello")
		id := selectedIn(d.settle())

		d.win.FoldGroup(group, true)
		folded := groupIn(d.settle(), group)
		expect(d, "folded", []any{len(folded.Rows), folded.Status}, []any{0, contract.StatusRunning})
		d.win.FoldGroup(group, false)
		d.settle()
		d.win.CloseProject(group)
		expect(d, "groups once closed", len(d.settle().Sidebar.Groups), 1)
		d.win.OpenProject(dir)
		expect(d, "rows once opened again", rowsIn(d.settle(), group), []string{id})
	})
}

func TestListFolders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"Alpha", "beta", ".hidden"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for typed, names := range map[string][]string{"": {"Alpha", "beta"}, "al": {"Alpha"}, ".h": {".hidden"}, "beta": nil} {
		list, err := contract.ListFolders(typed, contract.Group(dir))
		expect(t, "the error", err, nil)
		var got []string
		for _, folder := range list.Folders {
			got = append(got, filepath.Base(folder))
		}
		expect(t, "folders for "+typed, got, names)
	}
}

func TestAWaitingTaskIsNeverHidden(t *testing.T) {
	atDesk(t, func(d *desk) {
		id := d.stored(otherProject, "hello")
		d.win.Archive(id, true)
		d.settle()
		d.win.CloseProject(otherProject)
		expect(d, "while idle", rowsIn(d.settle(), otherProject), nil)
		d.host.SetActivity(id, contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r"}}})
		expect(d, "while it waits", rowsIn(d.settle(), otherProject), []string{id})
		d.restart()
		d.win.ShowArchived(true)
		frame := d.settle()
		expect(d, "in a new window", []any{rowsIn(frame, otherProject), frame.Sidebar.Unread}, []any{[]string{id}, 1})
		d.host.SetActivity(id, contract.Activity{})
		expect(d, "once answered", rowsIn(d.settle(), otherProject), nil)
	})
}

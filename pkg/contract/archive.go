package contract

import (
	"fmt"
	"slices"
	"strings"
)

const unarchiveName = "unarchive"

// An archival is a task that a window has archived, and whether it was selected then.
type archival struct {
	id       string
	selected bool
}

// Archive puts a task away, or restores it. If it is put away while selected, the home opens.
// The note then offers the way back.
func (w *Window) Archive(id string, archived bool) {
	defer w.bench.lock()()
	w.archive(w.bench.tasks[id], archived)
}

func (w *Window) archive(t *task, archived bool) {
	if !archived {
		w.write(t, "The task was not restored", func(id string) error {
			_, err := w.update(UpdateParams{ID: id, Archived: new(false)})
			return err
		})
		return
	}
	selected := w.task == t
	w.remove(t, "The task was not archived", func(id string) error {
		result, err := w.update(UpdateParams{ID: id, Archived: new(true)})
		if err == nil {
			w.archivals = append(w.archivals, archival{id, selected})
			text := fmt.Sprintf("Archived “%.80s”. /%s brings it back. %s", result.Session.Title, unarchiveName, result.WorktreeNote)
			w.say(&Note{Text: strings.TrimSpace(text), Undo: unarchiveName})
		}
		return err
	})
}

// unarchive restores the selected task if that is archived, or else takes back the window's last
// archiving. With nothing to restore, it lists the archived tasks.
func (w *Window) unarchive() {
	b := w.bench
	w.archivals = slices.DeleteFunc(w.archivals, func(a archival) bool {
		t := b.tasks[a.id]
		return b.isDeleted(a.id) || t != nil && t.known() && !t.Archived
	})
	// The note's button is about the task that the note names, whatever is selected.
	offered := w.note != nil && w.note.Undo == unarchiveName
	w.say(nil)
	switch last := len(w.archivals) - 1; {
	case !offered && w.task != nil && w.task.Archived:
		w.archive(w.task, false)
	case last >= 0:
		a := w.archivals[last]
		if w.archivals = w.archivals[:last]; a.selected || b.tasks[a.id] == nil {
			w.open(a.id)
		}
		w.archive(b.tasks[a.id], false)
	default:
		w.setShowArchived(true)
		w.say(&Note{Text: "The sidebar now lists archived tasks too. Open one, and /unarchive restores it."})
	}
}

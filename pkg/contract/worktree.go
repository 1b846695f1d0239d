package contract

import (
	"cmp"
	"errors"
	"strings"
)

// workplace returns where the next prompt will work, or "" if there is nothing to choose: the
// project is no repository, or the task has begun without a worktree.
func (w *Window) workplace() Workplace {
	chosen := w.choices().Workplace
	if t := w.task; t != nil && t.MessageCount > 0 {
		if chosen == WorkplaceWorktree {
			return chosen
		}
		return ""
	}
	return cmp.Or(chosen, w.bench.projectOf(w.currentGroup()).Defaults.Workplace)
}

// Describe says what a workplace means, in a few words.
func (p Workplace) Describe() string {
	if p == WorkplaceWorktree {
		return "A copy on a branch of its own, until you /land it"
	}
	return "The project's folder, with you and other tasks"
}

func runWorktree(w *Window, argument string) error {
	place := map[string]Workplace{"on": WorkplaceWorktree, "off": WorkplaceProject}[strings.ToLower(argument)]
	switch {
	case place == "":
		return errors.New("choose on or off")
	case place == WorkplaceWorktree && w.currentGroup() == Temporary:
		return errors.New("a worktree needs a project: /open one")
	}
	w.pick(Choices{Workplace: place})
	return nil
}

func worktreePage(w *Window, _ *task) *page {
	return choicePage(w, "Work in", []Workplace{WorkplaceProject, WorkplaceWorktree}, Workplace.Describe, func(c *Choices) *Workplace { return &c.Workplace })
}

// deleteWorktreePage asks whether to delete a task that has a worktree, once it can say what that holds.
func deleteWorktreePage(w *Window, t *task) *page {
	const discard = "discard"
	b, id := w.bench, t.ID
	var status *WorktreeStatus
	var unread error
	b.spawn(func() {
		found, err := ask(b, WorktreesStatus, BySession{id})
		status, unread = &found, err
		w.wake()
	})
	p := deleteTaskPage(w, t)
	drawTask, deleteTask := p.draw, p.answer
	p.draw = func(f Frame) *Dialog {
		d := drawTask(f)
		switch {
		case d == nil:
		case status == nil:
			d.Text, d.Buttons[0].ID = d.Text+" Looking at its worktree…", "wait"
		case unread != nil:
			d.Text += " Its worktree stays, because it cannot be read: " + unread.Error()
		case len(status.SharedWith) > 0:
			d.Text += " Its worktree stays, because another task works in it."
		case status.Unlanded() != "":
			d.Text += " Its worktree has " + status.Unlanded() + " not landed, on " + status.Branch + "."
			d.Items, d.Buttons[0].Label = status.Items(), "Delete, and keep the worktree"
			d.Buttons = append(d.Buttons, Button{ID: discard, Label: "Delete, and discard the work", Danger: true})
		case !status.Missing:
			d.Text, d.Items = d.Text+" Its worktree has nothing left to land, and goes too.", status.Items()
		}
		return d
	}
	p.answer = func(a DialogAnswer) reply {
		switch a.Button {
		case "wait": // nothing may go before the user has seen what it is
			return reply{stay: true}
		case discard:
			return reply{wait: func() reply {
				if _, err := WorktreesDiscard.Call(b.ctx, b.host, DiscardParams{id, status.Digest}); err != nil {
					return reply{err: err}
				}
				return deleteTask(a)
			}}
		}
		return deleteTask(a)
	}
	return p
}

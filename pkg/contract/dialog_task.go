package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// The dialogs about one task.

func deletePage(w *Window, t *task) *page {
	if t.Worktree.Name != "" {
		return deleteWorktreePage(w, t)
	}
	return deleteTaskPage(w, t)
}

func deleteTaskPage(w *Window, t *task) *page {
	id := t.ID
	return &page{
		draw: func(Frame) *Dialog {
			if t.gone {
				return nil
			}
			return &Dialog{
				Kind: DialogConfirm, Title: "Delete this task?", Quote: t.Title,
				Text:    "Its draft and " + english.Plural(t.MessageCount, "message", "") + " will be gone for good. Archiving would keep them.",
				Buttons: []Button{{ID: "delete", Label: "Delete", Key: "y", Danger: true}},
			}
		},
		answer: func(DialogAnswer) reply {
			w.Delete(id)
			return reply{}
		},
	}
}

func renamePage(w *Window, t *task) *page {
	id := t.ID
	return &page{
		draw: fixed(Dialog{
			Kind: DialogForm, Title: "Rename the task",
			Fields:  []Field{{Name: "text", Label: "Title", Value: t.Title, Required: true}},
			Buttons: []Button{{ID: "rename", Label: "Rename"}},
		}),
		answer: func(a DialogAnswer) reply {
			w.Rename(id, a.Values["text"])
			return reply{}
		},
	}
}

func attachPage(w *Window, _ *task) *page {
	return &page{
		draw: fixed(Dialog{
			Kind: DialogForm, Title: "Attach a file",
			Fields:  []Field{{Name: "text", Label: "Path", Help: "A file where Berth runs. You can also paste or drop files.", Required: true}},
			Buttons: []Button{{ID: "attach", Label: "Attach"}},
		}),
		answer: func(a DialogAnswer) reply {
			defer w.bench.lock()()
			return reply{err: runAttach(w, strings.TrimSpace(a.Values["text"]))}
		},
	}
}

// rewindPage shows one preview. It closes when another takes its place.
func rewindPage(w *Window, preview *Rewind) *page {
	d := &Dialog{
		Kind: DialogConfirm, Title: "Rewind to before this " + preview.noun() + "?", Quote: preview.typed(),
		Text:    strings.Join(append(preview.consequences(), w.beyondRewind()...), " "),
		Empty:   "No file was edited since.",
		Buttons: []Button{{ID: "rewind", Label: "Rewind", Key: "y", Danger: true}},
	}
	if start := fmt.Sprintf("%.300s", d.Quote); start != d.Quote {
		d.Quote = start + "…"
	}
	for _, file := range preview.Files {
		item := Item{Label: file.Path, State: file.Action.Describe(), Tone: ToneWarning}
		if file.Action == RewindRestore || file.Action == RewindRemove {
			item.Tone = ToneGood
		}
		d.Items = append(d.Items, item)
	}
	return &page{
		draw: func(f Frame) *Dialog {
			if f.Rewind != preview {
				return nil
			}
			return d
		},
		answer: func(DialogAnswer) reply {
			w.ConfirmRewind()
			return reply{}
		},
		cancelled: w.Dismiss,
		late:      true,
	}
}

// beyondRewind says what of the open task a rewind leaves as it is, whichever messages go.
func (w *Window) beyondRewind() (lines []string) {
	if w.task == nil {
		return nil
	}
	if jobs := len(w.log.frame(w.task).Jobs); jobs > 0 {
		lines = append(lines, fmt.Sprintf("It leaves %s running, which /jobs can stop.", english.Plural(jobs, "job", "")))
	}
	if w.task.Worktree.Name != "" {
		lines = append(lines, "Only the task's worktree changes: what has been landed stays in the project.")
	}
	return lines
}

// answerCommand opens what waits for the user. Nothing opens by itself, because a key that was
// meant for the composer would answer it.
func answerCommand() Command {
	return Command{Name: "answer", Help: "Answer the question or the plan that waits", NeedsTask: true, run: func(w *Window, _ string) error {
		activity := w.log.frame(w.task).Activity
		switch i := slices.IndexFunc(activity.Approvals, func(r PermissionRequest) bool { return r.Dialog != nil }); {
		case i >= 0:
			w.push("answer", questionPage(w, activity.Approvals[i]))
		case activity.Plan != nil:
			w.push("answer", planPage(w, *activity.Plan))
		default:
			return errors.New("no question and no plan waits in this task")
		}
		return nil
	}}
}

// questionPage shows the dialog that a request carries, until any window has answered it.
func questionPage(w *Window, request PermissionRequest) *page {
	const decline = "*decline"
	d := *request.Dialog
	d.Buttons = append(slices.Clone(d.Buttons), Button{ID: decline, Label: "Decline"})
	return &page{
		draw: func(f Frame) *Dialog {
			if !slices.ContainsFunc(f.Transcript.Approvals, func(r PermissionRequest) bool { return r.RequestID == request.RequestID }) {
				return nil
			}
			return &d
		},
		answer: func(a DialogAnswer) reply {
			params := ResolveParams{RequestID: request.RequestID, Decision: AllowOnce, Answer: &a}
			if a.Button == decline {
				params.Decision, params.Answer = Deny, nil
			}
			return reply{wait: func() reply {
				_, err := PermissionsResolve.Call(w.bench.ctx, w.bench.host, params)
				if CodeOf(err) == CodeNotFound {
					return reply{Outcome: Outcome{Note: "That question had already been settled."}}
				}
				return reply{err: err}
			}}
		},
	}
}

func planPage(w *Window, plan Proposal) *page {
	d := &Dialog{Kind: DialogList, Title: cmp.Or(plan.Title, "Approve this plan?"), Quote: plan.Markdown, Text: plan.Question}
	for i, mode := range PermissionModes() {
		d.Items = append(d.Items, Item{ID: string(mode), Key: strconv.Itoa(i + 1), Label: "Approve: " + string(mode), Detail: mode.Describe()})
	}
	d.Items = append(d.Items, Item{ID: string(PlanReject), Key: strconv.Itoa(len(d.Items) + 1), Label: "Reject", Detail: "Then say what to change"})
	return &page{
		draw: func(f Frame) *Dialog {
			if now := f.Transcript.Plan; now == nil || now.ID != plan.ID || now.Version != plan.Version {
				return nil
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			if a.Item == string(PlanReject) {
				w.RejectPlan(plan)
			} else {
				w.ApprovePlan(plan, PermissionMode(a.Item))
			}
			return reply{}
		},
	}
}

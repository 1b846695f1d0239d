package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

// What /land can do. Each is an item of its first dialog, and begins the id of the dialog that the item opens.
const (
	doMerge, doCommit, doDiscard = "merge", "commit", "discard"
	doReview, doSeparate         = "review", "separate"
	// doResolve hands an obstacle to the agent.
	doResolve = "resolve"
)

// Commands returns /land and /fork-worktree.
func (s *Service) Commands() []commands.Command {
	return []commands.Command{{
		CommandInfo: contract.CommandInfo{Name: "land", Help: "Commit, merge or discard the work in this task's worktree", NeedsTask: true},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			outcome, err := s.land(ctx, call)
			if o, blocked := errors.AsType[*obstacle](err); blocked {
				return contract.Outcome{Dialog: o.dialog()}, nil
			}
			return outcome, forUser(err)
		},
	}, {
		CommandInfo: contract.CommandInfo{Name: "fork-worktree", Help: "Try another way, in a copy of this task and its files", NeedsTask: true},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			fork, err := s.fork(ctx, call.SessionID)
			return contract.Outcome{SessionID: fork.ID, Note: "This fork works on " + fork.Worktree.Branch + "."}, forUser(err)
		},
	}}
}

// forUser marks a failure of git or of a hook as no fault of the host.
func forUser(err error) error {
	if err != nil && contract.CodeOf(err) == "" {
		return contract.CodeConflict.Errorf("%v", err)
	}
	return err
}

func (s *Service) land(ctx context.Context, call commands.Call) (contract.Outcome, error) {
	action, about, _ := strings.Cut(call.Dialog, " ")
	message := call.Values["message"]
	switch action {
	case doMerge:
		result, err := s.merge(ctx, contract.MergeParams{SessionID: call.SessionID, Message: message, Into: about, Remove: call.Values["remove"] == "true"})
		return contract.Outcome{Note: result.Note}, err
	case doCommit:
		note, err := s.commit(ctx, call.SessionID, message)
		return contract.Outcome{Note: note}, err
	case doDiscard:
		_, err := s.Discard(ctx, contract.DiscardParams{SessionID: call.SessionID, Digest: about})
		return contract.Outcome{Note: "The worktree and its branch are removed. Another prompt would make new ones."}, err
	case doResolve:
		return contract.Outcome{Prompt: about}, nil
	}
	switch call.Item {
	case doReview:
		return contract.Outcome{Command: "changes"}, nil
	case doSeparate:
		return contract.Outcome{Note: "This task has a worktree of its own now."}, s.separate(ctx, call.SessionID)
	}
	status, err := s.Status(ctx, contract.BySession{SessionID: call.SessionID})
	if err != nil {
		return contract.Outcome{}, err
	}
	task, err := s.Sessions.Summary(call.SessionID)
	if draw := map[string]func(contract.Session, contract.WorktreeStatus) *contract.Dialog{
		"": landDialog, doMerge: mergeDialog, doCommit: commitDialog, doDiscard: discardDialog,
	}[call.Item]; draw != nil {
		return contract.Outcome{Dialog: draw(task, status)}, err
	}
	return contract.Outcome{}, contract.CodeInvalidParams.Errorf("that is not an item of /land")
}

func landDialog(_ contract.Session, status contract.WorktreeStatus) *contract.Dialog {
	d := &contract.Dialog{Kind: contract.DialogList, ID: "land", Title: "Land " + status.Branch, Text: "Nothing is left to land.", Quote: status.Folder}
	offer := func(id, label, detail string) {
		d.Items = append(d.Items, contract.Item{ID: id, Key: strconv.Itoa(len(d.Items) + 1), Label: label, Detail: detail})
	}
	if unlanded := status.Unlanded(); unlanded != "" {
		d.Text = "Not landed: " + unlanded + "."
		offer(doMerge, "Merge into "+cmp.Or(status.Into, "the project"), "Nothing is pushed")
	}
	if len(status.Files) > 0 {
		offer(doCommit, "Commit", "Only on the task's branch")
	}
	if status.Missing {
		d.Text, d.Quote = d.Text+" The folder is gone, and the next prompt makes it again.", ""
	} else {
		offer(doReview, "Review the changes", "")
	}
	if len(status.SharedWith) > 0 {
		d.Text += " Also working in it: " + some(status.SharedWith) + "."
		offer(doSeparate, "Move to a worktree of its own", "A copy of this one")
	}
	if status.Unlanded() != "" {
		offer(doDiscard, "Discard", "Remove the work, the worktree and its branch")
	} else if !status.Missing {
		offer(doDiscard, "Remove the worktree", "And its branch")
	}
	return d
}

func messageField(task contract.Session, status contract.WorktreeStatus) contract.Field {
	return contract.Field{Name: "message", Label: "Commit message", Type: contract.FieldLines, Value: suggestion(task), Required: true, Help: "For " + some(status.Files) + "."}
}

func mergeDialog(task contract.Session, status contract.WorktreeStatus) *contract.Dialog {
	d := &contract.Dialog{
		Kind: contract.DialogForm, ID: doMerge + " " + status.Into, Title: "Merge into " + cmp.Or(status.Into, "the project"),
		Text: "Your hooks and identity apply.", Buttons: []contract.Button{{ID: doMerge, Label: "Merge"}},
	}
	if from := task.Worktree.From; from != "" && from != status.Into {
		d.Text += fmt.Sprintf(" The task began from %s, whose commits go with it.", from)
	}
	if len(status.Files) > 0 {
		d.Fields = append(d.Fields, messageField(task, status))
	}
	remove := contract.Field{Name: "remove", Label: "Then remove the worktree", Type: contract.FieldToggle}
	if len(status.Ignored) > 0 {
		remove.Help = "What git ignores goes with it: " + some(status.Ignored) + "."
	}
	d.Fields = append(d.Fields, remove)
	return d
}

func commitDialog(task contract.Session, status contract.WorktreeStatus) *contract.Dialog {
	return &contract.Dialog{
		Kind: contract.DialogForm, ID: doCommit + " " + status.Branch, Title: "Commit on " + status.Branch,
		Fields: []contract.Field{messageField(task, status)}, Buttons: []contract.Button{{ID: doCommit, Label: "Commit"}},
	}
}

func discardDialog(_ contract.Session, status contract.WorktreeStatus) *contract.Dialog {
	d := &contract.Dialog{
		Kind: contract.DialogConfirm, ID: doDiscard + " " + status.Digest, Title: "Remove the worktree and its branch?",
		Text: "All its work is landed. The conversation stays.", Items: status.Items(),
		Buttons: []contract.Button{{ID: doDiscard, Label: "Remove", Key: "y", Danger: true}},
	}
	if unlanded := status.Unlanded(); unlanded != "" {
		d.Text, d.Buttons[0].Label = unlanded+" will be gone for good. The conversation stays.", "Discard"
	}
	if len(status.SharedWith) > 0 {
		d.Text += " Also working in it: " + some(status.SharedWith) + "."
	}
	return d
}

// dialog shows an obstacle, and offers it to the agent.
func (o *obstacle) dialog() *contract.Dialog {
	return &contract.Dialog{
		Kind: contract.DialogConfirm, ID: doResolve + " " + o.prompt, Title: o.title, Text: o.text, Quote: some(o.files),
		Buttons: []contract.Button{{ID: doResolve, Key: "y", Label: "Have the agent resolve it in the worktree"}},
	}
}

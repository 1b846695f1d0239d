package server

import (
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// applyHarmless carries out the intents that do no harm if they are repeated after a
// crash, and reports whether this was one. They are the frequent ones.
func (t *tab) applyHarmless(in intent) bool {
	switch w := t.win; in.Do {
	case "edit":
		w.EditDraft(in.Before, in.Value)
		w.SetCursor(in.Rest)
	case "all-groups":
		t.allGroups = true
	case "filter":
		w.SetFilter(in.Value)
	case "query":
		t.dialog.query = in.Value
		w.SearchDialog(in.Value)
	case "visible":
		w.SetVisible(in.on())
	case "recall":
		w.Recall(in.Index)
	case "attach":
		t.expectUpload(in)
	case "attach-failed":
		t.dropUpload(in.Index)
	case "older":
		w.LoadOlder()
	case "newer":
		w.LoadNewer()
	case "latest":
		w.LoadLatest()
	default:
		return false
	}
	return true
}

// carryOut does any other intent. Most close the dialog that they may have come from.
func (t *tab) carryOut(in intent) {
	if t.useDialog(in) {
		return
	}
	t.closeDialog()
	_ = t.move(in) || t.steer(in) || t.organise(in) || t.choose(in)
}

// move does the intents for which the page has already wiped the task that it showed.
func (t *tab) move(in intent) bool {
	switch w := t.win; in.Do {
	case "new":
		w.NewTask(in.group())
	case "new-here":
		w.NewTask(w.Frame().Group)
	case "go":
		switch place := t.placeOf(in.Value, w.Bookmark().Group); {
		case place.MessageID != "":
			w.Restore(place)
		case place.SessionID != "":
			w.Select(place.SessionID)
		default:
			w.Home(place.Group)
		}
	default:
		return false
	}
	t.wipes++
	return true
}

// steer does the intents about the selected task.
func (t *tab) steer(in intent) bool {
	switch w := t.win; in.Do {
	case "run":
		t.act(w.Run(in.ID, in.Value))
	case "stop":
		w.Stop()
	case "retry":
		w.Retry()
	case "regenerate":
		w.Resend(in.ID, "")
	case "resend":
		w.Resend(in.ID, in.Form.Text)
	case "version":
		w.ShowVersion(in.ID, in.Index)
	case "fork":
		w.Fork(in.ID)
	case "undo":
		w.Undo(in.ID)
	case "unfold":
		w.Unfold(in.ID, in.on())
	case "rewind":
		w.PreviewRewind(in.ID)
	case "requeue":
		w.EditQueued(in.ID, in.Form.Text)
	case "unqueue":
		w.RemoveQueued(in.ID)
	case "resume":
		w.ResumeQueue()
	case "answer":
		w.Answer(in.ID, contract.Decision(in.Value))
	case "approve", "reject":
		t.settlePlan(in)
	case "copy":
		t.effects.Copy = w.Copy(messageOf(w.Frame(), in.ID))
	case "detach":
		w.Detach(in.Index)
	case "dismiss":
		w.Dismiss()
	default:
		return false
	}
	return true
}

// organise does the intents about the sidebar.
func (t *tab) organise(in intent) bool {
	switch w := t.win; in.Do {
	case "pin":
		w.Pin(in.ID, in.on())
	case "archive":
		w.Archive(in.ID, in.on())
	case "more":
		w.ShowMore(in.group())
	case "more-hits":
		w.ShowMoreHits()
	case "fold":
		w.FoldGroup(in.group(), in.on())
	case "open-project":
		w.OpenProject(in.Value)
	case "pin-project":
		w.PinProject(in.group(), in.on())
	case "close-project":
		w.CloseProject(in.group())
	case "relink":
		w.RelinkProject(in.group(), in.Value)
	default:
		return false
	}
	return true
}

// choose does the intents about settings.
func (t *tab) choose(in intent) bool {
	switch w := t.win; in.Do {
	case "theme":
		w.SaveSettings(contract.Settings{Theme: in.Value})
	case "enter-sends":
		w.SaveSettings(contract.Settings{EnterToSend: new(in.on())})
	default:
		return false
	}
	return true
}

// act carries out the part of a command that needs a screen.
func (t *tab) act(action contract.Action) {
	switch f := t.win.Frame(); action {
	case contract.ActionQuit:
		t.server.config.Quit()
	case contract.ActionSearch:
		t.effects.Search = true
	case contract.ActionCopy:
		t.effects.Copy = t.win.Copy(f.Transcript.LastReply())
	case contract.ActionOpen, contract.ActionRelink:
		t.openDialog(string(action), string(f.Group))
	}
}

// messageOf finds a message that the frame shows, or returns nil.
func messageOf(f contract.Frame, id string) *contract.Message {
	if i := slices.IndexFunc(f.Transcript.Messages, func(m *contract.Message) bool { return m.ID == id }); i >= 0 {
		return f.Transcript.Messages[i]
	}
	return nil
}

// settlePlan answers the plan that the page showed, and not one that has replaced it.
func (t *tab) settlePlan(in intent) {
	switch plan := t.win.Frame().Transcript.Plan; {
	case plan == nil || plan.ID != in.ID:
	case in.Do == "approve":
		t.win.ApprovePlan(*plan, contract.PermissionMode(in.Value))
	default:
		t.win.RejectPlan(*plan)
	}
}

package permission

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// The ways for a question to go unanswered, beside [ErrWithdrawn].
var (
	ErrDeclined = errors.New("the user declined to answer")
	ErrNobody   = errors.New("nobody is there to answer")
)

// A Question is a dialog that a turn waits on.
type Question struct {
	SessionID string
	// CallID and Tool name the call that asks, if one does.
	CallID, Tool string
	// Dialog is a list, a form or a confirmation. It needs no button to decline.
	Dialog contract.Dialog
	// Unattended fails the question at once, with [ErrNobody].
	Unattended bool
}

// Ask shows a question in every window, whatever the permission mode, and marks its task as waiting
// until it is answered or ctx ends. The answer fits the dialog: it names one of its items or buttons,
// or has free text where that is offered, and a form's values have passed their checks.
func (s *Service) Ask(ctx context.Context, q Question) (contract.DialogAnswer, error) {
	if q.Unattended {
		return contract.DialogAnswer{}, ErrNobody
	}
	open := s.show(contract.Temporary, contract.PermissionRequest{
		SessionID: q.SessionID, ToolCallID: q.CallID, ToolName: q.Tool, Risk: contract.RiskLow, Dialog: &q.Dialog,
		// A renderer that draws no dialogs shows these.
		Reason: strings.TrimSpace(q.Dialog.Title + "\n" + q.Dialog.Text), ArgsPreview: json.RawMessage("{}"),
	})
	err := s.wait(ctx, open)
	return open.answer, err
}

// takeAnswer keeps an answer that fits the request's dialog. To allow a confirmation is to confirm it.
func (r *request) takeAnswer(a *contract.DialogAnswer) error {
	d := r.Dialog
	if a == nil && d.Kind == contract.DialogConfirm && len(d.Buttons) > 0 {
		a = &contract.DialogAnswer{Button: d.Buttons[0].ID}
	}
	if a == nil {
		return contract.CodeInvalidParams.Errorf("this is a question: answer it in a window that shows its dialog, or deny it and answer in your next prompt")
	}
	button := slices.IndexFunc(d.Buttons, func(b contract.Button) bool { return b.ID == a.Button })
	chosen := a.Item != "" && slices.ContainsFunc(d.Items, func(item contract.Item) bool { return item.ID == a.Item })
	if !chosen && (a.Item != "" || button < 0 && (!d.FreeText || a.Text == "")) {
		return contract.CodeInvalidParams.Errorf("the answer names none of the dialog's items or buttons")
	}
	if problems := d.Check(a.Values); button == 0 && len(problems) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(problems)))
		return contract.CodeInvalidParams.Errorf("%s: %s", name, problems[name])
	}
	r.answer = *a
	return nil
}

func sizeOf(a *contract.DialogAnswer) int { return len(plainjson.Raw(a)) }

package host

import (
	"context"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) ticketCommand() commands.Command {
	form := contract.Dialog{
		Kind:    contract.DialogForm,
		Title:   "Name this task after a ticket",
		Fields:  []contract.Field{{Name: "number", Label: "Ticket", Type: contract.FieldNumber, Required: true}},
		Buttons: []contract.Button{{ID: "rename", Label: "Rename"}},
	}
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: "ticket", Help: form.Title, NeedsTask: true},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			if call.Button == "" {
				return contract.Outcome{Dialog: &form}, nil
			}
			if errors := form.Check(call.Values); len(errors) > 0 {
				return contract.Outcome{Dialog: form.WithErrors(errors)}, nil
			}
			title := "Ticket " + call.Values["number"]
			_, err := h.sessions.Rename(ctx, contract.RenameParams{ID: call.SessionID, Title: title})
			return contract.Outcome{Note: "This task is now " + title + "."}, err
		},
	}
}

package jobs

import (
	"context"
	"slices"
	"strconv"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

// CommandName is the name of [Service.Command].
const CommandName = "jobs"

const (
	listDialog   = "list"
	outputDialog = "output" // followed by the job's number
	stopButton   = "stop"
)

// Command returns /jobs, which lists a task's jobs, shows the end of one's output, and stops one.
func (s *Service) Command() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: CommandName, Help: "See and stop this task's background commands", NeedsTask: true},
		Run: func(_ context.Context, call commands.Call) (contract.Outcome, error) {
			for _, j := range s.List(call.SessionID) {
				id := strconv.Itoa(j.ID())
				opened := call.Dialog == outputDialog+id
				if call.Button == stopButton && (opened || call.Item == id) {
					j.Stop(ByUser)
				}
				if opened || call.Item == id && call.Button == "" {
					return contract.Outcome{Dialog: j.dialog()}, nil
				}
			}
			return contract.Outcome{Dialog: s.dialog(call.SessionID)}, nil
		},
	}
}

func (s *Service) dialog(sessionID string) *contract.Dialog {
	var live, over []contract.Item
	for _, j := range slices.Backward(s.List(sessionID)) {
		if now := j.state(); now.phase == ended {
			over = append(over, now.item())
		} else {
			live = append(live, now.item())
		}
	}
	return &contract.Dialog{
		Kind: contract.DialogList, ID: listDialog, Title: "Jobs", Live: true, Items: append(live, over...),
		Empty: "This task has no jobs. A command that goes on in the background is listed here.",
	}
}

func (j *Job) dialog() *contract.Dialog {
	now := j.state()
	item := now.item()
	dialog := &contract.Dialog{
		Kind: contract.DialogList, ID: outputDialog + item.ID, Title: "Job " + item.ID, Live: true,
		Quote: j.log.Last(12), Buttons: item.Buttons,
	}
	if now.phase != ended {
		dialog.Buttons = append([]contract.Button{{ID: "refresh", Label: "Refresh", Key: "r"}}, item.Buttons...)
	}
	item.ID, item.Label, item.Buttons = "", now.Command, nil
	dialog.Items = []contract.Item{item}
	return dialog
}

func (s state) item() contract.Item {
	item := contract.Item{ID: strconv.Itoa(s.ID), Label: s.Title(), State: s.summary()}
	switch {
	case s.phase != ended:
		item.State, item.Since, item.Tone = "running", s.Since, contract.ToneGood
		item.Buttons = []contract.Button{{ID: stopButton, Label: "Stop", Key: "s", Danger: true}}
	case s.failed():
		item.Tone = contract.ToneBad
	}
	return item
}

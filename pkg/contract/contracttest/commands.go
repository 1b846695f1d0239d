package contracttest

import (
	"errors"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

type command struct {
	contract.CommandInfo
	run func(contract.RunParams) (contract.Outcome, error)
}

// AddCommand gives the host a command. Run must not call the host.
func (h *Host) AddCommand(info contract.CommandInfo, run func(contract.RunParams) (contract.Outcome, error)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commands = append(h.commands, command{info, run})
	publish(h, contract.CommandsChanged, contract.None{})
}

// ChangeDialog calls change while no command runs, and has a command's live dialogs fetched again.
func (h *Host) ChangeDialog(command string, change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	publish(h, contract.DialogChanged, contract.DialogChange{Command: command})
}

func (h *Host) listCommands(contract.CommandScope) contract.CommandList {
	list := contract.CommandList{Commands: []contract.CommandInfo{}}
	for _, c := range h.commands {
		list.Commands = append(list.Commands, c.CommandInfo)
	}
	return list
}

func (h *Host) runCommand(p contract.RunParams) (outcome contract.Outcome, _ *contract.Error) {
	i := slices.IndexFunc(h.commands, func(c command) bool { return strings.EqualFold(c.Name, p.Name) })
	if i < 0 {
		return outcome, contract.CodeNoCommand.Errorf("no such command")
	}
	err := h.commands[i].Check(p.Argument, p.SessionID != "")
	if err == nil {
		outcome, err = h.commands[i].run(p)
	}
	if refusal, ok := errors.AsType[*contract.Error](err); ok || err == nil {
		return outcome, refusal
	}
	return outcome, contract.CodeInternal.Errorf("%v", err)
}

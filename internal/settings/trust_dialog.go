package settings

import (
	"context"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

// TrustCommand returns /trust.
func (s *Service) TrustCommand() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: "trust", Help: "See what this project's files ask for, and trust it"},
		Run:         s.runTrust,
	}
}

// The dialog has one id, so that a redrawn one replaces it. Its button carries the digest of what it shows.
const (
	trustButtonPrefix = "trust:"
	revokeButton      = "revoke"
)

func (s *Service) runTrust(_ context.Context, call commands.Call) (contract.Outcome, error) {
	project := contract.GroupOf(call.ProjectPath)
	var changedMeanwhile string
	if seen, ok := strings.CutPrefix(call.Button, trustButtonPrefix); ok {
		err := s.Trust(project, seen)
		if contract.CodeOf(err) != contract.CodeConflict {
			return contract.Outcome{Note: "Trusted, until these settings change."}, err
		}
		changedMeanwhile = "The files have changed, and nothing was trusted. This is what they ask for now."
	} else if call.Button == revokeButton {
		return contract.Outcome{Note: "This project is no longer trusted."}, s.Trust(project, "")
	}

	trust := s.trustOf(project, s.For(project))
	if len(trust.Requests) == 0 {
		return contract.Outcome{Note: "Nothing in this project needs trust."}, nil
	}
	dialog := &contract.Dialog{
		Kind: contract.DialogConfirm, ID: "trust", Quote: Listing(trust), Error: changedMeanwhile,
		Title:   "You trust this project",
		Text:    "These settings are in force until they change.",
		Buttons: []contract.Button{{ID: revokeButton, Label: "Stop trusting", Key: "y", Danger: true}},
	}
	if trust.Pending {
		dialog.Title = "Trust this project?"
		dialog.Text = "Its files ask for the settings above. What you have not trusted has no effect."
		dialog.Buttons = []contract.Button{{ID: trustButtonPrefix + trust.Digest, Label: "Trust", Key: "y", Danger: true}}
	}
	return contract.Outcome{Dialog: dialog}, nil
}

// Listing writes out a project's requests, file by file, in a form that is safe for a terminal.
func Listing(trust contract.Trust) string {
	var lines []string
	for _, request := range trust.Requests {
		heading := request.File
		if request.Trusted && trust.Pending {
			heading += " (trusted already)"
		}
		lines = append(lines, heading+":")
		for _, line := range request.Lines {
			lines = append(lines, "  "+line)
		}
	}
	return contract.Printable(strings.Join(lines, "\n"))
}

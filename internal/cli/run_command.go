package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/pkg/contract"
)

// expandCommand returns the prompt to send. If the arguments are one of the host's /commands, that is
// the command's prompt and then the piped input, or "" if the command had only a note. Piped input
// names no command and mentions no resource. Arguments that start with a space name no command either.
func (a *app) expandCommand(ctx context.Context, host contract.Caller, r runRequest) (string, error) {
	r.prompt = commands.EscapeMentions(r.prompt, r.typed)
	if !strings.HasPrefix(r.typed, "/") || !contract.IsCommand(r.typed) {
		return r.prompt, nil
	}
	p := contract.RunParams{CommandScope: contract.CommandScope{SessionID: r.task, ProjectPath: r.dir, Agent: r.agent}, Name: strings.Fields(r.typed)[0][1:]}
	p.Argument = strings.TrimSpace(r.typed[1+len(p.Name):])
	if r.agent != contract.BuiltinAgent { // its commands may not be known yet
		if _, err := contract.AgentsList.Call(ctx, host, contract.AgentListParams{CommandScope: p.CommandScope, Discover: r.agent}); err != nil {
			return "", err
		}
	}
	list, err := contract.CommandsList.Call(ctx, host, p.CommandScope)
	if err != nil && !ownerIsOlder(err) {
		return "", err
	}
	if !slices.ContainsFunc(list.Commands, func(c contract.CommandInfo) bool { return strings.EqualFold(c.Name, p.Name) }) {
		a.warn("there is no command /%s for berth run, so it is sent as text; berth doctor names the files that were skipped", p.Name)
		return r.prompt, nil
	}
	switch outcome, err := contract.CommandsRun.Call(ctx, host, p); {
	case err != nil:
		return "", fmt.Errorf("/%s: %w", p.Name, err)
	case outcome.Prompt != "":
		return outcome.Prompt + strings.TrimPrefix(r.prompt, strings.TrimSpace(r.typed)), nil
	case outcome.Dialog != nil || outcome.Note == "":
		return "", fmt.Errorf("/%s needs a window: run it in berth, or start the prompt with a space to send it as text", p.Name)
	default:
		_, err := fmt.Fprintln(a.stdout, contract.Printable(outcome.Note))
		return "", err
	}
}

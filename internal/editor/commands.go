package editor

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

// windowCommands are the workbench's commands that work in a thread. The others go to another
// task, take text off the screen, or need a composer.
var windowCommands = []string{"agent", "model", "mode", "thinking", "permissions", "worktree", "rename", "retry", "undo", "compact"}

// followOffers keeps the editor's lists of commands and agents current. Making them may start a
// program, so it has a goroutine of its own.
func (t *thread) followOffers() {
	var shown []acp.AvailableCommand
	for {
		commands, agents := []acp.AvailableCommand{}, t.listAgents(t.ctx, "")
		for _, c := range t.commands(t.ctx) {
			command := acp.AvailableCommand{Name: c.Name, Description: c.Help}
			if c.Argument != "" {
				command.Input = &acp.AvailableCommandInput{Unstructured: &acp.UnstructuredCommandInput{Hint: c.Argument}}
			}
			commands = append(commands, command)
		}
		warnings := t.configWarnings()
		unlock := t.lock()
		for _, warning := range warnings {
			t.warn(warning)
		}
		if t.agents = agents; !reflect.DeepEqual(commands, shown) {
			shown = commands
			t.send(acp.SessionUpdate{AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
		}
		unlock()
		signal(t.inbox.ready)
		if t.discover(t.ctx) {
			continue
		}
		select {
		case <-t.offersStale:
		case <-t.ctx.Done():
			return
		}
	}
}

// discover starts the task's outside agent if that has never run, and reports whether it did. It tries once.
func (t *thread) discover(ctx context.Context) bool {
	unlock := t.lock()
	agent, tried := t.win.Frame().Toolbar.Outside, t.discovered
	unlock()
	if !undiscovered(agent) || agent.Name == tried {
		return false
	}
	if t.listAgents(ctx, agent.Name); cmp.Or(ctx.Err(), t.settle(ctx)) != nil {
		return false
	}
	defer t.lock()()
	t.discovered = agent.Name
	return true
}

// undiscovered reports whether an agent must be started for its models and commands to be known.
func undiscovered(agent *contract.AgentInfo) bool {
	return agent != nil && installed(*agent) && len(agent.Models)+len(agent.Modes)+len(agent.Commands) == 0
}

// configWarnings says which of the project's settings have no effect.
func (t *thread) configWarnings() (warnings []string) {
	config, _ := contract.ConfigGet.Call(t.ctx, t.host, contract.ByPath{Path: string(t.win.Frame().Group)}) // an older host reads no file
	for _, problem := range config.Problems {
		warnings = append(warnings, problem.String())
	}
	if config.Trust.Pending {
		warnings = append(warnings, "Some settings or servers have no effect in this project until you trust them: /trust shows them.")
	}
	return warnings
}

// listAgents returns the outside agents. Those that cannot be listed are not offered, and a prompt says what is wrong.
func (t *thread) listAgents(ctx context.Context, discover string) []contract.AgentInfo {
	list, _ := contract.AgentsList.Call(ctx, t.host, contract.AgentListParams{CommandScope: contract.CommandScope{SessionID: t.id}, Discover: discover})
	return list.Agents
}

// ownCommands lists those of [windowCommands] that the task's agent can carry out.
func (t *thread) ownCommands() (list []contract.CommandInfo) {
	for _, c := range t.win.Frame().Commands() {
		if slices.Contains(windowCommands, c.Name) {
			list = append(list, contract.CommandInfo{Name: c.Name, Argument: c.Argument, Help: c.Help})
		}
	}
	return list
}

// commands lists the window's commands, and then the host's.
func (t *thread) commands(ctx context.Context) []contract.CommandInfo {
	list := t.ownCommands()
	onHost, _ := contract.CommandsList.Call(ctx, t.host, contract.CommandScope{SessionID: t.id}) // without an answer, none is on offer
	for _, c := range onHost.Commands {
		if !slices.ContainsFunc(list, named(c.Name)) {
			list = append(list, c)
		}
	}
	return list
}

func named(name string) func(contract.CommandInfo) bool {
	return func(c contract.CommandInfo) bool { return strings.EqualFold(c.Name, name) }
}

// runCommand carries out the command that text is, and returns the prompt to send, if it has one.
// Text that is no command is the prompt.
func (t *thread) runCommand(ctx context.Context, text string) (prompt string, send bool, err error) {
	if !strings.HasPrefix(text, "/") || !contract.IsCommand(text) {
		return text, true, nil
	}
	word := strings.Fields(text)[0]
	name, argument := strings.ToLower(word[1:]), strings.TrimSpace(text[len(word):])
	own := t.ownCommands()
	switch i := slices.IndexFunc(own, named(name)); {
	case i >= 0:
		err = t.runInWindow(ctx, own[i], argument)
	case t.hostHas(ctx, name):
		prompt, err = t.runOnHost(ctx, contract.RunParams{CommandScope: contract.CommandScope{SessionID: t.id}, Name: name, Argument: argument})
	default:
		err = contract.CodeInvalidParams.Errorf("there is no such command in an editor; a leading space sends this as text")
	}
	if err != nil {
		return "", false, fmt.Errorf("/%s: %w", name, err)
	}
	return prompt, prompt != "", nil
}

// hostHas reports whether the host has a command. It waits for an outside agent to start, which
// may take for ever, only if the command may be one of that agent's.
func (t *thread) hostHas(ctx context.Context, name string) bool {
	if slices.ContainsFunc(t.commands(ctx), named(name)) {
		return true
	}
	t.discover(ctx)
	return slices.ContainsFunc(t.commands(ctx), named(name))
}

func (t *thread) runInWindow(ctx context.Context, command contract.CommandInfo, argument string) error {
	if command.Name == modelSetting {
		t.discover(ctx)
	}
	var unfinished contract.Action
	note, err := t.act(ctx, func() { unfinished = t.win.Run(command.Name, argument) })
	defer t.lock()()
	if unfinished != "" {
		return t.needsArgument(command)
	}
	if err != nil {
		return contract.CodeInvalidParams.Errorf("%s", strings.TrimPrefix(err.Error(), "/"+command.Name+": "))
	}
	if t.update(); note != "" {
		t.answer(plain(note))
	} else if !t.own.begun {
		t.answer("Done.")
	}
	return nil
}

// needsArgument stands in for a command's dialog: an editor with no pickers has no other list of the choices.
func (t *thread) needsArgument(command contract.CommandInfo) error {
	var choices []string
	switch command.Name {
	case "mode":
		choices = namesOf(contract.Modes())
	case "permissions":
		choices = namesOf(contract.PermissionModes())
	default:
		choices = t.setting(command.Name).ids()
	}
	if len(choices) == 0 {
		return contract.CodeInvalidParams.Errorf("type /%s %s", command.Name, command.Argument)
	}
	return contract.CodeInvalidParams.Errorf("after its name, type one of %.2000s", strings.Join(choices, ", "))
}

func namesOf[T ~string](values []T) (names []string) {
	for _, v := range values {
		names = append(names, string(v))
	}
	return names
}

// act does something in the window, waits for the host, and returns what the window has to say of it.
func (t *thread) act(ctx context.Context, do func()) (note string, err error) {
	before := t.win.Frame().Note
	do()
	if err := cmp.Or(t.bench.Flush(ctx), t.settle(ctx)); err != nil {
		return "", err
	}
	switch after := t.win.Frame().Note; {
	case after == nil || after == before:
		return "", nil
	case after.IsError:
		return "", contract.CodeInvalidParams.Errorf("%s", after.Text)
	default:
		return after.Text, nil
	}
}

// runOnHost runs a command of the host's. A confirmation is asked, and any other dialog is shown to be read.
func (t *thread) runOnHost(ctx context.Context, p contract.RunParams) (prompt string, err error) {
	for {
		outcome, err := contract.CommandsRun.Call(ctx, t.host, p)
		if err != nil {
			return "", err
		}
		d := outcome.Dialog
		if d == nil || d.Kind != contract.DialogConfirm || d.Error != "" || len(d.Buttons) == 0 {
			t.showOutcome(outcome)
			return outcome.Prompt, nil
		}
		id := acp.ToolCallId(uuid.NewString())
		t.send(acp.StartToolCall(id, contract.PrintableLine(d.Title)))
		answer, err := t.askDialog(ctx, *d, acp.ToolCallUpdate{ToolCallId: id, Title: acp.PatchSet(contract.PrintableLine(d.Title))})
		if answer == nil {
			t.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(acp.ToolCallStatusFailed)))
			return "", err
		}
		t.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(acp.ToolCallStatusCompleted)))
		p.Answer = *answer
	}
}

func (t *thread) showOutcome(o contract.Outcome) {
	defer t.lock()()
	if o.Note != "" {
		t.answer(plain(o.Note))
	}
	if d := o.Dialog; d != nil {
		t.answer(describe(*d))
		if len(d.Buttons) > 0 || slices.ContainsFunc(d.Items, func(item contract.Item) bool { return item.ID != "" }) {
			t.answer("To do more with this, open the task in Berth's terminal or browser window.")
		}
	}
	if o.Command != "" {
		t.answer("This goes on with /" + o.Command + ".")
	}
}

// answer shows a paragraph of what a command has to say. It is not stored.
func (t *thread) answer(text string) {
	t.say(uuid.NewString(), new(strings.Builder), text+"\n\n", replyChunk)
}

// Package commands is the registry of the host's /commands. A command answers with a note,
// a prompt or a dialog, all as data, so it appears in every renderer with no code in any.
package commands

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// A Command is a /command that the host carries out.
type Command struct {
	contract.CommandInfo
	// Run is called when the command is typed, and again for each answer to one of its
	// dialogs. Its error is shown in the dialog that was answered, which stays open.
	Run func(context.Context, Call) (contract.Outcome, error)
}

// A Call is one run of a command. Its answer is empty the first time.
type Call struct {
	// CommandScope has the task's project, if it names a task.
	contract.CommandScope
	Argument string
	contract.DialogAnswer
}

// A Source lists commands that depend on the task or the project. It is asked when a user
// looks for a command or runs one, and never at start. It may return commands with an error.
type Source func(context.Context, contract.CommandScope) ([]Command, error)

type soughtKey struct{}

// Sought tells a [Source] the name of the command that is to be run, or "" if it is asked for a
// list. A source that would be slow to learn all its commands can wait for just that one.
func Sought(ctx context.Context) string {
	name, _ := ctx.Value(soughtKey{}).(string)
	return name
}

// A Registry holds the commands and their sources. Add them all before it is served.
type Registry struct {
	bus     *events.Bus
	log     hclog.Logger
	summary func(sessionID string) (contract.Session, error)
	own     []Command
	sources []Source
}

// New returns an empty registry. It finds a task's project with summary.
func New(bus *events.Bus, log hclog.Logger, summary func(sessionID string) (contract.Session, error)) *Registry {
	return &Registry{bus: bus, log: log, summary: summary}
}

// Add adds commands that are offered everywhere. No source can replace them.
func (r *Registry) Add(commands ...Command) { r.own = append(r.own, commands...) }

// AddSource adds a source. Of two commands with one name, that of the earlier source wins.
func (r *Registry) AddSource(source Source) { r.sources = append(r.sources, source) }

// ListChanged tells the renderers that a source has other commands now.
func (r *Registry) ListChanged() { events.Publish(r.bus, contract.CommandsChanged, contract.None{}) }

// DialogChanged has the windows that show a live dialog of a command fetch it again: those on
// one task, or all of them if sessionID is empty.
func (r *Registry) DialogChanged(command, sessionID string) {
	events.Publish(r.bus, contract.DialogChanged, contract.DialogChange{Command: command, SessionID: sessionID})
}

// List serves commands.list. A source that fails costs only its own commands.
func (r *Registry) List(ctx context.Context, scope contract.CommandScope) (contract.CommandList, error) {
	scope, err := r.resolve(scope)
	if err != nil {
		return contract.CommandList{}, err
	}
	list, seen := []contract.CommandInfo{}, map[string]bool{}
	for c := range r.all(ctx, scope) {
		if name := strings.ToLower(c.Name); !seen[name] {
			seen[name] = true
			list = append(list, c.CommandInfo)
		}
	}
	return contract.CommandList{Commands: list}, nil
}

// Run serves commands.run.
func (r *Registry) Run(ctx context.Context, p contract.RunParams) (contract.Outcome, error) {
	scope, err := r.resolve(p.CommandScope)
	if err != nil {
		return contract.Outcome{}, err
	}
	argument := strings.TrimSpace(p.Argument)
	for c := range r.all(context.WithValue(ctx, soughtKey{}, p.Name), scope) {
		if !strings.EqualFold(c.Name, p.Name) {
			continue
		}
		if err := c.Check(argument, scope.SessionID != ""); err != nil {
			return contract.Outcome{}, err
		}
		return c.Run(ctx, Call{CommandScope: scope, Argument: argument, DialogAnswer: p.Answer})
	}
	return contract.Outcome{}, contract.CodeNoCommand.Errorf("no such command; /help lists them, and a leading space sends this as text")
}

func (r *Registry) resolve(scope contract.CommandScope) (contract.CommandScope, error) {
	if scope.SessionID == "" {
		return scope, nil
	}
	session, err := r.summary(scope.SessionID)
	scope.ProjectPath = string(session.Group)
	return scope, err
}

// all yields the commands in order of priority. A source is asked only once it is reached, so
// a slow one never delays the host's own commands.
func (r *Registry) all(ctx context.Context, scope contract.CommandScope) iter.Seq[Command] {
	own := func(context.Context, contract.CommandScope) ([]Command, error) { return r.own, nil }
	return func(yield func(Command) bool) {
		for _, source := range slices.Concat([]Source{own}, r.sources) {
			commands, err := source(ctx, scope)
			if err != nil {
				r.log.Warn("some commands were not listed", "error", err)
			}
			for _, c := range commands {
				if !contract.IsCommandName(c.Name) {
					r.log.Warn("a command's name cannot be typed", "name", c.Name)
				} else if !yield(c) {
					return
				}
			}
		}
	}
}

// Reserves reports whether a name is that of a command of every window or of the host, which no source can replace.
func (r *Registry) Reserves(name string) bool {
	return slices.ContainsFunc(r.own, func(c Command) bool { return strings.EqualFold(c.Name, name) }) ||
		slices.ContainsFunc(contract.Commands(), func(c contract.Command) bool { return strings.EqualFold(c.Name, name) })
}

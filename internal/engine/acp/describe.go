package acp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxCommands = 500
	// commandsWait is how long a discovery waits for the commands, which follow the session's start.
	commandsWait = 3 * time.Second
)

// An offer is what an agent said of itself when it last ran. It is stored, so that a toolbar
// needs no process.
type offer struct {
	// Model is the one that a new session began with.
	Model    string                 `json:"model"`
	Models   []contract.AgentOption `json:"models"`
	Modes    []contract.AgentOption `json:"modes"`
	Commands []contract.CommandInfo `json:"commands"`
	Window   int                    `json:"window"`
}

// offers has one for each agent and project. That of no project stands in for those that have none.
const offers storage.Table[offer] = "agentOffers"

func (a agent) offerKey(project contract.Group) string {
	return fmt.Sprintf("%x", sha256.Sum256(plainjson.Raw([]any{a.name, a.Command, a.Args, project})))
}

func (e *Engine) offerOf(a agent, project contract.Group) (o offer, known bool) {
	_ = e.Store.View(func(tx *storage.Tx) (err error) { // what cannot be read is not known
		if o, known, err = offers.Get(tx, a.offerKey(project)); !known {
			o, known, err = offers.Get(tx, a.offerKey(contract.Temporary))
		}
		return err
	})
	return o, known
}

// note stores what a session has said, if that is news. If the session is fresh, its model is the agent's default.
func (e *Engine) note(s *session, project contract.Group, fresh bool) (offer, error) {
	old, known := e.offerOf(s.agent, project)
	o := old
	s.mu.Lock()
	o.Models, o.Modes = s.model.options, s.mode.options
	if fresh || !s.model.has(o.Model) {
		o.Model = s.model.current
	}
	if s.commands != nil {
		o.Commands = s.commands
	}
	if s.window > 0 {
		o.Window = s.window
	}
	s.mu.Unlock()
	if known && bytes.Equal(plainjson.Raw(o), plainjson.Raw(old)) {
		return o, nil
	}
	defer e.Changed()
	return o, e.Store.Update(func(tx *storage.Tx) error { return offers.Put(tx, s.offerKey(project), o) })
}

// isCommandName reports whether a word can be typed as a command, and is of a length to be listed.
func isCommandName(word string) bool { return len(word) <= 100 && contract.IsCommandName(word) }

// commandsOf returns the commands that can be typed, and never nil. Any may be given an argument.
func commandsOf(update sdk.SessionAvailableCommandsUpdate) []contract.CommandInfo {
	commands := []contract.CommandInfo{}
	for _, c := range update.AvailableCommands {
		if info := (contract.CommandInfo{Name: c.Name, Help: brief(c.Description), Argument: "[text]"}); isCommandName(c.Name) {
			if hint := valueOf(valueOf(c.Input).Unstructured).Hint; hint != "" {
				info.Argument = brief(hint)
			}
			commands = append(commands, info)
		}
	}
	return commands[:min(len(commands), maxCommands)]
}

// Describe implements [engine.Describer].
func (e *Engine) Describe(_ context.Context, task contract.Session, peer *rpc.Peer) (all []contract.AgentInfo) {
	for _, a := range e.agents() {
		o, known := e.offerOf(a, task.Group)
		info := contract.AgentInfo{Name: a.name, Label: a.label, Model: o.Model, Models: o.Models, Modes: o.Modes, Commands: o.Commands, ContextWindow: o.Window}
		for i, mode := range info.Modes {
			info.Modes[i].MayNotAsk = !slices.Contains(a.asking, mode.ID)
		}
		if _, err := a.program(peer.Env); err != nil {
			info.Unavailable = err.Error()
		}
		// Until an agent has run, the word of Berth's own list or of the user's table is taken.
		info.MayNotAsk = a.askingMode(o.Modes) == "" && (known || a.login == "" && a.AskMode == "")
		if info.MayNotAsk && known {
			info.Warnings = append(info.Warnings, a.unaskedWarning())
		} else if info.MayNotAsk {
			info.Warnings = append(info.Warnings, a.label+" has not run yet, so Berth does not know whether it asks before it changes files and runs commands.")
		}
		if files := e.untrusted(a, task); len(files) > 0 {
			info.Warnings = append(info.Warnings, fmt.Sprintf(
				"%s loads this project's %s by itself. That can start servers and allow commands without your trust.", a.label, strings.Join(files, ", ")))
		}
		all = append(all, info)
	}
	return all
}

func (a agent) unaskedWarning() string {
	return fmt.Sprintf("Berth knows no mode in which %s asks first, so it may change files and run commands without your approval.", a.label)
}

// untrusted returns the project's files that the agent would act on, and that the user has not trusted.
func (e *Engine) untrusted(a agent, task contract.Session) (files []string) {
	for _, file := range a.loads {
		if _, err := os.Stat(filepath.Join(task.WorkingFolder(), file)); err == nil && task.Group != contract.Temporary && !e.Settings.TrustsFile(task.Group, file) {
			files = append(files, file)
		}
	}
	return files
}

// Discover implements [engine.Describer]. The agent runs in an empty folder, where no project's files can start anything.
func (e *Engine) Discover(ctx context.Context, task contract.Session, peer *rpc.Peer) error {
	a, err := e.agent(task.Agent)
	if err != nil {
		return err
	}
	e.discovering.Lock(a.name)
	defer e.discovering.Unlock(a.name)
	if _, known := e.offerOf(a, task.Group); known {
		return nil
	}
	folder, err := os.MkdirTemp("", "berth-agent-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	s, err := e.open(ctx, launch{agent: a, env: peer.Env, folder: folder}, "")
	if err != nil {
		return err
	}
	defer s.close()
	select {
	case <-s.listed:
	case <-time.After(commandsWait):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	_, err = e.note(s, contract.Temporary, true)
	return err
}

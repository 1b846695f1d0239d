package acp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/kit/proctree"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/pkg/contract"
)

// Section is this package's part of config.toml. A project may not set it.
type Section struct {
	Agents map[tableName]table `toml:"agents" config:"user"`
}

// A tableName is the NAME of [agents.NAME].
type tableName string

// UnmarshalText refuses a name that would be taken for another, since a typed one may have any case.
func (n *tableName) UnmarshalText(text []byte) error {
	name := string(text)
	if slices.Contains([]string{"", contract.BuiltinAgent, contract.InheritFromAgent}, strings.ToLower(name)) {
		return errors.New("an agent cannot have this name: choose another")
	}
	for _, known := range knownAgents() {
		if name != known.name && strings.EqualFold(name, known.name) {
			return fmt.Errorf("write [agents.%s] to change %s, or choose another name", known.name, known.label)
		}
	}
	*n = tableName(name)
	return nil
}

// A table sets an agent up, or changes one that Berth knows.
type table struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env" config:"secret"`
	// AskMode is the id of the mode in which the agent asks before it acts.
	AskMode string `toml:"ask_mode"`
	// The timeouts are in seconds.
	StartTimeout   int `toml:"start_timeout"`
	SilenceTimeout int `toml:"silence_timeout"`
	IdleTimeout    int `toml:"idle_timeout"`
}

// An agent is how to start an outside agent, and what Berth knows of its ways.
type agent struct {
	table
	name, label string
	// install and login are commands for the user to run.
	install, login string
	// asking are the modes in which it asks before it acts. Berth sets the first that it has.
	asking []string
	// loads are the files of a project from which it takes servers, hooks or permissions unasked.
	loads []string
	// meta has options of its own for each session.
	meta sdk.Meta
	// titleIsCommand says that a command is given only as the title of its call.
	titleIsCommand bool
	// hidesExit says that it reports a command as completed, whatever its exit status.
	hidesExit bool
	// keepsFailed says that a prompt stays in its session even if it is stopped or fails before any answer.
	keepsFailed bool
}

func knownAgents() []agent {
	return []agent{{
		name: "claude", label: "Claude Code", table: table{Command: "claude-agent-acp"},
		install: "npm install -g @agentclientprotocol/claude-agent-acp", login: "claude-agent-acp --cli auth login",
		asking: []string{"default", "plan"}, keepsFailed: true,
		loads: []string{".mcp.json", ".claude/settings.json", ".claude/settings.local.json"},
		// Without this its models think in silence.
		meta: sdk.Meta{"claudeCode": []byte(`{"options":{"settings":{"showThinkingSummaries":true}}}`)},
	}, {
		name: "codex", label: "Codex", table: table{Command: "codex-acp"},
		install: "npm install -g @agentclientprotocol/codex-acp", login: "codex-acp cli login",
		// In workspace-write it changes the project's files unasked.
		asking: []string{"read-only"}, keepsFailed: true,
		loads: []string{".codex/config.toml", ".codex/hooks.json", ".codex/rules"},
	}, {
		name: "opencode", label: "opencode",
		// Its modes leave asking to its settings. The tools of MCP servers have an underscore in their names.
		table: table{Command: "opencode", Args: []string{"acp"}, Env: map[string]string{
			"OPENCODE_PERMISSION": `{"edit":{"*":"ask"},"bash":{"*":"ask"},"webfetch":"ask","*_*":"ask","plan_enter":"deny","plan_exit":"deny"}`,
		}},
		install: "npm install -g opencode-ai", login: "opencode auth login",
		asking: []string{"build", "plan"}, keepsFailed: true,
		loads: []string{"opencode.json", "opencode.jsonc", ".opencode"},
	}, {
		name: "gemini", label: "Gemini CLI", table: table{Command: "gemini", Args: []string{"--acp"}},
		install: "npm install -g @google/gemini-cli", login: "gemini",
		// It acts on a project's files only once the user has trusted the folder in Gemini CLI itself.
		asking: []string{"default", "plan"}, titleIsCommand: true, hidesExit: true,
	}}
}

// agents returns those that Berth knows, and then the user's own by name.
func (e *Engine) agents() []agent {
	all, tables := knownAgents(), config.Decode[Section](e.Settings.For(contract.Temporary).Values).Agents
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if i := slices.IndexFunc(all, func(a agent) bool { return a.name == string(name) }); i >= 0 {
			all[i] = all[i].with(tables[name])
		} else {
			all = append(all, agent{name: string(name), label: string(name), asking: []string{"default", "ask"}}.with(tables[name]))
		}
	}
	return all
}

// with returns the agent as the user's table changes it.
func (a agent) with(t table) agent {
	if t.Command == "" && t.Args == nil {
		t.Args = a.Args
	}
	env := map[string]string{}
	maps.Copy(env, a.Env)
	maps.Copy(env, t.Env)
	if t.AskMode != "" {
		a.asking = []string{t.AskMode}
	}
	if t.Command != "" {
		a.install = ""
	}
	t.Command, t.Env = cmp.Or(t.Command, a.Command), env
	a.table = t
	return a
}

func (e *Engine) agent(name string) (agent, error) {
	var names []string
	for _, a := range e.agents() {
		if a.name == name {
			return a, nil
		}
		names = append(names, a.name)
	}
	return agent{}, contract.CodeNotFound.Errorf("There is no agent %.80q. Choose one of %s and %s, or add it to config.toml as [agents.NAME].",
		name, strings.Join(names, ", "), contract.BuiltinAgent)
}

// environment is that of whoever asked for the turn. It has none of the keys that Berth stores.
func (a agent) environment(inherited []string) []string {
	env := append([]string{}, inherited...)
	for name, value := range a.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// program returns the path of the agent's program, or says how to get it. A relative path is
// refused, because it would lead into whichever project is open.
func (a agent) program(inherited []string) (string, error) {
	command := a.Command
	if below, inHome := strings.CutPrefix(command, "~/"); inHome {
		home, _ := os.UserHomeDir()
		command = filepath.Join(home, below)
	}
	path, found := proctree.Find(command, a.environment(inherited))
	advice := "give its whole path as the command"
	switch {
	case found:
		return path, nil
	case a.install != "":
		return "", codeMissing.Errorf("%s is not on PATH. Install it with: %s", a.Command, a.install)
	case command == "":
		return "", codeMissing.Errorf("[agents.%s] in config.toml needs a command.", a.name)
	case strings.Contains(command, " "):
		advice = "name only the program as the command, and put the rest in args"
	}
	return "", codeMissing.Errorf("There is no program %q. In [agents.%s] of config.toml, %s.", a.Command, a.name, advice)
}

func (a agent) loginAdvice() string {
	if a.login == "" {
		return "Log in with its own program in a terminal, and retry."
	}
	return fmt.Sprintf("Run `%s` in a terminal, and retry.", a.login)
}

// seconds returns a timeout of config.toml, which is at most a week.
func seconds(set int, otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(min(set, 7*24*60*60))*time.Second, otherwise)
}

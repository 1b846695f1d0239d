package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// subagentBudget is how many bytes of a request the names and descriptions of subagents may take.
const subagentBudget = 8 << 10

// explorer is the subagent that is built in.
func explorer() definition {
	return definition{
		frontMatter: frontMatter{Name: "explore", Description: "Searches and reads the project, and changes nothing.", PermissionMode: "plan"},
		body:        "You explore: search widely, read what matters, and cite paths and line numbers.",
	}
}

// Subagents are those that a task's agent may hand work to.
type Subagents struct{ list []definition }

// Subagents reads a task's. The one that explores is always among them, unless a file replaces it.
func (l *Library) Subagents(task tools.Task) Subagents { return l.siteOf(task).subagents() }

func (s *site) subagents() Subagents {
	c := collection{site: s, kind: kindSubagent}
	for _, in := range s.agentDirs() {
		for _, folder := range []string{"agents", "agent"} {
			c.walk(in, filepath.Join(in.dir, folder), func(path string, isDir bool) bool {
				switch name := nameIn(filepath.Dir(path), path, ""); {
				case isDir:
				case hasExt(path, ".md"):
					c.add(in, path, name, parseDescribed)
				case hasExt(path, ".toml"):
					c.add(in, path, name, parseCodexAgent)
				}
				return true
			})
		}
	}
	list := slices.DeleteFunc(c.list, func(d definition) bool {
		switch {
		case d.Disable || d.Mode == "primary":
			s.skip(kindSubagent, d.Name, d.path, "its front matter says that it is disabled, or is no subagent")
		case d.Name == contract.ShellAgent:
			s.fault(kindSubagent, d.Name, d.path, errors.New("that name marks your own commands in a transcript: choose another"))
		default:
			return false
		}
		return true
	})
	if indexOf(list, explorer().Name) < 0 {
		list = slices.Insert(list, 0, explorer())
	}
	return Subagents{list}
}

func parseCodexAgent(d *definition) error {
	var file struct {
		Name, Description, Model string
		Instructions             string `toml:"developer_instructions"`
		Sandbox                  string `toml:"sandbox_mode"`
	}
	if err := toml.Unmarshal([]byte(d.text), &file); err != nil {
		return fmt.Errorf("it cannot be read: %w", err)
	} else if file.Description == "" {
		return errors.New("it has no description")
	}
	d.Name, d.Description, d.Model, d.body = file.Name, file.Description, file.Model, file.Instructions
	if file.Sandbox == "read-only" {
		d.PermissionMode = "plan"
	}
	return nil
}

// Menu returns a line for each, for a model to choose from. Each starts with a line feed.
func (s Subagents) Menu() string { return strings.Join(menu(s.list, subagentBudget), "") }

// Find returns the one with a name, or the one that explores if the name is empty.
func (s Subagents) Find(name string) (Subagent, error) {
	if i := indexOf(s.list, cmp.Or(strings.TrimSpace(name), explorer().Name)); i >= 0 {
		return Subagent{s.list[i].Name, s.list[i].body, s.list[i].frontMatter}, nil
	}
	return Subagent{}, tools.CodeInvalid.Errorf("there is no subagent %.100q: choose one of%s", name, s.Menu())
}

// A Subagent is a role, and a choice among its parent's tools.
type Subagent struct {
	Name, Prompt string
	front        frontMatter
}

// Keeps reports whether the subagent gets one of its parent's tools. Its file can only take some away.
func (s Subagent) Keeps(tool tools.Tool) bool {
	// A name may have wildcards, and Claude's arguments after it, which are dropped.
	named := func(pattern string) bool {
		pattern, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(pattern)), "(")
		name := strings.ToLower(tool.Name)
		fits, _ := path.Match(pattern, name)
		return fits || strings.HasPrefix(name, pattern+"__")
	}
	on := true
	for pattern, value := range s.front.Tools.switches {
		if named(pattern) && value && pattern != "*" {
			on = true
			break
		}
		on = on && (value || !named(pattern))
	}
	denied := s.front.Permission.Value == "deny"
	for pair := range slices.Chunk(s.front.Permission.Content, 2) { // as in opencode, the last that fits counts
		if len(pair) == 2 && (named(pair[0].Value) || pair[0].Value == "edit" && tool.Effect == tools.Write) {
			denied = deniesAll(pair[1])
		}
	}
	return on && !denied && !slices.ContainsFunc(s.front.DisallowedTools, named) &&
		(s.front.Tools.only == nil || slices.ContainsFunc(s.front.Tools.only, named)) &&
		(s.front.PermissionMode != "plan" || tool.Effect == tools.Read)
}

// deniesAll reports whether one of opencode's permissions, which is a word or a map of patterns to words, allows no call.
func deniesAll(permission *yaml.Node) bool {
	var patterns map[string]string
	if permission.Decode(&patterns) != nil {
		return permission.Value == "deny"
	}
	words := slices.Collect(maps.Values(patterns))
	return patterns["*"] == "deny" && !slices.Contains(words, "allow") && !slices.Contains(words, "ask")
}

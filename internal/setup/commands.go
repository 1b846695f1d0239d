package setup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// maxIssued is how many prompts with embedded shell are remembered.
const maxIssued = 32

// commands returns the Markdown commands. One in a subfolder is named folder:file.
func (s *site) commands() []definition {
	c := collection{site: s, kind: kindCommand}
	for _, in := range s.agentDirs() {
		folders := []string{"commands", "command"}
		if in.agent == codex {
			folders = []string{"prompts"}
		}
		for _, folder := range folders {
			top := filepath.Join(in.dir, folder)
			c.walk(in, top, func(path string, isDir bool) bool {
				if !isDir && hasExt(path, ".md") {
					c.add(in, path, nameIn(top, path, ":"), parseCommand)
				} else if !isDir {
					c.skip(kindCommand, filepath.Base(path), path, "a command is a file whose name ends in .md")
				}
				return true
			})
		}
	}
	return c.list
}

func parseCommand(d *definition) (err error) {
	if d.frontMatter, d.body, err = split(d.text); err == nil && d.body == "" {
		err = errors.New("it has no prompt after its front matter")
	}
	heading, _, _ := strings.Cut(strings.TrimLeft(d.body, "# "), "\n")
	d.Name, d.Description = "", cmp.Or(d.Description, heading) // the file's name is the command's
	return err
}

// Commands lists a task's Markdown commands, then the skills that the user may call.
func (l *Library) Commands(task tools.Task) (list []commands.Command) {
	const maxHelp = 120
	s := l.siteOf(task)
	add := func(d definition, isSkill bool) {
		info := contract.CommandInfo{Name: d.Name, Argument: shorten(oneLine(cmp.Or(d.Hint, "[TEXT]")), maxName), Help: shorten(d.Description, maxHelp)}
		list = append(list, commands.Command{CommandInfo: info, Run: func(_ context.Context, call commands.Call) (contract.Outcome, error) {
			template := template{text: d.body, fromZero: isSkill || d.agentDir.agent == claude, dir: d.folder()}
			e := template.expand(call.Argument)
			if isSkill {
				e.prompt = tools.Paragraphs("Follow the skill "+d.Name+":", e.prompt, d.filesNote())
			} else if e.prompt == "" {
				return contract.Outcome{}, contract.CodeInvalidParams.Errorf("its prompt would be empty: type something after its name")
			}
			if d.agentDir.root != "" {
				e.prompt = commands.EscapeMentions(e.prompt, call.Argument)
			}
			l.remember(e)
			return contract.Outcome{Prompt: e.prompt}, nil
		}})
	}
	for _, d := range s.commands() {
		add(d, false)
	}
	for _, d := range s.skills() {
		if d.UserInvocable == nil || *d.UserInvocable {
			add(d, true)
		}
	}
	return list
}

func (l *Library) remember(e expansion) {
	if len(e.shell) == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.issued = append(l.issued[max(len(l.issued)-maxIssued+1, 0):], e)
}

// Embedded returns the shell commands that go with a prompt, for its turn to run like any others
// before it asks the model. Only a prompt that starts with what a command has just produced has
// any, so text that is typed, pasted or piped never runs.
func (l *Library) Embedded(prompt string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range slices.Backward(l.issued) {
		if strings.HasPrefix(strings.TrimSpace(prompt), e.prompt) {
			return e.shell
		}
	}
	return nil
}

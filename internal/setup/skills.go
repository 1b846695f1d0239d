package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const (
	skillFile = "SKILL.md"
	// skillBudget is how many bytes of a request the names and descriptions of skills may take.
	skillBudget = 8 << 10
	// maxListedFiles is how many of a skill's files are named when it is loaded.
	maxListedFiles = 50
)

func (s *site) skills() []definition {
	c := collection{site: s, kind: kindSkill}
	for _, in := range s.agentDirs() {
		for _, folder := range []string{"skills", "skill"} {
			top := filepath.Join(in.dir, folder)
			c.walk(in, top, func(path string, isDir bool) bool {
				switch file := filepath.Join(path, skillFile); {
				case isDir && exists(file):
					c.add(in, file, filepath.Base(path), parseDescribed)
					return false
				case !isDir && (strings.EqualFold(filepath.Base(path), skillFile) || filepath.Dir(path) == top && hasExt(path, ".md")):
					c.skip(kindSkill, nameIn(top, path, "/"), path, "a skill is a folder with a file named "+skillFile)
				}
				return true
			})
		}
	}
	return c.list
}

// forModel returns the skills that a model may choose by itself.
func forModel(skills []definition) []definition {
	return slices.DeleteFunc(slices.Clone(skills), func(d definition) bool { return d.OnlyUser })
}

type skillArgs struct {
	Name string `json:"name,omitempty" alias:"skill,command" jsonschema_description:"The skill. Without it, all are listed with their whole descriptions."`
	File string `json:"file,omitempty" alias:"path" jsonschema_description:"One of its other files to read, as a path from its folder."`
}

// Tools implements [tools.Source], with the tool that loads skills. With no skills there is none.
func (l *Library) Tools(_ context.Context, task tools.Task) ([]tools.Tool, error) {
	skills := l.siteOf(task).skills()
	if len(skills) == 0 {
		return nil, nil
	}
	return []tools.Tool{skillTool(skills)}, nil
}

func skillTool(skills []definition) tools.Tool {
	offered := forModel(skills)
	lines := menu(offered, skillBudget)
	description := "Load a skill: the user's instructions for one kind of work. When one fits the request, load it first, and follow it." + strings.Join(lines, "")
	if more := len(offered) - len(lines); more > 0 {
		description += fmt.Sprintf("\nand %d more.", more)
	}
	tool := tools.Define("Skill", tools.Read, contract.CardRead, description, func(_ context.Context, call tools.Call, args skillArgs) (tools.Action, error) {
		name := strings.TrimPrefix(strings.TrimSpace(args.Name), "/")
		i := indexOf(skills, name)
		switch {
		case name == "":
			return answer("all skills", "Skills:"+strings.Join(menu(offered, maxText), "")), nil
		case i < 0:
			return tools.Action{}, tools.CodeInvalid.Errorf("there is no skill %.100q: call Skill with no name to list them", name)
		case args.File != "":
			return skills[i].prepareFile(call, args.File)
		case skills[i].OnlyUser:
			return tools.Action{}, tools.CodeInvalid.Errorf("only the user may start this skill, with /%s", skills[i].Name)
		}
		action := answer(skills[i].Name, strings.ReplaceAll(skills[i].body, skillDirVariable, skills[i].folder()))
		action.Note = skills[i].filesNote()
		return action, nil
	})
	tool.Hidden = len(offered) == 0
	return tool
}

func answer(subject, text string) tools.Action {
	return tools.Action{Subject: subject, Run: func(context.Context) (tools.Result, error) { return tools.Result{Text: text}, nil }}
}

func (d definition) folder() string { return filepath.Dir(d.path) }

// filesNote tells a model where a skill is, and what other files it has, if it has any.
func (d definition) filesNote() string {
	var names []string
	d.agentDir.walk(d.folder(), func(path string, isDir bool) bool {
		if !isDir && path != d.path && len(names) < maxListedFiles {
			names = append(names, nameIn(d.folder(), path, "/")+filepath.Ext(path))
		}
		return len(names) < maxListedFiles
	}, func(string, error) {}) // what cannot be listed cannot be read either
	if names == nil {
		return ""
	}
	return fmt.Sprintf("The skill %s is in %s. Read its files with the Skill tool's file argument: %s", d.Name, d.folder(), strings.Join(names, ", "))
}

// prepareFile reads a file that is inside the skill's folder. That needs no approval, even at home.
func (d definition) prepareFile(call tools.Call, name string) (tools.Action, error) {
	action := tools.Action{Subject: d.Name + ": " + name}
	place, err := files.Scope{Project: d.folder()}.Resolve(name)
	if err != nil || place.Root != files.Workspace {
		return action, tools.CodeInvalid.Errorf("%.200s is not in the skill's folder: use Read", name)
	}
	if inProject, err := call.Resolve(place.Path); err == nil && inProject.Root == files.Workspace {
		action.Place = inProject // so that the user's rules about its path apply
	}
	action.Run = func(context.Context) (tools.Result, error) {
		doc, err := d.agentDir.read(place.Path)
		result := tools.Result{Text: doc.text}
		if err != nil {
			return result, tools.Cannot("read", place, err)
		} else if doc.cut {
			result.Note = "The file goes on: Read the rest from " + place.Path
		}
		return result, nil
	}
	return action, nil
}

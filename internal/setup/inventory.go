package setup

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// Inventory is an [inventory.Source] for all that the library reads.
func (l *Library) Inventory(_ context.Context, task tools.Task) []contract.ContextEntry {
	in := l.Instructions(task)
	s, entries := in.site, in.entries()
	commands, skills := s.commands(), s.skills()
	// A task with no project has no tools, and so its model is told of no skill or subagent.
	hasTools := len(s.folders) > 0

	offered := menuEntries(kindSkill, forModel(skills), skillBudget)
	if hasTools && len(offered) > 0 {
		entries = append(entries, contract.ContextEntry{Kind: "tool", Name: "Skill", Tokens: inventory.ToolTokens(skillTool(nil).Tool)})
	}
	for _, d := range skills {
		entry := d.entry(kindSkill, "only you can call it")
		if i := slices.IndexFunc(offered, func(e contract.ContextEntry) bool { return e.Name == d.Name }); i >= 0 && hasTools {
			entry = offered[i]
		}
		if l.reserved(d.Name) || indexOf(commands, d.Name) >= 0 {
			entry.Note = notes(entry.Note, "/"+d.Name+" is another command")
		}
		entries = append(entries, entry)
	}
	for _, d := range commands {
		if l.reserved(d.Name) {
			s.skip(kindCommand, d.Name, d.path, "Berth has a /"+d.Name+" of its own: rename the file")
		} else {
			entries = append(entries, d.entry(kindCommand, ""))
		}
	}
	if hasTools {
		entries = append(entries, menuEntries(kindSubagent, s.subagents().list, subagentBudget)...)
	}
	s.skipSettings()
	return append(entries, s.skipped...)
}

// skipSettings names Claude Code's files of settings that have rules or hooks. Their owner counts on those.
func (s *site) skipSettings() {
	for _, in := range s.agentDirs() {
		if in.agent != claude {
			continue
		}
		for _, name := range []string{"settings.json", "settings.local.json"} {
			var settings struct{ Permissions, Hooks map[string]json.RawMessage }
			doc, err := in.read(filepath.Join(in.dir, name))
			if err == nil && json.Unmarshal([]byte(doc.text), &settings) == nil && len(settings.Permissions)+len(settings.Hooks) > 0 {
				s.skip(kindSettings, name, doc.path, "Berth's agent does not follow its permissions or hooks: put the rules in allow and deny in config.toml")
			}
		}
	}
}

func (l *Library) reserved(name string) bool { return l.Reserved != nil && l.Reserved(name) }

func (in *Instructions) entries() (entries []contract.ContextEntry) {
	for _, file := range in.standing {
		note := notes(file.whose, file.loss(file.name))
		entries = append(entries, contract.ContextEntry{Kind: kindInstructions, Name: file.name, Source: file.path, Tokens: inventory.Tokens(file.String()), Note: note})
	}
	for _, r := range in.scoped {
		entries = append(entries, contract.ContextEntry{Kind: kindInstructions, Name: in.nameOf(r.path), Source: r.path, Note: "arrives with work on " + strings.Join(r.patterns, ", ")})
	}
	return entries
}

// menuEntries gives each definition the cost of its line in a menu.
func menuEntries(kind string, list []definition, budget int) (entries []contract.ContextEntry) {
	lines := menu(list, budget)
	for i, d := range list {
		entry := d.entry(kind, "past the budget, so not named in requests")
		if i < len(lines) {
			if entry = d.entry(kind, ""); !strings.HasSuffix(lines[i], d.Description) {
				entry = d.entry(kind, "its description is shortened to fit the budget")
			}
			entry.Tokens = inventory.Tokens(lines[i])
		}
		entries = append(entries, entry)
	}
	return entries
}

func (d definition) entry(kind, note string) contract.ContextEntry {
	entry := contract.ContextEntry{Kind: kind, Name: d.Name, Source: d.path, Note: notes(note, d.ignored(), d.loss(filepath.Base(d.path)))}
	if kind == kindCommand {
		entry.Name = "/" + d.Name
	}
	return entry
}

func notes(texts ...string) string {
	return strings.TrimSuffix(strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "; "), ".")
}

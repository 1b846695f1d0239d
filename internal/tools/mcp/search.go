package mcp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

const (
	searchName = "ToolSearch"
	// defaultBudget is the tokens of tools that a request holds unasked. maxOffered bounds their
	// number, because some model servers take only 128 in all.
	defaultBudget = 5000
	maxOffered    = 60
	// maxFound is how many tools a search by words loads, and maxLoaded how many stay loaded.
	maxFound  = 5
	maxLoaded = 30
	// maxIndex is the bytes of tools' names in the search's description.
	maxIndex = 2000

	// loadedTable has the names of the tools that a task has loaded, the latest last.
	loadedTable storage.SessionTable[[]string] = "mcpLoaded"
)

// A toolGroup is one server's tools.
type toolGroup struct {
	slug  string
	tools tools.Set
	// searched says that they did not fit the budget, and so are hidden until they are loaded.
	searched bool
}

func (g toolGroup) tokens() int { return inventory.ToolTokens(g.tools.Offer(contract.ModeAgent)...) }

// offer returns a group for each entry, and the search if any is needed. Small servers are offered
// whole for as long as they fit the budget.
func (s *Service) offer(task tools.Task, entries []entry) (groups []*toolGroup, search tools.Set) {
	if len(entries) == 0 {
		return nil, nil
	}
	for _, e := range entries {
		groups = append(groups, &toolGroup{slug: e.slug, tools: s.toolsOf(e)})
	}
	tokens := cmp.Or(config.Decode[spec.Section](s.Settings.For(task.Session.Group).Values).Budget, defaultBudget)
	count := maxOffered
	var searched []*toolGroup
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b *toolGroup) int { return a.tokens() - b.tokens() }) {
		if g.searched = g.tokens() > tokens || len(g.tools) > count; g.searched {
			searched = append(searched, g)
		} else {
			tokens, count = tokens-g.tokens(), count-len(g.tools)
		}
	}
	if len(searched) == 0 {
		return groups, nil
	}
	loaded, _ := storage.Read(s.Store, func(tx *storage.Tx) (names []string, err error) { // unread, they are searched for again
		names, _, err = loadedTable.Get(tx, task.Session.ID, "")
		return names, err
	})
	for _, g := range searched {
		for i := range g.tools {
			g.tools[i].Hidden = !slices.Contains(loaded, g.tools[i].Name)
		}
	}
	return groups, tools.Set{s.searchTool(searched)}
}

type searchArgs struct {
	Query string `json:"query" alias:"q,keywords,name" jsonschema_description:"A few words for what you need, or the names of tools."`
}

func (s *Service) searchTool(groups []*toolGroup) tools.Tool {
	var all tools.Set
	description := "Find more tools, and load them so that you can call them. These MCP servers have them:"
	for _, g := range groups {
		all = append(all, g.tools...)
		description += "\n" + g.index(maxIndex/len(groups))
	}
	return tools.Define(searchName, tools.Own, contract.CardSearch, description, func(_ context.Context, call tools.Call, args searchArgs) (tools.Action, error) {
		return tools.Action{Subject: args.Query, Run: func(context.Context) (tools.Result, error) {
			found := rank(all, args.Query)
			if len(found) == 0 {
				return tools.Result{Text: "No tool matches.", Summary: "no tools", Note: "Try other words, or a server's name."}, nil
			}
			var names, lines []string
			for _, tool := range found {
				summary, _, _ := strings.Cut(tool.Description, "\n")
				names, lines = append(names, tool.Name), append(lines, fmt.Sprintf("%s: %.200s", tool.Name, summary))
			}
			return tools.Result{
				Text: strings.Join(lines, "\n"), Summary: english.Plural(len(found), "tool", ""), Note: "These are loaded now.",
			}, s.load(call.Session.ID, names)
		}}, nil
	})
}

// index names a group, with as many of its tools as fit in size bytes.
func (g toolGroup) index(size int) string {
	var names []string
	for _, tool := range g.tools {
		name := strings.TrimPrefix(tool.Name, toolName(g.slug, ""))
		if size -= len(name) + 2; size < 0 {
			names = append(names, "…")
			break
		}
		names = append(names, name)
	}
	return fmt.Sprintf("%s (%d): %s", g.slug, len(g.tools), strings.Join(names, ", "))
}

func (s *Service) load(sessionID string, names []string) error {
	defer s.revision.Add(1)
	return s.Store.Update(func(tx *storage.Tx) error {
		loaded, _, err := loadedTable.Get(tx, sessionID, "")
		if err != nil {
			return err
		}
		loaded = append(slices.DeleteFunc(loaded, func(name string) bool { return slices.Contains(names, name) }), names...)
		return loadedTable.Put(tx, sessionID, "", loaded[max(0, len(loaded)-maxLoaded):])
	})
}

// rank returns the tools that a query names, if it has nothing but names. Otherwise it returns the
// few that best match its words: a rare word counts for more, and so does one in a tool's name.
func rank(all tools.Set, query string) (found tools.Set) {
	query = strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%.2000s", query), "select:"))
	given := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	named := map[string]bool{}
	for _, tool := range all {
		for _, word := range given {
			if name := strings.ToLower(tool.Name); name == word || strings.HasSuffix(name, "__"+word) {
				found, named[word] = append(found, tool), true
				break
			}
		}
	}
	if len(named) == len(given) {
		return found[:min(len(found), maxLoaded)]
	}
	scores := map[string]float64{}
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		word = cmp.Or(strings.TrimSuffix(word, "s"), word)
		weights := map[string]float64{}
		for _, tool := range all {
			if strings.Contains(strings.ToLower(strings.TrimPrefix(tool.Name, "mcp__")), word) {
				weights[tool.Name] = 3
			} else if strings.Contains(strings.ToLower(tool.Description), word) {
				weights[tool.Name] = 1
			}
		}
		for name, weight := range weights {
			scores[name] += weight / math.Sqrt(float64(len(weights)))
		}
	}
	found = slices.DeleteFunc(slices.Clone(all), func(tool tools.Tool) bool { return scores[tool.Name] == 0 })
	slices.SortStableFunc(found, func(a, b tools.Tool) int {
		return cmp.Or(cmp.Compare(scores[b.Name], scores[a.Name]), len(a.Name)-len(b.Name))
	})
	return found[:min(len(found), maxFound)]
}

// Inventory is an [inventory.Source]. It goes by what each server offered when it last ran.
func (s *Service) Inventory(_ context.Context, task tools.Task) (report []contract.ContextEntry) {
	entries := s.entries(placeOf(task))
	groups, search := s.offer(task, usable(entries))
	for _, e := range entries {
		status := e.status()
		row := contract.ContextEntry{Kind: "MCP server", Name: e.name, Source: e.source, Note: Counts(status), Broken: e.barred == contract.MCPBroken}
		if e.server == nil {
			row.Note, row.Skipped = "", cmp.Or(e.why, "it is turned off")
		} else {
			if row.Tokens = groups[0].tokens(); groups[0].searched {
				row.Note += "; past the budget, so found by " + searchName
			}
			row.Note, groups = cmp.Or(status.Problem, row.Note, "nothing known yet: berth mcp list starts it"), groups[1:]
			if status.Problem != "" && status.Tools == 0 {
				row.Note, row.Skipped, row.Broken = "", status.Problem, status.State == contract.MCPFailed
			}
		}
		report = append(report, row)
	}
	for _, tool := range search {
		report = append(report, contract.ContextEntry{Kind: "MCP server", Name: tool.Name, Tokens: inventory.ToolTokens(tool.Tool), Note: "finds the tools that are past the budget"})
	}
	return report
}

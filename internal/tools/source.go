package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A Source lists tools. Package toolstest checks that one keeps this contract.
type Source interface {
	// Tools returns the task's tools, in the same order each time, so that providers can cache
	// them. It is called concurrently, and never at launch. With an error it may return some.
	// The user is shown each line of the error after "The model got", as in "no tools from X".
	Tools(context.Context, Task) ([]Tool, error)
}

// A Changing source's tools may change during a turn.
type Changing interface {
	// Revision grows whenever they may have. It is asked before every request, and so must be quick.
	Revision() uint64
}

// Revision returns a number that grows whenever the tools of any of the sources may have changed.
func Revision(sources ...Source) (sum uint64) {
	for _, source := range sources {
		if changing, ok := source.(Changing); ok {
			sum += changing.Revision()
		}
	}
	return sum
}

// A Set is a list of tools with different names. It is the simplest [Source].
type Set []Tool

// Tools implements [Source].
func (s Set) Tools(context.Context, Task) ([]Tool, error) { return slices.Clone(s), nil }

// Gather lists the tools of all sources. Of two with one name, the first counts. A source that
// fails costs only its own tools, so the set is good even with an error.
func Gather(ctx context.Context, task Task, sources ...Source) (Set, error) {
	var set Set
	var errs []error
	taken := map[string]bool{}
	for _, source := range sources {
		list, err := source.Tools(ctx, task)
		errs = append(errs, err)
		for _, tool := range list {
			if !taken[tool.Name] {
				taken[tool.Name], set = true, append(set, tool)
			}
		}
	}
	return set, errors.Join(errs...)
}

// Offer describes the tools that a model in this mode is told of.
func (s Set) Offer(mode contract.Mode) (offered []contract.Tool) {
	for _, tool := range s {
		if !tool.Hidden && tool.Effect.AllowedIn(mode) {
			offered = append(offered, tool.Tool)
		}
	}
	return offered
}

// Terse returns the essential tools, each with one sentence and its essential arguments.
func (s Set) Terse() (terse Set) {
	type property struct {
		Type string `json:"type"`
	}
	for _, tool := range s {
		if len(tool.essential) == 0 {
			continue
		}
		properties := map[string]property{}
		for _, name := range tool.essential {
			properties[name] = property{gjson.GetBytes(tool.Parameters, "properties."+name+".type").Str}
		}
		tool.Description, _, _ = strings.Cut(tool.Description, ". ")
		tool.Parameters = plainjson.Raw(struct {
			Type       string              `json:"type"`
			Properties map[string]property `json:"properties"`
			Required   []string            `json:"required"`
		}{"object", properties, tool.essential})
		terse = append(terse, tool)
	}
	return terse
}

// Find returns the tool with this name, or failing that, the only one whose name differs just in
// case and separators. Otherwise it returns a stand-in, whose calls fail and name the real tools.
func (s Set) Find(name string) Tool {
	var alike []Tool
	var names []string
	for _, tool := range s {
		if tool.Name == name {
			return tool
		}
		if fold(tool.Name) == fold(name) {
			alike = append(alike, tool)
		}
		if !tool.Hidden {
			names = append(names, tool.Name)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	return Tool{Tool: contract.Tool{Name: name}, Effect: Own, Prepare: func(context.Context, Call) (Action, error) {
		return Action{}, CodeNoTool.Errorf("there is no tool %.100q: the tools are %.1000s", name, strings.Join(names, ", "))
	}}
}

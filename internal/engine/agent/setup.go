package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/setup"
	"github.com/berth/berth/internal/setup/inventory"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// maxCommandWords is how many words of a command are looked at for the folders that it works in.
const maxCommandWords = 32

// addSetup adds the user's instructions and subagents to the briefing.
func (r *run) addSetup(task tools.Task) {
	b, instructions := &r.briefing, r.Setup.Instructions(task)
	b.instructions, b.notices = instructions.String(), instructions.Notices()
	if task.Session.Group == contract.Temporary {
		return
	}
	if r.subagent != nil {
		r.subagent.cast(b)
	} else {
		b.callable = append(b.callable, r.delegate(r.Setup.Subagents(task)))
	}
	b.callable, b.tools = r.withInstructions(b.callable, instructions), b.callable.Offer(b.taskMode)
}

// withInstructions returns tools whose results bring the instructions of the places that they work in.
// Those go into the conversation, so the briefing stays cached, and they come again after a compaction.
func (r *run) withInstructions(set tools.Set, instructions *setup.Instructions) tools.Set {
	for i, tool := range set {
		set[i].Prepare = func(ctx context.Context, call tools.Call) (tools.Action, error) {
			action, err := tool.Prepare(ctx, call)
			if run := action.Run; run != nil && (action.Place.Root == files.Workspace || action.Command != "") {
				action.Run = func(ctx context.Context) (tools.Result, error) {
					result, err := run(ctx)
					result.Note = tools.Paragraphs(result.Note, instructions.Arriving(pathsOf(call.Task, action.Access), r.history.hasResult))
					return result, err
				}
			}
			return action, err
		}
	}
	return set
}

// pathsOf returns the paths that a call works on. For a command they are a guess from its words.
func pathsOf(task tools.Task, access tools.Access) (paths []string) {
	if access.Command == "" {
		return []string{access.Place.Path}
	}
	words := strings.Fields(access.Command)
	for _, word := range words[:min(len(words), maxCommandWords)] {
		if place, err := task.Resolve(strings.Trim(word, `"'();&`)); err == nil && place.Root == files.Workspace {
			paths = append(paths, place.Path)
		}
	}
	return paths
}

// hasResult reports whether the model has a text before it, in the result of some call.
func (h *history) hasResult(text string) bool {
	return slices.ContainsFunc(h.steps, func(s step) bool {
		return slices.ContainsFunc(s.Calls, func(c provider.Call) bool { return strings.Contains(c.Result, text) })
	})
}

// runEmbedded runs the shell commands that /commands have embedded in the prompts which wait for
// a reply, as calls that the model might have made. A subagent's prompt is not the user's.
func (r *run) runEmbedded() (done bool, err error) {
	var reply provider.Reply
	for _, prompt := range r.history.unanswered {
		for _, command := range r.Setup.Embedded(prompt) {
			args := struct {
				Command string `json:"command"`
			}{command}
			reply.Calls = append(reply.Calls, provider.Call{Name: contract.ToolBash, Args: string(plainjson.Raw(args))})
		}
	}
	if len(reply.Calls) == 0 || r.subagent != nil {
		return false, nil
	}
	return r.runCalls(reply)
}

// Inventory returns an [inventory.Source] for the agent's system prompt, and for the tools of
// these sources, which must start no program.
func (a *Agent) Inventory(sources ...tools.Source) inventory.Source {
	return func(ctx context.Context, task tools.Task) []contract.ContextEntry {
		set, _ := tools.Gather(ctx, task, sources...) // a source reports its own faults
		// The subagents' lines are counted with the subagents.
		b := newBriefing(task.Session, a.Shell(), append(set, new(run).delegate(setup.Subagents{})))
		entries := []contract.ContextEntry{{Kind: "system prompt", Name: "Berth's own", Tokens: inventory.Tokens(b.system())}}
		for _, tool := range b.tools {
			entries = append(entries, contract.ContextEntry{Kind: "tool", Name: tool.Name, Tokens: inventory.ToolTokens(tool)})
		}
		return entries
	}
}

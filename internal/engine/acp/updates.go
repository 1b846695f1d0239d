package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools"
)

// updated takes one update of the agent's turn. Kinds that it does not know are ignored.
func (r *run) updated(kind string, update gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return
	}
	r.silence.Reset(r.patience())
	switch kind {
	case "agent_message_chunk":
		if text := textOf(update.Get("content")); r.modelFailed {
			r.modelError = fmt.Sprintf("%.10000s", r.modelError+text)
		} else {
			r.say(update.Get("messageId").Str, text)
		}
	case "agent_thought_chunk":
		r.think(textOf(update.Get("content")))
	case "tool_call", "tool_call_update":
		r.updateCall(decode[sdk.ToolCallUpdate](update), kind == "tool_call")
	case "plan":
		r.plan(decode[sdk.SessionUpdatePlan](update).Entries)
	case "usage_update":
		r.meter.update(decode[sdk.SessionUsageUpdate](update))
	case "notice":
		if text := tools.Paragraphs(update.Get("title").Str, update.Get("description").Str); r.modelFailed {
			r.modelError = text
		} else if !slices.Contains(r.session.noticed, text) { // Codex repeats its warnings in each turn
			r.session.noticed = append(r.session.noticed[max(0, len(r.session.noticed)-maxNotices):], text)
			r.notify(fmt.Sprintf("%s: %.1000s", r.session.label, strings.Join(strings.Fields(text), " ")))
		}
	case "current_mode_update", "config_option_update":
		r.followSettings()
	case "session_info_update":
		// Codex gives its model's error as a reply, and ends the turn as if all were well.
		r.modelFailed = r.modelFailed || update.Get("_meta.codex.threadStatus.type").Str == "systemError"
	}
	if r.fault != nil {
		r.session.end(r.fault)
	}
}

// followSettings records a mode that the agent has gone into by itself, so that the toolbar shows it.
func (r *run) followSettings() {
	mode, model := r.session.settings()
	if r.model = model.current; mode.current == r.mode {
		return
	}
	chosen := mode.current
	if r.mode = chosen; chosen == r.session.askingMode(mode.options) {
		chosen = ""
	}
	r.fault = cmp.Or(r.fault, r.turn.SetAgentMode(chosen))
}

// textOf returns a content block's text, or a few words in the place of what is none.
func textOf(block gjson.Result) string {
	switch kind := block.Get("type").Str; kind {
	case "text", "":
		return block.Get("text").Str
	case "resource_link":
		return block.Get("uri").Str
	case "resource":
		return cmp.Or(block.Get("resource.text").Str, block.Get("resource.uri").Str)
	default:
		return fmt.Sprintf("[%.20s]", kind)
	}
}

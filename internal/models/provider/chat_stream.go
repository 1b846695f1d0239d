package provider

import (
	"cmp"
	"encoding/json"
)

var chatOutcomes = map[string]outcome{
	"stop": done, "end_turn": done, "stop_sequence": done, "eos": done, "eos_token": done,
	"tool_calls": calling, "function_call": calling, "tool_use": calling,
	"length": outputLimit, "max_tokens": outputLimit,
	"model_length": windowFull, "model_context_window_exceeded": windowFull,
	"content_filter": withheld, "refusal": withheld, "sensitive": withheld,
	"error": gaveUp, "network_error": gaveUp, "insufficient_system_resource": gaveUp,
}

type chatChunk struct {
	Choices []struct {
		Delta        chatDelta
		FinishReason string     `json:"finish_reason"`
		Usage        *chatUsage // Moonshot has it here.
	}
	Usage *chatUsage
}

type chatDelta struct {
	Content          chatContent
	Refusal          string
	ReasoningContent string `json:"reasoning_content"`
	Reasoning        string
	Details          []Detail        `json:"reasoning_details"`
	Calls            []chatCallDelta `json:"tool_calls"`
}

type chatCallDelta struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
	Extra *json.RawMessage `json:"extra_content"`
}

// chatContent is a string, or from Mistral a list of parts.
type chatContent []struct {
	Text     string
	Thinking chatContent
}

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = make(chatContent, 1)
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	type parts chatContent
	return decodeEvent(data, (*parts)(c))
}

// arguments are a piece of a JSON text in a string, or from some servers the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return decodeEvent(data, (*string)(a))
}

type chatUsage struct {
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	Total         int64 `json:"total_tokens"`
	Cached        int64 `json:"cached_tokens"`
	CacheHits     int64 `json:"prompt_cache_hit_tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens"`

	PromptDetails     tokenDetails `json:"prompt_tokens_details"`
	CompletionDetails tokenDetails `json:"completion_tokens_details"`
}

// tokenDetails are the parts of a count of tokens, in both of OpenAI's APIs.
type tokenDetails struct {
	Cached     int64 `json:"cached_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Reasoning  int64 `json:"reasoning_tokens"`
}

func (d *chatDialect) decode(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		if d.out.reason == "" { // Some servers give no reason.
			d.finish("stop")
		}
		return true, nil
	}
	var chunk chatChunk
	if err := decodeEvent(data, &chunk); err != nil {
		return false, err
	}
	for _, choice := range chunk.Choices {
		d.take(choice.Delta)
		if choice.FinishReason != "" {
			d.finish(choice.FinishReason)
		}
		chunk.Usage = cmp.Or(chunk.Usage, choice.Usage)
	}
	if u := chunk.Usage; u != nil && u.Prompt+u.Completion > 0 {
		d.out.usage = usage{
			input:      u.Prompt,
			cacheRead:  cmp.Or(u.PromptDetails.Cached, u.Cached, u.CacheHits),
			cacheWrite: cmp.Or(u.PromptDetails.CacheWrite, u.CacheCreation),
			output:     max(u.Completion, u.Total-u.Prompt), // xAI counts reasoning only in the total.
			reasoning:  u.CompletionDetails.Reasoning,
		}
	}
	return false, nil
}

func (d *chatDialect) take(delta chatDelta) {
	if delta.ReasoningContent == "" && delta.Reasoning != "" {
		d.out.state.Channel = inReasoning
	}
	d.out.addThinking(cmp.Or(delta.ReasoningContent, delta.Reasoning))
	d.details.add(delta.Details)
	for _, part := range delta.Content {
		for _, thought := range part.Thinking {
			d.out.state.Channel = inParts
			d.out.addThinking(thought.Text)
		}
		d.content.write(part.Text)
	}
	if delta.Refusal != "" {
		d.out.addText(delta.Refusal)
		d.out.finish("refusal", chatOutcomes)
	}
	for _, call := range delta.Calls {
		d.addToCall(call)
	}
}

func (d *chatDialect) finish(reason string) {
	d.content.flush()
	if d.out.outcome != withheld {
		d.out.finish(reason, chatOutcomes)
	}
	d.out.state.Blocks = nil
	// Only the results of calls need the details, and not if reasoning_content has it all.
	if len(d.out.calls) > 0 && (d.out.state.Channel != inReasoningContent || !d.details.onlyRepeat(d.out.thinking.String())) {
		d.out.state.Details = d.details.joined
	}
}

func (d *chatDialect) addToCall(delta chatCallDelta) {
	call, name, args := d.out.callAt(delta.Index), delta.Function.Name, string(delta.Function.Arguments)
	if call == nil && delta.ID+name+args == "" {
		return
	}
	if call == nil || call.endedBy(delta.ID, name, args) {
		call = d.out.openCall(delta.Index, "", Call{})
	}
	call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, name)
	d.out.addArgs(call, args)
	if delta.Extra != nil {
		call.Signature = *delta.Extra
	}
}

// endedBy reports whether a delta with this call's index starts another call. Some servers
// leave the index out, repeat the name, or make up a new id with each piece of one call.
func (c *pendingCall) endedBy(id, name, args string) bool {
	if name == "" || c.Name == "" {
		return false
	}
	if name != c.Name {
		return true
	}
	newID := id != "" && id != c.ID
	return json.Valid(c.args) && (newID || args != "") || len(c.args) == 0 && newID
}

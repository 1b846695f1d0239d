package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"
	"charm.land/fantasy/providers/openaicompat"
	sdk "github.com/openai/openai-go/v3"
)

// openAIDialect speaks chat completions. It joins tool calls itself, because fantasy tells
// them apart only by an index, which some servers leave out or repeat.
type openAIDialect struct {
	official bool

	started bool
	reason  fantasy.FinishReason
	usage   fantasy.Usage
	calls   []*openAICall
	details []Detail
}

type openAICall struct {
	Call
	index int64
	args  []byte
}

func (d *openAIDialect) prepare(client *http.Client, r Request, call *fantasy.Call) (fantasy.Provider, error) {
	options := &openaicompat.ProviderOptions{ExtraBody: map[string]any{}}
	if thinkingBudget(r.Thinking) > 0 {
		options.ReasoningEffort = new(openai.ReasoningEffort(r.Thinking))
	}
	if d.official && r.CacheKey != "" {
		options.ExtraBody["prompt_cache_key"] = r.CacheKey
	}
	call.ProviderOptions = fantasy.ProviderOptions{openaicompat.Name: options}
	return openaicompat.New(
		openaicompat.WithBaseURL(standInURL), openaicompat.WithAPIKey(standInKey), openaicompat.WithHTTPClient(client),
		openaicompat.WithLanguageModelOptions(
			openai.WithLanguageModelStreamUsageFunc(d.chunk),
			openai.WithLanguageModelToPromptFunc(func(p fantasy.Prompt, name, model string) ([]sdk.ChatCompletionMessageParamUnion, []fantasy.CallWarning) {
				messages, warnings := openaicompat.ToPromptFunc(p, name, model)
				restoreExtras(messages, r.Messages)
				return messages, warnings
			}),
		),
	)
}

// assistant gives back the reasoning behind tool calls, without which DeepSeek and Kimi
// refuse their results.
func (d *openAIDialect) assistant(m Message) (parts []fantasy.MessagePart) {
	if !d.official && m.Thinking != "" && len(m.Calls) > 0 {
		parts = append(parts, fantasy.ReasoningPart{Text: m.Thinking})
	}
	return appendCalls(appendText(parts, m.Text), m.Calls...)
}

// filter opens the stream with a chunk of another completion. The SDK then leaves the real
// chunks out of its own copy of the reply, which takes quadratic time to build, and from
// which fantasy would conclude that a stream cut after a tool call had finished.
func (d *openAIDialect) filter(data []byte) []byte {
	if string(data) == "[DONE]" {
		d.reason = cmp.Or(d.reason, fantasy.FinishReasonStop)
	}
	if bytes.Contains(data, []byte(`"error"`)) { // a null one, which the SDK would take for an error
		data = bytes.Replace(data, []byte(`"error":`), []byte(`"noError":`), 1)
	}
	if d.started {
		return data
	}
	d.started = true
	return append([]byte(`{"id":"none"}`+"\n\ndata: "), data...)
}

// chunk sees each chunk before fantasy does, and takes its tool calls out.
func (d *openAIDialect) chunk(chunk sdk.ChatCompletionChunk, extra map[string]any, metadata fantasy.ProviderMetadata) (fantasy.Usage, fantasy.ProviderMetadata) {
	if usage, _ := openai.DefaultStreamUsageFunc(chunk, extra, nil); usage.TotalTokens > 0 {
		d.usage = usage
	}
	for i := range chunk.Choices {
		choice := &chunk.Choices[i]
		if choice.FinishReason == "error" {
			d.reason = fantasy.FinishReasonError
		} else if choice.FinishReason != "" {
			d.reason = openai.DefaultMapFinishReasonFunc(choice.FinishReason)
		}
		var details []Detail
		if json.Unmarshal([]byte(choice.Delta.JSON.ExtraFields["reasoning_details"].Raw()), &details) == nil {
			d.details = append(d.details, details...)
		}
		for _, delta := range choice.Delta.ToolCalls {
			d.addToCall(delta)
		}
		choice.Delta.ToolCalls = nil
		choice.Delta.Content += choice.Delta.Refusal
	}
	return d.usage, metadata
}

func (d *openAIDialect) addToCall(delta sdk.ChatCompletionChunkChoiceDeltaToolCall) {
	var call *openAICall
	for _, c := range d.calls {
		if c.index == delta.Index {
			call = c
		}
	}
	name, args := delta.Function.Name, delta.Function.Arguments
	if args == "" && len(delta.Function.JSON.Arguments.Raw()) > 0 && delta.Function.JSON.Arguments.Raw()[0] == '{' {
		args = delta.Function.JSON.Arguments.Raw() // an object, not a string that holds one
	}
	if call == nil || call.endedBy(delta.ID, name, args) {
		call = &openAICall{index: delta.Index}
		d.calls = append(d.calls, call)
	}
	call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, name)
	call.args = append(call.args, args...)
	if extra := delta.JSON.ExtraFields["extra_content"].Raw(); extra != "" && extra != "null" {
		call.Signature = []byte(extra)
	}
}

// endedBy reports whether a delta with this call's index starts another call. Some servers
// repeat the name, or make up a new id, with each piece of the same one.
func (c *openAICall) endedBy(id, name, args string) bool {
	if name == "" || c.Name == "" {
		return false
	}
	if name != c.Name {
		return true
	}
	newID := id != "" && id != c.ID
	return json.Valid(c.args) && (newID || args != "") || len(c.args) == 0 && newID
}

func (d *openAIDialect) observe(fantasy.StreamPart) {}

func (d *openAIDialect) reply() (Reply, fantasy.FinishReason) {
	reply := Reply{Usage: usageOf(d.usage)}
	for _, call := range d.calls {
		if call.Name != "" || len(call.args) > 0 {
			call.Args = string(call.args)
			reply.Calls = append(reply.Calls, call.Call)
		}
	}
	if len(reply.Calls) > 0 { // only the results of calls need them
		reply.State.Details = joinDetails(d.details)
	}
	return reply, d.reason
}

package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"charm.land/fantasy"

	"github.com/berth/berth/pkg/contract"
)

// maxReply is the size in bytes at which a reply that never ends is ended.
const maxReply = 16 << 20

// A Client makes requests. Its zero value is ready to use, from any number of goroutines.
type Client struct {
	// Transport is [http.DefaultTransport] when nil.
	Transport http.RoundTripper
}

// A dialect is one protocol's part in one request.
type dialect interface {
	// prepare completes the call, which has the request's messages and tools.
	prepare(client *http.Client, r Request, call *fantasy.Call) (fantasy.Provider, error)
	// assistant returns the content of an assistant's message.
	assistant(m Message) []fantasy.MessagePart
	filter(data []byte) []byte
	observe(part fantasy.StreamPart)
	// reply returns what was observed, and why it ended: "" if it was cut.
	reply() (Reply, fantasy.FinishReason)
}

func newDialect(e Endpoint, r Request) dialect {
	switch {
	case e.Protocol == contract.ProtocolAnthropic:
		return newAnthropic(r)
	case e.Protocol == contract.ProtocolGemini:
		return new(geminiDialect)
	case wantsResponses(e, r):
		return new(responsesDialect)
	}
	return &openAIDialect{official: e.Protocol == contract.ProtocolOpenAI}
}

// Stream asks for a reply, and gives its text to sink as it arrives. The error is the
// cause of ctx if that ended, and otherwise an [*Error].
func (c *Client) Stream(ctx context.Context, e Endpoint, r Request, sink Sink) (Reply, error) {
	ctx, x := c.begin(ctx, e)
	defer x.end()
	d := newDialect(e, r)
	x.filter = d.filter
	parts, err := open(ctx, x, d, r)
	if err != nil {
		return Reply{}, e.fail(Misconfigured, "The request to %s could not be made: %v. Check the provider's settings.", e.Name, err)
	}
	size := 0
	for part := range parts {
		if size += len(part.Delta); size > maxReply {
			return Reply{Truncated: true}, nil
		}
		switch {
		case part.Type == fantasy.StreamPartTypeError:
			err = part.Error
		case part.Type == fantasy.StreamPartTypeTextDelta && part.Delta != "":
			sink.AddText(part.Delta)
		case part.Type == fantasy.StreamPartTypeReasoningDelta && part.Delta != "":
			sink.AddThinking(part.Delta)
		}
		d.observe(part)
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errLingering) {
		return Reply{}, cause
	}
	reply, reason := d.reply()
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled || reason == "" {
		return Reply{}, x.cut()
	}
	if reason == fantasy.FinishReasonContentFilter {
		return Reply{}, e.fail(Filtered, "%s withheld the reply under its content rules. Reword the prompt, or choose another model.", e.Name)
	}
	if reason == fantasy.FinishReasonError {
		return Reply{}, e.fail(ServerFault, "%s gave up on the reply. Retry in a moment.", e.Name)
	}
	reply.Truncated = reason == fantasy.FinishReasonLength
	return reply, nil
}

func open(ctx context.Context, x *exchange, d dialect, r Request) (fantasy.StreamResponse, error) {
	call := fantasy.Call{Prompt: prompt(d, r)}
	if r.MaxTokens > 0 {
		call.MaxOutputTokens = new(int64(r.MaxTokens))
	}
	if r.Temperature > 0 {
		call.Temperature = &r.Temperature
	}
	for _, tool := range r.Tools {
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		if err := json.Unmarshal(tool.Parameters, &schema); err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", tool.Name, err)
		}
		// fantasy drops a list of required properties that is not a []string.
		input := map[string]any{"type": "object", "properties": schema.Properties, "required": append([]string{}, schema.Required...)}
		call.Tools = append(call.Tools, fantasy.FunctionTool{Name: tool.Name, Description: tool.Description, InputSchema: input})
	}
	server, err := d.prepare(x.client(), r, &call)
	if err != nil {
		return nil, err
	}
	model, err := server.LanguageModel(ctx, r.Model)
	if err != nil {
		return nil, err
	}
	return model.Stream(ctx, call)
}

func prompt(d dialect, r Request) fantasy.Prompt {
	messages := make(fantasy.Prompt, 0, 2*len(r.Messages)+1)
	if r.System != "" {
		messages = append(messages, fantasy.NewSystemMessage(r.System))
	}
	for _, m := range r.Messages {
		if m.Role == contract.RoleUser {
			var parts []fantasy.MessagePart
			for _, image := range m.Images {
				parts = append(parts, fantasy.FilePart{MediaType: image.MediaType, Data: image.Data})
			}
			messages = append(messages, fantasy.Message{Role: fantasy.MessageRoleUser, Content: appendText(parts, m.Text)})
			continue
		}
		messages = append(messages, fantasy.Message{Role: fantasy.MessageRoleAssistant, Content: d.assistant(m)})
		if len(m.Calls) > 0 {
			messages = append(messages, results(m.Calls))
		}
	}
	return messages
}

func results(calls []Call) fantasy.Message {
	message := fantasy.Message{Role: fantasy.MessageRoleTool}
	for _, call := range calls {
		var output fantasy.ToolResultOutputContent = fantasy.ToolResultOutputContentText{Text: call.Result}
		if call.Failed {
			output = fantasy.ToolResultOutputContentError{Error: errors.New(call.Result)}
		}
		message.Content = append(message.Content, fantasy.ToolResultPart{ToolCallID: call.ID, Output: output})
	}
	return message
}

func appendText(parts []fantasy.MessagePart, text string) []fantasy.MessagePart {
	if text == "" {
		return parts
	}
	return append(parts, fantasy.TextPart{Text: text})
}

func appendCalls(parts []fantasy.MessagePart, calls ...Call) []fantasy.MessagePart {
	for _, call := range calls {
		parts = append(parts, fantasy.ToolCallPart{ToolCallID: call.ID, ToolName: call.Name, Input: call.Args})
	}
	return parts
}

// usageOf takes input tokens that leave out the cached ones, and output tokens that
// include the reasoning.
func usageOf(u fantasy.Usage) *contract.Usage {
	total := u.InputTokens + u.CacheReadTokens + u.CacheCreationTokens + u.OutputTokens
	if total == 0 {
		return nil
	}
	optional := func(n int64) *int64 {
		if n == 0 {
			return nil
		}
		return &n
	}
	return &contract.Usage{
		InputTokens:      u.InputTokens,
		OutputTokens:     u.OutputTokens,
		TotalTokens:      total,
		CacheReadTokens:  optional(u.CacheReadTokens),
		CacheWriteTokens: optional(u.CacheCreationTokens),
		ReasoningTokens:  optional(u.ReasoningTokens),
	}
}

// thinkingBudget is a level in tokens, for the models that take one, or 0 if it is off.
// The largest leaves room for an answer within an output limit of 32,000.
func thinkingBudget(level contract.ThinkingLevel) int64 {
	return map[contract.ThinkingLevel]int64{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 20480, "max": 24576}[level]
}

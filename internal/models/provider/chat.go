package provider

import (
	"encoding/json"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// chatDialect speaks chat completions, as OpenAI and the many servers that imitate it do.
// This file has its requests, and chat_stream.go its replies.
type chatDialect struct {
	needs
	openAI  bool
	out     *builder
	content thinkSplitter
	details detailJoiner
}

// A channel is the way that a server sends thinking, and so the way that it goes back.
type channel string

const (
	inReasoningContent channel = ""
	inReasoning        channel = "reasoning"
	inParts            channel = "parts"
	inTags             channel = "tags"
)

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []chatMessage `json:"messages"`
	Tools               []chatTool    `json:"tools,omitempty"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	Temperature         float64       `json:"temperature,omitempty"`
	Effort              string        `json:"reasoning_effort,omitempty"`
	CacheKey            string        `json:"prompt_cache_key,omitempty"`
	Stream              bool          `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

type chatMessage struct {
	Role string `json:"role"`
	// Content is a string or a []chatPart. Many servers take only a string for plain text.
	Content          any        `json:"content,omitempty"`
	ReasoningContent *string    `json:"reasoning_content,omitempty"`
	Reasoning        string     `json:"reasoning,omitempty"`
	Details          []Detail   `json:"reasoning_details,omitempty"`
	Calls            []chatCall `json:"tool_calls,omitempty"`
	CallID           string     `json:"tool_call_id,omitempty"`
}

type chatPart struct {
	Type     string     `json:"type"`
	Text     string     `json:"text,omitempty"`
	Thinking []chatPart `json:"thinking,omitempty"`
	Image    struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
	Cache *cacheMark `json:"cache_control,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Extra carries Gemini's signature through its OpenAI-compatible endpoint.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (d *chatDialect) encode(r Request) (string, any) {
	body := chatRequest{Model: r.Model, MaxTokens: r.MaxTokens, Temperature: r.Temperature, Effort: string(r.Thinking), Stream: true}
	body.StreamOptions.IncludeUsage = !d.has(noStreamOptions)
	if d.openAI {
		body.CacheKey = r.CacheKey
	}
	if d.openAI || d.has(completionTokens) {
		body.MaxTokens, body.MaxCompletionTokens = 0, r.MaxTokens
	}
	for _, tool := range r.Tools {
		t := chatTool{Type: "function"}
		t.Function.Name, t.Function.Description, t.Function.Parameters = tool.Name, tool.Description, tool.Parameters
		body.Tools = append(body.Tools, t)
	}
	if r.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: r.System})
	}
	for _, m := range r.Messages {
		if m.Role == contract.RoleUser {
			body.Messages = append(body.Messages, chatUser(m))
		} else {
			body.Messages = append(append(body.Messages, d.assistant(m, r.Model)), d.results(m.Calls)...)
		}
	}
	if r.CacheKey != "" && isFamily(r.Model, "claude") && !d.has(noCacheMarks) {
		markChatForCache(body.Messages)
	}
	return "chat/completions", body
}

func chatUser(m Message) chatMessage {
	var parts []chatPart
	for _, image := range m.Images {
		part := chatPart{Type: "image_url"}
		part.Image.URL = dataURL(image.MediaType, image.Data)
		parts = append(parts, part)
	}
	for _, pdf := range m.PDFs {
		part := chatPart{Type: "file"}
		part.File.Name, part.File.Data = pdf.Name, dataURL(pdfType, pdf.Data)
		parts = append(parts, part)
	}
	if parts == nil {
		return chatMessage{Role: "user", Content: m.Text}
	}
	return chatMessage{Role: "user", Content: appendChatText(parts, m.Text)}
}

func appendChatText(parts []chatPart, text string) []chatPart {
	if text == "" {
		return parts
	}
	return append(parts, chatPart{Type: "text", Text: text})
}

// assistant gives back the thinking behind tool calls in the way that it came. DeepSeek
// wants the field on every reply, even on one that it did not write.
func (d *chatDialect) assistant(m Message, model string) chatMessage {
	message := chatMessage{Role: "assistant", Details: m.State.Details}
	if m.Text != "" {
		message.Content = m.Text
	}
	for _, call := range m.Calls {
		c := chatCall{ID: call.ID, Type: "function"}
		c.Function.Name, c.Function.Arguments = call.Name, call.Args
		if json.Valid(call.Signature) {
			c.Extra = call.Signature
		}
		message.Calls = append(message.Calls, c)
	}
	switch {
	case d.openAI || d.has(noReasoningField):
	case d.has(reasoningOnEveryReply) || isFamily(model, "deepseek") && m.State.Channel != inTags:
		message.ReasoningContent = &m.Thinking
	case m.Thinking == "" || len(m.Calls) == 0:
	case m.State.Channel == inTags:
		message.Content = thinkStart + m.Thinking + thinkEnd + m.Text
	case m.State.Channel == inParts:
		message.Content = appendChatText([]chatPart{{Type: "thinking", Thinking: appendChatText(nil, m.Thinking)}}, m.Text)
	case m.State.Channel == inReasoningContent:
		message.ReasoningContent = &m.Thinking
	case len(m.State.Details) == 0: // Otherwise they hold the same thinking.
		message.Reasoning = m.Thinking
	}
	return message
}

// results returns the answers to calls. A tool message holds only text, so their images
// follow in a message from the user.
func (d *chatDialect) results(calls []Call) (messages []chatMessage) {
	var images []Image
	for _, call := range calls {
		messages, images = append(messages, chatMessage{Role: "tool", CallID: call.ID, Content: call.Result}), append(images, call.Images...)
	}
	if images == nil {
		return messages
	}
	if d.has(replyAfterResults) {
		messages = append(messages, chatMessage{Role: "assistant", Content: "I will look at the images."})
	}
	return append(messages, chatUser(Message{Text: "These images are part of the tool results above.", Images: images}))
}

// markChatForCache marks the system prompt, where this request ends, and where the last
// one did. Through a gateway, Claude caches only what is marked.
func markChatForCache(messages []chatMessage) {
	left := 2
	for i, m := range slices.Backward(messages) {
		endsRequest := m.Role != "assistant" && (i+1 == len(messages) || messages[i+1].Role == "assistant")
		if m.Role != "system" && (!endsRequest || left == 0) {
			continue
		}
		parts, _ := m.Content.([]chatPart)
		if text, ok := m.Content.(string); ok {
			parts = appendChatText(nil, text)
		}
		if len(parts) > 0 {
			parts[len(parts)-1].Cache = ephemeral()
			messages[i].Content = parts
			left--
		}
	}
}

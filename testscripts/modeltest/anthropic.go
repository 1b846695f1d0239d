package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type anthropic struct{}

// A block is a piece of a message's content, for Anthropic or for OpenAI.
type block struct {
	Type, Text string
	Signature  string
	Thinking   blocks
	ID, Name   string
	Input      json.RawMessage
	CallID     string `json:"tool_use_id"`
	Content    blocks
	ImageURL   json.RawMessage `json:"image_url"`
	Source     struct {
		MediaType string `json:"media_type"`
	}
}

// blocks may also be written as one string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (b blocks) text() (text string) {
	for _, block := range b {
		text += block.Text
	}
	return text
}

var dataURL = regexp.MustCompile(`"data:([^;]+);base64,`)

// message returns the text, thinking, images and PDFs in b.
func (b blocks) message(role string) Message {
	m := Message{Role: role, Text: b.text()}
	for _, block := range b {
		m.Thinking += block.Thinking.text()
		switch match := dataURL.FindSubmatch(block.ImageURL); {
		case match != nil:
			m.Images = append(m.Images, string(match[1]))
		case block.Type == "image":
			m.Images = append(m.Images, block.Source.MediaType)
		case block.Type == "document", block.Type == "file", block.Type == "input_file":
			m.PDFs++
		}
	}
	return m
}

type anthropicRequest struct {
	Model       string
	Stream      bool
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
	System      blocks
	Tools       []struct {
		Name   string
		Schema json.RawMessage `json:"input_schema"`
		Eager  bool            `json:"eager_input_streaming"`
	}
	Messages []struct {
		Role    string
		Content blocks
	}
	Thinking struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Output struct{ Effort string } `json:"output_config"`
}

func (anthropic) key(r *http.Request) string { return r.Header.Get("X-Api-Key") }

func (anthropic) read(r *Request) error {
	var body anthropicRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.System, r.Thinking = body.Model, body.System.text(), body.Output.Effort
	if body.Thinking.Type == "enabled" {
		r.Thinking = strconv.Itoa(body.Thinking.Budget)
	}
	var fault error
	for _, tool := range body.Tools {
		r.Tools, fault = append(r.Tools, tool.Name), cmp.Or(fault, checkSchema(tool.Schema))
		if !tool.Eager {
			r.buffered = append(r.buffered, tool.Name)
		}
	}
	for i, m := range body.Messages {
		if err := r.addBlocks(m.Role, m.Content); err != nil {
			fault = cmp.Or(fault, fmt.Errorf("messages.%d: %w", i, err))
		}
	}
	switch {
	case fault != nil:
		return fault
	case !body.Stream:
		return errors.New("this server only streams")
	case body.Thinking.Type == "enabled" && claude5.MatchString(r.Model):
		return errors.New("thinking.type.enabled is not supported for this model: use adaptive")
	case body.MaxTokens < 1:
		return errors.New("max_tokens is required")
	case strings.Count(string(r.Body), `"cache_control":{`) > 4:
		return errors.New("at most 4 blocks may have cache_control")
	case len(r.Tools) == 0 && slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Role == "tool" }):
		return errors.New("a request with tool_use or tool_result blocks must define tools")
	}
	return errors.Join(r.checkHistory(), body.checkThinking(r.Messages))
}

func (r *Request) addBlocks(role string, content blocks) error {
	message, results := content.message(role), 0
	for i, b := range content {
		switch b.Type {
		case "text":
			if strings.TrimSpace(b.Text) == "" {
				return errors.New("text content blocks must contain non-whitespace text")
			}
		case "thinking":
			signature, binding, _ := strings.Cut(b.Signature, ".")
			if signature != r.signThinking(b.Thinking.text(), len(message.Calls)) || i == len(content)-1 {
				return errors.New("invalid signature in thinking block, or the block is out of its place")
			}
			if binding != r.binding() {
				return correction("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
			}
		case "tool_use":
			if !isObject(b.Input) {
				return errors.New("tool_use.input must be an object")
			}
			message.Calls = append(message.Calls, Call{b.ID, b.Name, string(b.Input)})
		case "tool_result":
			if results++; results != i+1 || role != "user" {
				return errors.New("tool_result blocks must come first in a user message")
			}
			result := b.Content.message("tool")
			result.CallID = b.CallID
			r.add(result)
		}
	}
	if results == 0 || results < len(content) {
		r.Messages = append(r.Messages, message)
	}
	return nil
}

// signThinking signs a thinking block together with its place among the calls of its reply.
func (r Request) signThinking(text string, callsBefore int) string {
	return r.sign(text + strings.Repeat("\x00", callsBefore))
}

// binding is the part of Claude 5's signatures that ties them to the start of a conversation.
func (r Request) binding() string {
	if !claude5.MatchString(r.Model) || len(r.Messages) == 0 {
		return ""
	}
	return r.sign(fmt.Sprint(r.System, r.Tools, r.Messages[0].Text))
}

func (body anthropicRequest) checkThinking(messages []Message) error {
	if body.Thinking.Type != "enabled" {
		return nil
	}
	if body.Thinking.Budget < 1024 || body.Thinking.Budget >= body.MaxTokens {
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	}
	if body.Temperature != nil && *body.Temperature != 1 {
		return errors.New("temperature may only be 1 when thinking is enabled")
	}
	start := len(messages)
	for start > 0 && messages[start-1].Role != "user" {
		start--
	}
	if start < len(messages) && messages[start].Thinking == "" {
		return errors.New("when thinking is enabled, the final assistant turn must start with a thinking block")
	}
	return nil
}

func (anthropic) modelList(ids []string, window int) any {
	models := []object{}
	for _, id := range ids {
		models = append(models, object{"type": "model", "id": id, "display_name": id, "max_input_tokens": window})
	}
	return object{"data": models, "has_more": false}
}

func (anthropic) errorBody(status int, message string) any {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error"}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}

func (anthropic) overflowMessage(tokens, window int) string {
	return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)
}

func (anthropic) open(out *stream) encoder {
	enc, u := &anthropicEncoder{stream: out, index: -1}, out.usage()
	enc.named("message_start", object{"message": object{
		"id": fmt.Sprint("msg_", out.number), "type": "message", "role": "assistant", "model": out.request.Model, "content": []object{},
		"usage": object{"input_tokens": u.input - u.cached, "cache_read_input_tokens": u.cached, "output_tokens": 1},
	}})
	enc.named("ping", object{})
	return enc
}

type anthropicEncoder struct {
	*stream
	index    int
	kind     string // of the open block
	thinking string
	calls    int
}

func (e *anthropicEncoder) begin(kind string, block object) {
	e.end()
	e.index++
	e.kind, block["type"] = kind, kind
	e.named("content_block_start", object{"index": e.index, "content_block": block})
}

func (e *anthropicEncoder) delta(delta object) {
	e.named("content_block_delta", object{"index": e.index, "delta": delta})
}

func (e *anthropicEncoder) end() {
	if e.kind == "thinking" {
		signature := strings.TrimSuffix(e.request.signThinking(e.thinking, e.calls)+"."+e.request.binding(), ".")
		e.delta(object{"type": "signature_delta", "signature": signature})
	}
	if e.kind != "" {
		e.named("content_block_stop", object{"index": e.index})
	}
	e.kind, e.thinking = "", ""
}

func (e *anthropicEncoder) text(chunk string) {
	if e.kind != "text" {
		e.begin("text", object{"text": ""})
	}
	e.delta(object{"type": "text_delta", "text": chunk})
}

func (e *anthropicEncoder) think(chunk string) {
	if e.kind != "thinking" {
		e.begin("thinking", object{"thinking": "", "signature": ""})
	}
	if claude5.MatchString(e.request.Model) && !bytes.Contains(e.request.Body, []byte(`"summarized"`)) {
		return
	}
	e.thinking += chunk
	e.delta(object{"type": "thinking_delta", "thinking": chunk})
}

func (e *anthropicEncoder) call(name, args string) {
	e.begin("tool_use", object{"id": e.newCallID("toolu"), "name": name, "input": object{}})
	e.calls++
	first, second := halves(args)
	e.delta(object{"type": "input_json_delta", "partial_json": first})
	e.delta(object{"type": "input_json_delta", "partial_json": second})
	e.end()
}

func (e *anthropicEncoder) fail(message string) {
	e.named("error", object{"error": object{"type": "overloaded_error", "message": message}})
}

func (e *anthropicEncoder) finish() {
	e.end()
	reason := "end_turn"
	if e.reply.length {
		reason = "max_tokens"
	} else if e.calls > 0 {
		reason = "tool_use"
	}
	e.named("message_delta", object{"delta": object{"stop_reason": cmp.Or(e.reply.finish, reason)}, "usage": object{"output_tokens": e.usage().output}})
	e.named("message_stop", object{})
}

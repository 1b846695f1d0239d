package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type openAI struct{ server *Server }

type openAIMessage struct {
	Role      string
	Content   blocks
	Reasoning *string `json:"reasoning_content"`
	CallID    string  `json:"tool_call_id"`
	Calls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (openAI) key(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (p openAI) read(r *Request) error {
	var body struct {
		Model    string
		Stream   bool
		Effort   string `json:"reasoning_effort"`
		Messages []openAIMessage
		Tools    []struct {
			Function struct {
				Name       string
				Parameters json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Thinking = body.Model, body.Effort
	var fault error
	for _, tool := range body.Tools {
		r.Tools, fault = append(r.Tools, tool.Function.Name), cmp.Or(fault, checkSchema(tool.Function.Parameters))
	}
	for i, m := range body.Messages {
		message, err := m.plain()
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("messages[%d]: %w", i, err))
		}
		if i == 0 && (m.Role == "system" || m.Role == "developer") {
			r.System = message.Text
		} else {
			r.add(message)
		}
	}
	if !body.Stream {
		return errors.New("this server only streams")
	}
	return cmp.Or(fault, r.checkHistory(), r.checkChatVendor(body.Messages), p.checkReasoning(r.Messages))
}

func (m openAIMessage) plain() (Message, error) {
	message := m.Content.message(m.Role)
	if message.CallID = m.CallID; m.Reasoning != nil {
		message.Thinking = *m.Reasoning
	}
	if m.Role == "tool" && len(message.Images) > 0 {
		return message, errors.New("image URLs are only allowed for messages with role 'user'")
	}
	for _, call := range m.Calls {
		if len(call.ID) > 40 || !isObject([]byte(call.Function.Arguments)) {
			return message, fmt.Errorf("the tool call %q needs an id of at most 40 characters and a JSON object as its arguments", call.ID)
		}
		message.Calls = append(message.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
	}
	return message, nil
}

// checkReasoning demands, as DeepSeek does, the reasoning behind this turn's tool calls.
func (p openAI) checkReasoning(messages []Message) error {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	for _, m := range slices.Backward(messages) {
		if m.Role == "user" {
			break
		}
		for _, call := range m.Calls {
			if sent := p.server.reasoning[call.ID]; sent != "" && sent != m.Thinking {
				return fmt.Errorf("the reasoning_content behind the tool call %q must be passed back", call.ID)
			}
		}
	}
	return nil
}

func (openAI) modelList(ids []string, window int) any {
	models := []object{}
	for _, id := range ids {
		models = append(models, object{"id": id, "object": "model", "context_length": window})
	}
	return object{"object": "list", "data": models}
}

func (openAI) errorBody(status int, message string) any {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind}}
}

func (openAI) overflowMessage(tokens, window int) string {
	return fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
}

func (openAI) open(out *stream) encoder {
	enc := &openAIEncoder{stream: out}
	enc.delta(object{"role": "assistant", "content": ""})
	return enc
}

type openAIEncoder struct {
	*stream
	ids       []string // of the calls so far
	calls     int
	reasoning string
	late      []object // second halves of arguments, under the interleave quirk
}

func (e *openAIEncoder) chunk(fields object) {
	fields["id"], fields["object"], fields["model"] = fmt.Sprint("chatcmpl-", e.number), "chat.completion.chunk", e.request.Model
	e.event(fields)
}

func (e *openAIEncoder) delta(delta object) {
	e.chunk(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
}

func (e *openAIEncoder) text(chunk string) {
	if e.reply.has("content-parts") {
		e.delta(object{"content": []object{{"type": "text", "text": chunk}}})
		return
	}
	e.delta(object{"content": chunk})
}

func (e *openAIEncoder) think(chunk string) {
	delta := object{}
	switch {
	case e.reply.has("content-parts"):
		delta["content"] = []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": chunk}}}}
	case e.reply.has("reasoning-field"):
		delta["reasoning"] = chunk
	default:
		delta["reasoning_content"] = chunk
		e.reasoning += chunk
		e.remember()
	}
	if e.reply.has("reasoning-details") {
		delta["reasoning_details"] = []object{{"type": "reasoning.text", "text": chunk}}
	}
	e.delta(delta)
}

// remember records the reasoning that must come back with the reply's calls. Chat completions has
// one field for it, so that includes what came after a call.
func (e *openAIEncoder) remember() {
	e.server.update(func() {
		for _, id := range e.ids {
			e.server.reasoning[id] = e.reasoning
		}
	})
}

func (e *openAIEncoder) call(name, args string) {
	first, second := halves(args)
	if e.reply.has("whole-args") {
		first, second = args, ""
	}
	id := e.newCallID("call")
	if e.request.isFrom("kimi") {
		id = fmt.Sprintf("functions.%s:%d", name, e.calls)
	}
	e.ids = append(e.ids, id)
	e.remember()
	head := object{"function": object{"name": name, "arguments": first}}
	tail := object{"function": object{"arguments": second}}
	if !e.reply.has("no-id") {
		head["id"], head["type"] = id, "function"
	}
	if !e.reply.has("no-index") {
		head["index"], tail["index"] = e.calls, e.calls
	}
	e.calls++
	e.delta(object{"tool_calls": []object{head}})
	if e.reply.has("interleave") {
		e.late = append(e.late, tail)
	} else if second != "" {
		e.delta(object{"tool_calls": []object{tail}})
	}
}

func (e *openAIEncoder) fail(message string) {
	e.event(openAI{}.errorBody(http.StatusServiceUnavailable, message))
}

func (e *openAIEncoder) finish() {
	for _, tail := range e.late {
		e.delta(object{"tool_calls": []object{tail}})
	}
	reason := "stop"
	if e.reply.length {
		reason = "length"
	} else if e.calls > 0 && !e.reply.has("finish-stop") {
		reason = "tool_calls"
	}
	if !e.reply.has("no-finish") {
		e.chunk(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": cmp.Or(e.reply.finish, reason)}}})
	}
	u, apart := e.usage(), 0
	if e.request.isFrom("claude") && !bytes.Contains(e.request.Body, []byte(`"cache_control"`)) {
		u.cached = 0
	}
	if e.reply.has("reasoning-apart") {
		apart = u.output / 2
	}
	if !e.reply.has("no-usage") {
		e.chunk(object{"choices": []object{}, "usage": object{
			"prompt_tokens": u.input, "completion_tokens": u.output - apart, "total_tokens": u.input + u.output,
			"prompt_tokens_details": object{"cached_tokens": u.cached}, "completion_tokens_details": object{"reasoning_tokens": apart},
		}})
	}
	e.data("[DONE]")
}

package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
)

// responses is OpenAI's Responses API. Its keys and errors are those of chat completions.
type responses struct{ openAI }

func (responses) read(r *Request) error {
	var body struct {
		Model     string
		Stream    bool
		Reasoning struct{ Effort string }
		Tools     []struct{ Name string }
		Input     []struct {
			Type, Role, Name, Arguments, Output string
			CallID                              string `json:"call_id"`
			Content                             blocks
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Thinking = body.Model, body.Reasoning.Effort
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, item := range body.Input {
		switch n := len(r.Messages); {
		case item.Type == "function_call":
			if n == 0 || r.Messages[n-1].Role != "assistant" {
				r.Messages = append(r.Messages, Message{Role: "assistant"})
			}
			last := &r.Messages[len(r.Messages)-1]
			last.Calls = append(last.Calls, Call{item.CallID, item.Name, item.Arguments})
		case item.Type == "function_call_output":
			r.Messages = append(r.Messages, Message{Role: "tool", CallID: item.CallID, Text: item.Output})
		case n == 0 && (item.Role == "system" || item.Role == "developer"):
			r.System = item.Content.text()
		default:
			r.Messages = append(r.Messages, Message{Role: item.Role, Text: item.Content.text(), Images: item.Content.inlineImages()})
		}
	}
	if !body.Stream {
		return errors.New("this server only streams")
	}
	return r.checkHistory()
}

func (responses) open(out *stream) encoder {
	out.named("response.created", object{"response": object{"id": "resp_1", "error": nil}})
	return &responsesEncoder{stream: out}
}

type responsesEncoder struct {
	*stream
	index int
	item  object // the open one
}

// enter ends the open item and opens another, unless text of the same kind is going on.
func (e *responsesEncoder) enter(kind string, item object) {
	if e.item["type"] == kind && kind != "function_call" {
		return
	}
	e.end()
	item["type"], item["id"] = kind, fmt.Sprint("item_", e.index)
	e.item = item
	e.named("response.output_item.added", object{"output_index": e.index, "item": item})
}

func (e *responsesEncoder) end() {
	if e.item != nil {
		e.named("response.output_item.done", object{"output_index": e.index, "item": e.item})
		e.item, e.index = nil, e.index+1
	}
}

func (e *responsesEncoder) delta(kind, chunk string) {
	e.named("response."+kind+".delta", object{"item_id": e.item["id"], "output_index": e.index, "delta": chunk})
}

func (e *responsesEncoder) text(chunk string) {
	e.enter("message", object{"role": "assistant"})
	e.delta("output_text", chunk)
}

func (e *responsesEncoder) think(chunk string) {
	e.enter("reasoning", object{})
	e.delta("reasoning_summary_text", chunk)
}

func (e *responsesEncoder) call(name, args string) {
	e.enter("function_call", object{"call_id": e.newCallID("call"), "name": name, "arguments": ""})
	e.delta("function_call_arguments", args)
	e.item["arguments"] = args
	e.end()
}

func (e *responsesEncoder) fail(message string) {
	e.named("response.failed", object{"response": object{"error": object{"code": "server_error", "message": message}}})
}

func (e *responsesEncoder) finish() {
	e.end()
	kind, u := "response.completed", e.usage()
	response := object{"id": "resp_1", "error": nil, "usage": object{
		"input_tokens": u.input, "output_tokens": u.output, "input_tokens_details": object{"cached_tokens": u.cached},
	}}
	if e.reply.length {
		kind, response["incomplete_details"] = "response.incomplete", object{"reason": "max_output_tokens"}
	}
	e.named(kind, object{"response": response})
}

package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API. Its keys and errors are those of chat completions.
type responses struct{ openAI }

type responsesItem struct {
	Type, ID, Role, Phase, Name, Arguments string
	CallID                                 string `json:"call_id"`
	Encrypted                              string `json:"encrypted_content"`
	Content, Output, Summary               blocks
}

// An issuedItem is what the server remembers of an item that it has made.
type issuedItem struct{ reasoningID, phase string }

func (p responses) read(r *Request) error {
	var body struct {
		Model     string
		Stream    bool
		Reasoning struct{ Effort string }
		Tools     []struct {
			Name       string
			Parameters json.RawMessage
		}
		Input []responsesItem
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Thinking = body.Model, body.Reasoning.Effort
	var fault error
	for _, tool := range body.Tools {
		r.Tools, fault = append(r.Tools, tool.Name), cmp.Or(fault, checkSchema(tool.Parameters))
	}
	for _, item := range body.Input {
		r.addItem(item)
	}
	if !body.Stream {
		return errors.New("this server only streams")
	}
	return cmp.Or(fault, r.checkHistory(), p.checkItems(r, body.Input))
}

// addItem joins the items of one reply into one message.
func (r *Request) addItem(item responsesItem) {
	switch n := len(r.Messages); {
	case item.Type == "function_call_output":
		result := item.Output.message("tool")
		result.CallID = item.CallID
		r.add(result)
	case n == 0 && (item.Role == "system" || item.Role == "developer"):
		r.System = item.Content.text()
	case item.Role != "" && item.Role != "assistant":
		r.add(item.Content.message(item.Role))
	default:
		if n == 0 || r.Messages[n-1].Role != "assistant" {
			r.add(Message{Role: "assistant"})
		}
		reply := &r.Messages[len(r.Messages)-1]
		reply.Text, reply.Thinking = reply.Text+item.Content.text(), reply.Thinking+item.Summary.text()
		if item.Type == "function_call" {
			reply.Calls = append(reply.Calls, Call{item.CallID, item.Name, item.Arguments})
		}
	}
}

// checkItems demands that an item with an id comes back as it was made: reasoning with its
// encrypted content, and the others with their phase, after their reasoning.
func (p responses) checkItems(r *Request, items []responsesItem) error {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	seen := map[string]bool{"": true}
	for _, item := range items {
		issued, known := p.server.items[item.ID]
		switch seen[item.ID] = true; {
		case item.Type == "reasoning" && item.Encrypted != r.sign(item.ID):
			return fmt.Errorf("the encrypted content for item %s could not be verified", item.ID)
		case known && !seen[issued.reasoningID]:
			return fmt.Errorf("item '%s' was provided without its required 'reasoning' item: '%s'", item.ID, issued.reasoningID)
		case known && item.Phase != issued.phase:
			return fmt.Errorf("item '%s' has lost its phase", item.ID)
		}
	}
	return nil
}

func (responses) open(out *stream) encoder {
	out.named("response.created", object{"response": object{"id": fmt.Sprint("resp_", out.number), "error": nil}})
	return &responsesEncoder{stream: out}
}

type responsesEncoder struct {
	*stream
	index       int
	item        object // the open one
	streamed    string // its text so far
	reasoningID string // of the last reasoning item
}

// enter ends the open item and opens another, unless text of the same kind is going on.
func (e *responsesEncoder) enter(kind string, item object) {
	if e.item["type"] == kind && kind != "function_call" {
		return
	}
	e.end()
	var id string
	phase, _ := item["phase"].(string)
	e.server.update(func() {
		if id = fmt.Sprint("item_", len(e.server.items)); kind == "reasoning" {
			e.reasoningID = id
		}
		e.server.items[id] = issuedItem{e.reasoningID, phase}
	})
	item["type"], item["id"] = kind, id
	e.item, e.streamed = item, ""
	e.named("response.output_item.added", object{"output_index": e.index, "item": item})
}

func (e *responsesEncoder) end() {
	if e.item["type"] == "reasoning" && bytes.Contains(e.request.Body, []byte(`"reasoning.encrypted_content"`)) {
		e.item["encrypted_content"] = e.request.sign(e.reasoningID)
	}
	switch e.item["type"] {
	case "message":
		e.item["content"] = []object{{"type": "output_text", "text": e.streamed}}
	case "reasoning":
		e.item["summary"] = []object{{"type": "summary_text", "text": e.streamed}}
	}
	if e.item != nil {
		e.named("response.output_item.done", object{"output_index": e.index, "item": e.item})
		e.item, e.index = nil, e.index+1
	}
}

func (e *responsesEncoder) delta(kind, chunk string) {
	e.streamed += chunk
	e.named("response."+kind+".delta", object{"item_id": e.item["id"], "output_index": e.index, "delta": chunk})
}

func (e *responsesEncoder) text(chunk string) {
	phase := "final_answer"
	if slices.ContainsFunc(e.reply.steps, func(s step) bool { return s.verb == "call" }) {
		phase = "commentary"
	}
	e.enter("message", object{"role": "assistant", "phase": phase, "content": []object{}})
	e.delta("output_text", chunk)
}

func (e *responsesEncoder) think(chunk string) {
	e.enter("reasoning", object{"summary": []object{}})
	e.delta("reasoning_summary_text", chunk)
}

func (e *responsesEncoder) call(name, args string) {
	item := object{"call_id": e.newCallID("call"), "name": name, "arguments": ""}
	if namespace, member, grouped := strings.Cut(name, "/"); grouped {
		item["namespace"], item["name"] = namespace, member
	}
	e.enter("function_call", item)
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
	response := object{"id": fmt.Sprint("resp_", e.number), "error": nil, "usage": object{
		"input_tokens": u.input, "output_tokens": u.output, "total_tokens": u.input + u.output,
		"input_tokens_details": object{"cached_tokens": u.cached},
	}}
	if e.reply.length || e.reply.finish != "" {
		kind, response["incomplete_details"] = "response.incomplete", object{"reason": cmp.Or(e.reply.finish, "max_output_tokens")}
	}
	e.named(kind, object{"response": response})
}

package provider

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// responsesDialect speaks OpenAI's Responses API, with nothing stored on the server.
type responsesDialect struct {
	needs
	out     *builder
	refused bool
	// limit is the request's output limit, or 0.
	limit int64
}

type responsesRequest struct {
	Model       string          `json:"model"`
	Input       []responsesItem `json:"input"`
	Tools       []responsesTool `json:"tools,omitempty"`
	MaxTokens   int             `json:"max_output_tokens,omitempty"`
	Temperature float64         `json:"temperature,omitempty"`
	Reasoning   struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Include  []string `json:"include,omitempty"`
	CacheKey string   `json:"prompt_cache_key,omitempty"`
	Store    bool     `json:"store"`
	Stream   bool     `json:"stream"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is on unless it is turned off, and would make every parameter required.
	Strict bool `json:"strict"`
}

// A responsesItem is a message, some reasoning, a call or its result.
type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Status    string          `json:"status,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   []responsesPart `json:"content,omitempty"`
	Summary   []responsesPart `json:"summary,omitzero"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	// Output is a string, or with images a []responsesPart.
	Output any `json:"output,omitempty"`
}

type responsesPart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
	FileName    string     `json:"filename,omitempty"`
	FileData    string     `json:"file_data,omitempty"`
}

func (d *responsesDialect) encode(r Request) (string, any) {
	d.limit = int64(r.MaxTokens)
	body := responsesRequest{Model: r.Model, MaxTokens: r.MaxTokens, Temperature: r.Temperature, CacheKey: r.CacheKey, Stream: true}
	if body.Reasoning.Effort = string(r.Thinking); r.Thinking != "" && !d.has(noSummary) {
		body.Reasoning.Summary = "auto"
	}
	if !d.has(noEncryptedReasoning) && !strings.HasPrefix(r.Model, "gpt-4") {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range r.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	if r.System != "" {
		body.Input = append(body.Input, responsesItem{Type: "message", Role: "system", Content: responsesInput(Message{Text: r.System})})
	}
	for _, m := range r.Messages {
		if m.Role == contract.RoleUser {
			body.Input = append(body.Input, responsesItem{Type: "message", Role: "user", Content: responsesInput(m)})
			continue
		}
		body.Input = append(body.Input, responsesOutput(m)...)
		for _, call := range m.Calls {
			result := responsesItem{Type: "function_call_output", CallID: call.ID, Output: call.Result}
			if len(call.Images) > 0 {
				result.Output = responsesInput(Message{Text: call.Result, Images: call.Images})
			}
			body.Input = append(body.Input, result)
		}
	}
	return "responses", body
}

func responsesInput(m Message) (parts []responsesPart) {
	for _, image := range m.Images {
		parts = append(parts, responsesPart{Type: "input_image", ImageURL: dataURL(image.MediaType, image.Data), Detail: "auto"})
	}
	for _, pdf := range m.PDFs {
		parts = append(parts, responsesPart{Type: "input_file", FileName: pdf.Name, FileData: dataURL(pdfType, pdf.Data)})
	}
	if m.Text != "" {
		parts = append(parts, responsesPart{Type: "input_text", Text: m.Text})
	}
	return parts
}

// responsesOutput returns a reply as the items that it came in. An item's id ties it to the
// reasoning before it, so the ids are left out after reasoning that cannot be sent.
func responsesOutput(m Message) (items []responsesItem) {
	withIDs := true
	for _, p := range m.parts() {
		item := responsesItem{Type: "reasoning", Summary: []responsesPart{}, Encrypted: p.Signature}
		switch {
		case p.Kind == textBlock:
			item = responsesItem{Type: "message", Role: "assistant", Status: "completed", Phase: p.Phase,
				Content: []responsesPart{{Type: "output_text", Text: p.text, Annotations: []struct{}{}}}}
		case p.Kind == callBlock:
			item = responsesItem{Type: "function_call", CallID: p.call.ID, Name: p.call.Name, Arguments: p.call.Args}
		case p.Verbatim && p.text != "":
			item.Content = []responsesPart{{Type: "reasoning_text", Text: p.text}}
		case p.Signature == "":
			withIDs = false
			continue
		case !blank(p.text):
			item.Summary = []responsesPart{{Type: "summary_text", Text: strings.TrimSpace(p.text)}}
		}
		if withIDs || p.Kind == thinkingBlock {
			item.ID = p.ID
		}
		items = append(items, item)
	}
	return items
}

var responsesOutcomes = map[string]outcome{
	"completed": done, "max_output_tokens": outputLimit, "content_filter": withheld, "refusal": withheld, "failed": gaveUp,
}

type responsesEvent struct {
	Type     string
	Index    int `json:"output_index"`
	Delta    string
	Item     responsesItem
	Response struct {
		Status     string
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input         int64        `json:"input_tokens"`
			Output        int64        `json:"output_tokens"`
			InputDetails  tokenDetails `json:"input_tokens_details"`
			OutputDetails tokenDetails `json:"output_tokens_details"`
		}
	}
}

func (d *responsesDialect) decode(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	var e responsesEvent
	if err := decodeEvent(data, &e); err != nil {
		return false, err
	}
	switch kind := strings.TrimPrefix(e.Type, "response."); kind {
	case "output_item.added":
		d.openItem(e.Index, e.Item)
	case "output_item.done":
		d.closeItem(e.Index, e.Item)
	case "output_text.delta", "refusal.delta":
		d.out.addText(e.Delta)
		d.refused = d.refused || kind == "refusal.delta"
	case "reasoning_summary_part.added":
		if d.out.thinking.Len() > 0 {
			d.out.addThinking("\n\n")
		}
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.out.addThinking(e.Delta)
		d.out.current(thinkingBlock).Verbatim = kind == "reasoning_text.delta"
	case "function_call_arguments.delta":
		d.out.addArgs(d.out.callAt(e.Index), e.Delta)
	case "completed", "incomplete", "failed":
		u := e.Response.Usage
		d.out.usage = usage{u.Input, u.InputDetails.Cached, u.InputDetails.CacheWrite, u.Output, u.OutputDetails.Reasoning}
		if d.refused {
			e.Response.Status = "refusal"
		} else if d.limit > 0 && u.Output >= d.limit && kind == "completed" { // llama-server calls that complete.
			e.Response.Status = "max_output_tokens"
		}
		d.out.finish(cmp.Or(e.Response.Incomplete.Reason, e.Response.Status, kind), responsesOutcomes)
		return true, nil
	}
	return false, nil
}

func (d *responsesDialect) openItem(index int, item responsesItem) {
	switch item.Type {
	case "message":
		d.out.open(Block{Kind: textBlock, ID: item.ID, Phase: item.Phase})
	case "reasoning":
		d.out.open(Block{Kind: thinkingBlock, ID: item.ID})
	case "function_call":
		d.out.openCall(index, item.ID, Call{ID: item.CallID, Name: item.Name})
	}
}

// closeItem takes what only a finished item is sure to have.
func (d *responsesDialect) closeItem(index int, item responsesItem) {
	if item.Type == "function_call" {
		for _, call := range d.out.calls {
			if call.ID == item.CallID {
				call.args = []byte(cmp.Or(item.Arguments, string(call.args)))
				return
			}
		}
		d.out.openCall(index, item.ID, Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		return
	}
	for i := range d.out.state.Blocks {
		if b := &d.out.state.Blocks[i]; b.ID == item.ID {
			b.Signature, b.Phase = item.Encrypted, cmp.Or(item.Phase, b.Phase)
		}
	}
}

package provider

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/berth/berth/pkg/contract"
)

// anthropicDialect speaks Anthropic's Messages API.
type anthropicDialect struct {
	needs
	out    *builder
	counts anthropicUsage
}

type anthropicRequest struct {
	Model       string             `json:"model"`
	MaxTokens   int                `json:"max_tokens"`
	System      []anthropicBlock   `json:"system,omitempty"`
	Messages    []anthropicMessage `json:"messages"`
	Tools       []anthropicTool    `json:"tools,omitempty"`
	Temperature float64            `json:"temperature,omitempty"`
	Thinking    struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens,omitempty"`
		Display string `json:"display,omitempty"`
	} `json:"thinking,omitzero"`
	Output struct {
		Effort contract.ThinkingLevel `json:"effort"`
	} `json:"output_config,omitzero"`
	Stream bool `json:"stream"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// Eager has arguments sent as they are written. Otherwise a long one is minutes of silence.
	Eager bool `json:"eager_input_streaming,omitempty"`
}

type anthropicMessage struct {
	Role    string           `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type      string           `json:"type"`
	Text      string           `json:"text,omitempty"`
	Thinking  *string          `json:"thinking,omitempty"`
	Signature string           `json:"signature,omitempty"`
	Data      string           `json:"data,omitempty"`
	ID        string           `json:"id,omitempty"`
	Name      string           `json:"name,omitempty"`
	Input     json.RawMessage  `json:"input,omitempty"`
	CallID    string           `json:"tool_use_id,omitempty"`
	Content   []anthropicBlock `json:"content,omitempty"`
	IsError   bool             `json:"is_error,omitempty"`
	Title     string           `json:"title,omitempty"`
	Source    *anthropicSource `json:"source,omitempty"`
	Cache     *cacheMark       `json:"cache_control,omitempty"`
}

type anthropicSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

var claudeName = regexp.MustCompile(`claude-[a-z]+-(\d{1,2})\b(?:[-.](\d)\b)?`)

// claudeVersion returns ten times a model's version, as in 45, or 0 if its name does not say.
func claudeVersion(model string) (version int) {
	if match := claudeName.FindStringSubmatch(model); match != nil {
		version, _ = strconv.Atoi(match[1] + cmp.Or(match[2], "0"))
	}
	return version
}

func (d *anthropicDialect) encode(r Request) (string, any) {
	body := anthropicRequest{Model: r.Model, System: anthropicInput(Message{Text: r.System}), Stream: true}
	body.setLimits(r)
	for _, tool := range r.Tools {
		body.Tools = append(body.Tools, anthropicTool{tool.Name, tool.Description, tool.Parameters, !d.has(noEagerInput)})
	}
	withThinking := body.Thinking.Type != "" || claudeVersion(r.Model) >= 46
	for _, m := range r.Messages {
		if m.Role == contract.RoleUser {
			body.Messages = append(body.Messages, anthropicMessage{"user", anthropicInput(m)})
			continue
		}
		body.Messages = append(body.Messages, anthropicMessage{"assistant", anthropicOutput(m, withThinking)})
		var results []anthropicBlock
		for _, call := range m.Calls {
			content := anthropicInput(Message{Text: call.Result, Images: call.Images})
			results = append(results, anthropicBlock{Type: "tool_result", CallID: call.ID, Content: content, IsError: call.Failed})
		}
		if results != nil {
			body.Messages = append(body.Messages, anthropicMessage{"user", results})
		}
	}
	if r.CacheKey != "" && !d.has(noCacheMarks) {
		body.markForCache()
	}
	return "v1/messages", body
}

// setLimits sets the thinking, and the output limit and temperature that go with it.
func (body *anthropicRequest) setLimits(r Request) {
	version, limit := claudeVersion(r.Model), 8192
	if version >= 40 {
		limit = 32000
	}
	body.MaxTokens = cmp.Or(r.MaxTokens, limit) // The API demands one.
	switch budget := thinkingBudget(r.Thinking); {
	case version >= 50, version >= 46 && budget > 0:
		// Claude 5 thinks unasked, and from 4.7 on thinking is hidden unless it is to be displayed.
		body.Thinking.Type, body.Thinking.Display = "adaptive", "summarized"
		levels := []contract.ThinkingLevel{"low", "medium", "high", "max", "xhigh"}
		if version == 46 {
			levels = levels[:4]
		}
		body.Output.Effort = nearest(r.Thinking, levels)
	case budget > 0 && turnStartsSigned(r.Messages):
		body.Thinking.Type, body.Thinking.Budget, body.MaxTokens = "enabled", budget, max(body.MaxTokens, budget+4096)
	default:
		body.Temperature = r.Temperature
	}
}

// turnStartsSigned reports whether the last turn can go on with a thinking budget, which
// demands that it start with thinking. One that another model began, or that began with
// thinking off, is finished without.
func turnStartsSigned(messages []Message) bool {
	start := len(messages)
	for start > 0 && messages[start-1].Role != contract.RoleUser {
		start--
	}
	return start == len(messages) || slices.ContainsFunc(messages[start].blocks(), is(thinkingBlock))
}

// markForCache marks the system prompt, where this request ends, and where the last one did.
func (body *anthropicRequest) markForCache() {
	mark := func(blocks []anthropicBlock) {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].Cache = ephemeral()
		}
	}
	mark(body.System)
	left := 2
	for _, m := range slices.Backward(body.Messages) {
		if m.Role == "user" && left > 0 {
			mark(m.Content)
			left--
		}
	}
}

func anthropicInput(m Message) (blocks []anthropicBlock) {
	for _, image := range m.Images {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: &anthropicSource{"base64", image.MediaType, image.Data}})
	}
	for _, pdf := range m.PDFs {
		blocks = append(blocks, anthropicBlock{Type: "document", Title: pdf.Name, Source: &anthropicSource{"base64", pdfType, pdf.Data}})
	}
	if !blank(m.Text) {
		blocks = append(blocks, anthropicBlock{Type: "text", Text: m.Text})
	}
	return blocks
}

func anthropicOutput(m Message, withThinking bool) (blocks []anthropicBlock) {
	for _, p := range m.parts() {
		switch {
		case p.Kind == textBlock:
			blocks = append(blocks, anthropicBlock{Type: "text", Text: p.text})
		case p.Kind == callBlock:
			blocks = append(blocks, anthropicBlock{Type: "tool_use", ID: p.call.ID, Name: p.call.Name, Input: json.RawMessage(p.call.Args)})
		case !withThinking:
		case p.Redacted != "":
			blocks = append(blocks, anthropicBlock{Type: "redacted_thinking", Data: p.Redacted})
		default:
			blocks = append(blocks, anthropicBlock{Type: "thinking", Thinking: &p.text, Signature: p.Signature})
		}
	}
	return blocks
}

var anthropicOutcomes = map[string]outcome{
	"end_turn": done, "stop_sequence": done, "tool_use": calling,
	"max_tokens": outputLimit, "model_context_window_exceeded": windowFull, "refusal": withheld,
}

type anthropicEvent struct {
	Type  string
	Index int
	Block anthropicBlock `json:"content_block"`
	Delta struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	Message struct{ Usage *anthropicUsage }
	Usage   *anthropicUsage
}

type anthropicUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (d *anthropicDialect) decode(data []byte) (last bool, err error) {
	// Counts are running totals, and an event replaces those that it has.
	e := anthropicEvent{Usage: &d.counts}
	e.Message.Usage = &d.counts
	if err := decodeEvent(data, &e); err != nil {
		return false, err
	}
	u := d.counts
	d.out.usage = usage{input: u.Input + u.CacheRead + u.CacheWrite, cacheRead: u.CacheRead, cacheWrite: u.CacheWrite, output: u.Output}
	switch e.Type {
	case "content_block_start":
		d.openBlock(e.Index, e.Block)
	case "content_block_delta":
		d.out.addThinking(e.Delta.Thinking)
		d.out.addText(e.Delta.Text)
		d.out.addArgs(d.out.callAt(e.Index), e.Delta.PartialJSON)
		if e.Delta.Signature != "" {
			d.out.current(thinkingBlock).Signature += e.Delta.Signature
		}
	case "message_delta":
		d.out.finish(e.Delta.StopReason, anthropicOutcomes)
	}
	return e.Type == "message_stop", nil
}

func (d *anthropicDialect) openBlock(index int, b anthropicBlock) {
	switch b.Type {
	case "text":
		d.out.open(Block{Kind: textBlock})
		d.out.addText(b.Text)
	case "thinking", "redacted_thinking":
		d.out.open(Block{Kind: thinkingBlock, Signature: b.Signature, Redacted: b.Data})
		if b.Thinking != nil {
			d.out.addThinking(*b.Thinking)
		}
	case "tool_use":
		d.out.openCall(index, "", Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
	}
}

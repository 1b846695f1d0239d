package provider

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/berth/berth/pkg/contract"
)

var claudeVersion = regexp.MustCompile(`claude-[a-z]+-(\d{1,2})\b(?:[-.](\d)\b)?`)

type anthropicDialect struct {
	// version is ten times the model's, as in 45, or 0 if its name does not say.
	version int
	budget  int64

	result Reply
	reason fantasy.FinishReason
	seal   Seal
	args   map[string][]byte // by call id
}

func newAnthropic(r Request) *anthropicDialect {
	d := &anthropicDialect{budget: thinkingBudget(r.Thinking), args: map[string][]byte{}}
	if match := claudeVersion.FindStringSubmatch(r.Model); match != nil {
		d.version, _ = strconv.Atoi(match[1] + cmp.Or(match[2], "0"))
	}
	// With a budget, a turn must start with signed thinking. One that another model began,
	// or that began with thinking off, is finished without.
	start := len(r.Messages)
	for start > 0 && r.Messages[start-1].Role != contract.RoleUser {
		start--
	}
	if !d.adaptive() && start < len(r.Messages) && len(r.Messages[start].State.Seals) == 0 {
		d.budget = 0
	}
	return d
}

// adaptive reports whether the model takes an effort in place of a budget.
func (d *anthropicDialect) adaptive() bool { return d.version >= 46 }

func (d *anthropicDialect) prepare(client *http.Client, r Request, call *fantasy.Call) (fantasy.Provider, error) {
	options, limit := new(anthropic.ProviderOptions), int64(r.MaxTokens)
	if limit == 0 { // the API demands one
		limit = 8192
		if d.version >= 40 {
			limit = 32000
		}
	}
	if d.budget > 0 {
		call.Temperature, limit = nil, max(limit, d.budget+4096)
		options.Thinking = &anthropic.ThinkingProviderOption{BudgetTokens: d.budget}
		if d.adaptive() {
			options.Effort = new(d.effort(r.Thinking))
		}
	}
	call.MaxOutputTokens, call.ProviderOptions = &limit, anthropic.NewProviderOptions(options)
	if r.CacheKey != "" {
		markForCache(call.Prompt)
	}
	return anthropic.New(anthropic.WithBaseURL(standInURL), anthropic.WithAPIKey(standInKey), anthropic.WithHTTPClient(client))
}

func (d *anthropicDialect) effort(level contract.ThinkingLevel) anthropic.Effort {
	switch {
	case level == "minimal":
		return anthropic.EffortLow
	case level == "xhigh" && d.version < 47:
		return anthropic.EffortHigh
	}
	return anthropic.Effort(level)
}

// markForCache marks the system prompt, where this request ends, and where the last one did.
func markForCache(messages fantasy.Prompt) {
	mark := fantasy.ProviderOptions{anthropic.Name: &anthropic.ProviderCacheControlOptions{CacheControl: anthropic.CacheControl{Type: "ephemeral"}}}
	left := 2
	for i, m := range slices.Backward(messages) {
		if m.Role == fantasy.MessageRoleSystem || m.Role != fantasy.MessageRoleAssistant && left > 0 {
			messages[i].ProviderOptions = mark
			left--
		}
	}
}

func (d *anthropicDialect) assistant(m Message) (parts []fantasy.MessagePart) {
	thinking := m.Thinking
	for _, seal := range m.State.Seals {
		if d.budget == 0 && !d.adaptive() || seal.Size < 0 || seal.Size > len(thinking) {
			break
		}
		parts = append(parts, fantasy.ReasoningPart{Text: thinking[:seal.Size], ProviderOptions: fantasy.ProviderOptions{
			anthropic.Name: &anthropic.ReasoningOptionMetadata{Signature: seal.Signature, RedactedData: seal.Redacted},
		}})
		thinking = thinking[seal.Size:]
	}
	return appendCalls(appendText(parts, m.Text), m.Calls...)
}

// filter moves text to a block that does not exist. fantasy still reports it, and the SDK
// leaves it out of its own copy of the reply, which takes quadratic time to build.
func (d *anthropicDialect) filter(data []byte) []byte {
	if bytes.Contains(data, []byte(`"text_delta"`)) || bytes.Contains(data, []byte(`"thinking_delta"`)) {
		return bytes.Replace(data, []byte(`"index":`), []byte(`"index":-1,"was":`), 1)
	}
	return data
}

func (d *anthropicDialect) observe(part fantasy.StreamPart) {
	switch part.Type {
	case fantasy.StreamPartTypeReasoningDelta:
		d.seal.Size += len(part.Delta)
	case fantasy.StreamPartTypeReasoningEnd:
		if metadata, ok := part.ProviderMetadata[anthropic.Name].(*anthropic.ReasoningOptionMetadata); ok {
			d.seal.Signature, d.seal.Redacted = metadata.Signature, metadata.RedactedData
			d.result.State.Seals = append(d.result.State.Seals, d.seal)
		}
		d.seal = Seal{}
	case fantasy.StreamPartTypeToolInputDelta:
		d.args[part.ID] = append(d.args[part.ID], part.ToolCallInput...)
	case fantasy.StreamPartTypeToolCall:
		// The SDK turns arguments that are not JSON into {}, which would hide them.
		args := cmp.Or(string(d.args[part.ID]), part.ToolCallInput)
		delete(d.args, part.ID)
		d.result.Calls = append(d.result.Calls, Call{ID: part.ID, Name: part.ToolCallName, Args: args})
	case fantasy.StreamPartTypeFinish:
		d.result.Usage, d.reason = usageOf(part.Usage), part.FinishReason
	}
}

func (d *anthropicDialect) reply() (Reply, fantasy.FinishReason) { return d.result, d.reason }

package provider

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/google"
)

// unsigned is the signature that Gemini accepts on a call that it did not make. It is the
// value on the wire, where signatures are base64.
const unsigned = "skip_thought_signature_validator"

var geminiWithLevels = regexp.MustCompile(`gemini-[3-9]`)

// geminiDialect reads the end of a stream and its usage from the events themselves: fantasy
// calls any stream with a tool call finished, and adds up counts that are running totals.
type geminiDialect struct {
	calls     []Call
	signature []byte
	reason    string
	usage     fantasy.Usage
}

func (d *geminiDialect) prepare(client *http.Client, r Request, call *fantasy.Call) (fantasy.Provider, error) {
	if strings.Contains(r.Model, "claude") || strings.Contains(r.Model, "anthropic") {
		return nil, errors.New("the model is not one of Gemini's") // fantasy would take it to Vertex
	}
	if budget := thinkingBudget(r.Thinking); budget > 0 {
		config := &google.ThinkingConfig{IncludeThoughts: new(true)}
		switch {
		case !geminiWithLevels.MatchString(r.Model):
			config.ThinkingBudget = &budget
		case budget <= thinkingBudget("low"): // the two levels that all of them have
			config.ThinkingLevel = new("LOW")
		default:
			config.ThinkingLevel = new("HIGH")
		}
		call.ProviderOptions = fantasy.ProviderOptions{google.Name: &google.ProviderOptions{ThinkingConfig: config}}
	}
	return google.New(google.WithBaseURL(standInURL), google.WithGeminiAPIKey(standInKey), google.WithHTTPClient(client))
}

func (d *geminiDialect) assistant(m Message) []fantasy.MessagePart {
	parts := appendText(nil, m.Text)
	for i, call := range m.Calls {
		signature := call.Signature
		if i == 0 && len(signature) == 0 {
			signature, _ = base64.URLEncoding.DecodeString(unsigned) // a constant
		}
		if len(signature) > 0 { // fantasy moves it onto the next part
			parts = append(parts, fantasy.ReasoningPart{ProviderOptions: fantasy.ProviderOptions{
				google.Name: &google.ReasoningMetadata{Signature: string(signature)},
			}})
		}
		parts = appendCalls(parts, call)
	}
	return parts
}

func (d *geminiDialect) filter(data []byte) []byte {
	var event struct {
		Candidates     []struct{ FinishReason string }
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64 }
	}
	if json.Unmarshal(data, &event) != nil {
		return data
	}
	for _, candidate := range event.Candidates {
		d.reason = cmp.Or(candidate.FinishReason, d.reason)
	}
	if event.PromptFeedback.BlockReason != "" {
		d.reason = "SAFETY"
	}
	if u := event.UsageMetadata; u.PromptTokenCount > 0 {
		d.usage = fantasy.Usage{
			InputTokens:     u.PromptTokenCount - u.CachedContentTokenCount,
			CacheReadTokens: u.CachedContentTokenCount,
			OutputTokens:    u.CandidatesTokenCount + u.ThoughtsTokenCount,
			ReasoningTokens: u.ThoughtsTokenCount,
		}
	}
	return data
}

func (d *geminiDialect) observe(part fantasy.StreamPart) {
	if metadata, ok := part.ProviderMetadata[google.Name].(*google.ReasoningMetadata); ok && metadata.ToolID != "" {
		d.signature = []byte(metadata.Signature)
	}
	if part.Type == fantasy.StreamPartTypeToolCall {
		d.calls = append(d.calls, Call{ID: part.ID, Name: part.ToolCallName, Args: part.ToolCallInput, Signature: d.signature})
		d.signature = nil
	}
}

func (d *geminiDialect) reply() (Reply, fantasy.FinishReason) {
	reason := fantasy.FinishReasonError
	switch d.reason {
	case "":
		reason = ""
	case "STOP":
		reason = fantasy.FinishReasonStop
	case "MAX_TOKENS":
		reason = fantasy.FinishReasonLength
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY":
		reason = fantasy.FinishReasonContentFilter
	}
	return Reply{Calls: d.calls, Usage: usageOf(d.usage)}, reason
}

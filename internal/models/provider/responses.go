package provider

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"

	"github.com/berth/berth/pkg/contract"
)

var responsesOnly = regexp.MustCompile(`codex|-pro\b`)

// wantsResponses reports whether to use OpenAI's Responses API. Unless the endpoint says
// which, that is when chat completions would hide the thinking or not serve the model.
func wantsResponses(e Endpoint, r Request) bool {
	if e.Style != "" || e.Protocol != contract.ProtocolOpenAI {
		return e.Style == "responses"
	}
	return thinkingBudget(r.Thinking) > 0 || responsesOnly.MatchString(r.Model)
}

// responsesDialect speaks the Responses API, with nothing stored on the server.
type responsesDialect struct {
	result Reply
	reason fantasy.FinishReason
}

func (d *responsesDialect) prepare(client *http.Client, r Request, call *fantasy.Call) (fantasy.Provider, error) {
	options := new(openai.ResponsesProviderOptions)
	if thinkingBudget(r.Thinking) > 0 {
		options.ReasoningEffort = new(openai.ReasoningEffort(r.Thinking))
		if !r.HideThinking {
			options.ReasoningSummary = new("auto")
		}
	}
	if r.CacheKey != "" {
		options.PromptCacheKey = &r.CacheKey
	}
	call.ProviderOptions = fantasy.ProviderOptions{openai.Name: options}
	return openai.New(
		openai.WithBaseURL(standInURL), openai.WithAPIKey(standInKey), openai.WithHTTPClient(client),
		openai.WithUseResponsesAPI(), openai.WithResponsesAPIFunc(func(string) bool { return true }),
	)
}

func (d *responsesDialect) assistant(m Message) []fantasy.MessagePart {
	return appendCalls(appendText(nil, m.Text), m.Calls...)
}

// filter notes an incomplete response, which fantasy calls finished if it has a tool call.
func (d *responsesDialect) filter(data []byte) []byte {
	var event struct {
		Response struct {
			Incomplete struct{ Reason string } `json:"incomplete_details"`
		}
	}
	if bytes.Contains(data, []byte(`"response.incomplete"`)) && json.Unmarshal(data, &event) == nil {
		d.reason = fantasy.FinishReasonLength
		if event.Response.Incomplete.Reason == "content_filter" {
			d.reason = fantasy.FinishReasonContentFilter
		}
	}
	return data
}

func (d *responsesDialect) observe(part fantasy.StreamPart) {
	if part.Type == fantasy.StreamPartTypeToolCall {
		d.result.Calls = append(d.result.Calls, Call{ID: part.ID, Name: part.ToolCallName, Args: part.ToolCallInput})
	}
	if part.Type == fantasy.StreamPartTypeFinish {
		d.result.Usage = usageOf(part.Usage)
		if d.reason == "" {
			d.reason = part.FinishReason
		}
	}
}

func (d *responsesDialect) reply() (Reply, fantasy.FinishReason) { return d.result, d.reason }

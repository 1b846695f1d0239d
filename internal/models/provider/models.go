package provider

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const notForChat = `(?i)embed|rerank|whisper|moderation|dall-e|\btts\b|babbage|davinci|transcribe|realtime|^sora|gpt-(image|audio)|turbo-instruct`

// A listing is a list of models, with the names that different servers give each field.
type listing struct {
	Data []listedModel
	// Models is Gemini's list.
	Models []struct {
		Name, DisplayName                 string
		InputTokenLimit, OutputTokenLimit int
		SupportedGenerationMethods        []string
	}
}

type listedModel struct {
	ID               string
	Name             string
	DisplayName      string `json:"display_name"`
	ContextLength    int    `json:"context_length"`
	ContextWindow    int    `json:"context_window"`
	MaxContextLength int    `json:"max_context_length"`
	MaxModelLen      int    `json:"max_model_len"`
	MaxInputTokens   int    `json:"max_input_tokens"`
	MaxTokens        int    `json:"max_tokens"`
	outputLimitField
	Meta struct {
		Window int `json:"n_ctx"`
	}
	// Capabilities are Anthropic's, or Mistral's.
	Capabilities struct {
		Vision *bool
		Images support `json:"image_input"`
		PDFs   support `json:"pdf_input"`
		Effort map[contract.ThinkingLevel]support
	}
	// The rest is OpenRouter's. Its prices are for one token.
	TopProvider  outputLimitField `json:"top_provider"`
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	}
	Pricing struct {
		Prompt, Completion string
		CacheRead          string `json:"input_cache_read"`
		CacheWrite         string `json:"input_cache_write"`
	}
}

type outputLimitField struct {
	MaxCompletionTokens int `json:"max_completion_tokens"`
}

type support struct{ Supported *bool }

// Models asks a server which models it has to chat with, and returns them in its order.
func (c *Client) Models(ctx context.Context, e Endpoint) ([]contract.Model, error) {
	e.Patience = cmp.Or(e.Patience, 15*time.Second)
	path := cmp.Or(map[string]string{
		contract.ProtocolAnthropic: "v1/models?limit=1000",
		contract.ProtocolGemini:    "v1beta/models?pageSize=1000",
	}[e.Protocol], "models")
	x := c.begin(ctx, e)
	defer x.end()
	response, err := x.send(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	var list listing
	body, err := io.ReadAll(io.LimitReader(response, maxLine))
	if err != nil || decodeEvent(body, &list) != nil || list.Data == nil && list.Models == nil && !strings.Contains(string(body), `"data"`) {
		return nil, cmp.Or(context.Cause(x.ctx), error(e.fail(Misconfigured,
			"%s did not answer with a list of models at %s. Check its base URL, or type a model's id.", e.Name, x.address)))
	}
	return list.models(), nil
}

func (l listing) models() []contract.Model {
	models := []contract.Model{}
	for _, m := range l.Data {
		models = append(models, m.facts())
	}
	for _, m := range l.Models {
		if id := strings.TrimPrefix(m.Name, "models/"); slices.Contains(m.SupportedGenerationMethods, "generateContent") {
			models = append(models, contract.Model{
				ModelID: id, DisplayName: cmp.Or(m.DisplayName, id), ContextWindow: m.InputTokenLimit, MaxOutputTokens: m.OutputTokenLimit,
			})
		}
	}
	other := regexp.MustCompile(notForChat)
	return slices.DeleteFunc(models, func(m contract.Model) bool { return blank(m.ModelID) || other.MatchString(m.ModelID) })
}

func (m listedModel) facts() contract.Model {
	facts := contract.Model{
		ModelID:         m.ID,
		DisplayName:     cmp.Or(m.DisplayName, m.Name, m.ID),
		ContextWindow:   cmp.Or(m.ContextLength, m.ContextWindow, m.MaxContextLength, m.MaxModelLen, m.MaxInputTokens, m.Meta.Window),
		MaxOutputTokens: cmp.Or(m.MaxCompletionTokens, m.TopProvider.MaxCompletionTokens, m.MaxTokens),
		Images:          cmp.Or(m.Capabilities.Images.Supported, m.Capabilities.Vision),
		PDFs:            m.Capabilities.PDFs.Supported,
		Price:           m.price(),
	}
	if inputs := m.Architecture.Inputs; len(inputs) > 0 {
		facts.Images, facts.PDFs = new(slices.Contains(inputs, "image")), new(slices.Contains(inputs, "file"))
	}
	for _, level := range contract.ThinkingLevels() {
		if supported := m.Capabilities.Effort[level].Supported; supported != nil && *supported {
			facts.ThinkingLevels = append(facts.ThinkingLevels, level)
		}
	}
	return facts
}

// price returns nil if there is none, or if it varies, which OpenRouter writes as -1.
func (m listedModel) price() *contract.Price {
	p, known := m.Pricing, true
	perMillion := func(perToken string) float64 {
		value, err := strconv.ParseFloat(perToken+"e6", 64) // Multiplying would make 0.1 inexact.
		known = known && err == nil && value >= 0
		return value
	}
	price := contract.Price{
		Input: perMillion(p.Prompt), Output: perMillion(p.Completion),
		CacheRead: perMillion(cmp.Or(p.CacheRead, p.Prompt)), CacheWrite: perMillion(cmp.Or(p.CacheWrite, p.Prompt)),
	}
	if !known {
		return nil
	}
	return &price
}

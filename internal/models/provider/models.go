package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

var notForChat = regexp.MustCompile(`(?i)embed|rerank|whisper|moderation|dall-e|\btts\b`)

// A listing is a list of models, with the names that different servers give each field.
type listing struct {
	Data []struct {
		ID             string
		Name           string
		DisplayName    string `json:"display_name"`
		ContextLength  int    `json:"context_length"`
		ContextWindow  int    `json:"context_window"`
		MaxModelLen    int    `json:"max_model_len"`
		MaxInputTokens int    `json:"max_input_tokens"`
		Meta           struct {
			Window int `json:"n_ctx"`
		}
	}
	Models []struct {
		Name, DisplayName          string
		InputTokenLimit            int
		SupportedGenerationMethods []string
	}
}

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
	if json.NewDecoder(io.LimitReader(response, maxLine)).Decode(&list) != nil {
		return nil, cmp.Or(context.Cause(x.ctx), error(e.fail(Misconfigured, "%s did not answer with a list of models. Check its base URL, or type a model's id.", e.Name)))
	}
	return list.models(), nil
}

func (l listing) models() []contract.Model {
	models := []contract.Model{}
	for _, m := range l.Data {
		window := cmp.Or(m.ContextLength, m.ContextWindow, m.MaxModelLen, m.MaxInputTokens, m.Meta.Window)
		models = append(models, contract.Model{ModelID: m.ID, DisplayName: cmp.Or(m.DisplayName, m.Name, m.ID), ContextWindow: window})
	}
	for _, m := range l.Models {
		if id := strings.TrimPrefix(m.Name, "models/"); slices.Contains(m.SupportedGenerationMethods, "generateContent") {
			models = append(models, contract.Model{ModelID: id, DisplayName: cmp.Or(m.DisplayName, id), ContextWindow: m.InputTokenLimit})
		}
	}
	return slices.DeleteFunc(models, func(m contract.Model) bool {
		return strings.TrimSpace(m.ModelID) == "" || notForChat.MatchString(m.ModelID)
	})
}

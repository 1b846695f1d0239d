package provider

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
)

// OllamaWindow returns the context window that an Ollama server gives a model, or 0 if it
// does not say. That depends on the server's settings and memory, and is known only for a
// model that is loaded, so one that is not is loaded first, as the next request would do.
func (c *Client) OllamaWindow(ctx context.Context, e Endpoint, model string) int {
	x := c.begin(ctx, e)
	defer x.end()
	roots, err := x.roots()
	if err != nil {
		return 0
	}
	root := roots[0]
	root.Path = lastVersion.ReplaceAllString(root.Path, "")
	ask := func(method, path string, body []byte, result any) bool {
		response, failure := x.sendTo(root, method, path, body)
		if failure != nil {
			return false
		}
		defer response.Close()
		return json.NewDecoder(io.LimitReader(response, maxLine)).Decode(result) == nil
	}
	window := func() (tokens int, loaded bool) {
		var running struct {
			Models []struct {
				Name   string
				Window int `json:"context_length"`
			}
		}
		ask(http.MethodGet, "api/ps", nil, &running)
		for _, m := range running.Models {
			if strings.EqualFold(m.Name, model) || strings.EqualFold(m.Name, model+":latest") {
				return m.Window, true
			}
		}
		return 0, false
	}
	// With no prompt, a request to generate only loads the model.
	load := plainjson.Raw(map[string]string{"model": model})
	tokens, loaded := window()
	if !loaded && ask(http.MethodPost, "api/generate", load, new(struct{})) {
		tokens, _ = window()
	}
	return tokens
}

package modeltest

import (
	"encoding/json"
	"net/http"
)

// loadOllamaModel answers Ollama's /api/generate, which with no prompt loads a model.
func (s *Server) loadOllamaModel(w http.ResponseWriter, r *http.Request) {
	var body struct{ Model string }
	_ = json.NewDecoder(r.Body).Decode(&body) // With no name, nothing is loaded.
	s.update(func() { s.loaded = body.Model })
	writeJSON(w, http.StatusOK, object{"model": body.Model, "done": true, "done_reason": "load"})
}

// listOllamaModels answers Ollama's /api/ps, which lists what is loaded.
func (s *Server) listOllamaModels(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	models := []object{}
	if s.loaded != "" {
		models = append(models, object{"name": s.loaded + ":latest", "context_length": s.script.ollama})
	}
	writeJSON(w, http.StatusOK, object{"models": models})
}

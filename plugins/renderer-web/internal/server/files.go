package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/berth/berth/pkg/contract"
)

// serveUpload attaches the request's body to a tab's composer.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	s.mu.Lock()
	t := s.tabs[query.Get("tab")]
	s.mu.Unlock()
	if t == nil {
		http.Error(w, "this tab is not connected", http.StatusConflict)
		return
	}
	tooLarge := fmt.Sprintf("it is over the limit of %d MiB; name its path in the prompt instead", contract.MaxAttachment>>20)
	if r.ContentLength > contract.MaxAttachment {
		http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
		return
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, contract.MaxAttachment))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else {
		t.win.Attach(contract.File{Name: query.Get("name"), Data: data})
		w.WriteHeader(http.StatusNoContent)
	}
}

// serveAttachment shows a picture, and gives any other file as a download that cannot run.
func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	file, err := contract.AttachmentsGet.Call(r.Context(), s.config.Host, contract.AttachmentRef{Ref: r.URL.Query().Get("ref")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	h := w.Header()
	h.Set("Content-Security-Policy", policy+"; sandbox")
	h.Set("Cache-Control", "private, max-age=86400, immutable") // a ref names its bytes
	switch kind := http.DetectContentType(file.Data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		h.Set("Content-Type", kind)
	default:
		h.Set("Content-Type", "application/octet-stream")
		h.Set("Content-Disposition", "attachment")
	}
	_, _ = w.Write(file.Data) // the browser has gone
}

package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/berth/berth/pkg/contract"
)

// An upload is a file that the page has announced with an intent, so that it has its place
// in a composer, and that a request then brings.
type upload struct {
	data []byte
	err  error
}

var errUploadLost = errors.New("the connection broke before it was sent")

// expectUpload attaches the file that an intent announces.
func (t *tab) expectUpload(in intent) {
	arrived := make(chan upload, 1)
	t.uploads[in.Seq] = arrived
	t.win.AttachFrom(in.Value, func() ([]byte, error) {
		select {
		case u := <-arrived:
			return u.data, u.err
		case <-t.server.ctx.Done():
			return nil, errUploadLost
		}
	})
}

// dropUpload gives up a file whose request has not come, and now will not.
func (t *tab) dropUpload(seq int) {
	if arrived := t.uploads[seq]; arrived != nil {
		delete(t.uploads, seq)
		arrived <- upload{err: errUploadLost}
	}
}

func (t *tab) dropUploads() {
	for seq := range t.uploads {
		t.dropUpload(seq)
	}
}

// claimUpload returns where the bytes of an announced file go, or nil if none is expected.
func (s *Server) claimUpload(tabID string, seq int) chan<- upload {
	s.mu.Lock()
	t := s.tabs[tabID]
	s.mu.Unlock()
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.uploads, seq)
	return t.uploads[seq]
}

// serveUpload takes the request's body for the file that an intent announced.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	seq, _ := strconv.Atoi(r.URL.Query().Get("intent")) // no intent has the number 0
	arrived := s.claimUpload(r.URL.Query().Get("tab"), seq)
	if arrived == nil {
		http.Error(w, errUploadLost.Error(), http.StatusConflict)
		return
	}
	var u upload
	if r.ContentLength <= contract.MaxAttachment {
		u.data, u.err = io.ReadAll(http.MaxBytesReader(w, r.Body, contract.MaxAttachment))
	}
	if _, over := errors.AsType[*http.MaxBytesError](u.err); over || r.ContentLength > contract.MaxAttachment {
		u.err = fmt.Errorf("it is over the limit of %d MiB; name its path in the prompt instead", contract.MaxAttachment>>20)
		http.Error(w, u.err.Error(), http.StatusRequestEntityTooLarge)
	} else if u.err != nil {
		http.Error(w, u.err.Error(), http.StatusBadRequest)
	}
	arrived <- u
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

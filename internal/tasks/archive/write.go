package archive

import (
	"encoding/json"
	"io"

	"github.com/berth/berth/internal/kit/plainjson"
)

// A Writer writes tasks as JSON Lines. The same tasks always give the same bytes.
type Writer struct {
	lines *json.Encoder
	load  func(ref string) ([]byte, error)
	err   error
}

// NewWriter starts an export on w. load returns the bytes of an attachment, or nil if the
// export is to go on without them.
func NewWriter(w io.Writer, load func(ref string) ([]byte, error)) (*Writer, error) {
	out := &Writer{lines: plainjson.NewEncoder(w), load: load}
	out.put(line{Format: format})
	return out, out.err
}

// Write adds a task, with its attachments.
func (w *Writer) Write(t *Task) error {
	w.put(line{Task: &t.Summary})
	for i := range t.Messages {
		w.put(line{Message: &t.Messages[i]})
	}
	for _, r := range t.Revisions {
		w.put(line{Revision: &r})
		for i := range r.Messages {
			w.put(line{RevisionMessage: &r.Messages[i]})
		}
	}
	for i := range t.Compactions {
		w.put(line{Compaction: &t.Compactions[i]})
	}
	for i := range t.Queue {
		w.put(line{Queued: &t.Queue[i]})
	}
	if !t.Draft.IsEmpty() {
		w.put(line{Draft: &t.Draft})
	}
	for _, ref := range t.refs() {
		if data, err := w.load(ref); err != nil {
			return err
		} else if data != nil {
			w.put(line{File: &file{ref, data}})
		}
	}
	w.put(line{End: t.ID})
	return w.err
}

func (w *Writer) put(l line) {
	if w.err == nil {
		w.err = w.lines.Encode(l)
	}
}

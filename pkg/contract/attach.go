package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/kballard/go-shellquote"
)

// An upload is an attachment that may still be on its way to the host.
type upload struct {
	Attachment
	done chan struct{} // nil if it came from the host
	err  error
}

func (u *upload) pending() bool { return u.done != nil && u.Ref == "" && u.err == nil }

func (u *upload) same(other *upload) bool { return u == other || u.Ref != "" && u.Ref == other.Ref }

func attachmentsOf(files []*upload) []Attachment {
	var attachments []Attachment
	for _, file := range files {
		if file.err == nil {
			attachments = append(attachments, file.Attachment)
		}
	}
	return attachments
}

// awaitUploads waits for files to reach the host, unless ctx ends first.
func (b *Workbench) awaitUploads(ctx context.Context, files []*upload) (err error) {
	for _, file := range files {
		if file.pending() {
			b.unlocked(func() {
				select {
				case <-file.done:
				case <-ctx.Done():
				}
			})
		}
		err = errors.Join(err, file.err)
	}
	if b.ctx.Err() != nil {
		return ErrClosed
	}
	return cmp.Or(context.Cause(ctx), err)
}

// Attach adds a file to the composer. On the home it first creates a session.
func (w *Window) Attach(file File) {
	defer w.bench.lock()()
	if err := checkSize(file.Name, int64(len(file.Data))); err != nil {
		w.report("Not attached", err)
		return
	}
	w.attach(file.Name, func() ([]byte, error) { return file.Data, nil })
}

// AttachFrom is [Window.Attach] for a file that has yet to arrive. It joins the composer at
// once, and a prompt that is sent with it waits for read, which must return in the end.
func (w *Window) AttachFrom(name string, read func() ([]byte, error)) {
	defer w.bench.lock()()
	w.attach(name, read)
}

// Paste attaches the files that text names, if it is nothing but their absolute paths, as
// a terminal writes them when files are dropped on it. Otherwise, and within a /command or
// a !command, it reports false, and the renderer inserts the text.
func (w *Window) Paste(text string) (attached bool) {
	defer w.bench.lock()()
	if IsCommand(w.composer().text) {
		return false
	}
	paths := pastedFiles(text)
	for _, path := range paths {
		if err := w.attachPath(path); err != nil {
			w.report("Not attached", err)
		} else {
			attached = true
		}
	}
	return attached
}

// Detach removes the attachment at an index of the frame's composer.
func (w *Window) Detach(index int) {
	defer w.bench.lock()()
	c := w.composer()
	files := c.shownFiles()
	if index >= 0 && index < len(files) {
		c.files = slices.Delete(files, index, index+1)
		w.composerEdited()
	}
}

func (w *Window) attachPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", path)
	}
	if err := checkSize(info.Name(), info.Size()); err != nil {
		return err
	}
	w.attach(info.Name(), func() ([]byte, error) { return os.ReadFile(path) })
	return nil
}

func (w *Window) attach(name string, read func() ([]byte, error)) {
	b, t := w.bench, w.ensureTask(uuid.NewString())
	file := &upload{Attachment: Attachment{Kind: AttachedFile, Name: name}, done: make(chan struct{})}
	t.draft.addFiles([]*upload{file})
	b.draftEdited(t)
	b.spawn(func() {
		defer close(file.done)
		var result AttachmentResult
		var data []byte
		var err error
		b.unlocked(func() { data, err = read() })
		if err == nil {
			result, err = ask(b, AttachmentsPut, File{Name: name, Data: data})
		}
		file.Attachment, file.err = result.Attachment, err
		w.report(name+" was not attached", err)
		for _, holder := range b.tasks { // the file may have moved since
			if slices.Contains(holder.draft.files, file) {
				holder.draft.dirty = true
				b.saveDraft(holder)
			}
		}
		b.changed()
	})
}

func checkSize(name string, size int64) error {
	if size > MaxAttachment {
		return CodeTooLarge.Errorf("%s is over the limit of %d MiB; name its path in the prompt instead", name, MaxAttachment>>20)
	}
	return nil
}

// pastedFiles returns the files that text names: as one path, one a line, or as shell words.
func pastedFiles(text string) []string {
	const longestList = 16 << 10
	if text = strings.TrimSpace(text); text == "" || len(text) > longestList {
		return nil
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	// A Windows path's backslashes are no escapes.
	shellWords, err := shellquote.Split(filepath.ToSlash(strings.Join(lines, " ")))
	if err != nil {
		shellWords = nil
	}
	for _, words := range [][]string{lines, shellWords} {
		var paths []string
		for _, word := range words {
			path := resolvePath(word, "")
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.IsAbs(path) {
				paths = append(paths, path)
			}
		}
		if len(paths) == len(words) {
			return paths
		}
	}
	return nil
}

// resolvePath reads a path as people type it: quoted, as a file URL, from ~, or from base.
func resolvePath(typed string, base Group) string {
	path := strings.TrimSpace(typed)
	if n := len(path); n > 1 && path[0] == path[n-1] && (path[0] == '"' || path[0] == '\'') {
		path = path[1 : n-1]
	}
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		path = u.Path
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(base), path)
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// A destination is a file that a command may write, or stdout if it has no path.
type destination struct{ path string }

// destinationAt checks a path before any work is done. "" and "-" are stdout.
func destinationAt(given string, force bool) (destination, error) {
	if given == "" || given == "-" {
		return destination{}, nil
	}
	path, err := absolute(given)
	if err != nil {
		return destination{}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return destination{}, fmt.Errorf("there is no folder %s to write %s in", filepath.Dir(path), filepath.Base(path))
		}
	case err != nil:
		return destination{}, err
	case !info.Mode().IsRegular():
		return destination{}, fmt.Errorf("%s is not a file: name one, or - for standard output", given)
	case !force:
		return destination{}, fmt.Errorf("%s exists: name another file, or replace it with --force", given)
	}
	return destination{path}, nil
}

// save writes all of r. A file appears whole and synced, or not at all.
func (a *app) save(to destination, r io.Reader) error {
	switch {
	case to.path != "":
		return atomic.WriteFile(to.path, r)
	case terminal.Is(a.stdout):
		text, err := io.ReadAll(r)
		if err == nil {
			_, err = io.WriteString(a.stdout, contract.Printable(string(text)))
		}
		return err
	}
	_, err := io.Copy(a.stdout, r)
	return err
}

// A source is a file that a command reads, with a meter of how much it has read.
type source struct {
	*meter
	pipe       *io.PipeReader
	done, size int
}

// openSource opens a path, or stdin for "-". Reads fail once ctx has ended.
func (a *app) openSource(ctx context.Context, given, doing string) (*source, error) {
	file, err := a.openFile(given)
	if err != nil {
		return nil, err
	}
	s := &source{meter: a.newMeter(doing)}
	switch info, err := file.Stat(); {
	case err == nil && info.IsDir():
		file.Close()
		return nil, fmt.Errorf("%s is a folder: name a file", given)
	case err == nil && info.Mode().IsRegular():
		s.size = int(info.Size())
	}
	// A read of stdin cannot be interrupted, and one of a pipe can.
	var w *io.PipeWriter
	s.pipe, w = io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer file.Close()
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	return s, nil
}

func (a *app) openFile(given string) (*os.File, error) {
	if given == "-" && terminal.Is(a.stdin) {
		return nil, usagef("standard input is a terminal: name a file, or pipe one in")
	} else if given == "-" {
		return a.stdin, nil
	}
	path, err := absolute(given)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", given)
	}
	return file, err
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.pipe.Read(p)
	s.done += n
	s.step(s.done, s.size)
	return n, err
}

func (s *source) close() {
	s.erase()
	s.pipe.Close()
}

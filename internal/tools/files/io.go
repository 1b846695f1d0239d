package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The reasons, beyond the system's, why a place cannot be read or written.
var (
	ErrFolder   = errors.New("it is a folder")
	ErrSpecial  = errors.New("it is a pipe, socket or device, not a file")
	ErrTooLarge = errors.New("it is too large")
	ErrReadOnly = errors.New("it is read-only")
)

// Stat describes what is at p.
func (p Place) Stat() (fs.FileInfo, error) {
	root, err := os.OpenRoot(p.base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(p.rel())
}

// Open opens the regular file at p for reading.
func (p Place) Open() (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(p.base)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	return open(root, p.rel())
}

// open does not block on a pipe that has no writer, and never takes a terminal.
func open(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = regular(info)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return ErrFolder
	case !info.Mode().IsRegular():
		return ErrSpecial
	}
	return nil
}

// Read returns the bytes of the regular file at p, or ErrTooLarge if there are more than limit.
func (p Place) Read(limit int64) ([]byte, error) {
	f, info, err := p.Open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > limit {
		return nil, ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, err
	} else if n > limit {
		return nil, ErrTooLarge
	}
	return data.Bytes(), nil
}

// Write replaces the file at p with data, all or nothing, keeping its mode and owner.
// A file with other hard links is changed in place instead, which a crash can interrupt.
// It makes the folders that are missing, but not the project's own.
func (p Place) Write(data []byte) error {
	dir, err := p.makeParent()
	if err != nil {
		return err
	}
	defer dir.Close()
	name := filepath.Base(p.rel())
	old, err := dir.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(dir, name, data, nil)
	case err != nil:
		return err
	case regular(old) != nil:
		return regular(old)
	case old.Mode()&0o222 == 0:
		return ErrReadOnly // a rename would not notice
	case linked(dir, name, old):
		return overwrite(dir, name, data, old.Size())
	}
	return replace(dir, name, data, old)
}

// Create writes data to a new file at p. Its error is fs.ErrExist if the name is taken.
func (p Place) Create(data []byte) error {
	dir, err := p.makeParent()
	if err != nil {
		return err
	}
	defer dir.Close()
	return create(dir, filepath.Base(p.rel()), data, 0o666)
}

func create(dir *os.Root, name string, data []byte, mode fs.FileMode) error {
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = dir.Remove(name)
	}
	return err
}

func (p Place) makeParent() (*os.Root, error) {
	if p.Root == Scratch {
		if err := os.MkdirAll(p.base, 0o700); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(p.base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	parent := filepath.Dir(p.rel())
	if err := root.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	return root.OpenRoot(parent)
}

// Remove removes the file at p.
func (p Place) Remove() error {
	root, err := os.OpenRoot(p.base)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Remove(p.rel())
}

package checkpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
)

// The limits on copies, in bytes. Files over largeFile may use only the first half of maxTotal,
// so that a folder of data does not crowd out the source.
const (
	maxFile   = 16 << 20
	maxTotal  = 64 << 20
	largeFile = 1 << 20
)

// coarsestClock is how far a file system may round the time of a write.
const coarsestClock = 2 * time.Second

// A budget is what one checkpoint has used of maxTotal.
type budget int64

// limit returns the size of the largest file that still fits.
func (b budget) limit() int64 {
	return min(maxFile, max(maxTotal/2-int64(b), min(largeFile, maxTotal-int64(b))))
}

// A Version is what a path held at one time. The zero value is no file.
type Version struct {
	// ID is the digest of the bytes, or of a link's target. For a file that could not be read, or
	// is too large, it is the size and the time of its last change.
	ID   string      `json:"id,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"`
}

// Exists reports whether there was a file.
func (v Version) Exists() bool { return v.ID != "" }

// Same reports whether git would see no difference between two versions.
func (v Version) Same(other Version) bool { return v.ID == other.ID && v.GitMode() == other.GitMode() }

// GitMode returns the mode as a patch spells it.
func (v Version) GitMode() string {
	switch {
	case v.Mode&fs.ModeSymlink != 0:
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// A File is a version with its bytes.
type File struct {
	Version
	Data []byte
	// Lost says that the file existed, but that its bytes are not known.
	Lost bool

	// settled is the file's metadata, if that was old enough for any later write to change it.
	settled fs.FileInfo
}

// WithData returns f with other bytes.
func (f File) WithData(data []byte) File {
	return File{Version: Version{ID: digest(data), Mode: f.Mode}, Data: data}
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// A tree reads and writes the files below a folder by slash-separated paths. It follows no link.
type tree struct {
	*os.Root
	isFolder map[string]bool
}

func openTree(dir string) (tree, error) {
	root, err := os.OpenRoot(dir)
	return tree{root, map[string]bool{".": true}}, err
}

// reaches reports whether all the folders above a path are there, and none is a link.
func (t tree) reaches(name string) bool {
	dir := path.Dir(name)
	is, known := t.isFolder[dir]
	if !known {
		info, err := t.Lstat(dir)
		is = err == nil && info.IsDir() && t.reaches(dir)
		t.isFolder[dir] = is
	}
	return is
}

// read returns what a path holds, without its bytes if they are more than limit. A file that has
// not been touched since it was last is not read again, and so keeps its id.
func (t tree) read(name string, last File, limit int64) File {
	info, err := t.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return File{}
	case errors.Is(err, fs.ErrPermission):
		return File{Version: Version{ID: "unreadable"}, Lost: true}
	case err != nil || !t.reaches(name) || info.Mode().Type()&^fs.ModeSymlink != 0:
		return File{}
	}
	if old := last.settled; old != nil && os.SameFile(old, info) && old.Size() == info.Size() && old.Mode() == info.Mode() && old.ModTime().Equal(info.ModTime()) {
		return last
	}
	f := File{Version: Version{ID: fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano()), Mode: info.Mode() & (fs.ModePerm | fs.ModeSymlink)}, Lost: true}
	if f.Mode&fs.ModeSymlink != 0 {
		if target, err := t.Readlink(name); err == nil {
			f = f.WithData([]byte(target))
		}
	} else if info.Size() <= max(limit, int64(len(last.Data))) && f.ID != last.ID {
		if data, err := t.ReadFile(name); err == nil {
			f = f.WithData(data)
		}
	}
	if time.Since(info.ModTime()) > coarsestClock {
		f.settled = info
	}
	return f
}

// errInTheWay says that a file cannot be put back without removing something else.
var errInTheWay = errors.New("another file or folder is in its place")

// write makes a path hold f, in one step. A removal takes the folders that it leaves empty too.
func (t tree) write(name string, f File) error {
	defer func() {
		clear(t.isFolder)
		t.isFolder["."] = true
	}()
	if !f.Exists() {
		err := t.Remove(name)
		for dir := path.Dir(name); err == nil && dir != "." && t.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
		return err
	}
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := t.Lstat(name[:i]); err == nil && !info.IsDir() {
			return errInTheWay
		}
	}
	if info, err := t.Lstat(name); err == nil && info.IsDir() && t.Remove(name) != nil {
		return errInTheWay
	}
	temp := path.Join(path.Dir(name), ".berth-"+uuid.NewString())
	err := t.MkdirAll(path.Dir(name), 0o777)
	if err == nil {
		err = t.create(temp, f)
	}
	if err == nil {
		err = t.Rename(temp, name)
	}
	if err != nil {
		_ = t.Remove(temp) // it may not have been made
	}
	return err
}

func (t tree) create(name string, f File) error {
	if f.Mode&fs.ModeSymlink != 0 {
		return t.Symlink(string(f.Data), name)
	}
	out, err := t.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = out.Write(f.Data)
	return errors.Join(err, out.Sync(), out.Close())
}

// A pathSet holds files, and folders with a slash at their end.
type pathSet map[string]bool

// covers reports whether the set has a path, or a folder above it.
func (s pathSet) covers(name string) bool {
	for !s[name] {
		if name == "" {
			return false
		}
		name = name[:strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1]
	}
	return true
}

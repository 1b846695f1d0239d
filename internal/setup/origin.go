package setup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

const (
	// maxText is how many bytes of one file are read.
	maxText = 64 << 10
	// maxDepth and maxEntries bound the walk of one folder of skills, commands, subagents or rules.
	maxDepth   = 4
	maxEntries = 5000
)

// An origin is whose files are read: a repository's, which must stay inside it, or the user's own.
type origin struct {
	// root is the folder that cannot be left. It is empty for the user's files.
	root string
	// private is the host's data folder, which is part of no repository.
	private string
	// home is what ~ stands for.
	home string
	// denied, if not nil, reports whether a rule forbids reading a file. A link or an import is no way around that.
	denied func(path string) bool
}

var (
	errOutside = errors.New("it leads out of the repository")
	errDenied  = errors.New("a rule of yours denies reading it")
)

// resolve follows the links in an absolute path.
func (o origin) resolve(path string) (files.Place, error) {
	if o.root == "" {
		return files.Scope{Project: filepath.Dir(path)}.Resolve(path)
	}
	place, err := files.Scope{Project: o.root, Private: o.private}.Resolve(path)
	if err == nil && (place.Root != files.Workspace || slices.Contains(strings.Split(strings.ToLower(place.String()), "/"), ".git")) {
		err = errOutside
	}
	return place, err
}

// A document is the text of a file, with line feeds for line ends, and plain spaces for the
// no-break ones that come with text from a web page.
type document struct {
	// path is where it was found, and real where that leads.
	path, real string
	text       string
	// cut says that the file goes on past maxText, and garbled that some of it is not Unicode.
	cut, garbled bool
}

// loss says what the text lacks of its file, which is called name, or returns "".
func (d document) loss(name string) string {
	switch {
	case d.cut:
		return fmt.Sprintf("Only the first %d KiB of %s are sent.", maxText>>10, name)
	case d.garbled:
		return name + " is not Unicode text, so the model gets \ufffd for some of its characters. Save it as UTF-8."
	}
	return ""
}

func (o origin) read(path string) (document, error) {
	place, err := o.resolve(path)
	if err != nil {
		return document{}, err
	} else if o.denied != nil && o.denied(path) {
		return document{}, errDenied
	}
	file, info, err := place.Open()
	if err != nil {
		return document{}, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxText))
	if err != nil {
		return document{}, withoutPath(err)
	}
	text := files.EncodingOf(data).Decode(data)
	if files.Binary(text) {
		return document{}, errors.New("it is not Unicode text: save it as UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	cut := info.Size() > maxText
	if cut { // its last character may be incomplete
		text = strings.TrimRight(text, "\ufffd")
	}
	return document{path, place.Path, strings.ToValidUTF8(text, "\ufffd"), cut, !utf8.ValidString(text)}, nil
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// walk visits what is below a folder, in order of name and through links, but for what is hidden.
// It enters a folder if visit returns true. fault is told of what cannot be listed.
func (o origin) walk(top string, visit func(path string, isDir bool) bool, fault func(path string, err error)) {
	budget := maxEntries
	var list func(dir string, depth int)
	list = func(dir string, depth int) {
		_, err := o.resolve(dir)
		var entries []os.DirEntry
		if err == nil {
			entries, err = os.ReadDir(dir)
		}
		if budget -= len(entries); err == nil && budget < 0 {
			err = fmt.Errorf("%s holds over %d files", top, maxEntries)
		}
		if err != nil {
			fault(dir, withoutPath(err))
			return
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || budget < 0 {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err != nil {
				fault(path, withoutPath(err))
			} else if visit(path, info.IsDir()) && info.IsDir() && depth < maxDepth {
				list(path, depth+1)
			}
		}
	}
	if exists(top) {
		list(top, 1)
	}
}

// nameIn returns a path below dir with no extension, and with separator between its parts.
func nameIn(dir, path, separator string) string {
	rel, _ := filepath.Rel(dir, path) // both are absolute
	return strings.ReplaceAll(filepath.ToSlash(strings.TrimSuffix(rel, filepath.Ext(rel))), "/", separator)
}

func hasExt(path, ext string) bool { return strings.EqualFold(filepath.Ext(path), ext) }

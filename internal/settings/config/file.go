package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/pkg/contract"
)

// maxSize is the most bytes that a file may have. It is read for every turn.
const maxSize = 256 << 10

// A File is what one config.toml sets, in the order of its lines. A mistake in a key or a
// value costs only that value. A mistake in the syntax costs the whole file.
type File struct {
	Path     string
	Exists   bool
	Values   []Value
	Problems []contract.ConfigProblem
}

// An Author is who wrote a file.
type Author int

// The authors.
const (
	User Author = iota
	Project
)

// Read reads the file at path. One that does not exist sets nothing. The result may be shared, and must not be changed.
func (s *Schema) Read(path string, author Author) File {
	text, err := ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return File{Path: path}
	case err != nil:
		return File{Path: path, Exists: true, Problems: []contract.ConfigProblem{unreadable(path, text, err)}}
	case author != User:
		return s.parse(path, text, author)
	}
	last := s.user.Load()
	if last == nil || last.Path != path || !bytes.Equal(last.text, text) {
		last = &parsed{s.parse(path, text, author), text}
		s.user.Store(last)
	}
	return last.File
}

type parsed struct {
	File
	text []byte
}

func (s *Schema) parse(path string, text []byte, author Author) File {
	r := reader{File: File{Path: path, Exists: true}, schema: s, author: author}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		r.Problems = append(r.Problems, unreadable(path, text, err))
		return r.File
	}
	r.lines = keyLines(text)
	r.fields(nil, document, s.top, rules{})
	slices.SortStableFunc(r.Values, func(a, b Value) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(r.Problems, func(a, b contract.ConfigProblem) int { return cmp.Compare(a.Line, b.Line) })
	r.Values, r.Problems = slices.Clip(r.Values), slices.Clip(r.Problems)
	return r.File
}

// ReadText reads a file of settings as UTF-8. It refuses what could hold up a turn: a large
// file, or a pipe or a device that a repository links to.
func ReadText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("it is over the limit of %d KiB", maxSize>>10)
	}
	return text, err
}

func unreadable(path string, text []byte, err error) contract.ConfigProblem {
	p := contract.ConfigProblem{File: path}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		p.Line, _ = syntax.Position()
		// The parser knows no key for most mistakes, so the start of the line stands for it.
		line := bytes.Split(text, []byte("\n"))[p.Line-1]
		if key, _, assigns := bytes.Cut(line, []byte("=")); assigns || bytes.HasPrefix(line, []byte("[")) {
			p.Key = fmt.Sprintf("%.80s", bytes.TrimSpace(key))
		}
		err = fmt.Errorf("this is not TOML (%s)", strings.TrimPrefix(err.Error(), "toml: "))
	} else if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	p.Message = err.Error() + ", so the whole file is ignored"
	return p
}

// A reader checks a parsed file against the schema.
type reader struct {
	File
	schema *Schema
	author Author
	lines  map[string]int
}

func (r *reader) report(key Key, err error) {
	r.Problems = append(r.Problems, contract.ConfigProblem{File: r.Path, Line: r.lines[key.String()], Key: key.String(), Message: err.Error()})
}

func (r *reader) fields(parent Key, table map[string]any, known fields, inherited rules) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := append(slices.Clip(parent), name)
		if field, ok := known[name]; ok {
			r.value(key, table[name], field.Type, strings.Fields(field.Tag.Get("oneof")), inherited.with(field, key))
		} else {
			r.report(key, r.schema.unknown(name, known))
		}
	}
}

func (r *reader) value(key Key, raw any, t reflect.Type, words []string, rules rules) {
	table, written := raw.(map[string]any)
	switch {
	case rules.userOnly && r.author == Project:
		r.report(key, errors.New("a project may not set this; it works in your own config.toml"))
	case !isTable(t):
		if typed, err := convert(raw, t, words); err != nil {
			r.report(key, err)
		} else {
			r.Values = append(r.Values, Value{key, typed, r.Path, r.lines[key.String()], rules})
		}
	case !written:
		r.report(key, fmt.Errorf("this must be a table, with its keys under [%s]", key))
	case t.Kind() == reflect.Struct:
		r.fields(key, table, fieldsOf(t), rules)
	default:
		for _, name := range slices.Sorted(maps.Keys(table)) {
			entry := append(slices.Clip(key), name)
			if _, err := convert(name, t.Key(), nil); err != nil {
				r.report(entry, err)
			} else {
				r.value(entry, table[name], t.Elem(), words, rules)
			}
		}
	}
}

// keyLines finds the line on which each key of a valid document is first written.
func keyLines(text []byte) map[string]int {
	lines, line, counted := map[string]int{}, 1, uint32(0)
	var visit func(key Key, node *unstable.Node) Key
	visit = func(key Key, node *unstable.Node) Key {
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			line, counted = line+bytes.Count(text[counted:part.Raw.Offset], []byte("\n")), part.Raw.Offset
			key = append(slices.Clip(key), string(part.Data))
			lines[key.String()] = cmp.Or(lines[key.String()], line)
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for inner := node.Value().Children(); inner.Next(); {
				visit(key, inner.Node())
			}
		}
		return key
	}
	var parser unstable.Parser
	var table Key
	for parser.Reset(text); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(table, node)
		} else {
			table = visit(nil, node)
		}
	}
	return lines
}

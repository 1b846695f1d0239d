package rpc

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/pkg/contract"
)

// decodeParams fills params from well-formed JSON. Required fields are looked for first, in
// a pass that decodes nothing, so that a frame of a million {} never becomes a million structs.
func decodeParams(raw []byte, s *shape, params any) error {
	if raw == nil {
		raw = []byte("{}")
	}
	if jsontext.Value(raw).Kind() != '{' {
		return contract.CodeInvalidParams.Errorf("params must be an object")
	}
	if s != nil {
		if err := s.check(newDecoder(raw), reflect.ValueOf(params).Elem()); err != nil {
			return err
		}
	}
	err := json.Unmarshal(raw, params, lenient())
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return mistyped(wrong.JSONPointer, describe(wrong.GoType))
	}
	return err
}

// A shape says what a JSON value must contain. It is nil for a type that requires nothing.
type shape struct {
	elem *shape // of a list; nil for an object

	fields   map[string]field
	required []string
}

type field struct {
	shape *shape
	bit   uint64 // 1 << its index in required, or 0
	index []int  // in its struct
}

// of returns the field of a struct, and of anything else the zero Value.
func (f field) of(v reflect.Value) (member reflect.Value) {
	if v.Kind() == reflect.Struct && f.shape != nil {
		member, _ = v.FieldByIndexErr(f.index)
	}
	return member
}

func shapeOf(t reflect.Type) *shape {
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Slice:
		if elem := shapeOf(t.Elem()); elem != nil {
			return &shape{elem: elem}
		}
	case reflect.Struct:
		s := &shape{fields: map[string]field{}}
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			entry := field{shape: shapeOf(f.Type), index: f.Index}
			if Required(f.Tag) {
				entry.bit = 1 << len(s.required)
				s.required = append(s.required, name)
			}
			s.fields[name] = entry
		}
		return s
	}
	return nil
}

// Required reports whether params must have the field with this tag.
func Required(tag reflect.StructTag) bool {
	_, options, _ := strings.Cut(tag.Get("json"), ",")
	return !strings.Contains(options, "omit") && tag.Get("param") != "optional"
}

// check reads the next value. If target is where that will be decoded, its lists are given room:
// growing a long transcript message by message would allocate it five times over.
func (s *shape) check(d *jsontext.Decoder, target reflect.Value) error {
	if s == nil {
		return d.SkipValue()
	}
	open, err := d.ReadToken()
	switch {
	case err != nil:
		return err
	case s.elem != nil && open.Kind() == '[':
		return s.checkList(d, target)
	case s.elem != nil:
		return mistyped(d.StackPointer(), "a list")
	case open.Kind() == '{':
		return s.checkObject(d, target)
	}
	return mistyped(d.StackPointer(), "an object")
}

func (s *shape) checkList(d *jsontext.Decoder, target reflect.Value) error {
	count := 0
	for ; d.PeekKind() != ']'; count++ {
		if err := s.elem.check(d, reflect.Value{}); err != nil {
			return err
		}
	}
	if target.Kind() == reflect.Slice {
		target.Grow(count)
	}
	_, err := d.ReadToken()
	return err
}

func (s *shape) checkObject(d *jsontext.Decoder, target reflect.Value) error {
	var seen uint64
	for d.PeekKind() != '}' {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		f := s.fields[name.String()]
		if d.PeekKind() == 'n' {
			f = field{} // null means absent
		}
		seen |= f.bit
		if err := f.shape.check(d, f.of(target)); err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if missing := bits.TrailingZeros64(^seen); missing < len(s.required) {
		return contract.CodeInvalidParams.Errorf("%s is required", path(d.StackPointer().AppendToken(s.required[missing])))
	}
	return nil
}

// mistyped names the field, and never its value, which may be a key.
func mistyped(at jsontext.Pointer, want string) error {
	return contract.CodeInvalidParams.Errorf("%s must be %s", path(at), want)
}

func path(at jsontext.Pointer) string {
	return fmt.Sprintf("params%.200s", strings.ReplaceAll(string(at), "/", "."))
}

func describe(t reflect.Type) string {
	switch t {
	case nil:
		return "of another type"
	case reflect.TypeFor[contract.Time]():
		return "an RFC 3339 time, such as 2026-01-02T03:04:05Z"
	case reflect.TypeFor[[]byte]():
		return "a string of base64"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

package config

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

// A Schema is the keys that a file may have. Declare them all before the first read.
type Schema struct {
	top fields
	// user is the user's file as it was last parsed. A list of projects reads it several times for each.
	user atomic.Pointer[parsed]
}

// fields are the keys of a table.
type fields map[string]reflect.StructField

// Declare adds the fields of section, which is a struct, as top-level keys.
func (s *Schema) Declare(section any) {
	if s.top == nil {
		s.top = fields{}
	}
	for name, field := range fieldsOf(reflect.TypeOf(section)) {
		if _, taken := s.top[name]; taken {
			panic("config: two sections declare " + name)
		}
		s.top[name] = field
	}
}

func fieldsOf(table reflect.Type) fields {
	found := fields{}
	for field := range table.Fields() {
		if name := field.Tag.Get("toml"); name != "" {
			found[name] = field
		}
	}
	return found
}

// fieldIn returns the field of a struct that has a key, if one does.
func fieldIn(table reflect.Value, key string) (reflect.Value, bool) {
	for i := range table.NumField() {
		if key != "" && table.Type().Field(i).Tag.Get("toml") == key {
			return table.Field(i), true
		}
	}
	return reflect.Value{}, false
}

// with adds the rules of the field at key.
func (r rules) with(field reflect.StructField, key Key) rules {
	tags := strings.Split(field.Tag.Get("config"), ",")
	r.userOnly = r.userOnly || slices.Contains(tags, "user")
	r.NeedsTrust = r.NeedsTrust || slices.Contains(tags, "trusted")
	r.Secret = r.Secret || slices.Contains(tags, "secret")
	r.add = slices.Contains(tags, "add")
	if slices.Contains(tags, "whole") {
		r.entry = len(key) + 1
	}
	return r
}

// unknown explains a key that is not among those of its table.
func (s *Schema) unknown(name string, table fields) error {
	if _, top := s.top[name]; top {
		return errors.New("this belongs above the first [table] of the file")
	}
	return fmt.Errorf("there is no such key; those here are %s", strings.Join(slices.Sorted(maps.Keys(table)), ", "))
}

func checksItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isTable(t reflect.Type) bool {
	return (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && !checksItself(t)
}

// convert gives a value from a file the type t. words are those that a text may be, if not all are.
func convert(raw any, t reflect.Type, words []string) (any, error) {
	if err := checkWords(raw, words); err != nil {
		return nil, err
	}
	typed := reflect.New(t)
	text, err := json.Marshal(raw)
	if err != nil || text[0] == '-' {
		return nil, fmt.Errorf("this must be %s", describe(t))
	}
	err = json.Unmarshal(text, typed.Interface())
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = fmt.Errorf("this must be %s", describe(t))
	}
	return typed.Elem().Interface(), err
}

func checkWords(raw any, words []string) error {
	list, isList := raw.([]any)
	if !isList {
		list = []any{raw}
	}
	for _, item := range list {
		if word, _ := item.(string); len(words) > 0 && !slices.Contains(words, word) {
			return fmt.Errorf(`the choices are "%s"`, strings.Join(words, `", "`))
		}
	}
	return nil
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return describe(t.Elem())
	case kind == reflect.String || checksItself(t):
		return "a text in quotes"
	case kind == reflect.Bool:
		return "true or false, with no quotes"
	case kind == reflect.Slice:
		return "a list in [brackets], each item " + describe(t.Elem())
	case kind == reflect.Float64:
		return "a number from 0 up, with no quotes"
	}
	return "a whole number from 0 up, with no quotes"
}

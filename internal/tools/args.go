package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

// Schema returns the JSON Schema of the struct A, with nested types written out in place, which
// every model server understands.
func Schema[A any]() json.RawMessage {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	schema := reflector.ReflectFromType(reflect.TypeFor[A]())
	schema.Version = ""
	data, _ := json.Marshal(schema) // a schema is plain data
	return data
}

// decodeArgs fills in the struct that args points to. It takes whatever has one clear meaning:
// an alias, a name in another case or with other separators, a number or a list as a string.
// It returns a note that names the arguments it had no place for.
func decodeArgs(raw json.RawMessage, args any) (note string, err error) {
	var d decoder
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	err = d.object(raw, reflect.ValueOf(args).Elem(), "")
	if len(d.ignored) > 0 {
		note = fmt.Sprintf("Ignored, as this tool has no such argument: %.300s.", strings.Join(d.ignored, ", "))
	}
	return note, err
}

type decoder struct{ ignored []string }

// object decodes a struct. The prefix is its place in the arguments, such as "edits[1].".
func (d *decoder) object(raw json.RawMessage, v reflect.Value, prefix string) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		if prefix == "" {
			return errors.New("the arguments must be a JSON object")
		}
		return fmt.Errorf("%s must be an object", strings.TrimSuffix(prefix, "."))
	}
	maps.DeleteFunc(members, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	var errs []error
	for _, field := range reflect.VisibleFields(v.Type()) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		value, err := take(members, name, strings.Split(field.Tag.Get("alias"), ","))
		if err == nil && value != nil {
			err = d.value(value, v.FieldByIndex(field.Index), prefix+name)
		} else if err == nil && options == "" {
			err = fmt.Errorf("%s is required", prefix+name)
		}
		errs = append(errs, err)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.ignored = append(d.ignored, prefix+name)
	}
	return errors.Join(errs...)
}

// take removes every spelling of an argument from members, and returns its value, or nil.
func take(members map[string]json.RawMessage, name string, aliases []string) (value json.RawMessage, err error) {
	var first string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		matches := func(known string) bool { return known != "" && fold(known) == fold(key) }
		if !matches(name) && !slices.ContainsFunc(aliases, matches) {
			continue
		}
		if value != nil && !bytes.Equal(value, members[key]) {
			err = fmt.Errorf("%s and %s are the same argument, and differ: send only %s", first, key, name)
		}
		first, value = key, members[key]
		delete(members, key)
	}
	return value, err
}

func (d *decoder) value(raw json.RawMessage, v reflect.Value, name string) error {
	text := string(raw)
	quoted := json.Unmarshal(raw, &text) == nil
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(raw)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(raw, v.Elem(), name)
	case kind == reflect.Struct:
		return d.object([]byte(text), v, name+".")
	case kind == reflect.Slice:
		return d.list(raw, text, v, name)
	case kind == reflect.String:
		if !quoted && strings.ContainsAny(text[:1], "[{") {
			return fmt.Errorf("%s must be a string", name)
		}
		v.SetString(text)
	case kind == reflect.Bool:
		flag, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%s must be true or false", name)
		}
		v.SetBool(flag)
	case kind == reflect.Int:
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || n < 0 || n != math.Trunc(n) {
			return fmt.Errorf("%s must be a whole number, 0 or more", name)
		}
		v.SetInt(int64(min(n, math.MaxInt32)))
	case json.Unmarshal([]byte(text), v.Addr().Interface()) != nil:
		return fmt.Errorf("%s is not of the type that the schema gives", name)
	}
	return nil
}

// list decodes a list, which may have been sent as a string of JSON, or as its only item.
func (d *decoder) list(raw json.RawMessage, text string, v reflect.Value, name string) error {
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) != nil {
		items = []json.RawMessage{raw}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(item, v.Index(i), fmt.Sprintf("%s[%d]", name, i)); err != nil {
			return err
		}
	}
	return nil
}

// fold drops the case and the separators of a name.
func fold(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
}

// Choose returns the choice that a model's word spells, whatever its case and separators.
// An empty word stands for the first.
func Choose(argument, word string, choices ...string) (string, error) {
	for _, choice := range choices {
		if word == "" || fold(word) == fold(choice) {
			return choice, nil
		}
	}
	return "", CodeInvalid.Errorf("%s must be one of %s", argument, strings.Join(choices, ", "))
}

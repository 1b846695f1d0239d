// Package config reads config.toml. It knows no setting: each feature declares its keys as a
// struct, with [Schema.Declare], and gets them back with [Decode].
//
//	type Rules struct {
//		Allow []string `toml:"allow" config:"add,trusted"`
//		Deny  []string `toml:"deny" config:"add"`
//	}
//
// A struct or a map is a table. Numbers may not be negative, a oneof tag lists the words that a
// text may be, and a type can check its own text by implementing [encoding.TextUnmarshaler]. A
// project's value replaces the user's, unless the config tag of its field, or of a table
// around it, says otherwise:
//
//	user      a project may not set it
//	trusted   a project's value waits until the user trusts it
//	add       a project's list is added to the user's
//	whole     a project's entry in this map replaces all of the user's entry of that name
//	secret    the value is left out of reports
package config

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Key is the path to a value, such as {"compaction", "enabled"}.
type Key []string

// String writes the key as a file would.
func (k Key) String() string {
	parts := slices.Clone(k)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// A Value is what one line of a file sets.
type Value struct {
	Key Key
	// Value has the type of its field.
	Value any
	File  string
	Line  int
	rules
}

// rules are what the config tags on the way to a value say.
type rules struct {
	// NeedsTrust and Secret are the tags "trusted" and "secret".
	NeedsTrust, Secret bool
	userOnly, add      bool
	// entry is how many parts of the key name an entry that is replaced whole, or 0.
	entry int
}

// Merge returns the values in force when a project's are put over the user's.
func Merge(user, project []Value) []Value {
	replaced := map[string]bool{}
	for _, v := range project {
		replaced[v.unit()] = !v.add
	}
	kept := slices.DeleteFunc(slices.Clone(user), func(v Value) bool { return replaced[v.unit()] })
	return append(kept, project...)
}

// unit names what is replaced together with v.
func (v Value) unit() string {
	if v.entry > 0 {
		return v.Key[:v.entry].String()
	}
	return v.Key.String()
}

// Decode returns a declared section, filled in from those values that belong to it. It shares no memory with them.
func Decode[Section any](values []Value) (section Section) {
	for _, v := range values {
		v.store(reflect.ValueOf(&section).Elem(), v.Key)
	}
	return section
}

// store puts v at the path rest below target.
func (v Value) store(target reflect.Value, rest Key) {
	switch {
	case len(rest) == 0 && v.add:
		target.Set(reflect.AppendSlice(target, reflect.ValueOf(v.Value)))
	case len(rest) == 0:
		target.Set(copyOf(reflect.ValueOf(v.Value)))
	case target.Kind() == reflect.Struct:
		if field, ok := fieldIn(target, rest[0]); ok {
			v.store(field, rest[1:])
		}
	default:
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		name, entry := reflect.ValueOf(rest[0]).Convert(target.Type().Key()), reflect.New(target.Type().Elem()).Elem()
		if old := target.MapIndex(name); old.IsValid() {
			entry.Set(old)
		}
		v.store(entry, rest[1:])
		target.SetMapIndex(name, entry)
	}
}

// copyOf copies a list, or what a pointer points to. The items of a value are plain, so one level is enough.
func copyOf(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Slice:
		return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	case reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		fresh.Elem().Set(v.Elem())
		return fresh
	default:
		return v
	}
}

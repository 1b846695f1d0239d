package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"unicode/utf8"
)

const maxPreviewChars = 2000

// args reads a call's arguments, and remembers the first that was wrong. Names match exactly,
// unlike a struct's fields, so "Command" cannot stand in for the "command" that was shown.
type args struct {
	values map[string]json.RawMessage
	err    error
}

func parseArgs(raw json.RawMessage) *args {
	a := &args{}
	if len(raw) > 0 && json.Unmarshal(raw, &a.values) != nil {
		a.reject("the arguments must be a JSON object")
	}
	return a
}

func (a *args) reject(format string, values ...any) {
	if a.err == nil {
		a.err = failf(codeInvalid, format, values...)
	}
}

// get decodes an argument into v, and reports whether it was there.
func (a *args) get(name, kind string, v any) bool {
	raw, ok := a.values[name]
	if !ok || string(raw) == "null" {
		return false
	}
	if json.Unmarshal(raw, v) != nil {
		a.reject("%s must be %s", name, kind)
	}
	return true
}

func (a *args) optional(name string) (s string) {
	a.get(name, "a string", &s)
	return s
}

// required returns the string that has the first of these names.
func (a *args) required(names ...string) (s string) {
	for _, name := range names {
		if a.get(name, "a string", &s) {
			return s
		}
	}
	a.reject("%s is required", names[0])
	return ""
}

func (a *args) nonEmpty(names ...string) string {
	s := a.required(names...)
	if s == "" {
		a.reject("%s must not be empty", names[0])
	}
	return s
}

func (a *args) flag(name string) (b bool) {
	a.get(name, "true or false", &b)
	return b
}

// number returns a whole number, which models also write as "5" or 5.0.
func (a *args) number(name string, absent int) int {
	var n json.Number
	if !a.get(name, "a number", &n) {
		return absent
	}
	f, _ := n.Float64()
	if f < 0 || f != math.Trunc(f) {
		a.reject("%s must be a whole number, 0 or more", name)
	}
	return int(min(f, math.MaxInt32))
}

// limit returns a number within 1 to most.
func (a *args) limit(name string, absent, most int) int {
	return min(max(a.number(name, absent), 1), most)
}

// preview returns the arguments with each long string cut.
func preview(raw json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is not JSON is shown as null
	return marshal(shorten(value))
}

func shorten(value any) any {
	switch v := value.(type) {
	case string:
		if head, cut := cutChars(v, maxPreviewChars); cut {
			return fmt.Sprintf("%s… (+%d chars)", head, utf8.RuneCountInString(v[len(head):]))
		}
	case []any:
		for i := range v {
			v[i] = shorten(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = shorten(v[key])
		}
	}
	return value
}

// cutChars returns the first n characters of s, and whether there were more.
func cutChars(s string, n int) (string, bool) {
	if len(s) > n {
		for i := range s {
			if n--; n < 0 {
				return s[:i], true
			}
		}
	}
	return s, false
}

package v9

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/internal/tools"
)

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
		a.err = tools.CodeInvalid.Errorf(format, values...)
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

// glob returns a valid pattern, or "" for one that matches everything.
func (a *args) glob(name string) string {
	pattern := strings.TrimPrefix(a.optional(name), "./")
	if !doublestar.ValidatePattern(pattern) {
		a.reject("%s is not a valid glob: close each [ and {", name)
	}
	if filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "../") {
		a.reject("%s must be relative to the folder searched: give that folder as path", name)
	}
	return pattern
}

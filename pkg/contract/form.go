package contract

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// WithErrors returns a copy of a form that shows each error under the field of its name.
func (d Dialog) WithErrors(errors map[string]string) *Dialog {
	d.Fields = slices.Clone(d.Fields)
	for i, f := range d.Fields {
		d.Fields[i].Error = errors[f.Name]
	}
	return &d
}

// Check returns what is wrong with each value that its field's type does not allow, by name.
// A window checks a form before it sends it; a command checks again, for other clients.
func (d Dialog) Check(values map[string]string) map[string]string {
	errors := map[string]string{}
	for _, f := range d.Fields {
		if problem := f.check(strings.TrimSpace(values[f.Name])); problem != "" && !f.ReadOnly {
			errors[f.Name] = problem
		}
	}
	return errors
}

func (f Field) check(value string) string {
	switch {
	case value == "" && f.Required:
		return "Fill this in."
	case value == "":
	case f.Type == FieldNumber:
		if n, err := strconv.ParseFloat(value, 64); err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return "Type a number in digits, with no separators, such as 32768."
		}
	case f.Type == FieldToggle && value != "true" && value != "false":
		return "Choose true or false."
	case f.Type == FieldChoice && !slices.ContainsFunc(f.Options, func(o Option) bool { return o.Value == value }):
		return "Choose one of the options."
	}
	return ""
}

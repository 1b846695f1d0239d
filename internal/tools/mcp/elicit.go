package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

// maxQuestion is the most bytes that a server's question may have.
const maxQuestion = 64 << 10

// asker returns what puts a server's questions to the user during a call.
func (s *Service) asker(e entry, tool string, call tools.Call) func(context.Context, *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	return func(ctx context.Context, p *sdk.ElicitParams) (*sdk.ElicitResult, error) {
		f, err := formOf(e.name, p)
		if err != nil {
			return nil, err
		}
		for dialog := f.Dialog; ; {
			answer, err := s.Asker.Ask(ctx, permission.Question{SessionID: call.Session.ID, CallID: call.ID, Tool: tool, Dialog: dialog, Unattended: call.Unattended})
			if errors.Is(err, permission.ErrDeclined) {
				return &sdk.ElicitResult{Action: "decline"}, nil
			} else if err != nil {
				return &sdk.ElicitResult{Action: "cancel"}, nil
			}
			values, problems := f.read(answer.Values)
			if len(problems) == 0 {
				return &sdk.ElicitResult{Action: "accept", Content: values}, nil
			}
			dialog = *f.WithErrors(problems)
			for i, field := range dialog.Fields {
				dialog.Fields[i].Value = answer.Values[field.Name]
			}
		}
	}
}

// A form is a server's question as a dialog. A property that takes several choices has a toggle for each.
type form struct {
	contract.Dialog
	schema jsonschema.Schema
}

func formOf(server string, p *sdk.ElicitParams) (f form, err error) {
	if len(plainjson.Raw(p)) > maxQuestion {
		return f, fmt.Errorf("a question may have %d KiB", maxQuestion>>10)
	}
	f.Dialog = contract.Dialog{
		Kind: contract.DialogForm, Title: "The MCP server " + server + " asks", Text: p.Message, Buttons: []contract.Button{{ID: "accept", Label: "Send"}},
	}
	if p.URL != "" {
		f.Kind, f.Quote, f.Buttons[0].Label = contract.DialogConfirm, p.URL, "I will go there"
		f.Text = tools.Paragraphs(p.Message, "It wants you to open this address yourself. Look at where it leads first.")
		return f, nil
	}
	if p.RequestedSchema != nil {
		if err := json.Unmarshal(plainjson.Raw(p.RequestedSchema), &f.schema); err != nil {
			return f, err
		}
	}
	// The server's own order is lost in the SDK.
	for _, required := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(f.schema.Properties)) {
			if property := f.schema.Properties[name]; property != nil && slices.Contains(f.schema.Required, name) == required {
				f.Fields = append(f.Fields, fieldsOf(name, property, required)...)
			}
		}
	}
	if len(f.Fields) == 0 {
		f.Kind, f.Buttons[0].Label = contract.DialogConfirm, "Accept"
	}
	return f, nil
}

func fieldsOf(name string, property *jsonschema.Schema, required bool) (fields []contract.Field) {
	preset := gjson.ParseBytes(property.Default)
	field := contract.Field{
		Name: name, Label: cmp.Or(property.Title, name), Help: property.Description, Required: required,
		Value: preset.String(), Placeholder: property.Format, Options: optionsOf(property),
	}
	switch {
	case property.Type == "array":
		for i, option := range optionsOf(property.Items) {
			chosen := slices.ContainsFunc(preset.Array(), func(value gjson.Result) bool { return value.String() == option.Value })
			fields = append(fields, contract.Field{
				Name: toggleName(name, i), Label: cmp.Or(option.Label, option.Value) + " (" + field.Label + ")", Help: field.Help,
				Type: contract.FieldToggle, Value: strconv.FormatBool(chosen),
			})
			field.Help = ""
		}
		return fields
	case property.Type == "boolean":
		field.Type, field.Value = contract.FieldToggle, strconv.FormatBool(preset.Bool())
	case len(field.Options) > 0:
		if field.Type = contract.FieldChoice; !required && field.Value == "" {
			field.Options = slices.Insert(field.Options, 0, contract.Option{Label: "None"})
		}
	case property.Type == "number" || property.Type == "integer":
		field.Type = contract.FieldNumber
	}
	return []contract.Field{field}
}

func toggleName(property string, option int) string { return fmt.Sprintf("%s[%d]", property, option) }

func optionsOf(property *jsonschema.Schema) (options []contract.Option) {
	labels, _ := property.Extra["enumNames"].([]any)
	for i, value := range property.Enum {
		option := contract.Option{Value: fmt.Sprint(value)}
		if i < len(labels) {
			option.Label = fmt.Sprint(labels[i])
		}
		options = append(options, option)
	}
	for _, titled := range slices.Concat(property.OneOf, property.AnyOf) {
		if titled != nil && titled.Const != nil {
			options = append(options, contract.Option{Value: fmt.Sprint(*titled.Const), Label: titled.Title})
		}
	}
	return options
}

// read gives the values of an answer their types, and says by field what the schema does not allow.
func (f form) read(typed map[string]string) (values map[string]any, problems map[string]string) {
	values, problems = map[string]any{}, map[string]string{}
	for name, property := range f.schema.Properties {
		if property == nil {
			continue
		}
		value, field := valueOf(name, property, typed)
		if list, isList := value.([]any); value == nil || isList && len(list) == 0 && len(property.Default) == 0 && !slices.Contains(f.schema.Required, name) {
			continue
		}
		values[name] = value
		resolved, err := property.Resolve(nil)
		if err == nil && resolved.Validate(value) != nil {
			problems[field] = "This must be " + demandOf(property) + "."
		}
	}
	if len(f.Fields) == 0 && f.Quote != "" {
		values = nil // consent to visit an address has no content
	}
	return values, problems
}

// valueOf returns what was given for a property, or nil, and the field under which to complain of it.
func valueOf(name string, property *jsonschema.Schema, typed map[string]string) (value any, field string) {
	switch text := strings.TrimSpace(typed[name]); {
	case property.Type == "array":
		chosen := []any{}
		for i, option := range optionsOf(property.Items) {
			if typed[toggleName(name, i)] == "true" {
				chosen = append(chosen, option.Value)
			}
		}
		return chosen, toggleName(name, 0)
	case text == "":
		return nil, name
	case property.Type == "boolean":
		return text == "true", name
	case property.Type == "number" || property.Type == "integer":
		number, _ := strconv.ParseFloat(text, 64) // the form has checked it
		return number, name
	}
	return typed[name], name
}

// demandOf words a property's bounds.
func demandOf(p *jsonschema.Schema) string {
	switch p.Type {
	case "array":
		return "a number of choices" + between(p.MinItems, p.MaxItems)
	case "integer":
		return "a whole number" + between(p.Minimum, p.Maximum)
	case "number":
		return "a number" + between(p.Minimum, p.Maximum)
	}
	if p.Pattern != "" {
		return "a text that matches " + p.Pattern
	}
	return "a text with a length" + between(p.MinLength, p.MaxLength)
}

func between[N int | float64](least, most *N) (words string) {
	if least != nil {
		words += fmt.Sprintf(" from %v", *least)
	}
	if most != nil {
		words += fmt.Sprintf(" up to %v", *most)
	}
	return words
}

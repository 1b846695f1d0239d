package editor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// The fields of a list that is asked as a form.
const (
	itemField = "choice"
	textField = "other"
)

// askDialog puts a question to the user: as a form if the editor draws those, and otherwise as
// the options of a request for permission. The answer is nil if the user declines.
func (t *thread) askDialog(ctx context.Context, d contract.Dialog, about acp.ToolCallUpdate) (*contract.DialogAnswer, error) {
	if valueOf(t.hello.Load().ClientCapabilities.Elicitation).Form != nil && d.Kind != contract.DialogConfirm {
		return t.askForm(ctx, d)
	}
	var options []acp.PermissionOption
	answers := map[string]*contract.DialogAnswer{}
	offer := func(label string, answer contract.DialogAnswer) {
		id := strconv.Itoa(len(options))
		answer.Dialog = d.ID
		options, answers[id] = append(options, option(id, label, acp.PermissionOptionKindAllowOnce)), &answer
	}
	for _, item := range d.Items {
		if item.ID != "" && d.Kind == contract.DialogList {
			offer(item.Label, contract.DialogAnswer{Item: item.ID})
		}
	}
	text := describe(d)
	if len(d.Fields) > 0 {
		text += "\n\nThis editor shows no forms. Answer in another Berth window, or skip this and answer in your next prompt."
	} else {
		for _, button := range d.Buttons {
			offer(button.Label, contract.DialogAnswer{Button: button.ID})
		}
	}
	about.Content = acp.PatchSet([]acp.ToolCallContent{markdown(text)})
	chosen, err := t.choose(ctx, about, append(options, option("skip", "Skip", acp.PermissionOptionKindRejectOnce)))
	return answers[chosen], err
}

// askForm asks until the values pass the dialog's checks.
func (t *thread) askForm(ctx context.Context, d contract.Dialog) (*contract.DialogAnswer, error) {
	form := d
	if d.Kind != contract.DialogForm {
		form.Fields = fieldsOfList(d)
	}
	for complaint := ""; ; {
		reply, err := t.link.conn.CreateElicitation(ctx, acp.CreateElicitationRequest{Form: &acp.CreateElicitationForm{
			Mode: "form", Message: strings.TrimSpace(strings.Join([]string{cmp.Or(d.Text, d.Title), d.Quote, complaint}, "\n")),
			RequestedSchema: schemaOf(form.Fields), Session: &acp.ElicitationSessionScope{SessionId: acp.SessionId(t.id)},
		}})
		if err != nil || reply.Accept == nil {
			return nil, err
		}
		values := map[string]string{}
		for _, f := range form.Fields {
			values[f.Name] = cmp.Or(textOf(reply.Accept.Content[f.Name]), f.Value)
		}
		problems := form.Check(values)
		if i := slices.IndexFunc(form.Fields, func(f contract.Field) bool { return problems[f.Name] != "" }); i >= 0 {
			if complaint != "" {
				return nil, nil // a program that answers for its user would never get it right
			}
			complaint = form.Fields[i].Label + ": " + problems[form.Fields[i].Name]
			continue
		}
		switch own := strings.TrimSpace(values[textField]); {
		case d.Kind == contract.DialogForm && len(d.Buttons) > 0:
			return &contract.DialogAnswer{Dialog: d.ID, Button: d.Buttons[0].ID, Values: values}, nil
		case own != "":
			return &contract.DialogAnswer{Dialog: d.ID, Text: own}, nil
		case values[itemField] != "":
			return &contract.DialogAnswer{Dialog: d.ID, Item: values[itemField]}, nil
		}
		return nil, nil
	}
}

func fieldsOfList(d contract.Dialog) []contract.Field {
	choice := contract.Field{Name: itemField, Label: "Choose one", Type: contract.FieldChoice, Required: !d.FreeText}
	for _, item := range d.Items {
		if item.ID != "" {
			choice.Options = append(choice.Options, contract.Option{Value: item.ID, Label: strings.TrimSuffix(item.Label+": "+item.Detail, ": ")})
		}
	}
	if d.FreeText {
		return []contract.Field{choice, {Name: textField, Label: "Or type your own answer"}}
	}
	return []contract.Field{choice}
}

func schemaOf(fields []contract.Field) acp.ElicitationSchema {
	schema := acp.ElicitationSchema{Type: acp.ElicitationSchemaTypeObject, Properties: map[string]acp.ElicitationPropertySchema{}}
	for _, f := range fields {
		var property acp.ElicitationPropertySchema
		switch help := optional(f.Help); f.Type {
		case contract.FieldToggle:
			property.Boolean = &acp.ElicitationPropertySchemaBoolean{Type: "boolean", Title: &f.Label, Description: help, Default: new(f.Value == "true")}
		case contract.FieldNumber:
			property.Number = &acp.ElicitationPropertySchemaNumber{Type: "number", Title: &f.Label, Description: help}
		default:
			property.String = &acp.ElicitationPropertySchemaString{Type: "string", Title: &f.Label, Description: help, Default: optional(f.Value)}
			if f.Type == contract.FieldChoice {
				for _, o := range f.Options {
					property.String.OneOf = append(property.String.OneOf, acp.EnumOption{Const: o.Value, Title: cmp.Or(o.Label, o.Value)})
				}
			}
		}
		if schema.Properties[f.Name] = property; f.Required {
			schema.Required = append(schema.Required, f.Name)
		}
	}
	return schema
}

func textOf(value acp.ElicitationContentValue) string {
	switch {
	case value.Boolean != nil:
		return strconv.FormatBool(bool(*value.Boolean))
	case value.Integer != nil:
		return strconv.FormatInt(int64(*value.Integer), 10)
	case value.Number != nil:
		return strconv.FormatFloat(float64(*value.Number), 'f', -1, 64)
	}
	return string(valueOf(value.String))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// describe returns all that a dialog shows, as Markdown to be read.
func describe(d contract.Dialog) string {
	parts := []string{"**" + plain(d.Title) + "**", plain(d.Error), plain(d.Text)}
	if d.Quote != "" {
		parts = append(parts, fenced(d.Quote))
	}
	var rows strings.Builder
	table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	line := func(section, label, state, detail string) {
		if section != "" {
			fmt.Fprintln(table, contract.PrintableLine(section))
		}
		fmt.Fprintf(table, "  %s\v%s\v%s\n", contract.PrintableLine(label), contract.PrintableLine(state), contract.PrintableLine(detail))
	}
	for _, item := range d.Items {
		state := item.DescribeState(time.Now())
		if diff := item.Diff; diff != nil {
			state += fmt.Sprintf(" +%d -%d", diff.Additions, diff.Deletions)
		}
		line(item.Section, item.Label, state, item.Detail)
	}
	for _, f := range d.Fields {
		if f.Type == contract.FieldSecret {
			f.Value = ""
		}
		line(f.Section, f.Label, f.Value, f.Source)
	}
	if _ = table.Flush(); rows.Len() > 0 { // a builder takes every write
		parts = append(parts, fenced(rows.String()))
	} else {
		parts = append(parts, plain(d.Empty))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

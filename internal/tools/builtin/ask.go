package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/pkg/contract"
)

const (
	maxChoices       = 20
	maxQuestionBytes = 16 << 10
)

// An Asker puts a question to the user, and waits for the answer.
type Asker interface {
	Ask(context.Context, permission.Question) (contract.DialogAnswer, error)
}

type askArgs struct {
	Question string   `json:"question" alias:"prompt,message"`
	Choices  []choice `json:"choices,omitempty" alias:"options" jsonschema_description:"Likely answers, the best first. The user can also type one."`
	Multiple bool     `json:"multiple,omitempty" alias:"multiSelect" jsonschema_description:"Several may be chosen."`
}

// A choice is a text. Models trained on other agents send an object with a label and a description.
type choice = json.RawMessage

// AskUser returns the source of the tool that asks the user a question. A turn that nobody attends is not told of it.
func AskUser(asker Asker) tools.Source { return askSource{askTool(asker)} }

type askSource struct{ tool tools.Tool }

func (s askSource) Tools(_ context.Context, task tools.Task) ([]tools.Tool, error) {
	s.tool.Hidden = task.Unattended
	return []tools.Tool{s.tool}, nil
}

func askTool(asker Asker) tools.Tool {
	tool := tools.Define("AskUser", tools.Own, "",
		"Ask the user one question, and wait for the answer. Use it for a decision that is theirs, not for permission or for what you can find out.",
		func(_ context.Context, call tools.Call, args askArgs) (tools.Action, error) {
			subject, _, _ := strings.Cut(strings.TrimSpace(args.Question), "\n")
			q, err := args.read()
			if err == nil && len(call.Args) > maxQuestionBytes {
				err = tools.CodeInvalid.Errorf("a question with its choices may have %d bytes: make it shorter", maxQuestionBytes)
			}
			return tools.Action{Subject: subject, Run: func(ctx context.Context) (tools.Result, error) {
				answer, err := asker.Ask(ctx, permission.Question{
					SessionID: call.Session.ID, CallID: call.ID, Tool: "AskUser", Dialog: q.dialog(), Unattended: call.Unattended,
				})
				if errors.Is(err, permission.ErrDeclined) || errors.Is(err, permission.ErrNobody) {
					return tools.Result{Text: "No answer: " + err.Error(), Summary: "no answer", Note: "Use your own judgement, and say what you assumed."}, nil
				}
				if err != nil {
					return tools.Result{}, err
				}
				text := q.textOf(answer)
				summary, _, _ := strings.Cut(text, "\n")
				return tools.Result{Text: "The user answered: " + text, Summary: fmt.Sprintf("%.60s", summary)}, nil
			}}, err
		})
	tool.Parameters = tools.Schema[struct {
		askArgs
		Choices []string `json:"choices,omitempty" jsonschema_description:"Likely answers, the best first. The user can also type one."`
	}]()
	return tool
}

type question struct {
	text     string
	choices  []contract.Item
	multiple bool
}

func (args askArgs) read() (question, error) {
	q := question{text: strings.TrimSpace(args.Question), multiple: args.Multiple}
	if q.text == "" || len(args.Choices) > maxChoices {
		return q, tools.CodeInvalid.Errorf("question must not be blank, and may have at most %d choices", maxChoices)
	}
	for i, raw := range args.Choices {
		var described struct{ Label, Description string }
		if json.Unmarshal(raw, &described.Label) != nil && json.Unmarshal(raw, &described) != nil {
			described.Label = string(raw) // a number or a boolean
		}
		if strings.TrimSpace(described.Label) == "" {
			return q, tools.CodeInvalid.Errorf("choices[%d] must be a text that is not blank", i)
		}
		q.choices = append(q.choices, contract.Item{ID: strconv.Itoa(i), Label: described.Label, Detail: described.Description})
	}
	return q, nil
}

// dialog is a list for one choice, and otherwise a form. Each lets the user answer in other words.
func (q question) dialog() contract.Dialog {
	if len(q.choices) > 0 && !q.multiple {
		return contract.Dialog{Kind: contract.DialogList, Title: "The agent asks", Text: q.text, Items: q.choices, Search: "Choose, or type your own answer", FreeText: true}
	}
	d := contract.Dialog{Kind: contract.DialogForm, Title: "The agent asks", Text: q.text, Buttons: []contract.Button{{ID: "answer", Label: "Answer"}}}
	for _, c := range q.choices {
		d.Fields = append(d.Fields, contract.Field{Name: c.ID, Label: c.Label, Help: c.Detail, Type: contract.FieldToggle})
	}
	own := contract.Field{Name: "own", Label: "Something else"}
	if len(q.choices) == 0 {
		own.Label, own.Required = "Your answer", true
	}
	d.Fields = append(d.Fields, own)
	return d
}

func (q question) textOf(answer contract.DialogAnswer) string {
	var parts []string
	for _, c := range q.choices {
		if answer.Item == c.ID || answer.Values[c.ID] == "true" {
			parts = append(parts, c.Label)
		}
	}
	if own := strings.TrimSpace(answer.Text + answer.Values["own"]); own != "" {
		parts = append(parts, own)
	}
	if len(parts) == 0 {
		return "none of these"
	}
	return strings.Join(parts, "; ")
}

package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// An Outcome is how a call ended.
type Outcome struct {
	Kind    contract.CardKind
	Subject string
	Result
	// Stored refers to the result's images.
	Stored []contract.Attachment
	// Proposed is the change of a call that was denied.
	Proposed *contract.Diff
	Err      error
	Duration time.Duration
	// Unsure says that the call may have failed, though nothing says that it did.
	Unsure bool
}

// Code returns the kind of the call's failure, or "" for a success.
func (o Outcome) Code() contract.ErrorCode {
	if o.Err == nil && !o.Failed {
		return ""
	}
	return cmp.Or(contract.CodeOf(o.Err), CodeFailed)
}

// Status returns complete, denied, aborted or error.
func (o Outcome) Status() contract.MessageStatus {
	switch code := o.Code(); {
	case code == "":
		return contract.MessageComplete
	case code == CodeDenied || code == CodeOutside || code == CodeSkipped || strings.HasSuffix(string(code), disabledInPlan):
		return contract.MessageDenied
	case code == CodeAborted:
		return contract.MessageAborted
	}
	return contract.MessageError
}

// A record is a row's toolResult. Details is missing until the call has ended.
type record struct {
	Card    contract.CardHead     `json:"card"`
	Images  []contract.Attachment `json:"images,omitempty"`
	Saw     *Sighting             `json:"saw,omitempty"`
	Details map[string]any        `json:"details,omitzero"`
}

// Begin gives the row of a running call its card.
func Begin(row *contract.Message, head contract.CardHead) {
	row.ToolResult = plainjson.Raw(record{Card: head})
}

// Record ends a call's row. Text, note and error go into details under the names that released
// programs read, so each is stored once.
func (o Outcome) Record(row *contract.Message) {
	details := map[string]any{}
	gjson.ParseBytes(plainjson.Raw(o.Details)).ForEach(func(name, value gjson.Result) bool {
		if name.Str != "" {
			details[name.Str] = json.RawMessage(value.Raw)
		}
		return true
	})
	if o.Kind == contract.CardCommand {
		details["stdout"] = o.Text
	} else {
		details["content"] = o.Text
	}
	if o.Note != "" {
		details["notice"] = o.Note
	}
	if o.Err != nil {
		details["error"], details["code"] = o.Err.Error(), o.Code()
	}
	if o.Proposed != nil {
		details["diff"] = o.Proposed
	}
	row.ToolResult = plainjson.Raw(record{contract.CardHead{Kind: o.Kind, Subject: o.Subject, Summary: o.Summary, Unsure: o.Unsure}, o.Stored, o.Saw, details})
	row.Status, row.ToolStatus, row.IsError = o.Status(), o.Status(), o.Code() != ""
	row.ToolCompletedAt, row.ToolDurationMs = contract.TimeOf(time.Now()).String(), new(o.Duration.Milliseconds())
}

// ModelText returns what a model reads as the result of a row, whoever wrote it. It may be blank.
func ModelText(row contract.Message) string {
	result := gjson.ParseBytes(row.ToolResult)
	details, carded := result.Get("details"), result.Get("card").IsObject()
	if !details.IsObject() {
		text := row.Content
		if strings.TrimSpace(text) == "" && !carded {
			text = string(row.ToolResult)
		}
		if Unfinished(row) {
			text = Paragraphs(text, "The call was interrupted. It may or may not have taken effect: check before repeating it.")
		}
		return text
	}
	d := details.Map()
	output := Paragraphs(d["content"].Str, d["stdout"].Str, d["stderr"].Str)
	switch {
	case d["error"].Str != "":
		return Paragraphs(output, "Error: "+d["error"].Str, d["notice"].Str)
	case d["review"].Get("state").Str == contract.ReviewRolledBack:
		return fmt.Sprintf("Changed %s, but the user has since undone that.", d["path"].Str)
	case carded || d["content"].Type == gjson.String:
		return Paragraphs(output, d["notice"].Str)
	// The rest are rows with no card, whose details are the content of tools.execute.
	case d["exitCode"].Type == gjson.Number:
		return Paragraphs(output, "Exit code "+d["exitCode"].Raw)
	case d["exitCode"].Exists():
		return Paragraphs(output, "The command was ended by a signal.")
	case d["bytes"].Exists() || d["replacements"].Exists():
		return fmt.Sprintf("Changed %s.", d["path"].Str)
	}
	return details.Raw
}

// Unfinished reports whether a row was stopped, was cut short or failed.
func Unfinished(row contract.Message) bool {
	status := cmp.Or(row.ToolStatus, row.Status)
	return status == contract.MessageAborted || status == contract.MessageInterrupted ||
		status == contract.MessageRunning || status == contract.MessageError
}

package tools

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// A Result is what a call has to say.
type Result struct {
	// Text is read by the model, and shown on the card.
	Text string
	// Note is for the model alone, which reads it last: how to go on, or what was left out.
	Note string
	// Summary is the outcome in a few words for the card, such as "3 matches".
	Summary string
	// Images are shown to a model that takes them.
	Images []Image
	// Details, if not nil, is stored as a JSON object, for programs that read the row. Released
	// renderers take a card's summary from its exitCode, lineCount or count, and every renderer
	// takes the diff from its review.
	Details any
	// Saw is the part of a file that the result shows the model, if any.
	Saw *Sighting
	// Failed marks a call that ran and did not succeed, as Text and Note explain.
	Failed bool
	// Waited marks a call that let time pass on purpose. To repeat calls around it is to poll, not to loop.
	Waited bool
	// EndsTurn says that the model is not to be asked again.
	EndsTurn bool
}

// An Image is a PNG, JPEG, GIF or WebP file.
type Image struct {
	Name string
	Data []byte
}

// The ways for a call to fail. Their messages are written for the model.
const (
	CodeAborted   contract.ErrorCode = "TOOL_ABORTED"
	CodeBinary    contract.ErrorCode = "TOOL_BINARY_CONTENT"
	CodeDenied    contract.ErrorCode = "TOOL_DENIED"
	CodeFailed    contract.ErrorCode = "TOOL_FAILED"
	CodeInvalid   contract.ErrorCode = "INVALID_ARGUMENT"
	CodeNoProject contract.ErrorCode = "WORKSPACE_REQUIRED"
	CodeNoShell   contract.ErrorCode = "SHELL_NOT_FOUND"
	CodeNoTool    contract.ErrorCode = "TOOL_NOT_FOUND"
	CodeOutside   contract.ErrorCode = "PATH_OUTSIDE_WORKSPACE"
	// CodeSkipped is for a call that its engine chose not to run.
	CodeSkipped contract.ErrorCode = "SKIPPED"
	CodeTimeout contract.ErrorCode = "TOOL_TIMEOUT"

	// disabledInPlan ends the code of a call that the task's mode refuses.
	disabledInPlan = "_DISABLED_IN_PLAN"
)

// Aborted is the failure of a call that was stopped.
func Aborted() error { return CodeAborted.Errorf("the call was stopped") }

// Cannot is the failure to do something with a file, under the path that the model knows it by.
func Cannot(verb string, place files.Place, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return CodeFailed.Errorf("cannot %s %s: %v", verb, place, err)
}

// Paragraphs joins the texts that are not empty, with a blank line between them.
func Paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}

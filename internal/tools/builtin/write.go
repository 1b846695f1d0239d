package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/edits"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

type writeArgs struct {
	fileArg
	Content json.RawMessage `json:"content" alias:"contents,text,file_text" jsonschema:"type=string" jsonschema_description:"The whole text of the file."`
	// Append and Mode are how other agents' models add to a file, which ignoring them would replace.
	Append bool   `json:"append,omitempty" jsonschema:"-"`
	Mode   string `json:"mode,omitempty" jsonschema:"-"`
}

func (s *Source) write() tools.Tool {
	return tools.Define(contract.ToolWrite, tools.Write, contract.CardEdit,
		"Create a file and its folders, or replace a whole file that you have read. To change part of one, use Edit.", s.prepareWrite).
		Essential("path", "content")
}

func (s *Source) prepareWrite(_ context.Context, call tools.Call, args writeArgs) (tools.Action, error) {
	action, err := args.action(call)
	switch {
	case err != nil:
		return action, err
	case strings.HasSuffix(args.Path, "/"):
		return action, tools.CodeInvalid.Errorf("path must name a file, not a folder")
	case args.Append || strings.HasPrefix(strings.ToLower(args.Mode), "a"):
		return action, tools.CodeInvalid.Errorf("Write cannot append, so nothing was written: use Edit, or send the whole file")
	case args.Mode != "":
		action.Note = "Ignored, as this tool has no such argument: mode."
	}
	text, err := args.text()
	if err != nil {
		return action, err
	}
	plan := func() (review.Change, error) {
		change, err := edits.Overwrite(action.Place, nil)
		if err != nil {
			return change, err
		}
		if change.After, err = edits.InStyleOf(change.Before, text); err != nil {
			return change, tools.Cannot("write", action.Place, err)
		}
		return change, s.checkSeen(call, change)
	}
	return s.change(call, action, plan, func(applied edits.Applied, result *tools.Result) { result.Saw = tools.Saw(applied.Change.After) })
}

// text returns the content, which for a JSON file may come as the value itself.
func (a writeArgs) text() (text string, err error) {
	if json.Unmarshal(a.Content, &text) == nil {
		return text, nil
	}
	name := strings.ToLower(filepath.Base(a.Path))
	extension := filepath.Ext(name)
	isJSON := strings.HasSuffix(extension, "json") || extension == ".jsonc" || extension == ".ipynb" || extension == ".webmanifest"
	if !isJSON && bytes.ContainsAny(a.Content[:1], "[{") {
		return "", tools.CodeInvalid.Errorf("content must be a string, unless the file is JSON")
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, a.Content, "", "  ")
	return indented.String() + "\n", err
}

// checkSeen refuses to replace a file that holds anything that the model has not seen.
func (s *Source) checkSeen(call tools.Call, change review.Change) error {
	if change.Huge {
		return tools.CodeFailed.Errorf("%s is too large to have been read, so nothing was written: use Edit or a command", change.Place)
	}
	some, all := call.HasSeen(change.Before)
	switch {
	// What the model wrote in another version of the conversation is nobody else's work.
	case all || len(change.Before) == 0 || bytes.Equal(change.Before, change.After) || s.Review.Wrote(call.Session.ID, change.Before):
		return nil
	case some:
		return tools.CodeFailed.Errorf("you have read only part of %s, so nothing was written: Read the rest first, or use Edit", change.Place)
	}
	return tools.CodeFailed.Errorf("%s exists, and you have not read it as it is now, so nothing was written: Read it first. "+
		"If Read cannot show all of it, use Edit or a command", change.Place)
}

package v9

import (
	"context"
	"strings"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/edits"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

type writeArgs struct {
	fileArgs
	Content string `json:"content" jsonschema_description:"The whole text of the file."`
}

type editArgs struct {
	fileArgs
	Old string `json:"old_string" jsonschema_description:"The text to replace, exactly as Read shows it. It must occur once: add nearby lines until it does."`
	New string `json:"new_string" jsonschema_description:"The text to put there."`
}

type changeContent struct {
	edits.Applied
	Bytes        *int `json:"bytes,omitempty"`
	Replacements int  `json:"replacements,omitempty"`
}

func writeTool() tool {
	return tool{
		name: contract.ToolWrite, effect: tools.Write, schema: tools.Schema[writeArgs],
		description: "Create a file and its folders, or replace a whole file. To change part of one, use Edit.",
		prepare: func(e *execution, call tools.Call, a *args, place files.Place) tools.Action {
			if strings.HasSuffix(a.nonEmpty("path"), "/") {
				a.reject("path must name a file, not a folder")
			}
			content := []byte(a.required("content"))
			return e.change(call, place, changeContent{Bytes: new(len(content))}, func() (review.Change, error) {
				return edits.Overwrite(place, content)
			})
		},
	}
}

func editTool() tool {
	return tool{
		name: contract.ToolEdit, effect: tools.Write, schema: tools.Schema[editArgs],
		description: "Replace one piece of a file. Its line endings and encoding are kept.",
		prepare: func(e *execution, call tools.Call, a *args, place files.Place) tools.Action {
			a.nonEmpty("path")
			from, to := a.nonEmpty("old_string", "oldString"), a.required("new_string", "newString")
			return e.change(call, place, changeContent{Replacements: 1}, func() (review.Change, error) {
				return edits.Rewrite(place, func(before []byte) ([]byte, error) {
					after, _, err := edits.Replacement{Old: from, New: to}.In(before)
					return after, err
				})
			})
		},
	}
}

func (e *execution) change(call tools.Call, place files.Place, content changeContent, plan edits.Plan) tools.Action {
	proposal := &edits.Proposal{Plan: plan}
	return tools.Action{Access: tools.Access{Diff: proposal.Diff}, Run: func(context.Context) (result tools.Result, err error) {
		if content.Applied, err = proposal.Apply(e.Review, call, place); err == nil {
			result.Details = content
		}
		return result, err
	}}
}

package v9

import (
	"context"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const narrowNotice = "There are more results: narrow the pattern or the path."

type globArgs struct {
	Pattern string `json:"pattern,omitempty" jsonschema_description:"A glob such as src/**/*.{c,h}, matched against the path and against the file name. Default **/*."`
	Path    string `json:"path,omitempty" jsonschema_description:"The folder to search. Default: the project."`
	Limit   int    `json:"limit,omitempty" jsonschema_description:"Default 100, at most 1000."`
}

type globContent struct {
	Matches   []string `json:"matches"`
	Count     int      `json:"count"`
	Truncated bool     `json:"truncated"`
	Notice    string   `json:"notice,omitempty"`
}

func globTool() tool {
	return tool{
		name: contract.ToolGlob, effect: tools.Read, schema: tools.Schema[globArgs],
		description: "List the files that match a pattern, the most recently changed first. Ignored files are left out.",
		prepare: func(_ *execution, _ tools.Call, a *args, place files.Place) tools.Action {
			return tools.Action{Run: globArgs{a.glob("pattern"), a.optional("path"), a.limit("limit", 100, 1000)}.on(place)}
		},
	}
}

func (a globArgs) on(place files.Place) func(context.Context) (tools.Result, error) {
	return func(ctx context.Context) (tools.Result, error) {
		if folder, err := isFolder(place); err != nil {
			return tools.Result{}, err
		} else if !folder {
			return tools.Result{}, tools.CodeInvalid.Errorf("path must be a folder, and %s is not", place)
		}
		found, err := a.list(ctx, place)
		if err != nil {
			return tools.Result{}, err
		}
		content := globContent{Matches: []string{}, Truncated: found.More}
		room := maxResultBytes
		for _, place := range found.Places {
			name := place.String()
			if room -= len(name) + 1; room < 0 {
				content.Truncated = true
				break
			}
			content.Matches = append(content.Matches, name)
		}
		content.Count = len(content.Matches)
		if content.Truncated {
			content.Notice = narrowNotice
		}
		return tools.Result{Details: content}, nil
	}
}

// list finds the files. With a path given, the protocol ignores the .gitignore files above it.
func (a globArgs) list(ctx context.Context, folder files.Place) (files.Listing, error) {
	return folder.Newest(ctx, a.Path == "", a.Limit, func(name string) bool { return files.Matches(a.Pattern, name) })
}

// isFolder reports whether a place to search, which must exist, is a folder.
func isFolder(place files.Place) (bool, error) {
	info, err := place.Stat()
	if err != nil {
		return false, tools.CodeInvalid.Errorf("%v", tools.Cannot("search", place, err))
	}
	return info.IsDir(), nil
}

package builtin

import (
	"cmp"
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

type globArgs struct {
	Pattern string `json:"pattern,omitempty" alias:"glob,glob_pattern" jsonschema_description:"A glob such as src/**/*.{c,h}, matched against the path and against the file name. Default **/*."`
	Path    string `json:"path,omitempty" alias:"directory,dir,dir_path,target_directory" jsonschema_description:"The folder to search. Default: the project."`
	Limit   int    `json:"limit,omitempty" alias:"head_limit,max_results" jsonschema_description:"Default 100, at most 1000."`
}

// counted is the details of a result that lists what was found.
type counted struct {
	Count     int  `json:"count"`
	Truncated bool `json:"truncated"`
}

func glob() tools.Tool {
	return tools.Define(contract.ToolGlob, tools.Read, contract.CardSearch,
		"List the files that match a pattern, the most recently changed first. Ignored files are left out.", prepareGlob).
		Essential("pattern")
}

func prepareGlob(_ context.Context, call tools.Call, args globArgs) (tools.Action, error) {
	chosen, err := selectFiles(call.Task, args.Path, args.Pattern)
	run := func(ctx context.Context) (tools.Result, error) {
		found, err := chosen.list(ctx, min(cmp.Or(args.Limit, 100), 1000))
		if err != nil {
			return tools.Result{}, err
		}
		var names []string
		room := maxResultBytes
		for _, place := range found.Places {
			if room -= len(place.String()) + 1; room >= 0 {
				names = append(names, place.String())
			}
		}
		more := found.More || room < 0
		result := tools.Result{Text: strings.Join(names, "\n"), Summary: english.Plural(len(names), "match", "matches"), Details: counted{len(names), more}}
		if more {
			result.Note = "There are more files: narrow the pattern or the path, or raise the limit."
		} else if len(names) == 0 {
			result.Note = tools.Paragraphs("No files match.", notSearched(found.Ignored, 0, 0))
		}
		return result, nil
	}
	return tools.Action{Subject: cmp.Or(args.Pattern, args.Path), Access: tools.Access{Place: chosen.place}, Run: timed(run)}, err
}

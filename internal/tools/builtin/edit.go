package builtin

import (
	"context"
	"fmt"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/edits"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

type replacement struct {
	Old *string `json:"old_string,omitempty" alias:"old_str,old_text" jsonschema_description:"The text to replace, as Read shows it but without line numbers."`
	New *string `json:"new_string,omitempty" alias:"new_str,new_text" jsonschema_description:"The text to put there."`
	All bool    `json:"replace_all,omitempty" jsonschema_description:"Replace every occurrence. Otherwise there must be only one."`
}

type editArgs struct {
	fileArg
	replacement
	Edits []replacement `json:"edits,omitempty" jsonschema_description:"Several edits instead of one. Each sees the result of those before, and if one fails, none is made."`
	// DryRun is how other agents' models ask for a preview, which ignoring it would turn into the edit.
	DryRun bool `json:"dry_run,omitempty" jsonschema:"-"`
}

func (s *Source) edit() tools.Tool {
	return tools.Define(contract.ToolEdit, tools.Write, contract.CardEdit,
		"Replace old_string with new_string in a file. Its line endings and encoding are kept.", s.prepareEdit).
		Essential("path", "old_string", "new_string")
}

func (s *Source) prepareEdit(_ context.Context, call tools.Call, args editArgs) (tools.Action, error) {
	action, err := args.action(call)
	if err != nil {
		return action, err
	} else if args.DryRun {
		return action, tools.CodeInvalid.Errorf("Edit has no dry run, so nothing was changed: leave dry_run out to make the edit")
	}
	list, err := args.replacements()
	if err != nil {
		return action, err
	}
	var made int
	edit := func(file []byte) (_ []byte, err error) {
		made = 0
		for i, r := range list {
			var n int
			if file, n, err = r.In(file); err != nil && len(list) > 1 {
				return nil, fmt.Errorf("none of the edits was made, because of edits[%d]: %w", i, err)
			} else if err != nil {
				return nil, err
			}
			made += n
		}
		return file, nil
	}
	plan := func() (review.Change, error) { return edits.Rewrite(action.Place, edit) }
	return s.change(call, action, plan, func(applied edits.Applied, result *tools.Result) {
		if made > 1 {
			result.Text = fmt.Sprintf("Changed %s in %d places.", applied.Path, made)
		}
		if _, all := call.HasSeen(applied.Change.Before); all {
			result.Saw = tools.Saw(applied.Change.After)
		}
	})
}

// replacements returns the edits of the call, in either of its forms.
func (a editArgs) replacements() (list []edits.Replacement, err error) {
	given := a.Edits
	// Some models fill in every argument, so an empty one beside the list is not an edit.
	if single := a.Old != nil && *a.Old != "" || a.New != nil && *a.New != ""; single || len(given) == 0 {
		given = append([]replacement{a.replacement}, given...)
	}
	for _, r := range given {
		switch {
		case r.Old == nil || r.New == nil:
			return nil, tools.CodeInvalid.Errorf("each edit needs old_string and new_string")
		case *r.Old == "":
			return nil, tools.CodeInvalid.Errorf("old_string must not be empty: create a file with Write")
		case *r.Old == *r.New:
			return nil, tools.CodeInvalid.Errorf("old_string and new_string are the same, so nothing would change")
		}
		list = append(list, edits.Replacement{Old: *r.Old, New: *r.New, All: r.All || a.All && len(given) == len(a.Edits), Tabs: true})
	}
	return list, nil
}

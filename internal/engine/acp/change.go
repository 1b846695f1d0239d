package acp

import (
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

// maxPlaced is the size of the largest file in which a change's lines are looked for.
const maxPlaced = 1 << 20

// A change is what a call does to one file.
type change struct {
	// path is relative if the file is in the working folder.
	path string
	diff *contract.Diff
}

// changesIn returns the diffs in a call's content, with those of one file joined. Pending says
// that the call has not begun.
func changesIn(task tools.Task, content []sdk.ToolCallContent, pending bool) (changes []change) {
	for _, item := range content {
		if item.Diff == nil {
			continue
		}
		before, after := inFile(task, item.Diff, pending)
		path, diff := nameOf(task, item.Diff.Path), review.Change{Before: []byte(before), After: []byte(after)}.Diff()
		if i := slices.IndexFunc(changes, func(c change) bool { return c.path == path }); i >= 0 {
			joined := changes[i].diff
			joined.Hunks, joined.Truncated = append(joined.Hunks, diff.Hunks...), joined.Truncated || diff.Truncated
			joined.Additions, joined.Deletions = joined.Additions+diff.Additions, joined.Deletions+diff.Deletions
		} else {
			changes = append(changes, change{path, &diff})
		}
	}
	return changes
}

// inFile returns the whole file before and after a change. Some agents give only the lines that
// change, whose numbers would be wrong, and give them before or after they write.
func inFile(task tools.Task, d *sdk.ToolCallContentDiff, pending bool) (before, after string) {
	before, after = valueOf(d.OldText), d.NewText
	place, err := task.Resolve(d.Path)
	if err != nil || place.Root != files.Workspace {
		return before, after
	}
	data, _ := place.Read(maxPlaced) // what cannot be read has neither text
	file := string(data)
	hasOld, hasNew := before != "" && strings.Count(file, before) == 1, after != "" && strings.Count(file, after) == 1
	switch {
	case before == "" && pending && file != after: // a file that is written whole may be there already
		return file, after
	case hasNew && before != "" && (!hasOld || len(after) > len(before)):
		return strings.Replace(file, after, before, 1), file
	case hasOld:
		return file, strings.Replace(file, before, after, 1)
	}
	return before, after
}

// nameOf returns a path as cards show it.
func nameOf(task tools.Task, path string) string {
	if place, err := task.Resolve(path); err == nil {
		return place.String()
	}
	return path
}

package checkpoint

import (
	"context"
	"strings"
)

// A Delta is a path that is not as a commit has it.
type Delta struct {
	Path          string
	Before, After File
}

// Since returns all that differs between a commit and the files of a working folder, in order of
// path, whoever changed it. A submodule is compared with the commit that this one records for it.
func Since(ctx context.Context, dir, commit string) (deltas []Delta, err error) {
	f := &folder{dir: dir, files: map[string]File{}}
	if f.checkouts, err = openCheckouts(ctx, dir, "", nil); err != nil {
		return nil, err
	}
	f.checkouts[0].head = commit
	for i, c := range f.checkouts {
		for _, outer := range f.checkouts[:i] {
			if below, inside := strings.CutPrefix(c.base, outer.base); inside {
				c.startAsRecorded(ctx, outer, strings.TrimSuffix(below, "/"))
			}
		}
	}
	changed, err := f.checkpoint(ctx)
	for _, d := range changed {
		deltas = append(deltas, Delta{d.path, d.before, d.after})
	}
	return deltas, err
}

// startAsRecorded has a submodule's next scan begin from the commit that the checkout around it
// records at a path. A submodule that is new, or lacks that commit, begins from its own HEAD.
func (c *checkout) startAsRecorded(ctx context.Context, outer *checkout, path string) {
	if outer.head == "" {
		return
	}
	if recorded, err := outer.repo.Run(ctx, "rev-parse --verify ?:?", outer.head, outer.repo.Prefix+path); err == nil {
		c.head, _ = c.repo.Run(ctx, "rev-parse --quiet --verify ?^{commit}", recorded)
	}
}

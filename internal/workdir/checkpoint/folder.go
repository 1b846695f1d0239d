package checkpoint

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A folder is the state of a working folder at its last checkpoint. It exists while turns run
// there, and they share it, so that each change is found once and given to one of them.
type folder struct {
	dir     string
	watches []*Watch
	// private is the data folder, if that lies inside.
	private pathSet
	// checkouts is empty without git. Then only the files that edits name are followed.
	checkouts []*checkout
	// files has each path that may differ from HEAD. It is nil before the first checkpoint.
	files map[string]File
	// checked is when the last checkpoint began.
	checked time.Time
}

// A difference is a path that changed between two checkpoints.
type difference struct {
	path          string
	before, after File
	// movedIn is as in [Change].
	movedIn bool
}

// follows reports whether a path may be recorded. One that is not UTF-8 would not survive as JSON.
func (f *folder) follows(name string) bool {
	return filepath.IsLocal(name) && utf8.ValidString(name) && !f.private.covers(name) && !slices.Contains(strings.Split(name, "/"), ".git")
}

// checkpoint brings the folder's state up to date, and returns what has changed. If git fails, it
// still returns what it knows, and the folder does without git from then on.
func (f *folder) checkpoint(ctx context.Context) (changed []difference, failure error) {
	t, err := openTree(f.dir)
	if err != nil {
		f.checkouts = nil
		return nil, err
	}
	defer t.Close()
	first, since := f.files == nil, f.checked
	f.checked = time.Now()
	if first {
		f.files = map[string]File{}
	}
	f.checkouts = slices.DeleteFunc(f.checkouts, func(c *checkout) bool {
		_, err := os.Lstat(filepath.Join(c.repo.Top, ".git"))
		return err != nil
	})
	for _, c := range f.checkouts {
		if failure = f.discover(ctx, c, t, first); failure != nil {
			f.checkouts = nil
			break
		}
	}
	var used budget
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		before := f.files[name]
		after := t.read(name, before, used.limit())
		used += budget(len(after.Data))
		if f.files[name] = after; before.ID != unknownYet && !before.Same(after.Version) {
			changed = append(changed, difference{path: name, before: before, after: after})
		}
	}
	markMovedIn(t, changed, since)
	return changed, failure
}

// markMovedIn marks the files that were last written before a time, and so were brought rather
// than made, unless they came from a path of which there is a copy.
func markMovedIn(t tree, changed []difference, since time.Time) {
	copied := map[string]bool{}
	for _, d := range changed {
		copied[d.before.ID] = !d.before.Lost
	}
	for i, d := range changed {
		if d.after.Exists() && !copied[d.after.ID] {
			info, err := t.Lstat(d.path)
			changed[i].movedIn = err == nil && since.Sub(info.ModTime()) > coarsestClock
		}
	}
}

// unknownYet is the version of a path that is seen for the first time, and so has not changed.
const unknownYet = "unknown yet"

// discover adds the paths that git has begun to list, each as it was at the last checkpoint.
func (f *folder) discover(ctx context.Context, c *checkout, t tree, first bool) error {
	suspects, revealed, err := c.scan(ctx)
	if err != nil {
		return err
	}
	if first {
		revealed, suspects = slices.Collect(maps.Keys(suspects)), nil
	}
	isNew := func(name string) bool {
		_, known := f.files[name]
		return !known && f.follows(name)
	}
	for _, name := range revealed {
		if isNew(name) {
			f.files[name] = File{Version: Version{ID: unknownYet}}
		}
	}
	wanted := map[string]blob{}
	for name, b := range suspects {
		if !isNew(name) {
			continue
		}
		if f.files[name] = (File{}); b.id != "" {
			wanted[name], f.files[name] = b, File{Version: Version{ID: "blob " + b.id}, Lost: true}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	found, err := c.committed(ctx, wanted)
	for name, file := range found {
		if info, err := t.Lstat(name); err == nil && wanted[name].sameMode {
			file.Mode = info.Mode() & (os.ModePerm | os.ModeSymlink) // git knows no more than the executable bit
		}
		file.settled = nil
		f.files[name] = file
	}
	return err
}

// follow reads a file that is about to be edited, so that its exact bytes are known, with or without git.
func (f *folder) follow(name string) {
	if _, known := f.files[name]; known || f.files == nil || !f.follows(name) ||
		slices.ContainsFunc(f.checkouts, func(c *checkout) bool { return c.unseen.covers(name) }) {
		return
	}
	if t, err := openTree(f.dir); err == nil {
		defer t.Close()
		// Git will list a new file, unless it is ignored.
		if file := t.read(name, File{}, maxFile); file.Exists() || len(f.checkouts) == 0 {
			f.files[name] = file
		}
	}
}

// write changes a file for the user, so that no running turn takes the change for its own.
func (f *folder) write(t tree, name string, file File) error {
	err := t.write(name, file)
	if err == nil && f.files != nil {
		f.files[name] = file
	}
	return err
}

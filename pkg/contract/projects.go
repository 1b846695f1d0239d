package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// OpenProject adds the folder at a typed path to the sidebar, and shows its home. A
// relative path starts from the window's project.
func (w *Window) OpenProject(path string) {
	defer w.bench.lock()()
	w.report("The project was not opened", w.openProject(path))
}

func (w *Window) openProject(typed string) error {
	path, err := folderAt(typed, w.currentGroup())
	if err != nil {
		return err
	}
	w.show(nil, GroupOf(path))
	w.bench.spawn(func() {
		_, err := ask(w.bench, WorkspaceSet, ByPath{path})
		w.report("The project was not opened", err)
	})
	return nil
}

// PinProject keeps a project at the top of the sidebar, or lets it go.
func (w *Window) PinProject(group Group, pinned bool) {
	inform(w, "The project was not changed", ProjectsUpdate, ProjectPatch{Path: string(group), Pinned: &pinned})
}

// FoldGroup hides or shows a group's rows.
func (w *Window) FoldGroup(group Group, folded bool) {
	if group != Temporary {
		inform(w, "The project was not changed", ProjectsUpdate, ProjectPatch{Path: string(group), Folded: &folded})
		return
	}
	defer w.bench.lock()()
	w.foldedTemp = folded
	w.redrawSidebar()
}

// CloseProject takes a project off the sidebar. Opening it again brings all of it back.
func (w *Window) CloseProject(group Group) {
	defer w.bench.lock()()
	closed := "Closed " + w.nameOf(group) + ". Opening it again brings its tasks back."
	w.bench.spawn(func() {
		_, err := ask(w.bench, ProjectsUpdate, ProjectPatch{Path: string(group), Closed: new(true)})
		w.conclude(closed, "The project was not closed", err)
	})
	if w.currentGroup() == group {
		w.show(nil, Temporary)
	}
}

// RelinkProject points a project, with all its tasks, at the folder at a typed path.
func (w *Window) RelinkProject(group Group, path string) {
	defer w.bench.lock()()
	w.report("The project was not relinked", w.relink(group, path))
}

func (w *Window) relink(group Group, typed string) error {
	b := w.bench
	path, err := folderAt(typed, group)
	if err != nil {
		return err
	}
	b.spawn(func() {
		result, err := ask(b, ProjectsRelink, RelinkParams{Path: string(group), NewPath: path})
		w.report("The project was not relinked", err)
		if err != nil {
			return
		}
		for _, other := range b.windows {
			if other.group == group {
				other.group = Group(result.Project.Path)
			}
		}
		b.changed()
	})
	return nil
}

func folderAt(typed string, base Group) (string, error) {
	path, err := filepath.Abs(resolvePath(typed, base))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder at %s", path)
	}
	return path, nil
}

// A FolderList is one step of a folder picker.
type FolderList struct {
	// Path is the absolute path of the folder listed. Parent is empty for a root.
	Path, Parent string
	// Exact says that Path is the folder that was typed, and not the one around a part of a name.
	Exact bool
	// Folders are the absolute paths of those in it, by name.
	Folders []string
}

// StartingFolder returns the path that a folder picker starts with: that beside a group.
func StartingFolder(near Group) string {
	const separator = string(filepath.Separator)
	if near == Temporary {
		return "~" + separator
	}
	return strings.TrimSuffix(filepath.Dir(string(near)), separator) + separator
}

// ListFolders lists the folders in the one at a typed path, which starts from base, or
// from the user's home for Temporary. If the path's last element is no folder, it lists
// those beside it that start that way. Hidden folders are listed only by such a start.
// A whole path that is pasted after a slash takes the place of what came before.
func ListFolders(typed string, base Group) (FolderList, error) {
	if base == Temporary {
		base = Group(resolvePath("~", ""))
	}
	if i := max(strings.LastIndex(typed, "//"), strings.LastIndex(typed, "/~/")); i > 0 && !strings.HasPrefix(typed, "file://") {
		typed = typed[i+1:]
	}
	path, err := folderAt(typed, base)
	var start string
	if err != nil {
		path, start = filepath.Split(resolvePath(typed, base))
	}
	list := FolderList{Path: filepath.Clean(path), Exact: err == nil}
	if parent := filepath.Dir(list.Path); parent != list.Path {
		list.Parent = parent
	}
	entries, err := os.ReadDir(list.Path)
	for _, entry := range entries {
		name, child := entry.Name(), filepath.Join(list.Path, entry.Name())
		if !strings.HasPrefix(strings.ToLower(name), strings.ToLower(start)) || start == "" && name[0] == '.' {
			continue
		}
		if info, err := os.Stat(child); err == nil && info.IsDir() {
			list.Folders = append(list.Folders, child)
		}
	}
	return list, err
}

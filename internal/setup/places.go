package setup

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/internal/tools"
)

// Places returns the files and folders of a task's repository that its set-up is read from, and
// the links on the way to them. A copy of these gives another checkout the same set-up.
func (l *Library) Places(task tools.Task) (paths []string) {
	in := l.Instructions(task)
	add := func(found, real string) {
		paths = append(paths, real)
		for ; in.inRepository(found); found = filepath.Dir(found) {
			if isLink(found) {
				paths = append(paths, found)
			}
		}
	}
	for _, file := range in.standing {
		add(file.path, file.real)
	}
	for _, r := range in.scoped {
		add(r.path, r.real)
	}
	for _, d := range slices.Concat(in.commands(), in.subagents().list) {
		add(d.path, d.real)
	}
	for _, d := range in.skills() {
		add(d.path, filepath.Dir(d.real))
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(paths, func(path string) bool { return !in.inRepository(path) }))))
}

// inRepository reports whether a path lies below the repository's root.
func (s *site) inRepository(path string) bool {
	below, err := filepath.Rel(s.repository.root, path)
	return s.repository.root != "" && err == nil && filepath.IsLocal(below) && below != "."
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

package builtin

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
)

// A selection is the files below a place that some globs choose.
type selection struct {
	place         files.Place
	include, omit []string
}

// selectFiles reads a folder and its globs as models write them. A glob may bring its own folder,
// as "/abs/*.go" does, and one that starts with ! leaves files out.
func selectFiles(task tools.Task, folder string, globs ...string) (s selection, err error) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(strings.TrimSpace(glob), "!")
		if glob = expand(task, glob); filepath.IsAbs(glob) || strings.HasPrefix(glob, "../") {
			if negated || len(globs) > 1 {
				return s, tools.CodeInvalid.Errorf("the glob %.200q must be relative to the folder searched: give that folder as path", glob)
			}
			var base string
			if base, glob = splitGlob(task, glob); filepath.IsAbs(base) {
				folder = base
			} else {
				folder = path.Join(folder, base)
			}
		}
		if negated {
			s.omit = append(s.omit, append(readings(glob), readings(glob+"/")...)...)
		} else if glob != "" {
			s.include = append(s.include, readings(glob)...)
		}
	}
	s.place, err = locate(task, folder)
	return s, err
}

// splitGlob cuts the fixed folders off the start of a glob. The project's own path is never a pattern.
func splitGlob(task tools.Task, glob string) (base, rest string) {
	glob = filepath.ToSlash(glob)
	if rest, ok := strings.CutPrefix(glob, filepath.ToSlash(task.Scope.Project)+"/"); ok {
		return task.Scope.Project, rest
	}
	return doublestar.SplitPattern(glob)
}

// readings returns the valid globs that a model may have meant by one: brackets may be part of a
// name, as in app/[id]/page.tsx, and commas may separate several globs.
func readings(glob string) []string {
	parts := []string{glob}
	if strings.Contains(glob, ",") && !strings.Contains(glob, "{") {
		parts = append(parts, strings.Split(glob, ",")...)
	}
	var list []string
	for _, part := range parts {
		if part = strings.TrimPrefix(strings.TrimSpace(part), "./"); strings.HasSuffix(part, "/") {
			part = "**/" + part + "**"
		}
		list = append(list, part, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(part))
	}
	list = slices.DeleteFunc(slices.Compact(list), func(glob string) bool { return glob == "" || !doublestar.ValidatePattern(glob) })
	if len(list) == 0 {
		return []string{strings.NewReplacer("[", `\[`, "{", `\{`, "}", `\}`).Replace(glob)}
	}
	return list
}

// list returns up to limit files, the most recently changed first. If the place is a file, that is all.
func (s selection) list(ctx context.Context, limit int) (files.Listing, error) {
	info, err := s.place.Stat()
	if err != nil {
		return files.Listing{}, cannotOpen("search", s.place, err)
	} else if !info.IsDir() {
		return files.Listing{Places: []files.Place{s.place}}, nil
	}
	folder := s.place.String()
	return s.place.Newest(ctx, true, limit, func(name string) bool {
		// A glob may start at the folder searched, or at the project.
		matches := func(glob string) bool {
			return files.Matches(glob, name) || folder != "." && files.Matches(glob, folder+"/"+name)
		}
		return (len(s.include) == 0 || slices.ContainsFunc(s.include, matches)) && !slices.ContainsFunc(s.omit, matches)
	})
}

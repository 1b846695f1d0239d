// Package files reaches the files of a project on a model's behalf. A path is first resolved
// to a [Place], which says whether it is inside the project. All IO then goes through an
// [os.Root], so a link made in between cannot lead it outside.
package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Root is the kind of folder that a place is in.
type Root string

// The roots.
const (
	Workspace Root = "workspace"
	Scratch   Root = "scratch"
	External  Root = "external"
)

const maxLinks = 255

// A Scope holds the folders that a session's paths are judged by. Only Project is required.
type Scope struct {
	Project string
	Scratch string
	// Private is the host's data folder. It holds keys, so it is never part of a project
	// that happens to contain it.
	Private string
}

// A Place is where a path led, with no link left in it. Nothing need exist there.
type Place struct {
	Root Root
	// Path is absolute.
	Path string
	// base is the folder that IO cannot leave.
	base    string
	private string
	// written is the path before its links were followed, and project the folder that it started from.
	written, project string
}

// Resolve finds where path leads from the project, following ".." and links as the system
// would, dangling ones too.
func (s Scope) Resolve(path string) (Place, error) {
	if strings.ContainsRune(path, 0) {
		return Place{}, errors.New("a path cannot contain a NUL character")
	}
	project, err := follow("", s.Project)
	if err != nil {
		return Place{}, err
	}
	place := Place{Root: External, written: filepath.Clean(path), project: project}
	if !filepath.IsAbs(path) {
		place.written = filepath.Join(project, path)
	}
	if place.Path, err = follow(project, path); err != nil {
		return Place{}, err
	}
	if private, _ := follow("", s.Private); s.Private != "" && !within(private, project) {
		place.private = private
	}
	// A scratch folder that was swapped for a link leads nowhere special.
	parent, _ := follow("", filepath.Dir(s.Scratch))
	scratch := filepath.Join(parent, filepath.Base(s.Scratch))
	switch {
	case s.Scratch != "" && within(scratch, place.Path):
		place.Root, place.base = Scratch, scratch
	case within(project, place.Path) && !within(place.private, place.Path):
		place.Root, place.base = Workspace, project
	default:
		place.base = existingParent(place.Path)
	}
	return place, nil
}

// String returns the path as results show it: relative inside the project, else absolute.
func (p Place) String() string {
	if p.Root == Workspace {
		return filepath.ToSlash(p.rel())
	}
	return p.Path
}

// Join returns the place at a slash-separated path below p. It resolves no links.
func (p Place) Join(below string) Place {
	p.Path, p.written = filepath.Join(p.Path, below), filepath.Join(p.written, below)
	return p
}

// AsWritten returns where p would be if its path had no links. It is for matching names, never for IO.
func (p Place) AsWritten() Place {
	if within(p.project, p.written) {
		return Place{Root: Workspace, Path: p.written, base: p.project}
	}
	return Place{Root: External, Path: p.written}
}

// In returns p as a file of a project whose worktree it was resolved in: the same file of the project's
// own checkout. A place in neither is the zero value. It is for matching names, never for IO.
func (p Place) In(project string) Place {
	switch {
	case p.Root == Workspace && project != "":
		return Place{Root: Workspace, Path: filepath.Join(project, p.rel()), base: project}
	case within(project, p.Path):
		return Place{Root: Workspace, Path: p.Path, base: project}
	}
	return Place{}
}

func (p Place) rel() string {
	rel, _ := filepath.Rel(p.base, p.Path) // base contains Path
	return rel
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

func existingParent(path string) string {
	for {
		parent := filepath.Dir(path)
		if info, err := os.Stat(parent); parent == path || err == nil && info.IsDir() {
			return parent
		}
		path = parent
	}
}

// follow walks path from dir. Unlike filepath.EvalSymlinks, it goes on past what does not exist.
func follow(dir, path string) (string, error) {
	rest := filepath.ToSlash(path)
	for links, fresh := 0, true; rest != ""; {
		if volume := filepath.VolumeName(rest); fresh && (volume != "" || rest[0] == '/') {
			rest = rest[len(volume):]
			if volume == "" {
				volume = filepath.VolumeName(dir)
			}
			dir = volume + string(filepath.Separator)
		}
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(dir, name)
		target, err := os.Readlink(next)
		if fresh = err == nil; !fresh {
			dir = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s leads through a loop of links", path)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return dir, nil
}

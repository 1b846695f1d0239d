package script

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/berth/berth/internal/tools/files"
)

const (
	nullDevice = "/dev/null"
	// maxListed bounds the names that are read to expand one script's wildcards.
	maxListed = 20_000
)

// A site is a folder that a command would run in.
type site struct {
	*review
	dir string
}

// join does not clean the path, because what ".." means depends on the links before it.
func (s site) join(name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, "/") {
		return name
	}
	return s.dir + "/" + name
}

// resolve finds where a path leads, and whether that is in the project or the scratch folder.
// /proc and /dev are never followed, because their links lead elsewhere for each process.
func (s site) resolve(name string) (place files.Place, inside bool) {
	name = s.join(name)
	place, err := s.Scope.Resolve(name)
	own := strings.Contains(name, "/proc/") || strings.Contains(name, "/dev/fd/")
	inside = err == nil && place.Root != files.External && (!own || place.Path == filepath.Clean(name))
	return place, inside && (s.Protected == nil || !s.Protected(place))
}

func (s site) inside(name string) bool {
	_, inside := s.resolve(name)
	return inside || name == nullDevice
}

// mayShowAnyFile reports whether a command may show files that it does not name. It may not if
// some are protected, or if the host's own folder, with its keys, lies somewhere in the project.
func (s site) mayShowAnyFile() bool {
	project, _ := s.Scope.Resolve("")
	private, _ := s.Scope.Resolve(s.Scope.Private)
	rel, err := filepath.Rel(project.Path, private.Path)
	holdsHostData := s.Scope.Private != "" && err == nil && filepath.IsLocal(rel)
	return s.Protected == nil && !holdsHostData
}

// onlyReads reports whether a command certainly does nothing but read inside the project.
func (s site) onlyReads(words []word) bool {
	check, known := readers[words[0].text]
	if !known || words[0].kind != fixed || !s.inside(".") {
		return false
	}
	var args []word
	for _, w := range words[1:] {
		switch w.kind {
		case unknown:
			return false
		case fixed:
			args = append(args, w)
		case wild:
			names, ok := s.expand(w.text)
			if !ok {
				return false
			}
			for _, name := range names {
				args = append(args, word{name, wild})
			}
		}
	}
	return check(s, args)
}

// expand returns what a word with wildcards can become. It fails unless all of that is inside, and
// none of it reads as an option.
func (s site) expand(pattern string) (names []string, ok bool) {
	if strings.HasPrefix(pattern, "~") {
		return nil, false
	}
	names = []string{""}
	for _, element := range strings.SplitAfter(pattern, "/") {
		var longer []string
		for _, prefix := range names {
			if !strings.ContainsAny(element, "*?") {
				longer = append(longer, prefix+element)
				continue
			}
			found, ok := s.matchIn(prefix, element)
			if !ok {
				return nil, false
			}
			longer = append(longer, found...)
		}
		names = longer
	}
	if len(names) == 0 {
		return []string{pattern}, s.inside(pattern) // the shell leaves it as it is
	}
	for _, name := range names {
		if strings.HasPrefix(name, "-") || !s.inside(name) {
			return nil, false
		}
	}
	return names, true
}

// matchIn lists the paths in a folder whose last name matches element, which may end in a slash.
// A ? is taken as a *, because whether it is a byte or a character depends on the locale.
func (s site) matchIn(folder, element string) (found []string, ok bool) {
	if !s.inside(folder) {
		return nil, false
	}
	pattern, isFolder := strings.CutSuffix(strings.ReplaceAll(element, "?", "*"), "/")
	entries, _ := os.ReadDir(s.join(folder)) // the shell also finds nothing in what it cannot read
	for _, entry := range entries {
		switch matches, err := path.Match(pattern, entry.Name()); {
		case err != nil:
			return nil, false
		case !matches || strings.HasPrefix(entry.Name(), "."):
		case !isFolder:
			found = append(found, folder+entry.Name())
		case !entry.Type().IsRegular():
			found = append(found, folder+entry.Name()+"/")
		}
	}
	s.listed += len(entries)
	return found, s.listed <= maxListed
}

package history

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A finding is the files of one format under one path.
type finding struct {
	format
	path string
	// named says that the path is that of the only file.
	named bool
	files []file
	size  int64
	skips skips
}

// usualFolder returns where the agent keeps its files, or "" if that is not known.
func (f format) usualFolder(getenv func(string) string) string {
	home := getenv("HOME")
	if runtime.GOOS == "windows" {
		home = getenv("USERPROFILE")
	}
	switch moved := getenv(f.rootVariable); {
	case f.root == "":
		return ""
	case filepath.IsAbs(moved):
		return moved
	case !filepath.IsAbs(home):
		return ""
	case strings.HasPrefix(moved, "~/"):
		return filepath.Join(home, moved[2:])
	}
	return filepath.Join(home, f.root)
}

// locate finds the sessions at a path, or without one in the usual folder. It is an error to find none.
func (f format) locate(ctx context.Context, path string, getenv func(string) string) (*finding, error) {
	usual := f.usualFolder(getenv)
	advice := cmp.Or(f.howToExport, "name the folder that has them, or a session's file")
	switch {
	case path == "" && usual == "":
		return nil, contract.CodeInvalidParams.Errorf("the sessions of %s need a path: %s", f.agent, advice)
	case path != "" && !filepath.IsAbs(path):
		return nil, contract.CodeInvalidParams.Errorf("the path %.200q is relative: give it in full, from the root", path)
	}
	found, err := f.find(ctx, cmp.Or(path, usual), path == "")
	switch {
	case errors.Is(err, fs.ErrNotExist) && path != "":
		return nil, contract.CodeNotFound.Errorf("there is no file or folder %s", path)
	case errors.Is(err, fs.ErrNotExist), err == nil && len(found.files)+found.skips[unreadable].count == 0:
		return nil, contract.CodeNotFound.Errorf("there are no sessions of %s in %s: %s", f.agent, cmp.Or(path, usual), advice)
	case err != nil && ctx.Err() == nil:
		return nil, contract.CodeInvalidParams.Errorf("%v", err)
	}
	return found, err
}

// find lists the sessions under a path. In the agent's root, which has other files of the same
// kind, it looks only in the folders for sessions.
func (f format) find(ctx context.Context, path string, isRoot bool) (*finding, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	found := &finding{format: f, path: path, named: !info.IsDir()}
	if found.named {
		found.add(path)
		return found, nil
	}
	var folders []string
	for _, name := range f.folders {
		if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.IsDir() {
			folders = append(folders, filepath.Join(path, name))
		}
	}
	if len(folders) == 0 && !isRoot {
		folders = []string{path}
	}
	for _, folder := range folders {
		// The separator makes the walk enter a folder that is a link.
		err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				found.skips.add(unreadable, err.Error())
			} else if !entry.IsDir() {
				found.consider(path)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (found *finding) consider(path string) {
	i := slices.IndexFunc(found.endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
	if i < 0 {
		return
	}
	for _, better := range found.endings[:i] {
		if _, err := os.Stat(strings.TrimSuffix(path, found.endings[i]) + better); err == nil {
			return
		}
	}
	if found.isSubagent != nil && found.isSubagent(path) {
		found.skips.add(subagent, path)
	} else {
		found.add(path)
	}
}

func (found *finding) add(path string) {
	switch info, err := os.Stat(path); {
	case err != nil:
		found.skips.add(unreadable, err.Error())
	case !info.Mode().IsRegular(): // opening a pipe could wait for ever
		found.skips.add(unreadable, path+": it is not a regular file")
	default:
		found.files = append(found.files, file{path: path, size: info.Size(), modified: info.ModTime()})
		found.size += info.Size()
	}
}

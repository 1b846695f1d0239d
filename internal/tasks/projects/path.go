package projects

import (
	"path/filepath"
	"runtime"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// maxPath is the size in bytes of the longest project path.
const maxPath = 4096

// Group returns the one spelling of a folder's path: links are followed if it exists, and
// separators are slashes. A blank path is Temporary, and a relative one is refused.
func (s *Service) Group(path string) (contract.Group, error) {
	trimmed := strings.TrimSpace(path)
	switch {
	case trimmed == "":
		return contract.Temporary, nil
	case len(path) > maxPath || strings.ContainsRune(path, 0):
		return "", contract.CodeInvalidParams.Errorf("%.200q cannot be the path of a folder", path)
	case !filepath.IsAbs(trimmed):
		return "", contract.CodeInvalidParams.Errorf("the project path %.200q is relative: give it in full, from the root", path)
	}
	return contract.GroupOf(path), nil
}

// ImportedGroup is [Service.Group], but also takes a path that is absolute only on another
// system. Its project shows as missing until it is relinked.
func (s *Service) ImportedGroup(path string) (contract.Group, error) {
	foreign := len(path) > 2 && (path[1:3] == ":/" || path[1:3] == `:\`) || strings.HasPrefix(path, "/") && runtime.GOOS == "windows"
	if foreign && !filepath.IsAbs(path) && len(path) <= maxPath {
		return contract.Group(strings.ReplaceAll(path, `\`, "/")), nil
	}
	return s.Group(path)
}

// Find is [Service.Group], but a project's own path stays as it is, whatever has become of its folder.
func (s *Service) Find(path string) (contract.Group, error) {
	known, err := storage.Read(s.store, func(tx *storage.Tx) (bool, error) {
		_, found, err := table.Get(tx, path)
		return found, err
	})
	if known || err != nil {
		return contract.Group(path), err
	}
	return s.Group(path)
}

// folder is [Service.Group] for a path that must not be blank.
func (s *Service) folder(path string) (string, error) {
	group, err := s.Group(path)
	if err == nil && group == contract.Temporary {
		err = contract.CodeInvalidParams.Errorf("the project path is blank: give a folder's full path")
	}
	return string(group), err
}

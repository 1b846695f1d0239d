package files

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sahilm/fuzzy"

	"github.com/berth/berth/pkg/contract"
)

const (
	defaultCompletions = 20
	maxCompletions     = 200
	maxListed          = 100_000
	maxListing         = 2 * time.Second
	// reuse is how many times its own cost a listing stays good for. That of a small project
	// is thus always fresh, and a huge project is not walked again for every key.
	reuse = 10
)

// A Completer finds files by a few letters of their path.
type Completer struct {
	// Private is as in [Scope].
	Private string

	mu      sync.Mutex
	project string
	paths   []string
	expires time.Time
}

// Complete serves files.complete.
func (c *Completer) Complete(ctx context.Context, p contract.CompleteParams) (contract.FileList, error) {
	list := contract.FileList{Paths: []string{}}
	if p.ProjectPath == "" {
		return list, nil
	}
	if !filepath.IsAbs(p.ProjectPath) {
		return list, contract.CodeInvalidParams.Errorf("projectPath must be an absolute path, not %.100q", p.ProjectPath)
	}
	paths, err := c.list(ctx, p.ProjectPath)
	if err != nil {
		return list, contract.CodeNotFound.Errorf("cannot list the project's files: %v", err)
	}
	limit := min(cmp.Or(max(p.Limit, 0), defaultCompletions), maxCompletions)
	query := strings.TrimPrefix(filepath.ToSlash(strings.TrimSpace(p.Query)), "./")
	list.Paths = append(list.Paths, best(paths, strings.ToLower(query), limit)...)
	return list, nil
}

// list returns the project's files, shortest path first.
func (c *Completer) list(ctx context.Context, project string) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := time.Now()
	if c.project == project && start.Before(c.expires) {
		return c.paths, nil
	}
	top, err := Scope{Project: project, Private: c.Private}.Resolve(".")
	if err != nil {
		return nil, err
	}
	var paths []string
	_, err = top.Walk(ctx, true, func(path string, _ fs.DirEntry) bool {
		paths = append(paths, path)
		return len(paths) < maxListed && time.Since(start) < maxListing
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	c.project, c.paths = project, paths
	if cost := time.Since(start); cost > 10*time.Millisecond {
		c.expires = time.Now().Add(reuse * cost)
	} else {
		c.expires = start
	}
	return paths, nil
}

// best ranks names that start with the query, then paths that contain it, then paths that
// have its letters in order.
func best(paths []string, query string, limit int) []string {
	var starts, contains, others []string
	for _, p := range paths {
		switch lower := strings.ToLower(p); {
		case strings.HasPrefix(path.Base(lower), query) || strings.HasPrefix(lower, query) && strings.Contains(query, "/"):
			if starts = append(starts, p); len(starts) == limit {
				return starts
			}
		case strings.Contains(lower, query):
			contains = append(contains, p)
		default:
			others = append(others, p)
		}
	}
	found := append(starts, contains...)
	if len(found) < limit && !strings.ContainsRune(query, 0) { // the matcher takes NUL for the end
		for _, match := range fuzzy.Find(query, others) {
			found = append(found, match.Str)
		}
	}
	return found[:min(len(found), limit)]
}

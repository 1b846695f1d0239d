package tools

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/internal/tools/files"
)

const narrowNotice = "There are more results: narrow the pattern or the path."

type globContent struct {
	Matches   []string `json:"matches"`
	Count     int      `json:"count"`
	Truncated bool     `json:"truncated"`
	Notice    string   `json:"notice,omitempty"`
}

type globTool struct {
	pattern string
	limit   int
}

func parseGlob(a *args) tool {
	return globTool{a.glob("pattern"), a.limit("limit", 100, 1000)}
}

// glob returns a valid pattern, or "" for one that matches everything.
func (a *args) glob(name string) string {
	pattern := strings.TrimPrefix(a.optional(name), "./")
	if !doublestar.ValidatePattern(pattern) {
		a.reject("%s is not a valid glob: close each [ and {", name)
	}
	if filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "../") {
		a.reject("%s must be relative to the folder searched: give that folder as path", name)
	}
	return pattern
}

func matches(pattern, name string) bool {
	return pattern == "" || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, path.Base(name))
}

func (t globTool) run(ctx context.Context, c *call) (any, error) {
	if folder, err := c.searchesFolder(); err != nil {
		return nil, err
	} else if !folder {
		return nil, failf(codeInvalid, "path must be a folder, and %s is not", c.place)
	}
	found, more, err := c.newest(ctx, t.pattern, t.limit)
	if err != nil {
		return nil, err
	}
	content := globContent{Matches: []string{}, Truncated: more}
	room := maxResultBytes
	for _, place := range found {
		name := place.String()
		if room -= len(name) + 1; room < 0 {
			content.Truncated = true
			break
		}
		content.Matches = append(content.Matches, name)
	}
	content.Count = len(content.Matches)
	if content.Truncated {
		content.Notice = narrowNotice
	}
	return content, nil
}

// searchesFolder reports whether the call's place, which must exist, is a folder.
func (c *call) searchesFolder() (bool, error) {
	info, err := c.place.Stat()
	if err != nil {
		fail := cannot("search", c.place, err)
		fail.Code = codeInvalid
		return false, fail
	}
	return info.IsDir(), nil
}

// newest returns up to limit files below the call's place that match pattern, the most
// recently changed first, and whether there are more. Its memory is bounded by limit.
func (c *call) newest(ctx context.Context, pattern string, limit int) (places []files.Place, more bool, err error) {
	type file struct {
		name     string
		modified int64
	}
	var found []file
	keepNewest := func() {
		slices.SortFunc(found, func(a, b file) int {
			return cmp.Or(cmp.Compare(b.modified, a.modified), strings.Compare(a.name, b.name))
		})
		if len(found) > limit {
			found, more = found[:limit], true
		}
	}
	err = c.place.Walk(ctx, c.path == "", func(name string, entry fs.DirEntry) bool {
		if !matches(pattern, name) {
			return true
		}
		if info, err := entry.Info(); err == nil {
			found = append(found, file{name, info.ModTime().UnixNano()})
		}
		if len(found) > 2*limit+1000 {
			keepNewest()
		}
		return true
	})
	keepNewest()
	for _, f := range found {
		places = append(places, c.place.Join(f.name))
	}
	return places, more, err
}

package tools

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/internal/tools/files"
)

const (
	maxGrepFiles = 20_000
	// grepBatch is how many files are searched at once. Results keep the files' order.
	grepBatch = 16
)

// The output modes, less case and separators.
const (
	modeContent = "content"
	modeFiles   = "fileswithmatches"
	modeCount   = "count"
)

type grepContent struct {
	Matches []grepMatch `json:"matches,omitzero"`
	Counts  []grepCount `json:"counts,omitzero"`
	// Files is a number beside Matches, and a list of paths in their stead.
	Files     any    `json:"files,omitempty"`
	Count     int    `json:"count"`
	Truncated bool   `json:"truncated"`
	Notice    string `json:"notice,omitempty"`
}

type grepMatch struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type grepCount struct {
	Path  string `json:"path"`
	Count int    `json:"count"`
}

// A hit is one entry of a result: a matching line, or in the other modes a file and its count.
type hit struct {
	grepMatch
	count int
	cut   bool
}

func (h hit) size() int { return len(h.Path) + len(h.Text) + 1 }

type grepTool struct {
	pattern       *regexp.Regexp
	include, mode string
	limit         int
}

func parseGrep(a *args) tool {
	t := grepTool{include: a.glob("include"), limit: a.limit("headLimit", 200, 2000)}
	pattern := a.required("pattern")
	if a.flag("caseInsensitive") {
		pattern = "(?i)" + pattern
	}
	var err error
	if t.pattern, err = regexp.Compile(pattern); err != nil {
		a.reject("pattern is not valid RE2: %.300v", err)
	}
	switch t.mode = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(a.optional("outputMode"))); t.mode {
	case modeContent, modeFiles, modeCount:
	case "":
		t.mode = modeContent
	default:
		a.reject("outputMode must be content, filesWithMatches or count")
	}
	return t
}

func (t grepTool) run(ctx context.Context, c *call) (any, error) {
	folder, err := c.searchesFolder()
	places, moreFiles := []files.Place{c.place}, false
	if folder {
		places, moreFiles, err = c.newest(ctx, t.include, maxGrepFiles)
	}
	if err != nil {
		return nil, err
	}
	hits, moreHits := t.searchAll(ctx, places)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	content := t.shape(hits)
	switch {
	case moreHits:
		content.Notice = narrowNotice
	case moreFiles:
		content.Notice = fmt.Sprintf("Only the newest %d files were searched: give a path or include.", maxGrepFiles)
	case slices.ContainsFunc(hits, func(h hit) bool { return h.cut }):
		content.Notice = fmt.Sprintf("Long lines were cut to %d characters.", maxLineChars)
	}
	content.Truncated = content.Notice != ""
	return content, nil
}

// searchAll returns the hits that fit in a result, and whether there are more.
func (t grepTool) searchAll(ctx context.Context, places []files.Place) (hits []hit, more bool) {
	room := maxResultBytes
	for batch := range slices.Chunk(places, grepBatch) {
		found := make([][]hit, len(batch))
		var searches sync.WaitGroup
		for i, place := range batch {
			searches.Go(func() { found[i] = t.search(ctx, place) })
		}
		searches.Wait()
		for _, h := range slices.Concat(found...) {
			if room -= h.size(); room < 0 || len(hits) == t.limit {
				return hits, true
			}
			hits = append(hits, h)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return hits, false
}

// search returns one file's hits, up to one more than fit. A binary or unreadable file has none.
func (t grepTool) search(ctx context.Context, place files.Place) []hit {
	f, _, err := place.Open()
	if err != nil {
		return nil
	}
	defer f.Close()
	var hits []hit
	var number, count, size int
	_ = eachLine(ctx, f, func(line []byte) bool {
		number++
		if !t.pattern.Match(line) {
			return true
		}
		count++
		if t.mode != modeContent {
			return t.mode == modeCount
		}
		text, cut := showLine(line)
		h := hit{grepMatch: grepMatch{place.String(), number, text}, cut: cut}
		hits, size = append(hits, h), size+h.size()
		return count <= t.limit && size <= maxResultBytes
	})
	if count > 0 && t.mode != modeContent {
		return []hit{{grepMatch: grepMatch{Path: place.String()}, count: count}}
	}
	return hits
}

func (t grepTool) shape(hits []hit) grepContent {
	lines, counts, paths, total := []grepMatch{}, []grepCount{}, []string{}, 0
	for _, h := range hits {
		lines, counts = append(lines, h.grepMatch), append(counts, grepCount{h.Path, h.count})
		paths, total = append(paths, h.Path), total+h.count
	}
	switch t.mode {
	case modeFiles:
		return grepContent{Files: paths, Count: len(paths)}
	case modeCount:
		return grepContent{Counts: counts, Count: total}
	}
	return grepContent{Matches: lines, Count: len(lines), Files: len(slices.Compact(paths))}
}

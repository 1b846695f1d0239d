package v9

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

const maxGrepFiles = 20_000

// The output modes.
const (
	modeContent = "content"
	modeFiles   = "filesWithMatches"
	modeCount   = "count"
)

type grepArgs struct {
	Pattern         string `json:"pattern" jsonschema_description:"An RE2 expression, matched against each line."`
	Path            string `json:"path,omitempty" jsonschema_description:"The file or folder to search. Default: the project."`
	Include         string `json:"include,omitempty" jsonschema_description:"A glob that the files must match, such as *.go."`
	CaseInsensitive bool   `json:"caseInsensitive,omitempty" jsonschema_description:"Ignore case."`
	HeadLimit       int    `json:"headLimit,omitempty" jsonschema_description:"How many results to return. Default 200, at most 2000."`
	OutputMode      string `json:"outputMode,omitempty" jsonschema:"enum=content,enum=filesWithMatches,enum=count" jsonschema_description:"Default content: the matching lines."`
}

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

type grep struct {
	pattern *regexp.Regexp
	files   globArgs
	mode    string
	limit   int
}

func grepTool() tool {
	return tool{
		name: contract.ToolGrep, effect: tools.Read, schema: tools.Schema[grepArgs], prepare: prepareGrep,
		description: "Find the lines of text files that match a regular expression. Ignored files are left out.",
	}
}

func prepareGrep(_ *execution, _ tools.Call, a *args, place files.Place) tools.Action {
	g := grep{files: globArgs{a.glob("include"), a.optional("path"), maxGrepFiles}, limit: a.limit("headLimit", 200, 2000)}
	pattern := a.required("pattern")
	if a.flag("caseInsensitive") {
		pattern = "(?i)" + pattern
	}
	var err error
	if g.pattern, err = regexp.Compile(pattern); err != nil {
		a.reject("pattern is not valid RE2: %.300v", err)
	}
	if g.mode, err = tools.Choose("outputMode", a.optional("outputMode"), modeContent, modeFiles, modeCount); err != nil {
		a.reject("%v", err)
	}
	return tools.Action{Run: func(ctx context.Context) (tools.Result, error) { return g.run(ctx, place) }}
}

func (g grep) run(ctx context.Context, place files.Place) (tools.Result, error) {
	folder, err := isFolder(place)
	listing := files.Listing{Places: []files.Place{place}}
	if folder {
		listing, err = g.files.list(ctx, place)
	}
	if err != nil {
		return tools.Result{}, err
	}
	hits, moreHits := g.search(ctx, listing.Places)
	if ctx.Err() != nil {
		return tools.Result{}, context.Cause(ctx)
	}
	content := g.shape(hits)
	switch {
	case moreHits:
		content.Notice = narrowNotice
	case listing.More:
		content.Notice = fmt.Sprintf("Only the newest %d files were searched: give a path or include.", maxGrepFiles)
	case slices.ContainsFunc(hits, func(h hit) bool { return h.cut }):
		content.Notice = files.CutNotice
	}
	content.Truncated = content.Notice != ""
	return tools.Result{Details: content}, nil
}

// search returns the hits that fit in a result, and whether there are more.
func (g grep) search(ctx context.Context, places []files.Place) (hits []hit, more bool) {
	search := files.Search{Pattern: g.pattern}
	switch g.mode {
	case modeContent:
		search.Stop, search.Size = g.limit+1, maxResultBytes
	case modeFiles:
		search.Stop = 1
	}
	room := maxResultBytes
	for found := range search.In(ctx, places) {
		var entries []hit
		for _, line := range found.Hits {
			entries = append(entries, hit{grepMatch: grepMatch{found.Place.String(), line.Number, line.Text}, cut: line.Cut})
		}
		if g.mode != modeContent && found.Count > 0 {
			entries = []hit{{grepMatch: grepMatch{Path: found.Place.String()}, count: found.Count}}
		}
		for _, h := range entries {
			if room -= h.size(); room < 0 || len(hits) == g.limit {
				return hits, true
			}
			hits = append(hits, h)
		}
	}
	return hits, false
}

func (g grep) shape(hits []hit) grepContent {
	lines, counts, paths, total := []grepMatch{}, []grepCount{}, []string{}, 0
	for _, h := range hits {
		lines, counts = append(lines, h.grepMatch), append(counts, grepCount{h.Path, h.count})
		paths, total = append(paths, h.Path), total+h.count
	}
	switch g.mode {
	case modeFiles:
		return grepContent{Files: paths, Count: len(paths)}
	case modeCount:
		return grepContent{Counts: counts, Count: total}
	}
	return grepContent{Matches: lines, Count: len(lines), Files: len(slices.Compact(paths))}
}

package files

import (
	"cmp"
	"context"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// searchBatch is how many files are searched at once.
const searchBatch = 16

// Matches reports whether a valid glob matches a slash-separated path, or its last name.
// The empty glob matches everything.
func Matches(glob, name string) bool {
	return glob == "" || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, path.Base(name))
}

// A Listing is some of the files below a folder.
type Listing struct {
	Places []Place
	// More says that the limit left files out.
	More bool
	// Ignored counts the files and folders that ignore rules left out.
	Ignored int
}

// Newest returns up to limit of the files that [Place.Walk] visits and keep accepts, the most
// recently changed first. Its memory is bounded by limit.
func (p Place) Newest(ctx context.Context, inherit bool, limit int, keep func(path string) bool) (list Listing, err error) {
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
			found, list.More = found[:limit], true
		}
	}
	list.Ignored, err = p.Walk(ctx, inherit, func(name string, entry fs.DirEntry) bool {
		if !keep(name) {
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
		list.Places = append(list.Places, p.Join(f.name))
	}
	return list, err
}

// A Search looks for the lines that match a pattern.
type Search struct {
	Pattern *regexp.Regexp
	// Before and After are how many lines of context go with a match.
	Before, After int
	// Stop is how many matches are looked for in one file. Zero means all of them.
	Stop int
	// Size is how many bytes of one file's lines are kept; the search ends with the line that
	// exceeds it. With zero, matches are only counted.
	Size int
}

// Found is what a search found in one file.
type Found struct {
	Place Place
	Count int
	// Hits are the matches and their context, in order.
	Hits []Hit
	// Err says why the file was not searched to its end, such as [ErrBinary].
	Err error
}

// A Hit is a line that matches, or one beside it.
type Hit struct {
	Line
	Context bool
}

// In searches files, several at once, and yields them in order until ctx ends.
func (s Search) In(ctx context.Context, places []Place) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		for batch := range slices.Chunk(places, searchBatch) {
			results := make([]Found, len(batch))
			var searches sync.WaitGroup
			for i, place := range batch {
				searches.Go(func() { results[i] = s.file(ctx, place) })
			}
			searches.Wait()
			for _, found := range results {
				if ctx.Err() != nil || !yield(found) {
					return
				}
			}
		}
	}
}

func (s Search) file(ctx context.Context, place Place) Found {
	f, _, err := place.Open()
	if err != nil {
		return Found{Place: place, Err: err}
	}
	defer f.Close()
	found := Found{Place: place}
	var before []Hit
	var number, after, size int
	keep := func(hits ...Hit) {
		for _, hit := range hits {
			found.Hits, size = append(found.Hits, hit), size+len(hit.Text)+1
		}
	}
	found.Err = eachLine(ctx, f, func(text []byte) bool {
		number++
		switch {
		case s.Pattern.Match(text):
			if found.Count++; s.Size > 0 {
				keep(append(before, Hit{Line: newLine(number, text)})...)
				before, after = nil, s.After
			}
		case after > 0:
			after--
			keep(Hit{newLine(number, text), true})
		case s.Before > 0:
			before = append(before[max(len(before)+1-s.Before, 0):], Hit{newLine(number, text), true})
		}
		return (s.Stop == 0 || found.Count < s.Stop) && size <= s.Size
	})
	return found
}

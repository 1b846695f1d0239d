package search

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// sizes say when segments are made. Segments are merged by indexing their spans again,
// which also sheds what has been deleted.
type sizes struct {
	// tiers are sizes, largest first. When what follows the last segment of at least such a
	// size adds up to it, that becomes one segment. No segment grows beyond the first.
	tiers []int64
	// spans is how many may wait unindexed, however small they are.
	spans int
}

func defaultSizes() sizes { return sizes{tiers: []int64{12 << 20, 1 << 20, 128 << 10}, spans: 48} }

// catchUp indexes until little is left to scan.
func (x *Index) catchUp(ctx context.Context) error {
	x.load()
	x.builder.Lock()
	defer x.builder.Unlock()
	for {
		if i := slices.IndexFunc(x.segments, isSpoiled); i >= 0 {
			if err := x.build(ctx, i, i+1, x.segments[i].Last.Seq); err != nil {
				return err
			}
			continue
		}
		i, due, err := x.plan()
		if err != nil || !due {
			return err
		}
		if err := x.build(ctx, i, len(x.segments), math.MaxInt64); err != nil {
			return err
		}
	}
}

// plan says whether a new last segment is due, and the first of those that it takes in.
func (x *Index) plan() (first int, due bool, err error) {
	var size int64
	var spans int
	tiers := x.sizes.tiers
	err = x.store.View(func(tx *storage.Tx) error {
		return tx.Journal(covered(x.segments), func(span storage.Span) bool {
			size, spans = size+span.Size, spans+1
			return size < tiers[0]
		})
	})
	if size < tiers[len(tiers)-1] && spans < x.sizes.spans {
		return 0, false, err
	}
	for _, tier := range tiers {
		first, total := len(x.segments), size
		for ; first > 0 && x.segments[first-1].Size < tier; first-- {
			total += x.segments[first-1].Size
		}
		if total >= tier {
			return first, true, err
		}
	}
	return len(x.segments), true, err
}

// build replaces segments[i:j] by one that starts where they do. It ends with the span
// numbered last, or if that is the greatest number, when it is full.
func (x *Index) build(ctx context.Context, i, j int, last int64) error {
	if err := x.store.CheckSpace(x.sizes.tiers[0]); err != nil {
		return err
	}
	s := summary{After: covered(x.segments[:i])}
	var entries []entry
	err := x.store.View(func(tx *storage.Tx) error {
		r := newReader(tx)
		spans, err := x.takeSpans(r, &s, last)
		for _, span := range join(spans) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				break
			}
			_, err = r.read(span, func(d doc, _ *contract.Session, t storage.Text) {
				entries = append(entries, entry{d, appendFolded(nil, t.Content)})
			})
		}
		return err
	})
	if err != nil {
		return err
	}
	data, err := encodeSegment(s, entries)
	if err != nil {
		return err
	}
	built, err := x.write(s, data)
	if err == nil {
		x.replace(i, j, built)
	}
	return err
}

// takeSpans returns the live spans for a segment, and notes their end and their size in s.
func (x *Index) takeSpans(r *reader, s *summary, last int64) (spans []storage.Span, fault error) {
	err := r.tx.Journal(s.After, func(span storage.Span) bool {
		var session *contract.Session
		if session, fault = r.session(span.Gen); session != nil {
			spans, s.Size = append(spans, span), s.Size+span.Size
		}
		s.Last = span
		full := last == math.MaxInt64 && s.Size >= x.sizes.tiers[0]
		return fault == nil && span.Seq < last && !full
	})
	return spans, cmp.Or(fault, err)
}

// write stores a segment under a name of its own. It is neither synced nor renamed into
// place: the checksums tell a file that a crash has torn.
func (x *Index) write(s summary, data []byte) (*segment, error) {
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(x.dir, namePattern(s))
	if err != nil {
		return nil, err
	}
	var built *segment
	if _, err = f.Write(data); err == nil {
		built, err = openSegment(f, int64(len(data)))
	}
	if err != nil {
		_, _ = f.Close(), os.Remove(f.Name())
	}
	return built, err
}

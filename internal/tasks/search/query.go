package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

const (
	defaultLimit = 20
	maxLimit     = 100
	// MaxQuery is the length in bytes of the longest query.
	MaxQuery = 64 << 10
	// staleLimit is how many of a segment's candidates one query may find gone.
	staleLimit = 500
)

// Query answers search.query. It sees every write that was acknowledged before it.
func (x *Index) Query(ctx context.Context, p contract.SearchParams) (contract.SearchResult, error) {
	result := contract.SearchResult{Hits: []contract.Hit{}}
	text := cmp.Or(strings.TrimSpace(p.Query), strings.TrimSpace(p.Q))
	if text == "" {
		return result, nil
	} else if len(text) > MaxQuery {
		return result, contract.CodeTooLarge.Errorf("the query is over %d KB; search for a part of it", MaxQuery>>10)
	}
	after, err := parseCursor(p.Cursor)
	if err != nil {
		return result, err
	}
	limit := defaultLimit
	if p.Limit != nil {
		limit = min(max(*p.Limit, 1), maxLimit)
	}
	q := query{needle: appendFolded(nil, []byte(text)), after: after, limit: limit + 1} // the last says that there are more
	x.load()
	x.mu.RLock()
	defer x.mu.RUnlock()
	// The snapshot is taken second, so that it is no older than any segment.
	err = x.store.View(func(tx *storage.Tx) error {
		q.reader = newReader(tx)
		return q.run(ctx, x.segments)
	})
	if slices.ContainsFunc(x.segments, isSpoiled) {
		x.wake()
	}
	if len(q.best) > limit {
		q.best, result.NextCursor = q.best[:limit], q.best[limit-1].cursor()
	}
	for _, m := range q.best {
		result.Hits = append(result.Hits, m.hit)
	}
	return result, err
}

// A query collects the newest messages that contain needle.
type query struct {
	*reader
	needle []byte
	after  doc // the last of the page before
	limit  int
	best   []match
	folded []byte
}

type match struct {
	doc
	hit contract.Hit
}

func (q *query) run(ctx context.Context, segments []*segment) error {
	if err := q.scan(ctx, covered(segments), math.MaxInt64); err != nil {
		return err
	}
	terms := termsOf(q.needle)
	newestFirst := func(a, b *segment) int { return cmp.Compare(b.Newest, a.Newest) }
	for _, s := range slices.SortedFunc(slices.Values(segments), newestFirst) {
		if !q.wants(doc{contract.Time(s.Newest), math.MaxInt64, 0}) {
			break
		}
		err := q.lookUp(ctx, s, terms)
		if errors.Is(err, errDamaged) {
			s.spoiled.Store(true)
			err = q.scan(ctx, s.After, s.Last.Seq)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wants reports whether d is new enough to be among the results.
func (q *query) wants(d doc) bool {
	return len(q.best) < q.limit || d.compare(q.best[q.limit-1].doc) < 0
}

// scan considers every message of the spans in (after, last].
func (q *query) scan(ctx context.Context, after, last int64) error {
	var spans []storage.Span
	err := q.tx.Journal(after, func(span storage.Span) bool {
		if span.Seq <= last {
			spans = append(spans, span)
		}
		return span.Seq < last
	})
	if err != nil {
		return err
	}
	for _, span := range slices.Backward(join(spans)) {
		if _, err := q.read(span, q.consider); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// lookUp considers the messages that a segment nominates. One that has changed since is
// considered as it is now, and is nominated again by a later span.
func (q *query) lookUp(ctx context.Context, s *segment, terms []termRange) error {
	var stale int
	var fault error
	err := s.candidates(terms, func(d doc) bool {
		if !q.wants(d) {
			return false
		} else if d.compare(q.after) <= 0 {
			return true
		}
		live, err := q.read(storage.Span{Gen: d.gen, From: d.index, To: d.index + 1}, q.consider)
		if !live {
			stale++
		}
		fault = cmp.Or(err, ctx.Err())
		return fault == nil
	})
	if stale > staleLimit {
		s.spoiled.Store(true)
	}
	return cmp.Or(fault, err)
}

func (q *query) consider(d doc, session *contract.Session, t storage.Text) {
	place, known := slices.BinarySearchFunc(q.best, d, func(m match, d doc) int { return m.compare(d) })
	if known || place >= q.limit || d.compare(q.after) <= 0 {
		return
	}
	q.folded = appendFolded(q.folded[:0], t.Content)
	offset := bytes.Index(q.folded, q.needle)
	if offset < 0 {
		return
	}
	q.best = slices.Insert(q.best, place, match{d, contract.Hit{
		SessionID:    session.ID,
		SessionTitle: session.Title,
		MessageID:    string(t.ID),
		MessageIndex: t.Index,
		Role:         contract.Role(t.Role),
		Snippet:      snippet(t.Content, utf8.RuneCount(q.folded[:offset]), utf8.RuneCount(q.needle)),
		CreatedAt:    d.at,
	}})
	q.best = q.best[:min(len(q.best), q.limit)]
}

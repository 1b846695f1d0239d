package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Finding is something wrong in a store.
type Finding struct {
	// SessionID is empty if the finding concerns no session, or it cannot be told which.
	SessionID string `json:"sessionId,omitempty"`
	Problem   string `json:"problem"`
}

// A Report is the result of [Store.Check]. A sound store has no findings.
type Report struct {
	Sessions int       `json:"sessions"`
	Messages int       `json:"messages"`
	Findings []Finding `json:"findings"`
}

// Check reads a whole snapshot, and reports damaged records and broken invariants. It
// changes nothing, and the store stays in use. [Vacuum] clears what it finds.
func (s *Store) Check(ctx context.Context) (Report, error) {
	return Read(s, func(tx *Tx) (Report, error) {
		c := checker{tx: tx, Report: Report{Findings: []Finding{}}}
		err := c.run(ctx)
		return c.Report, err
	})
}

const brokenTableAdvice = "part of a table file cannot be read; keep this folder, and restore a backup into another"

type checker struct {
	Report
	*reachable
	tx *Tx
}

func (c *checker) found(sessionID, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{sessionID, fmt.Sprintf(format, args...)})
}

func (c *checker) run(ctx context.Context) (err error) {
	if c.reachable, err = c.tx.findReachable(ctx); err != nil {
		return err
	}
	if err := c.records(ctx); err != nil {
		return err
	}
	journal := map[int64][]Span{}
	if err := c.tx.Journal(0, func(s Span) bool { journal[s.Gen] = append(journal[s.Gen], s); return true }); err != nil {
		return err
	}
	for _, h := range c.heads {
		c.Sessions, c.Messages = c.Sessions+1, c.Messages+h.MessageCount
		if err := c.session(&h, journal[h.gen]); err != nil {
			return err
		}
	}
	for _, gen := range slices.Sorted(maps.Keys(c.generations)) {
		if err := cmp.Or(ctx.Err(), c.generation(gen)); err != nil {
			return err
		}
	}
	var sound bool
	c.tx.survive(func() { sound = c.tx.store.db.VerifyChecksum() == nil })
	if c.tx.brokenTables > 0 {
		c.found("", "%s", brokenTableAdvice)
	} else if !sound && len(c.Findings) == 0 {
		c.found("", "a table file fails its checksum, though every record that is in use can be read")
	}
	return nil
}

// records checks each record by itself.
func (c *checker) records(ctx context.Context) error {
	garbage, err := c.tx.garbage()
	if err != nil {
		return err
	}
	var strays, listed int
	err = c.tx.scan(nil, nil, func(e entry) error {
		k := e.key()
		sessionID, reached := c.ownerOf(k)
		switch {
		case slices.ContainsFunc(garbage, func(prefix key) bool { return bytes.HasPrefix(k, prefix) }):
		case e.read(func([]byte) error { return nil }) != nil:
			c.found(sessionID, "%s is damaged", describe(k))
		case !reached:
			strays++
		}
		if k[0] == kindList {
			listed++
		}
		return ctx.Err()
	})
	if strays > 0 {
		c.found("", "%d records belong to no task", strays)
	}
	if listed > len(c.heads)+c.unreadable {
		c.found("", "the list of tasks has %d entries, for %d tasks", listed, len(c.heads))
	}
	return err
}

func describe(k key) string {
	switch k[0] {
	case kindMessage:
		return fmt.Sprintf("message %d", k.last()+1)
	case kindSession, kindList:
		return "one of the two copies of the summary"
	case kindChunk:
		return "part of an unfinished reply"
	case kindBlob:
		return fmt.Sprintf("the stored file %q", k[1:])
	case kindGlobal, kindRow:
		return fmt.Sprintf("a record of %q", strings.TrimPrefix(string(tableOf(k)), "."))
	}
	return fmt.Sprintf("the index entry %x", k)
}

// lacks reports whether k is absent, or is whole and has a payload that valid refuses.
func (c *checker) lacks(k key, valid func(payload []byte) bool) (lacks bool, err error) {
	found, err := c.tx.get(k, func(payload []byte) error { lacks = !valid(payload); return nil })
	if errors.Is(err, ErrDamaged) {
		return false, nil // records has reported it
	}
	return lacks || !found, err
}

func (c *checker) session(h *head, journal []Span) error {
	isOwner := func(payload []byte) bool { return string(payload) == h.ID }
	isHead := func(payload []byte) bool {
		var listed head
		return listed.decode(payload) == nil && listed.gen == h.gen && listed.MessageCount == h.MessageCount && listed.Title == h.Title
	}
	unlisted, err1 := c.lacks(h.listKey(), isHead)
	noRows, err2 := c.lacks(ownerKey(h.number), isOwner)
	noTranscript, err3 := c.lacks(ownerKey(h.gen), isOwner)
	if unlisted {
		c.found(h.ID, "the list of tasks does not agree with the summary")
	}
	slices.SortFunc(journal, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	next := 0
	for _, span := range journal {
		if span.From <= next {
			next = max(next, span.To)
		}
	}
	if noRows || noTranscript || next < h.MessageCount {
		c.found(h.ID, "an index entry is missing, so that search or recovery would miss part of the task")
	}
	return errors.Join(err1, err2, err3)
}

// generation checks that a transcript or a revision has all its messages, each found by its id.
func (c *checker) generation(gen int64) error {
	g, stored := c.generations[gen], 0
	err := c.tx.scan(messagesKey(gen), nil, func(e entry) error {
		index, id := e.key().last(), ""
		if index >= int64(g.length) {
			return nil
		}
		stored++
		err := e.read(func(payload []byte) error {
			r, err := parseRecord(payload)
			id = string(r.id)
			return err
		})
		if err != nil {
			return err
		}
		lacks, err := c.lacks(idsKey(gen).hash(id), func(payload []byte) bool { return bytes.Equal(payload, fields{}.number(index)) })
		if lacks {
			c.found(g.sessionID, "message %d cannot be found by its id", index+1)
		}
		return err
	})
	if stored != g.length {
		c.found(g.sessionID, "%d of %d messages are missing", g.length-stored, g.length)
	}
	return err
}

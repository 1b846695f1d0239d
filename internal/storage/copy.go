package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
)

// A Progress is told, as a long operation goes, that done of total steps are. It may be nil.
type Progress func(done, total int)

// Copied says what a backup or a vacuum kept.
type Copied struct {
	Sessions int `json:"sessions"`
	Messages int `json:"messages"`
	// Damaged counts the records that could not be read, and were left out.
	Damaged int `json:"damaged"`
}

// A copier passes on the records of a snapshot that are in use. What can be derived, it
// derives again, so that the copy of a damaged store is sound.
type copier struct {
	Copied
	tx    *Tx
	sink  func(write) error
	refs  map[string]bool
	spans int64
}

func (tx *Tx) copyLive(ctx context.Context, progress Progress, sink func(write) error) (Copied, error) {
	live, err := tx.findReachable(ctx)
	if err != nil {
		return Copied{}, err
	}
	c := &copier{tx: tx, refs: map[string]bool{}, sink: func(w write) error { return cmp.Or(ctx.Err(), sink(w)) }}
	transcripts := map[int64]bool{}
	for _, h := range live.heads {
		c.Sessions, c.Messages, transcripts[h.gen] = c.Sessions+1, c.Messages+h.MessageCount, true
		if err := c.session(&h); err != nil {
			return c.Copied, err
		}
	}
	for i, gen := range slices.Sorted(maps.Keys(live.generations)) {
		if err := c.generation(gen, live.generations[gen].length, transcripts[gen]); err != nil {
			return c.Copied, err
		}
		if progress != nil {
			progress(i+1, len(live.generations))
		}
	}
	err = c.others(live)
	return c.Copied, err
}

func (c *copier) put(k key, payload []byte) error {
	if k[0] != kindBlob {
		c.noteRefs(payload)
	}
	return c.sink(write{slices.Clone(k), seal(k, payload)})
}

// noteRefs remembers all that looks like a ref, so that no kind of record can be overlooked.
func (c *copier) noteRefs(payload []byte) {
	const length = len(refPrefix) + 2*sha256.Size
	for {
		i := bytes.Index(payload, []byte(refPrefix))
		if i < 0 || i+length > len(payload) {
			return
		}
		c.refs[string(payload[i:i+length])] = true
		payload = payload[i+len(refPrefix):]
	}
}

func (c *copier) session(h *head) error {
	return cmp.Or(
		c.put(sessionKey(h.ID), h.encode()),
		c.put(h.listKey(), h.encode()),
		c.put(ownerKey(h.number), []byte(h.ID)),
		c.put(ownerKey(h.gen), []byte(h.ID)),
	)
}

func (c *copier) generation(gen int64, length int, journaled bool) error {
	span := Span{Gen: gen}
	return c.tx.eachRecord(gen, 0, length, func(index int, r record) error {
		if r.isStandIn {
			c.Damaged++
		}
		payload := r.encode()
		err := cmp.Or(c.put(messageKey(gen, index), payload), c.put(idsKey(gen).hash(string(r.id)), fields{}.number(int64(index))))
		span.To, span.Size = index+1, span.Size+recordOverhead+int64(len(r.content)+len(r.others))
		if err == nil && journaled && (span.Size >= spanSize || span.To == length) {
			// The old journal took a version for each span, so these stay below the counter.
			c.spans++
			span.Seq = c.spans
			err = c.put(span.key(), nil)
			span = Span{Gen: gen, From: span.To}
		}
		return err
	})
}

// others copies the remaining kinds. Blobs come last, when every ref has been seen.
func (c *copier) others(live *reachable) error {
	s := c.tx.store
	if err := c.put(key{kindMeta}, encodeCounters(c.tx.version+lease, s.clock.saved())); err != nil {
		return err
	}
	groups, err := c.tx.groupsByPath()
	for path, numbers := range groups {
		for _, number := range numbers {
			err = cmp.Or(err, c.put(groupKey(number), group{path: path}.encode()))
		}
		err = cmp.Or(err, c.put(pathKey(path), fields{}.number(numbers[0])))
	}
	for _, kind := range []byte{kindGlobal, kindRow, kindChunk, kindBlob} {
		if err != nil {
			break
		}
		err = c.tx.scan(key{kind}, nil, func(e entry) error {
			if _, reached := live.ownerOf(e.key()); !reached || kind == kindBlob && !c.refs[string(e.key()[1:])] {
				return nil
			}
			err := e.read(func(payload []byte) error { return c.put(e.key(), payload) })
			if errors.Is(err, ErrDamaged) {
				c.Damaged++
			}
			return err
		})
	}
	c.Damaged += live.unreadable + min(c.tx.brokenTables, 1)
	return err
}

package storage

import (
	"context"
	"errors"
)

// reachable is all that can be reached from the sessions of one snapshot.
type reachable struct {
	heads      []head
	unreadable int // sessions of which both heads are damaged
	// By number: the id of the session that each thing belongs to.
	sessions, streams map[int64]string
	generations       map[int64]generation
}

type generation struct {
	sessionID string
	length    int
}

func (tx *Tx) findReachable(ctx context.Context) (*reachable, error) {
	c := &reachable{sessions: map[int64]string{}, streams: map[int64]string{}, generations: map[int64]generation{}}
	err := tx.scan(key{kindSession}, nil, func(e entry) error {
		h, err := tx.head(string(e.key()[1:]))
		if errors.Is(err, ErrDamaged) {
			c.unreadable++
		}
		if err != nil {
			return err
		}
		c.heads, c.sessions[h.number], c.generations[h.gen] = append(c.heads, h), h.ID, generation{h.ID, h.MessageCount}
		return ctx.Err()
	})
	revised, forksErr := forks.All(tx)
	for _, row := range revised {
		for _, b := range row.Value.Branches {
			c.generations[b.Gen] = generation{row.SessionID, b.MessageCount}
		}
	}
	open, streamsErr := streams.All(tx)
	for _, row := range open {
		c.streams[row.Value.Number] = row.SessionID
	}
	return c, errors.Join(err, forksErr, streamsErr)
}

// ownerOf returns the session that k belongs to, if any, and whether anything leads to k.
func (c *reachable) ownerOf(k key) (sessionID string, reached bool) {
	switch n := k.numberAt(1); k[0] {
	case kindMessage:
		g, ok := c.generations[n]
		return g.sessionID, ok && k.last() < int64(g.length)
	case kindID:
		g, ok := c.generations[n]
		return g.sessionID, ok
	case kindOwner:
		sessionID = c.sessions[n] + c.generations[n].sessionID
	case kindChunk:
		sessionID = c.streams[n]
	case kindRow:
		sessionID = c.sessions[k.numberAt(len(tableOf(k))+2)]
	case kindSession:
		return string(k[1:]), true
	case kindList:
		return listedID(k), true
	case kindMeta, kindBlob, kindGlobal, kindJournal, kindGroup, kindPath, kindGarbage:
		return "", true
	}
	return sessionID, sessionID != ""
}

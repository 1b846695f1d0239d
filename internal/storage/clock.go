package storage

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	// maxAhead is how far the store's clock may be ahead of the system's before it goes back.
	// It covers a mistaken time zone.
	maxAhead = contract.Time(24 * time.Hour / time.Millisecond)
	// earliestTime is the start of 2026, before Berth. A system that says less has lost the time.
	earliestTime contract.Time = 1767225600_000
)

// A clock issues times that strictly increase, though the system's clock steps back. The
// exception is a clock that had jumped far ahead and was set right: this one then follows.
type clock struct {
	now  func() time.Time
	mu   sync.Mutex
	last contract.Time
	// abandoned is the time that the clock went back from, until no task is dated that late.
	abandoned contract.Time
}

// read returns the system's time, and goes back to it if need be. The caller holds mu.
func (c *clock) read() contract.Time {
	now := contract.TimeOf(c.now())
	if c.last > now+maxAhead && now >= earliestTime {
		c.abandoned, c.last = max(c.abandoned, c.last), now
	}
	return now
}

func (c *clock) next() contract.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.read()
	c.last = max(c.last+1, now)
	return c.last
}

// restore sets the clock to what an earlier run saved.
func (c *clock) restore(saved contract.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last, c.abandoned = saved, 0
}

// saved returns a time that no task's is after.
func (c *clock) saved() contract.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(c.last, c.abandoned)
}

// wentBack reports whether tasks may be dated after the clock's time, which it returns too.
func (c *clock) wentBack() (contract.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read()
	return c.last, c.abandoned != 0
}

// Now returns a time later than that of any task. It may be called within a transaction.
func (s *Store) Now() contract.Time { return s.clock.next() }

// Now is [Store.Now].
func (tx *Tx) Now() contract.Time { return tx.store.Now() }

// redate brings the tasks that are dated in the future to the present, in their order, once the
// clock has gone back. They would otherwise stay the latest for good. The caller is the writer.
func (s *Store) redate() error {
	now, wentBack := s.clock.wentBack()
	if !wentBack || s.CheckSpace(0) != nil {
		return nil
	}
	var future []*head
	err := s.View(func(tx *Tx) error {
		return tx.eachHead(func(h head) error {
			if h.UpdatedAt > now {
				future = append(future, &h)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(future, func(a, b *head) int { return cmp.Or(cmp.Compare(a.UpdatedAt, b.UpdatedAt), cmp.Compare(a.ID, b.ID)) })
	for batch := range slices.Chunk(future, inlineKeys/3) {
		err := s.update(func(tx *Tx) error {
			for _, old := range batch {
				h := *old
				h.UpdatedAt = tx.Now()
				h.CreatedAt = min(h.CreatedAt, h.UpdatedAt)
				if err := tx.saveHead(&h, old); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.clock.mu.Lock()
	s.clock.abandoned = 0
	s.clock.mu.Unlock()
	s.log.Warn("the system's clock has gone back; tasks dated in the future now have today's date", "tasks", len(future))
	if s.onRedate != nil {
		s.onRedate()
	}
	return s.update((*Tx).saveCounters)
}

// OnRedate calls f after the store has changed tasks' times by itself. Call it before the store
// is shared. f must not write to the store.
func (s *Store) OnRedate(f func()) { s.onRedate = f }

package v9

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// How many calls may run at once, and how many may wait for how long.
const (
	maxActive     = 16
	maxPerSession = 4
	maxReads      = 8
	maxShells     = 4
	maxWrites     = 2
	maxQueued     = 64
	maxQueueWait  = 30 * time.Second
)

// A ticket is one call's claim on the budget.
type ticket struct {
	session string
	effect  tools.Effect
	// file is what a Write or Edit changes. Two sessions never change one file at once.
	file     string
	admitted chan struct{}
}

// A budget admits calls in order of arrival, passing over those that do not fit yet.
type budget struct {
	mu             sync.Mutex
	active, queued []*ticket
}

// acquire waits for room. The ticket must be released, whatever it returns.
func (b *budget) acquire(ctx context.Context, t *ticket) error {
	t.admitted = make(chan struct{})
	b.mu.Lock()
	full := len(b.queued) >= maxQueued && !b.fits(t)
	if !full {
		b.queued = append(b.queued, t)
		b.admit()
	}
	b.mu.Unlock()
	if !full {
		select {
		case <-t.admitted:
			return context.Cause(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(maxQueueWait):
		}
	}
	return contract.CodeOverloaded.Errorf("too many tool calls are running: try again when some have ended")
}

func (b *budget) release(t *ticket) {
	b.mu.Lock()
	defer b.mu.Unlock()
	is := func(other *ticket) bool { return other == t }
	b.active, b.queued = slices.DeleteFunc(b.active, is), slices.DeleteFunc(b.queued, is)
	b.admit()
}

func (b *budget) admit() {
	b.queued = slices.DeleteFunc(b.queued, func(t *ticket) bool {
		if !b.fits(t) {
			return false
		}
		b.active = append(b.active, t)
		close(t.admitted)
		return true
	})
}

func (b *budget) fits(t *ticket) bool {
	inSession := 0
	for _, other := range b.active {
		if other.session == t.session {
			inSession++
		}
		if t.effect == tools.Write && other.effect == tools.Write && (other.session == t.session || other.file == t.file) {
			return false
		}
	}
	switch use := b.use(); {
	case use.Active == maxActive || inSession == maxPerSession:
		return false
	case t.effect == tools.Read:
		return use.Reads < maxReads
	case t.effect == tools.Write:
		return use.Mutations < maxWrites
	default:
		return use.Shell < maxShells
	}
}

func (b *budget) use() contract.ToolBudget {
	use := contract.ToolBudget{Total: maxActive, Active: len(b.active), Queued: len(b.queued)}
	for _, t := range b.active {
		switch t.effect {
		case tools.Read:
			use.Reads++
		case tools.Write:
			use.Mutations++
		default:
			use.Shell++
		}
	}
	return use
}

// Budget reports how many calls are running and waiting.
func (s *Service) Budget() contract.ToolBudget {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.budget.use()
}

package keyed

import (
	"sync"
	"testing"
)

func counters() *Locks[*int] {
	return &Locks[*int]{New: func(string) *int { return new(int) }, Keep: func(n *int) bool { return *n > 0 }}
}

func TestAKeyHasOneHolderAndDelaysNoOther(t *testing.T) {
	locks := counters()
	locks.Lock("held throughout")
	var all sync.WaitGroup
	for range 100 {
		all.Go(func() {
			*locks.Lock("a")++
			locks.Unlock("a")
		})
	}
	all.Wait()
	if n := *locks.Lock("a"); n != 100 {
		t.Errorf("counted %d, want 100", n)
	}
}

func TestOnlyKeptValuesTakeMemory(t *testing.T) {
	locks := counters()
	for _, n := range []int{1, 0} {
		*locks.Lock("a") = n
		locks.Unlock("a")
		if locks.Len() != n {
			t.Errorf("with the value %d, %d keys are left", n, locks.Len())
		}
	}
}

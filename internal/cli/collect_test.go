package cli

import "testing"

func TestALargerHeapGrowsByLess(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 16 << 20: 100, 32 << 20: 50, 80 << 20: 20, 1 << 40: 20} {
		if got := percentFor(live); got != want {
			t.Errorf("%d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between two collections an owner's heap may grow by a fifth, or by leastGrowth if that is more.
// Most of a large heap is Badger's buffers, which cost nothing to scan, and Go's default would allow
// as much garbage again beside them. A fifth of a small heap is less than one large reply takes.
const (
	growthPercent = 20
	leastGrowth   = 16 << 20
)

// paceCollections sets the growth now and after each collection, unless the user has chosen it.
func paceCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollections() }, struct{}{})
}

// percentFor returns the GOGC for a live heap of some bytes. It is never above Go's default.
func percentFor(live uint64) int {
	return int(max(growthPercent, 100*leastGrowth/max(live, leastGrowth)))
}

package testscripts

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A tally counts the scenarios of one call, and keeps why each that was skipped was.
type tally struct {
	mu      sync.Mutex
	started int
	skipped map[string][]string // names, by reason
}

func (t *tally) start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.started++
}

func (t *tally) skip(scenario, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.skipped == nil {
		t.skipped = map[string][]string{}
	}
	t.skipped[reason] = append(t.skipped[reason], scenario)
}

// report lists what was skipped, or is empty.
func (t *tally) report(renderer string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines strings.Builder
	n := 0
	for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
		names := slices.Sorted(slices.Values(t.skipped[reason]))
		fmt.Fprintf(&lines, "    %s: %s\n", reason, strings.Join(names, ", "))
		n += len(names)
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("SKIPPED %d of %d scenarios for the renderer %q:\n%s", n, t.started, renderer, &lines)
}

package testscripts

import (
	"fmt"
	"os"
	"testing"
)

// Skip skips a test for want of something on this machine, or fails it if BERTH_NO_SKIP
// is 1. Since go test hides what a passing package prints, the reason is also added to the
// file that BERTH_SKIP_LOG names, for a makefile to show.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("BERTH_NO_SKIP") == "1" {
		t.Fatalf("BERTH_NO_SKIP=1 allows no skip: %s", reason)
	}
	if path := os.Getenv("BERTH_SKIP_LOG"); path != "" {
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			t.Fatalf("BERTH_SKIP_LOG: %v", err)
		}
		defer log.Close()
		fmt.Fprintf(log, "SKIPPED %s: %s\n", t.Name(), reason)
	}
	t.Skip(reason)
}

//go:build unix

package rendercheck

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if fault, ok := os.LookupEnv(faultVar); ok {
		serveFake(fault)
	}
	os.Exit(m.Run())
}

func newChecker(t *testing.T, fault string) *Checker {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := append(os.Environ(), faultVar+"="+fault, "GORACE=atexit_sleep_ms=0")
	c, err := New(Config{Path: self, Env: env, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// The fake quits with an error unless it has a terminal to itself and a harmless browser.
func TestSoundRendererPasses(t *testing.T) {
	t.Parallel()
	var n int
	for result := range newChecker(t, "").Run(t.Context()) {
		if n++; result.Err != nil {
			t.Errorf("%s: %v", result.Check, result.Err)
		}
	}
	if n != len(checks()) {
		t.Errorf("%d of %d checks ran", n, len(checks()))
	}
}

func TestBrokenRendererFails(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		fault, check, want string
		// silent marks a fault that shows only as the time running out.
		silent bool
	}{
		{fault: "old plugin", check: "handshake", want: "speaks protocol 8"},
		{fault: "old handshake", check: "handshake", want: "protocolVersion 8"},
		{fault: "no handshake", check: "handshake", want: "first call was events.subscribe"},
		{fault: "garbage", check: "handshake", want: "no JSON-RPC message"},
		{fault: "ignores resync", check: "resync", want: "did not call session.list", silent: true},
		{fault: "ignores shutdown", check: "shuts down", want: "did not answer renderer.shutdown", silent: true},
		{fault: "leaves without a word", check: "shuts down", want: "did not answer renderer.shutdown"},
		{fault: "fails at shutdown", check: "shuts down", want: "code 3"},
		{fault: "outlives the host", check: "host dies", want: "still ran", silent: true},
		{fault: "creates at start", check: "no session", want: "called session.create"},
		{fault: "strict about events", check: "unknown", want: "skip what you do not know"},
		{fault: "strict about changes", check: "unknown", want: "skip what you do not know"},
		{fault: "strict about fields", check: "unknown", want: "skip what you do not know"},
		{fault: "small frames", check: "large frame", want: "64 MiB"},
	} {
		t.Run(tt.fault, func(t *testing.T) {
			t.Parallel()
			check := checks()[slices.IndexFunc(checks(), func(c check) bool { return strings.Contains(c.name, tt.check) })]
			c := newChecker(t, tt.fault)
			if tt.silent { // the start keeps its long deadline, for a loaded machine
				run := check.run
				check.run = func(trial *trial, ctx context.Context) error {
					trial.Timeout = quiet
					return run(trial, ctx)
				}
			}
			if err := c.try(t.Context(), check); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("%s: got %v, want an error with %q", check.name, err, tt.want)
			}
		})
	}
}

func TestOneFaultFailsOneCheck(t *testing.T) {
	t.Parallel()
	var failed []string
	for result := range newChecker(t, "leaves without a word").Run(t.Context()) {
		if result.Err != nil {
			failed = append(failed, result.Check)
		}
	}
	if want := []string{"shuts down on request"}; !slices.Equal(failed, want) {
		t.Errorf("%q failed, want %q", failed, want)
	}
}

func TestNothingIsTriedAfterTheHandshakeFails(t *testing.T) {
	t.Parallel()
	results := slices.Collect(newChecker(t, "old plugin").Run(t.Context()))
	for i, result := range results {
		if result.Err == nil || errors.Is(result.Err, ErrNotTried) != (i > 0) {
			t.Errorf("%s: %v", result.Check, result.Err)
		}
	}
}

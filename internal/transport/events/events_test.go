package events

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

const note contract.Event[string] = "note"

func noted(text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"note","params":%q}`, text)
}

func drain(q *Queue) (frames []string) {
	q.Close()
	for frame, ok := q.Next(); ok; frame, ok = q.Next() {
		frames = append(frames, string(frame))
	}
	return frames
}

func TestAudiences(t *testing.T) {
	var bus Bus
	joined, subscribed, gone := NewQueue(), NewQueue(), NewQueue()
	bus.Join(joined)
	bus.Subscribe(subscribed)
	bus.Join(subscribed) // a repeated handshake keeps the subscription
	bus.Subscribe(gone)
	bus.Leave(gone)

	Publish(&bus, note, "<subscribers>")
	Announce(&bus, note, "all")
	Send(joined, note, "one")

	for name, test := range map[string]struct{ got, want []string }{
		"joined":     {drain(joined), []string{noted("all"), noted("one")}},
		"subscribed": {drain(subscribed), []string{noted("<subscribers>"), noted("all")}},
		"gone":       {drain(gone), nil},
	} {
		if !slices.Equal(test.got, test.want) {
			t.Errorf("%s got %q, want %q", name, test.got, test.want)
		}
	}
}

func TestReaderThatFallsBehind(t *testing.T) {
	for name, flood := range map[string]struct {
		count int
		text  string
	}{
		"many events":  {3 * MaxQueued, "x"},
		"large events": {20, strings.Repeat("x", 1<<20)},
	} {
		t.Run(name, func(t *testing.T) {
			var bus Bus
			frozen, lively := NewQueue(), NewQueue()
			bus.Subscribe(frozen)
			bus.Subscribe(lively)
			frozen.Reply([]byte("reply"), func() {})
			for range flood.count {
				Publish(&bus, note, flood.text)
				if frame, _ := lively.Next(); string(frame) == resyncFrame {
					t.Fatal("a reader that keeps up was told to resync")
				}
			}
			if len(frozen.items) != 2 {
				t.Fatalf("the frozen reader holds %d frames, want its reply and a resync", len(frozen.items))
			}
			for _, want := range []string{"reply", resyncFrame} {
				if frame, _ := frozen.Next(); string(frame) != want {
					t.Fatalf("got %.80q, want %q", frame, want)
				}
			}
			Publish(&bus, note, "after")
			if got := drain(frozen); !slices.Equal(got, []string{noted("after")}) {
				t.Errorf("after the resync came %.80q", got)
			}
		})
	}
}

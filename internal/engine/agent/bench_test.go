package agent_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

var protocols = []string{contract.ProtocolCompatible, contract.ProtocolAnthropic, contract.ProtocolGemini}

func reportMedian(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
}

// BenchmarkChunkToEvent is the median time from a provider's chunk to a client's event.
// The chunks are further apart than the coalescing interval.
func BenchmarkChunkToEvent(b *testing.B) {
	r := newRig(b, strings.Repeat("pause 20ms\nhold\ntext chunk\n", b.N))
	r.send("go")
	var times []time.Duration
	for range b.N {
		if err := r.model.AwaitHold(r.ctx, ""); err != nil {
			b.Fatal(err)
		}
		start := time.Now()
		r.model.Release("")
		r.awaitText()
		times = append(times, time.Since(start))
	}
	reportMedian(b, times)
}

// BenchmarkToolToRequest is the median time from a tool's result to the next request's
// arrival, in a task of 1,000 messages of 450 bytes. It includes the synced write.
func BenchmarkToolToRequest(b *testing.B) {
	const calls = 20
	for _, protocol := range protocols {
		b.Run(protocol, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				r := newRig(b, strings.Repeat("call Glob\nusage 1 1\n\n", calls))
				call(r, contract.SettingsSet, contract.Settings{ContextCompaction: &contract.ContextCompaction{}})
				r.use(protocol)
				r.seed(1000, 450)
				r.chat("go")
				requests := r.model.Requests()[1:]
				for _, m := range r.detail().Messages[1000:] {
					if done, err := time.Parse(time.RFC3339, m.ToolCompletedAt); err == nil {
						times, requests = append(times, requests[0].Arrived.Sub(done)), requests[1:]
					}
				}
			}
			reportMedian(b, times)
		})
	}
}

// BenchmarkLongReply shows that the cost of a chunk, from the scripted server through the
// host to a client, does not grow with the reply.
func BenchmarkLongReply(b *testing.B) {
	for _, chunks := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(chunks), func(b *testing.B) {
			r, turns := newRig(b, fmt.Sprint("always\nusage 1 1\nwords ", chunks)), 0
			for b.Loop() {
				turns++
				r.chat(fmt.Sprint(turns))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunks), "ns/chunk")
		})
	}
}

// BenchmarkTwentyTurns streams in twenty tasks at once, round after round, and reports the
// live heap after the first round and after the last. For ten minutes: -benchtime 10m.
func BenchmarkTwentyTurns(b *testing.B) {
	r := newRig(b, "always\nwords 500 100")
	r.ctx = b.Context()
	r.connect()
	var heaps []float64
	for b.Loop() {
		for i := range 20 {
			id := fmt.Sprint(len(heaps), "-", i)
			call(r, contract.SessionCreate, contract.CreateParams{ID: id})
			call(r, contract.AgentPrompt, contract.PromptParams{SessionID: id, Content: "go"})
		}
		for turns, changed := r.host.Turns(); len(turns) > 0; turns, changed = r.host.Turns() {
			<-changed
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, float64(stats.HeapAlloc)/(1<<20))
	}
	b.ReportMetric(heaps[0], "first-MiB")
	b.ReportMetric(heaps[len(heaps)-1], "last-MiB")
}

package agent_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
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
	r := enginetest.New(b, strings.Repeat("pause 20ms\nhold\ntext chunk\n", b.N))
	r.Send("go")
	var times []time.Duration
	for range b.N {
		if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
			b.Fatal(err)
		}
		start := time.Now()
		r.Model.Release("")
		r.AwaitText()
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
				r := enginetest.New(b, strings.Repeat("call Glob\nusage 1 1\n\n", calls))
				enginetest.Call(r, contract.SettingsSet, contract.Settings{ContextCompaction: &contract.ContextCompaction{}})
				r.Use(protocol)
				r.Seed(1000, 450)
				r.Chat("go")
				requests := r.Model.Requests()[1:]
				for _, m := range r.Detail().Messages[1000:] {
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
			r, turns := enginetest.New(b, fmt.Sprint("always\nusage 1 1\nwords ", chunks)), 0
			for b.Loop() {
				turns++
				r.Chat(fmt.Sprint(turns))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunks), "ns/chunk")
		})
	}
}

// BenchmarkTwentyTurns streams in twenty tasks at once, round after round, and reports the
// live heap after the first round and after the last. For ten minutes: -benchtime 10m.
func BenchmarkTwentyTurns(b *testing.B) {
	r := enginetest.New(b, "always\nwords 500 100")
	r.Ctx = b.Context()
	r.Connect()
	var heaps []float64
	for b.Loop() {
		for i := range 20 {
			id := fmt.Sprint(len(heaps), "-", i)
			enginetest.Call(r, contract.SessionCreate, contract.CreateParams{ID: id})
			enginetest.Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: id, Content: "go"})
		}
		for turns, changed := r.Host.Turns(); len(turns) > 0; turns, changed = r.Host.Turns() {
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

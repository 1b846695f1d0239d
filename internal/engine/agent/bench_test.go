package agent_test

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

var protocols = []string{contract.ProtocolCompatible, contract.ProtocolAnthropic, contract.ProtocolGemini}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func reportMedian(b *testing.B, times []time.Duration) {
	b.ReportMetric(float64(median(times)), "ns/op")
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
	var script strings.Builder
	for i := range 20 { // the same call again and again would be stopped as a loop
		fmt.Fprintf(&script, "call Glob {\"pattern\":\"%d\"}\nusage 1 1\n\n", i)
	}
	for _, protocol := range protocols {
		b.Run(protocol, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				r := enginetest.New(b, script.String())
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
		r.AwaitIdle()
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, float64(stats.HeapAlloc)/(1<<20))
	}
	b.ReportMetric(heaps[0], "first-MiB")
	b.ReportMetric(heaps[len(heaps)-1], "last-MiB")
}

// BenchmarkTurnInAHugeTask reports the most memory that the Go runtime holds, the client's and
// the scripted model's included, during a turn in a task of 100,000 messages of 450 bytes
// that has never been compacted.
func BenchmarkTurnInAHugeTask(b *testing.B) {
	var peak float64
	for b.Loop() {
		b.StopTimer()
		r := enginetest.New(b, "")
		r.Seed(100_000, 450)
		enginetest.Call(r, contract.SearchQuery, contract.SearchParams{Query: "message 99999"})
		r.Restart()
		debug.FreeOSMemory()
		b.StartTimer()
		peak = cmp.Or(peak, peakMiB(func() { r.Chat("go") })) // later rounds count the earlier ones' hosts too
	}
	b.ReportMetric(peak, "peak-MiB")
}

// peakMiB samples the runtime's memory every millisecond while do runs.
func peakMiB(do func()) float64 {
	done, result := make(chan struct{}), make(chan uint64, 1)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak := uint64(0); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	func() {
		defer close(done)
		do()
	}()
	return float64(<-result) / (1 << 20)
}

// BenchmarkLongTurn compares a turn's 300th step with its 30th, each as the median of the 20
// steps up to it. A step runs from the end of one reply's stream until the next request is
// ready to send: it stores the reply, runs and stores a Read of 1 KB, and builds the history.
func BenchmarkLongTurn(b *testing.B) {
	const steps = 300
	var script strings.Builder
	for i := range steps {
		fmt.Fprintf(&script, "hold\ncall Read {\"path\":\"%d.txt\"}\nusage 1 1\n\n", i)
	}
	var early, late []time.Duration
	for b.Loop() {
		r := enginetest.New(b, script.String())
		r.Send("go")
		var times []time.Duration
		opened := func(c contract.Change) bool {
			return c.Type == contract.ChangeRow && c.Message.Role == contract.RoleAssistant
		}
		r.Await(opened)
		for i := range steps {
			r.WriteFile(fmt.Sprint(i, ".txt"), strings.Repeat(fmt.Sprintf("line of file %6d\n", i), 50))
			if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
				b.Fatal(err)
			}
			start := time.Now()
			r.Model.Release("")
			r.Await(opened)
			times = append(times, time.Since(start))
		}
		r.Ends("completed")
		early, late = append(early, times[10:30]...), append(late, times[280:]...)
	}
	b.ReportMetric(float64(median(early)), "ns/30th")
	b.ReportMetric(float64(median(late)), "ns/300th")
}

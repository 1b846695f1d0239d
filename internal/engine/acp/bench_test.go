package acp_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

// BenchmarkUpdate measures from an agent's sending of a chunk to a client's having it. The chunks
// are further apart than the coalescing interval, so all of the time is beyond it.
func BenchmarkUpdate(b *testing.B) {
	r := start(b, "")
	r.reply("/status")
	r.Send(fmt.Sprint("/clock ", b.N))
	var delays []time.Duration
	for len(delays) < b.N {
		change := r.Await(func(c contract.Change) bool { return c.Type == contract.ChangeText })
		for sent := range strings.FieldsSeq(change.Text) {
			nanoseconds, _ := strconv.ParseInt(sent, 10, 64)
			delays = append(delays, time.Since(time.Unix(0, nanoseconds)))
		}
	}
	r.Ends("completed")
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[b.N/2].Seconds()*1000, "median-ms")
	b.ReportMetric(delays[b.N*95/100].Seconds()*1000, "p95-ms")
}

// BenchmarkBurst measures a turn of 100,000 chunks.
func BenchmarkBurst(b *testing.B) {
	r := start(b, "")
	r.reply("/status")
	for b.Loop() {
		r.reply("/burst 100000")
	}
}

// BenchmarkCalls measures turns of many calls, in a repository. A call should cost the same in each.
func BenchmarkCalls(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			var each []string
			for id := range count {
				each = append(each, fmt.Sprintf(`{"sessionUpdate":"tool_call","toolCallId":"%d","kind":"execute","title":"make"}`, id),
					fmt.Sprintf(`{"sessionUpdate":"tool_call_update","toolCallId":"%d","status":"completed"}`, id))
			}
			r := start(b, strings.Repeat(updates(each...)+"text Done.\n\n", b.N))
			gittest.Init(b, r.Project).Commit("first")
			r.reply("/status")
			b.ResetTimer()
			for n := range b.N {
				r.Send(fmt.Sprint("go ", n))
				r.Ends("completed")
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*count), "ms/call")
		})
	}
}

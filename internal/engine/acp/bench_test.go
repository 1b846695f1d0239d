package acp_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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

package storage

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func benchTranscript(rng *rand.Rand, n int) []contract.Message {
	messages := make([]contract.Message, n)
	for i := range messages {
		messages[i] = message(noise(rng, 36), noise(rng, 100+rng.IntN(700)))
		messages[i].Status = contract.MessageComplete
	}
	return messages
}

// seed returns a store with n sessions of 20 messages in 20 projects, and "long" of 10,000.
func seed(b *testing.B, rng *rand.Rand, n int) *Store {
	s := open(b, b.TempDir(), Options{})
	for i := 0; i < n; i += 20 {
		update(b, s, func(tx *Tx) {
			for j := range 20 {
				summary := contract.Session{ID: fmt.Sprint(i + j), Title: noise(rng, 30), Group: contract.Group(fmt.Sprint("/project/", j))}
				must(tx.CreateSession(summary, benchTranscript(rng, 20)...))
			}
		})
	}
	check(b, create(s, "long", benchTranscript(rng, 10_000)...))
	return reopen(b, s)
}

func BenchmarkStore(b *testing.B) {
	for _, sessions := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) { benchmarkStore(b, sessions) })
	}
}

func benchmarkStore(b *testing.B, sessions int) {
	rng := rand.New(rand.NewPCG(1, 2))
	s, buf := seed(b, rng, sessions), []byte(nil)
	run := func(name string, within func(testing.TB, *Store, func(*Tx)), fn func(*Tx)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				within(b, s, fn)
			}
		})
	}
	run("sidebar", view, func(tx *Tx) {
		must(tx.List(contract.ListParams{PerGroup: true, Limit: 30, Archived: new(false), Drafts: true}))
	})
	run("list", view, func(tx *Tx) { buf = must(tx.List(contract.ListParams{})).AppendSessionsJSON(buf[:0]) })
	run("window", view, func(tx *Tx) { must(tx.Messages("long", 9950, 10_000)) })
	run("transcript", view, func(tx *Tx) { buf = must(tx.AppendTranscriptJSON(buf[:0], "long")) })
	check(b, s.Close())
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			opened := must(Open(s.Dir(), Options{}))
			b.StopTimer()
			check(b, opened.Close())
			b.StartTimer()
		}
	})
	s = reopen(b, s)
	run("create", update, func(tx *Tx) { must(tx.CreateSession(contract.Session{ID: noise(rng, 36), Group: "/project/0"})) })
	run("append", update, func(tx *Tx) { add(tx, fmt.Sprint(rng.IntN(sessions)), benchTranscript(rng, 1)[0]) })
	twenty := benchTranscript(rng, 20)
	run("import", update, func(tx *Tx) { must(tx.CreateSession(contract.Session{ID: noise(rng, 36)}, twenty...)) })
}

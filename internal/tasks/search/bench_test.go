package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// BenchmarkQuery searches 200,000 messages of made-up words with Zipf's frequencies.
func BenchmarkQuery(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	words := []string{"function"}
	for range 5000 {
		word := make([]byte, 2+rng.IntN(8))
		for i := range word {
			word[i] = "etaoinshrdlucmfwypvbgk"[rng.IntN(22)]
		}
		words = append(words, string(word))
	}
	zipf := rand.NewZipf(rng, 1.001, 1, uint64(len(words)-1))
	f, textSize := newFixture(b, defaultSizes()), 0
	for s := range 2000 {
		messages := make([]contract.Message, 100)
		for i := range messages {
			var text strings.Builder
			for range 5 + rng.IntN(85) {
				text.WriteString(words[zipf.Uint64()] + " ")
			}
			if s%400 == 0 && i == 0 {
				text.WriteString("zq7needle")
			}
			messages[i], textSize = said(fmt.Sprint(i), text.String(), contract.Time(100*s+i)), textSize+text.Len()
		}
		f.create(fmt.Sprint(s), messages...)
	}
	b.Run("rebuild", func(b *testing.B) {
		for b.Loop() {
			check(b, f.index.Rebuild(b.Context()))
		}
		var size int64
		for _, path := range f.files() {
			info, err := os.Stat(path)
			check(b, err)
			size += info.Size()
		}
		b.ReportMetric(float64(size)/float64(textSize), "index/text")
	})
	check(b, f.index.catchUp(b.Context()))
	for _, q := range []struct {
		name, text string
		hits       int
	}{
		{"rare", "zq7needle", 5}, {"absent", "functionless", 0}, {"commonest", "function", 20},
		{"two letters", "fu", 20}, {"absent two letters", "ez", 0}, {"one letter", "e", 20},
	} {
		b.Run(q.name, func(b *testing.B) {
			for b.Loop() {
				if hits := f.query(q.text, 20); len(hits) != q.hits {
					b.Fatalf("%d hits, want %d", len(hits), q.hits)
				}
			}
		})
	}
}

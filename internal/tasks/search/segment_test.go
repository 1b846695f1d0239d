package search

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }
func (memoryFile) Name() string { return "" }

func openBytes(data []byte) (*segment, error) {
	return openSegment(memoryFile{bytes.NewReader(data)}, int64(len(data)))
}

// FuzzCandidates checks that a segment never overlooks a text that has the needle.
func FuzzCandidates(f *testing.F) {
	f.Add("one\ntwo\nthree", "e")
	f.Add(strings.Repeat("ab\n\nabc\n", 200)+"中文", "文")
	f.Add("x\xffy\nab", "AB")
	f.Add(strings.Repeat("abcdefg", 50), strings.Repeat("cdefgab", 30))
	f.Fuzz(func(t *testing.T, lines, query string) {
		needle := appendFolded(nil, []byte(query))
		if len(needle) == 0 {
			return
		}
		var entries []entry
		for i, line := range strings.Split(lines, "\n") {
			entries = append(entries, entry{doc{index: i}, appendFolded(nil, []byte(line))})
		}
		data, err := encodeSegment(summary{}, entries)
		check(t, err)
		s, err := openBytes(data)
		check(t, err)
		var got []doc
		check(t, s.candidates(termsOf(needle), func(d doc) bool { got = append(got, d); return true }))
		for _, e := range entries {
			_, nominated := slices.BinarySearchFunc(got, e.doc, doc.compare)
			if has := bytes.Contains(e.text, needle); has != nominated && (has || len(needle) <= 3) {
				t.Fatalf("%q in %q: nominated is %t", needle, e.text, nominated)
			}
		}
	})
}

// FuzzSegment gives the reader nonsense with correct checksums, which must not crash it.
func FuzzSegment(f *testing.F) {
	f.Add(make([]byte, docSize), []byte{0, 1, 1}, 1)
	f.Add([]byte{}, []byte{0, 200, 1}, 9)
	f.Add([]byte{1}, []byte{0, 1, 0xff}, 20)
	f.Fuzz(func(t *testing.T, docs, terms []byte, count int) {
		w, sum := blockWriter{}, summary{Format: format, Docs: count, Firsts: []term{'a' << 16}}
		for _, page := range [][]byte{docs, terms} {
			w.data = append(w.data, page...)
			sum.Ends = append(sum.Ends, w.end())
		}
		text, err := json.Marshal(sum)
		check(t, err)
		w.data = append(w.data, text...)
		w.end()
		w.data = binary.BigEndian.AppendUint64(w.data, uint64(sum.Ends[1]))
		w.end()
		if s, err := openBytes(w.data); err == nil {
			found := 0
			if _ = s.candidates(termsOf([]byte("a")), func(doc) bool { found++; return true }); found > len(docs)/docSize {
				t.Fatalf("%d docs from %d bytes", found, len(docs))
			}
		}
	})
}

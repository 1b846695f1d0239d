package search

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync/atomic"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

var errDamaged = errors.New("a search file is damaged")

// A segment indexes one stretch of the journal. Its file is a row of blocks, each ending
// in a checksum: pages of docs, newest first; pages of terms with their lists; a summary
// in JSON; and the summary's offset. A query reads only the pages that it needs.
type segment struct {
	summary
	file file
	// spoiled asks for the segment to be built again: it is damaged, or much of it is gone.
	spoiled atomic.Bool
}

type file interface {
	io.ReaderAt
	io.Closer
	Name() string
}

type summary struct {
	Format int `json:"format"`
	// The segment covers the spans after the one numbered After, up to and including Last.
	After int64        `json:"after"`
	Last  storage.Span `json:"last"`
	// Size is that of the spans that were live.
	Size   int64 `json:"size"`
	Docs   int   `json:"docs"`
	Newest int64 `json:"newest"` // the time of the first doc
	// Ends has the offset after each page, and Firsts the first term of each page of terms.
	Ends   []int64 `json:"ends"`
	Firsts []term  `json:"firsts"`
}

const (
	// format changes with the layout, the folding of case and what is searched. Other files are rebuilt.
	format = 2

	docSize      = 8 + 8 + 4
	docsPerPage  = 128
	termPageSize = 4 << 10
	trailerSize  = 8 + crc32.Size
)

// An entry is a doc with its folded text.
type entry struct {
	doc
	text []byte
}

// A blockWriter builds a segment's file.
type blockWriter struct {
	data  []byte
	start int // of the open block
}

// end closes the open block, and returns the offset after it.
func (w *blockWriter) end() int64 {
	w.data = binary.BigEndian.AppendUint32(w.data, crc32.ChecksumIEEE(w.data[w.start:]))
	w.start = len(w.data)
	return int64(w.start)
}

// encodeSegment returns the file that indexes entries. s says which spans they came from.
func encodeSegment(s summary, entries []entry) ([]byte, error) {
	slices.SortFunc(entries, func(a, b entry) int { return a.compare(b.doc) })
	if s.Format, s.Docs = format, len(entries); s.Docs > 0 {
		s.Newest = int64(entries[0].at)
	}
	var w blockWriter
	terms := new(inverter)
	for page := range slices.Chunk(entries, docsPerPage) {
		for _, e := range page {
			w.data = binary.BigEndian.AppendUint64(w.data, uint64(e.at))
			w.data = binary.BigEndian.AppendUint64(w.data, uint64(e.gen))
			w.data = binary.BigEndian.AppendUint32(w.data, uint32(e.index))
			terms.add(e.text)
		}
		s.Ends = append(s.Ends, w.end())
	}
	var previous term
	for t, list := range terms.all() {
		if len(w.data)-w.start >= termPageSize {
			s.Ends = append(s.Ends, w.end())
		}
		if len(w.data) == w.start {
			s.Firsts, previous = append(s.Firsts, t), t
		}
		w.data = binary.AppendUvarint(w.data, uint64(t-previous))
		w.data = append(binary.AppendUvarint(w.data, uint64(len(list))), list...)
		previous = t
	}
	if len(w.data) > w.start {
		s.Ends = append(s.Ends, w.end())
	}
	offset := len(w.data)
	text, err := json.Marshal(s)
	w.data = append(w.data, text...)
	w.end()
	w.data = binary.BigEndian.AppendUint64(w.data, uint64(offset))
	w.end()
	return w.data, err
}

func openSegment(file file, size int64) (*segment, error) {
	s := &segment{file: file}
	trailer, err := s.block(size-trailerSize, size, nil)
	if err != nil {
		return nil, err
	}
	offset := int64(binary.BigEndian.Uint64(trailer))
	text, err := s.block(offset, size-trailerSize, nil)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(text, &s.summary) != nil || s.Format != format ||
		s.Docs < 0 || int64(s.Docs) > size || len(s.Ends) != s.docPages()+len(s.Firsts) ||
		slices.ContainsFunc(s.Ends, func(end int64) bool { return end > offset }) {
		return nil, errDamaged
	}
	return s, nil
}

func (s *segment) docPages() int { return (s.Docs + docsPerPage - 1) / docsPerPage }

// block reads a block into buf's memory, and returns it without its checksum.
func (s *segment) block(start, end int64, buf []byte) ([]byte, error) {
	if start < 0 || end < start || end-start < crc32.Size {
		return nil, errDamaged
	}
	buf = slices.Grow(buf[:0], int(end-start))[:end-start]
	if _, err := s.file.ReadAt(buf, start); err != nil {
		return nil, errors.Join(errDamaged, err)
	}
	body, sum := buf[:len(buf)-crc32.Size], buf[len(buf)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(sum) {
		return nil, errDamaged
	}
	return body, nil
}

func (s *segment) page(n int, buf []byte) ([]byte, error) {
	if n == 0 {
		return s.block(0, s.Ends[0], buf)
	}
	return s.block(s.Ends[n-1], s.Ends[n], buf)
}

// candidates calls yield, newest first, for the docs that have a term in every range.
func (s *segment) candidates(ranges []termRange, yield func(doc) bool) (err error) {
	found, having := newBitmap(s.Docs), newBitmap(s.Docs)
	page := make([]byte, 2*termPageSize)
	for i, r := range ranges {
		clear(having)
		if err := s.addDocs(having, r, page); err != nil {
			return err
		}
		if i == 0 {
			copy(found, having)
		}
		if !found.intersect(having) {
			return nil
		}
	}
	loaded := -1
	for n := range found.all() {
		if n/docsPerPage != loaded {
			loaded = n / docsPerPage
			if page, err = s.page(loaded, page); err != nil {
				return err
			}
		}
		offset := n % docsPerPage * docSize
		if offset+docSize > len(page) {
			return errDamaged
		}
		b, order := page[offset:], binary.BigEndian
		if !yield(doc{contract.Time(order.Uint64(b)), int64(order.Uint64(b[8:])), int(order.Uint32(b[16:]))}) {
			break
		}
	}
	return nil
}

// addDocs adds the docs that have a term in r to docs.
func (s *segment) addDocs(docs bitmap, r termRange, buf []byte) error {
	n, exact := slices.BinarySearch(s.Firsts, r.first)
	if !exact {
		n = max(n-1, 0)
	}
	for ; n < len(s.Firsts) && s.Firsts[n] <= r.last; n++ {
		page, err := s.page(s.docPages()+n, buf)
		if err != nil {
			return err
		}
		for t := s.Firsts[n]; len(page) > 0 && t <= r.last; {
			step, a := binary.Uvarint(page)
			length, b := binary.Uvarint(page[max(a, 0):])
			if a <= 0 || b <= 0 || length > uint64(len(page)-a-b) {
				return errDamaged
			}
			list := page[a+b:][:length]
			if t += term(step); r.first <= t && t <= r.last {
				if err := docs.add(list); err != nil {
					return err
				}
			}
			page = page[a+b+len(list):]
		}
	}
	return nil
}

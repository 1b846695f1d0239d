package search

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A term is three bytes of folded text, the first highest. A text is indexed with two
// bytes of padding, so that every shorter piece of it is the start of a term.
type term uint32

// padding is never part of UTF-8.
const padding = 0xff

// A termRange is all the terms from first to last.
type termRange struct{ first, last term }

// maxTerms bounds the work for a long query. The check against the message does the rest.
const maxTerms = 48

// termsOf returns ranges such that a text that contains needle has a term in each.
func termsOf(needle []byte) (ranges []termRange) {
	switch len(needle) {
	case 1:
		t := term(needle[0]) << 16
		return []termRange{{t, t | 0xffff}}
	case 2:
		t := term(needle[0])<<16 | term(needle[1])<<8
		return []termRange{{t, t | 0xff}}
	}
	for i := 0; i+3 <= len(needle); i += 1 + len(needle)/maxTerms {
		t := term(needle[i])<<16 | term(needle[i+1])<<8 | term(needle[i+2])
		ranges = append(ranges, termRange{t, t})
	}
	return ranges
}

// A bitmap is a set of a segment's docs.
type bitmap []byte

func newBitmap(docs int) bitmap { return make(bitmap, (docs+7)/8) }

// add adds the docs of a stored list: a bitmap if it is as long as one, or else gaps.
func (b bitmap) add(list []byte) error {
	if len(list) != len(b) {
		return b.addGaps(list)
	}
	for i := range b {
		b[i] |= list[i]
	}
	return nil
}

// addGaps adds docs that are given as varints, each the distance from the one before.
func (b bitmap) addGaps(gaps []byte) error {
	for next := uint64(0); len(gaps) > 0; next++ {
		gap, size := binary.Uvarint(gaps)
		if next += gap; size <= 0 || next/8 >= uint64(len(b)) {
			return errDamaged
		}
		b[next/8] |= 1 << (next % 8)
		gaps = gaps[size:]
	}
	return nil
}

// intersect keeps only what other has too, and reports whether anything is left.
func (b bitmap) intersect(other bitmap) bool {
	var left byte
	for i := range b {
		b[i] &= other[i]
		left |= b[i]
	}
	return left != 0
}

func (b bitmap) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, set := range b {
			for ; set != 0; set &= set - 1 {
				if !yield(8*i + bits.TrailingZeros8(set)) {
					return
				}
			}
		}
	}
}

// An inverter collects, for each term, the docs that have it.
type inverter struct {
	docs int
	// slots holds one more than an index in lists, by a term's first two bytes and its third.
	slots [1 << 16]*[1 << 8]uint32
	lists []gapList
}

type gapList struct {
	next int // one more than the last doc
	gaps []byte
}

// add adds the next doc.
func (v *inverter) add(text []byte) {
	var t term
	for i := range len(text) + 2 {
		c := byte(padding)
		if i < len(text) {
			c = text[i]
		}
		t = t<<8&0xffffff | term(c)
		if i < 2 {
			continue
		}
		if list := v.list(t); list.next <= v.docs {
			list.gaps, list.next = binary.AppendUvarint(list.gaps, uint64(v.docs-list.next)), v.docs+1
		}
	}
	v.docs++
}

func (v *inverter) list(t term) *gapList {
	row := v.slots[t>>8]
	if row == nil {
		row = new([1 << 8]uint32)
		v.slots[t>>8] = row
	}
	if row[byte(t)] == 0 {
		v.lists = append(v.lists, gapList{})
		row[byte(t)] = uint32(len(v.lists))
	}
	return &v.lists[row[byte(t)]-1]
}

// all yields the terms in order, each with its list in the shorter of the two forms.
func (v *inverter) all() iter.Seq2[term, []byte] {
	return func(yield func(term, []byte) bool) {
		dense := newBitmap(v.docs)
		for high, row := range &v.slots {
			for low := 0; row != nil && low < len(row); low++ {
				if row[low] == 0 {
					continue
				}
				list := v.lists[row[low]-1].gaps
				if len(list) >= len(dense) {
					clear(dense)
					_ = dense.addGaps(list) // add wrote them
					list = dense
				}
				if !yield(term(high<<8|low), list) {
					return
				}
			}
		}
	}
}

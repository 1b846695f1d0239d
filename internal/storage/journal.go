package storage

import "github.com/berth/berth/pkg/contract"

// A Span is an entry of the journal, which lists the writes to transcripts in the order
// of their commits, so that an index can follow behind them. Removals are not listed.
type Span struct {
	Seq int64
	// Gen names one transcript until it is replaced or deleted, and never another.
	Gen int64
	// From and To are the indexes of the first message written, and of the one after the last.
	From, To int
	// Size is about how many bytes the messages had.
	Size int64
}

// spanSize is the size at which a write is continued in another span.
const spanSize = 256 << 10

func (s Span) key() key {
	return key{kindJournal}.number(s.Seq).bytes(fields{}.number(s.Gen).number(int64(s.From)).number(int64(s.To)).number(s.Size)...)
}

func parseSpan(k key) (Span, error) {
	r := fieldReader{data: k[min(len(k), 9):]}
	return Span{k.numberAt(1), r.number(), int(r.number()), int(r.number()), r.number()}, r.err
}

// spans returns the spans, not yet numbered, of messages that start at an index.
func spans(gen int64, from int, messages []contract.Message) (all []Span) {
	for i := range messages {
		if len(all) == 0 || all[len(all)-1].Size >= spanSize {
			all = append(all, Span{Gen: gen, From: from + i})
		}
		last := &all[len(all)-1]
		last.To, last.Size = from+i+1, last.Size+int64(sizeOf(&messages[i]))
	}
	return all
}

// journal records that messages were written to gen, starting at an index.
func (tx *Tx) journal(gen int64, from int, messages ...contract.Message) error {
	for _, span := range spans(gen, from, messages) {
		span.Seq, tx.journaled = tx.NextVersion(), true
		if err := tx.put(span.key(), nil); err != nil {
			return err
		}
	}
	return nil
}

// Journaled receives a value after the journal has grown. It is for one reader.
func (s *Store) Journaled() <-chan struct{} { return s.written }

// Journal calls yield for each span after the one numbered seq, until it returns false.
func (tx *Tx) Journal(seq int64, yield func(Span) bool) error {
	return tx.scan(key{kindJournal}, key{kindJournal}.number(seq+1), func(e entry) error {
		span, err := parseSpan(e.key())
		if err == nil && !yield(span) {
			return errStop
		}
		return err
	})
}

// SessionOf returns the session whose transcript gen is, if it still is.
func (tx *Tx) SessionOf(gen int64) (contract.Session, bool, error) {
	h, found, err := tx.owner(gen)
	return h.Session, found, err
}

// A Text is the part of a message that search reads. Its bytes are valid only during
// the call that it is passed to.
type Text struct {
	Index                        int
	ID, Role, CreatedAt, Content []byte
	// Others is a JSON object with the rest of the message.
	Others []byte
}

// Texts calls fn for the messages of gen in [from, to). A damaged one has no content.
// fn must not use the transaction.
func (tx *Tx) Texts(gen int64, from, to int, fn func(Text)) error {
	return tx.eachRecord(gen, from, to, func(index int, r record) error {
		fn(Text{index, r.id, r.role, r.createdAt, r.content, r.others})
		return nil
	})
}

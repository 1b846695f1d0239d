package storage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A stream is a message that is still being written. Its text is in chunks under Number.
type stream struct {
	Number  int64            `json:"number"`
	Message contract.Message `json:"message"`
}

const streams SessionTable[stream] = ".streams"

func chunksKey(number int64) key { return key{kindChunk}.number(number) }

// Checkpoint saves more of a message that is still being written, outside the transcript.
// The Content and Thinking of part are added to those of the earlier checkpoints with
// its id; its other fields count only in the first. [Tx.Append] removes the checkpoints.
func (tx *Tx) Checkpoint(sessionID string, part contract.Message) error {
	chunk := fields{}.text(part.Content).text(part.Thinking)
	s, found, err := streams.Get(tx, sessionID, part.ID)
	if err == nil && !found {
		part.Content, part.Thinking = "", ""
		s = stream{tx.NextVersion(), part}
		err = streams.Put(tx, sessionID, part.ID, s)
	}
	if err != nil {
		return err
	}
	return tx.put(chunksKey(s.Number).number(tx.NextVersion()), chunk)
}

// DropCheckpoints removes the checkpoints of a message, if it has any.
func (tx *Tx) DropCheckpoints(sessionID, messageID string) error {
	h, err := tx.head(sessionID)
	if err != nil {
		return unlessMissing(err)
	}
	return tx.dropStream(&h, messageID)
}

// Checkpoints returns every message that has checkpoints, with its text so far, in the
// order in which they began.
func (tx *Tx) Checkpoints() ([]Row[contract.Message], error) {
	open, err := streams.All(tx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(open, func(a, b Row[stream]) int { return cmp.Compare(a.Value.Number, b.Value.Number) })
	rows := make([]Row[contract.Message], len(open))
	for i, s := range open {
		var content, thinking strings.Builder
		err := tx.scan(chunksKey(s.Value.Number), nil, func(e entry) error {
			return e.read(func(payload []byte) error {
				r := fieldReader{data: payload}
				content.Write(r.bytes())
				thinking.Write(r.bytes())
				return r.err
			})
		})
		if err != nil {
			return nil, err
		}
		m := s.Value.Message
		m.Content, m.Thinking = content.String(), thinking.String()
		rows[i] = Row[contract.Message]{s.SessionID, m}
	}
	return rows, nil
}

func (tx *Tx) dropStream(h *head, messageID string) error {
	k := streams.prefix().number(h.number).name(messageID)
	s, found, err := getRow[stream](tx, k)
	if !found {
		return err
	}
	if err := tx.drop(chunksKey(s.Number)); err != nil {
		return err
	}
	return tx.delete(k)
}

// dropStreams removes the chunks of all a session's streams.
func (tx *Tx) dropStreams(sessionID string) error {
	open, err := streams.List(tx, sessionID, "")
	for _, s := range open {
		if err == nil {
			err = tx.drop(chunksKey(s.Number))
		}
	}
	return err
}

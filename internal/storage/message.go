package storage

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A record is a stored message: the four fields that every message has, and the others
// as a JSON object. So search reads the content without parsing, a reply is spliced
// together without decoding, and a field added to the protocol needs no change here.
type record struct {
	id, role, createdAt, content, others []byte
	isStandIn                            bool
}

// others hides the four fields from JSON.
type others struct {
	*contract.Message
	ID        struct{} `json:"id,omitzero"`
	Role      struct{} `json:"role,omitzero"`
	CreatedAt struct{} `json:"createdAt,omitzero"`
	Content   struct{} `json:"content,omitzero"`
}

// recordOverhead is about what a record takes besides its large fields.
const recordOverhead = 192

// sizeOf estimates the size of m's record.
func sizeOf(m *contract.Message) int {
	return recordOverhead + len(m.Content) + len(m.Thinking) + len(m.ToolArgs) + len(m.ToolResult) + len(m.ProviderState)
}

func encodeMessage(m *contract.Message) ([]byte, error) {
	payload := make(fields, 0, sizeOf(m)).text(m.ID).text(string(m.Role)).text(m.CreatedAt).text(m.Content)
	payload, err := plainjson.Append(payload, others{Message: m})
	if err != nil {
		return nil, contract.CodeInvalidParams.Errorf("message %.80q cannot be stored: %v", m.ID, err)
	}
	return payload, checkSize(payload)
}

// parseRecord returns a record that shares memory with payload.
func parseRecord(payload []byte) (record, error) {
	r := fieldReader{data: payload}
	rec := record{id: r.bytes(), role: r.bytes(), createdAt: r.bytes(), content: r.bytes()}
	if rec.others = r.rest(); len(rec.others) < len("{}") {
		return record{}, ErrDamaged
	}
	return rec, nil
}

func (r record) encode() []byte {
	payload := make(fields, 0, recordOverhead+len(r.content)+len(r.others))
	return append(payload.text(string(r.id)).text(string(r.role)).text(string(r.createdAt)).text(string(r.content)), r.others...)
}

func (r record) message() (m contract.Message, err error) {
	err = decodeInto(&m)(r.others)
	m.ID, m.Role, m.CreatedAt, m.Content = string(r.id), contract.Role(r.role), string(r.createdAt), string(r.content)
	return m, err
}

// CodeDamaged is the code of the [contract.Failure] in the message that stands in for a damaged one.
const CodeDamaged = "DAMAGED"

// standIn takes the place of a damaged message, so that the others keep their indexes.
func standIn(gen int64, index int) record {
	failure, _ := json.Marshal(contract.Failure{
		Code:    CodeDamaged,
		Message: "This message is damaged on disk, and cannot be read. Run berth doctor, or restore a backup.",
	})
	return record{
		isStandIn: true,
		id:        fmt.Appendf(nil, "damaged-%d-%d", gen, index),
		role:      []byte(contract.RoleAssistant),
		createdAt: []byte(contract.Time(0).String()),
		others:    fmt.Appendf(nil, `{"status":%q,"isError":true,"error":%s}`, contract.MessageError, failure),
	}
}

// eachRecord calls fn exactly once for each index of gen in [from, to), in order.
func (tx *Tx) eachRecord(gen int64, from, to int, fn func(index int, r record) error) error {
	next := from
	visit := func(payload []byte) error {
		r, err := parseRecord(payload)
		if err == nil {
			err = fn(next, r)
		}
		return err
	}
	// A scan is quickest, while it finds each message whole and in its place.
	if to-from > 1 {
		err := tx.scan(messagesKey(gen), messageKey(gen, from), func(e entry) error {
			if next >= to || e.key().last() != int64(next) {
				return errStop
			}
			err := e.read(visit)
			if err == nil {
				next++
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for ; next < to; next++ {
		found, err := tx.get(messageKey(gen, next), visit)
		if errors.Is(err, ErrDamaged) || !found && err == nil {
			err = fn(next, standIn(gen, next))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) messages(gen int64, from, to int) ([]contract.Message, error) {
	messages := make([]contract.Message, 0, max(to-from, 0))
	err := tx.eachRecord(gen, from, to, func(_ int, r record) error {
		m, err := r.message()
		if err == nil {
			messages = append(messages, m)
		}
		return err
	})
	return messages, err
}

// messageWrites returns the writes that put m at index: its record, and its id.
func messageWrites(gen int64, index int, m *contract.Message) (rec, id write, err error) {
	payload, err := encodeMessage(m)
	if err != nil {
		return rec, id, err
	}
	rec.key, id.key = messageKey(gen, index), idsKey(gen).hash(m.ID)
	rec.value, id.value = seal(rec.key, payload), seal(id.key, fields{}.number(int64(index)))
	return rec, id, nil
}

// putGeneration stores messages under a new generation, which nothing refers to yet.
func (tx *Tx) putGeneration(messages []contract.Message) (gen int64, err error) {
	gen = tx.NextVersion()
	writes := make([]write, 2*len(messages))
	seen := make(map[string]bool, len(messages))
	for i := range messages {
		m := &messages[i]
		if seen[m.ID] {
			return 0, errSameID(m.ID)
		}
		seen[m.ID] = true
		if writes[i], writes[len(messages)+i], err = messageWrites(gen, i, m); err != nil {
			return 0, err
		}
	}
	return gen, tx.putAll(writes, messagesKey(gen), idsKey(gen))
}

func (tx *Tx) dropGeneration(gen int64) error {
	if err := tx.drop(messagesKey(gen)); err != nil {
		return err
	}
	return tx.drop(idsKey(gen))
}

package storage

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// The largest replies are transcripts and the list of all sessions. These
// functions write their JSON several times faster than decoding and encoding would.

// ErrTooLong means that the JSON of some messages would pass the protocol's frame limit.
var ErrTooLong = errors.New("the messages do not fit in a frame")

// AppendTranscriptJSON appends what [Tx.Transcript] returns, as a JSON array. It measures
// the records first, so that it returns [ErrTooLong] without having built the array.
func (tx *Tx) AppendTranscriptJSON(dst []byte, sessionID string) ([]byte, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return dst, err
	}
	size, err := tx.measure(&h, h.MessageCount)
	if err != nil {
		return dst, err
	}
	// Beyond its record, a message takes four labels and a few escapes.
	dst = slices.Grow(dst, size+size/16+48*h.MessageCount+4<<10)
	return tx.appendArray(dst, h.gen, 0, h.MessageCount, func(dst []byte, r record) ([]byte, error) {
		return r.appendJSON(dst), nil
	})
}

// AppendWindowJSON appends what [Tx.Messages] returns, as a JSON array, or returns
// [ErrTooLong]. A message that is over small bytes, or has a provider's state, is put
// through display. Only one such message is in memory at a time.
func (tx *Tx) AppendWindowJSON(dst []byte, sessionID string, from, to, small int, display func(contract.Message) contract.Message) ([]byte, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return dst, err
	}
	from, to = max(from, 0), min(to, h.MessageCount)
	const typicalMessage, typicalWindow = 1 << 10, 200
	dst = slices.Grow(dst, typicalMessage*min(max(to-from, 0), typicalWindow))
	return tx.appendArray(dst, h.gen, from, to, func(dst []byte, r record) ([]byte, error) {
		if len(r.content)+len(r.others) <= small && !bytes.Contains(r.others, []byte(`"providerState":`)) {
			return r.appendJSON(dst), nil
		}
		m, err := r.message()
		if err != nil {
			return dst, err
		}
		return plainjson.Append(dst, display(m))
	})
}

func (tx *Tx) appendArray(dst []byte, gen int64, from, to int, add func([]byte, record) ([]byte, error)) ([]byte, error) {
	dst = append(dst, '[')
	err := tx.eachRecord(gen, from, to, func(index int, r record) error {
		next := dst
		if index > from {
			next = append(next, ',')
		}
		next, err := add(next, r)
		if err != nil {
			return err
		}
		if dst = next; len(dst) > contract.MaxFrame {
			return ErrTooLong
		}
		return nil
	})
	return append(dst, ']'), err
}

// CheckLength returns [ErrTooLong] if a session's first n messages cannot fit in a frame.
func (tx *Tx) CheckLength(sessionID string, n int) error {
	h, err := tx.head(sessionID)
	if err == nil {
		_, err = tx.measure(&h, n)
	}
	return err
}

// measure returns the size of a transcript's first n records, which is less than that of
// their JSON, without decompressing them. It stops as soon as they are too long.
func (tx *Tx) measure(h *head, n int) (size int, err error) {
	err = tx.scan(messagesKey(h.gen), nil, func(e entry) error {
		if e.key().last() >= int64(n) {
			return errStop
		}
		return e.item.Value(func(value []byte) error {
			more, err := payloadSize(e.key(), value)
			if size += more; size > contract.MaxFrame {
				return ErrTooLong
			}
			return err
		})
	})
	return size, err
}

func (r record) appendJSON(dst []byte) []byte {
	dst = appendString(dst, `{"id":`, r.id)
	dst = appendString(dst, `,"role":`, r.role)
	dst = appendString(dst, `,"content":`, r.content)
	dst = appendString(dst, `,"createdAt":`, r.createdAt)
	if len(r.others) > len("{}") {
		dst = append(dst, ',')
	}
	return append(dst, r.others[1:]...)
}

// AppendSessionsJSON appends the sessions, with their traits, as a JSON array.
func (l Listing) AppendSessionsJSON(dst []byte) []byte {
	dst = append(dst, '[')
	for i, s := range l.heads() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(dst, `{"id":`, s.ID)
		dst = appendString(dst, `,"title":`, s.Title)
		dst = strconv.AppendInt(append(dst, `,"messageCount":`...), int64(s.MessageCount), 10)
		dst = appendNullable(dst, `,"projectPath":`, string(s.Group))
		dst = appendNullable(dst, `,"providerId":`, string(s.ProviderID))
		dst = appendNullable(dst, `,"modelId":`, string(s.ModelID))
		dst = appendString(dst, `,"mode":`, s.Mode)
		dst = appendString(dst, `,"thinkingLevel":`, s.ThinkingLevel)
		dst = appendString(dst, `,"permissionMode":`, s.PermissionMode)
		dst = appendTime(dst, `,"createdAt":`, s.CreatedAt)
		dst = appendTime(dst, `,"updatedAt":`, s.UpdatedAt)
		dst = strconv.AppendBool(append(dst, `,"archived":`...), s.Archived)
		dst = strconv.AppendBool(append(dst, `,"pinned":`...), s.Pinned)
		dst = appendString(dst, `,"status":`, s.Status)
		dst = strconv.AppendInt(append(dst, `,"version":`...), s.Version, 10)
		if s.traits != "" {
			dst = append(append(dst, ','), s.traits...)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func appendString[S ~string | ~[]byte](dst []byte, label string, s S) []byte {
	if isPlain(s) {
		return append(append(append(append(dst, label...), '"'), s...), '"')
	}
	// The only error is for invalid UTF-8, which has then been replaced as encoding/json would.
	dst, _ = jsontext.AppendQuote(append(dst, label...), s)
	return dst
}

// isPlain reports whether s is short, and stands in JSON as it is. Most of a summary's strings are.
func isPlain[S ~string | ~[]byte](s S) bool {
	if len(s) > 128 {
		return false
	}
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func appendNullable(dst []byte, label, s string) []byte {
	if s == "" {
		return append(append(dst, label...), "null"...)
	}
	return appendString(dst, label, s)
}

func appendTime(dst []byte, label string, t contract.Time) []byte {
	// Package time has a fast path for this layout, but not for one with milliseconds.
	at := t.Time()
	dst = at.AppendFormat(append(append(dst, label...), '"'), time.RFC3339)
	ms := at.Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"')
}

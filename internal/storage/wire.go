package storage

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/pkg/contract"
)

// The two largest replies are a whole transcript and the list of all sessions. These
// functions write their JSON several times faster than decoding and encoding would.

// AppendTranscriptJSON appends what [Tx.Transcript] returns, as a JSON array.
func (tx *Tx) AppendTranscriptJSON(dst []byte, sessionID string) ([]byte, error) {
	h, err := tx.head(sessionID)
	if err != nil {
		return dst, err
	}
	dst = append(dst, '[')
	err = tx.eachRecord(h.gen, 0, h.MessageCount, func(index int, r record) error {
		if index > 0 {
			dst = append(dst, ',')
		}
		dst = r.appendJSON(dst)
		return nil
	})
	return append(dst, ']'), err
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

// AppendSessionsJSON appends sessions as a JSON array.
func AppendSessionsJSON(dst []byte, sessions []contract.Session) []byte {
	dst = append(dst, '[')
	for i := range sessions {
		if i > 0 {
			dst = append(dst, ',')
		}
		s := &sessions[i]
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
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func appendString[S ~string | ~[]byte](dst []byte, label string, s S) []byte {
	// The only error is for invalid UTF-8, which has then been replaced as encoding/json would.
	dst, _ = jsontext.AppendQuote(append(dst, label...), s)
	return dst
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

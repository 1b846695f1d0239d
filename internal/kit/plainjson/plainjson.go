// Package plainjson writes JSON as encoding/json does, but leaves <, > and & as they are.
// Their escapes serve only HTML: they take six times the room, and a model reads them badly.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that writes one value a line to w.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Append appends v to dst, with no line end.
func Append(dst []byte, v any) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	if err := NewEncoder(buffer).Encode(v); err != nil {
		return nil, err
	}
	return buffer.Bytes()[:buffer.Len()-1], nil
}

// Raw encodes plain data, which cannot fail. For any other value it returns nil.
func Raw(v any) json.RawMessage {
	encoded, _ := Append(nil, v)
	return encoded
}

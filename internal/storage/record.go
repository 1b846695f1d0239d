package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
)

// ErrDamaged means that a record is not as it was written.
var ErrDamaged = errors.New("the store is damaged; run berth doctor")

// A value is a checksum of its key and of all that follows, a form, and a payload.
const (
	formPlain      = 0
	formCompressed = 1

	headerSize = 5
	// Shorter payloads gain too little from compression to pay for it on every read.
	compressFrom = 256
	// maxPayload leaves room above the protocol's frame for what encoding may add.
	maxPayload = 79 << 20
)

func checksum(k key, body []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(k, table), table, body)
}

// seal returns the value that stores payload under k.
func seal(k key, payload []byte) []byte {
	form := byte(formPlain)
	if len(payload) >= compressFrom {
		if packed := s2.Encode(nil, payload); len(packed) < len(payload)-len(payload)/16 {
			form, payload = formCompressed, packed
		}
	}
	value := make([]byte, headerSize+len(payload))
	value[4] = form
	copy(value[headerSize:], payload)
	binary.BigEndian.PutUint32(value, checksum(k, value[4:]))
	return value
}

// payloadSize checks value, and returns the size of its payload.
func payloadSize(k key, value []byte) (int, error) {
	if len(value) < headerSize || binary.BigEndian.Uint32(value) != checksum(k, value[4:]) {
		return 0, ErrDamaged
	}
	if value[4] == formPlain {
		return len(value) - headerSize, nil
	}
	size, err := s2.DecodedLen(value[headerSize:])
	if err != nil || size > maxPayload || value[4] != formCompressed {
		return 0, ErrDamaged
	}
	return size, nil
}

// unseal returns the payload of value, which shares memory with value or with *scratch.
func unseal(k key, value []byte, scratch *[]byte) ([]byte, error) {
	if _, err := payloadSize(k, value); err != nil {
		return nil, err
	}
	payload := value[headerSize:]
	if value[4] == formPlain {
		return payload, nil
	}
	payload, err := s2.Decode((*scratch)[:cap(*scratch)], payload)
	if err != nil {
		return nil, ErrDamaged
	}
	*scratch = payload
	return payload, nil
}

// fields is a payload of varints and length-prefixed strings.
type fields []byte

func (f fields) number(n int64) fields { return binary.AppendVarint(f, n) }

func (f fields) text(s string) fields { return append(f.number(int64(len(s))), s...) }

// A fieldReader reads what [fields] wrote. After the first fault it returns zeros.
type fieldReader struct {
	data []byte
	at   int
	err  error
}

func (r *fieldReader) rest() []byte { return r.data[r.at:] }

func (r *fieldReader) fail() { r.at, r.err = len(r.data), ErrDamaged }

func (r *fieldReader) number() int64 {
	n, size := binary.Varint(r.rest())
	if size <= 0 {
		r.fail()
		return 0
	}
	r.at += size
	return n
}

func (r *fieldReader) bytes() []byte {
	n := r.number()
	if n < 0 || n > int64(len(r.rest())) {
		r.fail()
		return nil
	}
	b := r.rest()[:n]
	r.at += len(b)
	return b
}

func (r *fieldReader) text() string { return string(r.bytes()) }

package storage

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/pkg/contract"
)

// FuzzDecoders gives every decoder bytes that no encoder wrote.
func FuzzDecoders(f *testing.F) {
	f.Add([]byte(new(head).encode()))
	f.Add(must(encodeMessage(&contract.Message{ID: "m", Thinking: "t"})))
	f.Add([]byte(Span{1, 2, 3, 4, 5}.key()))
	f.Add([]byte("\x00\x00\x00\x01\x00\x00\x00\x05k12345"))
	f.Add([]byte("\x01\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var h, again head
		if h.decode(data) == nil && (again.decode(h.encode()) != nil || again != h) {
			t.Errorf("%+v became %+v", h, again)
		}
		if r, err := parseRecord(data); err == nil {
			_, _ = r.message()
			equal(t, "JSON", must(parseRecord(r.encode())).appendJSON(nil), r.appendJSON(nil))
		}
		_ = new(group).decode(data)
		_, _ = parseSpan(data)
		_, _ = readRecord(bytes.NewReader(data))
		k := key{kindRow}.bytes(data...)
		new(reachable).ownerOf(k)
		listedID(k)
		// With a correct checksum, the bytes reach the decompressor.
		sum := checksum(k, data)
		_, _ = unseal(k, append([]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}, data...), new([]byte))
	})
}

func FuzzSeal(f *testing.F) {
	f.Add([]byte("short"), uint(3))
	f.Add(bytes.Repeat([]byte("long"), 200), uint(99))
	f.Fuzz(func(t *testing.T, payload []byte, bit uint) {
		value := seal(key("k"), payload)
		equal(t, "whole", bytes.Equal(must(unseal(key("k"), value, new([]byte))), payload), true)
		_, err := unseal(key("x"), value, new([]byte))
		equal(t, "refused under another key", err != nil, true)
		value[bit/8%uint(len(value))] ^= 1 << (bit % 8)
		_, err = unseal(key("k"), value, new([]byte))
		equal(t, "refused with a bit flipped", err != nil, true)
	})
}

// fill gives every field of a struct a value, so that the encoders cannot overlook a new one.
func fill(v reflect.Value, text string, n int64) {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(must(json.Marshal([]any{text, n})))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), text+v.Type().Field(i).Name, n+int64(i))
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text, n)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text, n)
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(float64(n) / 8)
	default:
		v.SetInt(n)
	}
}

// FuzzRoundTrip holds the records and the quick JSON to what encoding/json does.
func FuzzRoundTrip(f *testing.F) {
	f.Add("", int64(0))
	f.Add("<a href=\"x\">\\\n\x00\u2028中😀", int64(1767323045678))
	f.Add("\xff\xed\xa0\x80", int64(-1001))
	f.Fuzz(func(t *testing.T, text string, n int64) {
		var m contract.Message
		var h, stored head
		fill(reflect.ValueOf(&m).Elem(), text, n)
		fill(reflect.ValueOf(&h.Session).Elem(), text, n%(1<<45))
		for _, m := range []contract.Message{m, {Content: text}} {
			r := must(parseRecord(must(encodeMessage(&m))))
			equal(t, "message JSON", decode[any](t, r.appendJSON(nil)), decode[any](t, must(json.Marshal(m))))
			if utf8.ValidString(text) {
				equal(t, "message", must(r.message()), m)
			}
		}
		check(t, h.encodeTraits())
		sessions := []contract.Session{h.Session, {}}
		listing := Listing{found: []*listItem{h.item(string(h.encode())), stored.item(string(stored.encode()))}}
		statuses := []contract.Status{h.Status, ""}
		listing.Adjust = func(s *contract.Session) { s.Status, statuses = statuses[0], statuses[1:] }
		equal(t, "session JSON", decode[any](t, listing.AppendSessionsJSON(nil)), decode[any](t, must(json.Marshal(sessions))))
		h.Status = contract.StatusIdle
		check(t, stored.decode(h.encode()))
		equal(t, "traits", stored.traits, h.traits)
		stored.Traits = h.Traits
		equal(t, "session", stored.Session, h.Session)
	})
}

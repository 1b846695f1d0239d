package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// FuzzRequest holds the parser to encoding/json's idea of JSON, and checks that whatever
// it makes of a frame can be answered.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"id":1,"method":"m","params":{"session":{"id":"a","title":"","mode":"","createdAt":"2026-01-02T03:04:05Z",` +
		`"updatedAt":"2026-01-02T03:04:05+01:00"},"messages":[{"id":"","role":"","content":"\ud800","createdAt":"","toolArgs":[{}]}]}}`))
	f.Add([]byte(`{"params":{"messages":[[],null]},"id":"\u0000","method":"m","id":-0e1}`))
	f.Add([]byte("{\"id\":\"\xff\""))
	shape := shapeOf(reflect.TypeFor[contract.ImportParams]())
	f.Fuzz(func(t *testing.T, frame []byte) {
		r, refusal := parseRequest(frame)
		if refusal == nil {
			if !json.Valid(frame) {
				t.Fatal("accepted what is not JSON")
			}
			var params contract.ImportParams
			if err := decodeParams(r.params, shape, &params); err == nil {
				if echo, err := plainjson.Append(nil, params); err != nil || !utf8.Valid(echo) {
					t.Fatalf("accepted what cannot be sent back: %v", err)
				}
				return
			} else if !errors.As(err, &refusal) {
				t.Fatalf("blamed the host for a caller's mistake: %v", err)
			}
		}
		if reply := errorFrame(r.id, refusal); !json.Valid(reply) || !utf8.Valid(reply) {
			t.Fatalf("the refusal is not JSON: %q", reply)
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("\uFEFFa\r\n\n  \n b c \nlast"))
	f.Add(append(bytes.Repeat([]byte("x"), lineBuffer-1), "\r\ny\n"...))
	f.Fuzz(func(t *testing.T, input []byte) {
		conn := Lines(iotest.HalfReader(bytes.NewReader(input)), io.Discard)
		for line := range bytes.Lines(input) {
			want := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
			if len(want) == 0 {
				continue
			}
			if got, err := conn.ReadFrame(); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		if got, err := conn.ReadFrame(); !errors.Is(err, io.EOF) {
			t.Fatalf("got %q, %v after the end", got, err)
		}
	})
}

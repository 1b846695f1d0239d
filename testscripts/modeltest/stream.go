package modeltest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// longCall is the size in bytes of arguments that take a model longer to write than a client waits.
const longCall = 16 << 10

// object is a JSON object that is only ever written.
type object = map[string]any

// An encoder writes one reply in a protocol's events.
type encoder interface {
	text(chunk string)
	think(chunk string)
	call(name, args string)
	fail(message string)
	finish()
}

// A stream is one reply on its way out.
type stream struct {
	server  *Server
	w       http.ResponseWriter
	request Request
	reply   *reply
	number  int // among the server's streams, from 1
	written int // bytes of text, reasoning and arguments
}

func (s *stream) play(ctx context.Context, p protocol) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.flush()
	enc := p.open(s)
	for _, step := range s.reply.steps {
		if !s.step(ctx, enc, step) {
			return
		}
	}
	enc.finish()
}

// step plays one line, and reports whether the stream goes on.
func (s *stream) step(ctx context.Context, enc encoder, step step) bool {
	s.written += len(step.text)
	switch step.verb {
	case "text":
		enc.text(step.text)
	case "think":
		enc.think(step.text)
	case "call":
		if len(step.text) > longCall && slices.Contains(s.request.buffered, step.name) {
			<-ctx.Done()
			return false
		}
		enc.call(step.name, step.text)
	case "raw":
		s.data(step.text)
	case "words":
		return s.words(ctx, enc, step)
	case "hold":
		return s.server.hold(ctx, step.name) == nil
	case "pause":
		return waitUntil(ctx, time.Now().Add(step.delay))
	case "fail":
		enc.fail(step.text)
		return false
	case "silence":
		<-ctx.Done()
		return false
	case "drop":
		panic(http.ErrAbortHandler)
	case "cut":
		return false
	}
	return true
}

func (s *stream) words(ctx context.Context, enc encoder, step step) bool {
	start := time.Now()
	for i := 1; i <= step.count; i++ {
		word := fmt.Sprintf("word%d ", i)
		if i%40 == 0 {
			word += "\n\n"
		}
		s.written += len(word)
		enc.text(word)
		if !waitUntil(ctx, start.Add(time.Duration(i)*step.delay)) {
			return false
		}
	}
	return true
}

func waitUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-time.After(time.Until(t)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (s *stream) usage() usage {
	if s.reply.usage != nil {
		return *s.reply.usage
	}
	return usage{input: s.request.Tokens(), output: s.written/4 + 1}
}

func (s *stream) newCallID(prefix string) (id string) {
	s.server.update(func() {
		s.server.calls++
		id = fmt.Sprintf("%s_%04d", prefix, s.server.calls)
	})
	return id
}

func (s *stream) named(kind string, fields object) {
	fields["type"] = kind
	fmt.Fprintf(s.w, "event: %s\n", kind)
	s.event(fields)
}

func (s *stream) event(value any) {
	data, _ := json.Marshal(value)
	s.data(string(data))
}

func (s *stream) data(data string) {
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	s.flush()
}

// flush ignores errors, since a client that has left also ends the request's context.
func (s *stream) flush() { _ = http.NewResponseController(s.w).Flush() }

// halves splits arguments in two, as a stream would.
func halves(args string) (string, string) {
	runes := []rune(args)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func isObject(text []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(text, &fields) == nil && fields != nil
}

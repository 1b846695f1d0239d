// Package rpc serves a table of typed methods as JSON-RPC 2.0 over a [contract.Conn].
//
// It owns the rules that hold for every method: framing, the handshake, the limits,
// the checking of params, and the shape of errors. A handler refuses a call with a
// [*contract.Error]; any other error, and a panic, reach the caller as INTERNAL.
package rpc

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A Table maps method names to handlers. The zero value is empty and ready to use.
// It must not change once it is being served.
type Table struct {
	methods map[string]*method
}

// An Option says how a method differs from the ordinary.
type Option uint8

const (
	// Waits marks a call that may wait for an approval, a command or a model. Such calls
	// have room of their own, and their context ends with the connection's input.
	// Any other call runs to its end.
	Waits Option = 1 << iota
	// Secret marks a call that returns a secret, and so is refused to renderers.
	Secret
	// InOrder marks a quick call that ends before the connection's next request is read.
	InOrder
)

type method struct {
	options Option
	// call decodes params, and appends the JSON of the result to reply.
	call func(ctx context.Context, params, reply []byte) ([]byte, error)
}

func (m *method) is(option Option) bool { return m.options&option != 0 }

// Handle adds a method to the table. It panics if the name is taken.
func Handle[P, R any](t *Table, name contract.Method[P, R], fn func(context.Context, P) (R, error), options ...Option) {
	HandleJSON(t, name, func(ctx context.Context, params P, reply []byte) ([]byte, error) {
		result, err := fn(ctx, params)
		if err != nil {
			return nil, err
		}
		return plainjson.Append(reply, result)
	}, options...)
}

// HandleJSON is [Handle] for a method with large results, which appends the JSON of an R
// to reply itself. That JSON is sent unchecked.
func HandleJSON[P, R any](t *Table, name contract.Method[P, R], fn func(ctx context.Context, params P, reply []byte) ([]byte, error), options ...Option) {
	if t.methods[string(name)] != nil {
		panic("rpc: two handlers for " + string(name))
	}
	shape := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[P]()) })
	m := &method{call: func(ctx context.Context, raw, reply []byte) ([]byte, error) {
		var params P
		if err := decodeParams(raw, shape(), &params); err != nil {
			return nil, err
		}
		return fn(ctx, params, reply)
	}}
	for _, option := range options {
		m.options |= option
	}
	if t.methods == nil {
		t.methods = map[string]*method{}
	}
	t.methods[string(name)] = m
}

// Names lists the methods in alphabetical order.
func (t *Table) Names() []string { return slices.Sorted(maps.Keys(t.methods)) }

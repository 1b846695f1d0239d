package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/pkg/contract"
)

const (
	// MaxDepth is how deep a request may nest. JSON libraries stop at 10,000 levels, and
	// what is stored comes back a few levels deeper than it arrived.
	MaxDepth = 9900
	// maxName is the size in bytes of the longest id or method name, which replies repeat.
	maxName = 1024

	codeParse          = -32700
	codeMethodNotFound = -32601
)

var errTooDeep = errors.New("too deep")

// A request is a frame taken apart. Its id and params are JSON, and nil when absent or null.
type request struct {
	id     []byte
	method string
	params []byte
}

// lenient reads half a surrogate pair, which JavaScript writes for a string that was cut,
// as U+FFFD, and spares the decoder from remembering each object's names.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// newDecoder reads data in place.
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), lenient())
}

// parseRequest checks a frame's syntax and limits, and decodes nothing but the method's
// name. With a refusal, the request has the id to answer to, if there is one.
func parseRequest(frame []byte) (request, *contract.Error) {
	var r request
	if len(frame) > contract.MaxFrame {
		_ = r.scan(frame[:lineBuffer]) // for the id, if it comes early
		return r, contract.CodeTooLarge.Errorf("a request may take %d MiB: send less at once", contract.MaxFrame>>20)
	}
	if !utf8.Valid(frame) {
		return r, parseError("it is not UTF-8")
	}
	err := r.scan(frame)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// The library's own message would quote the frame, which may hold a key.
		return request{}, parseError(fmt.Sprintf("its JSON is broken or cut short at byte %d", syntax.ByteOffset))
	}
	switch {
	case errors.Is(err, errTooDeep):
		return r, contract.CodeTooLarge.Errorf("a request may nest %d levels deep: send a flatter value", MaxDepth)
	case err != nil:
		return request{}, parseError(err.Error())
	case r.method == "":
		return request{}, parseError("it has no method")
	}
	return r, nil
}

func parseError(why string) *contract.Error {
	return &contract.Error{Code: codeParse, Message: "not a JSON-RPC request: " + why}
}

func (r *request) scan(frame []byte) error {
	d := newDecoder(frame)
	if open, err := d.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '{' {
		return errors.New("it must be one object, and batches are not supported")
	}
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name, start := token.String(), d.InputOffset()
		if err := skip(d); err != nil {
			return err
		}
		if err := r.set(name, bytes.TrimLeft(frame[start:d.InputOffset()], ": \t\r\n")); err != nil {
			return err
		}
	}
	_, _ = d.ReadToken() // the brace that was peeked at
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the object")
	}
	return nil
}

func (r *request) set(name string, value jsontext.Value) error {
	kind := value.Kind()
	switch {
	case kind == 'n':
	case name == "params":
		r.params = value
	case name == "id":
		if kind != '"' && kind != '0' || len(value) > maxName {
			return errors.New("its id must be a short string or a number")
		}
		r.id = value.Clone()
	case name == "method":
		if len(value) > maxName || json.Unmarshal(value, &r.method) != nil {
			return errors.New("its method must be a short string")
		}
	}
	return nil
}

// skip reads past one value, and gives up as soon as it nests too deep.
func skip(d *jsontext.Decoder) error {
	for depth := d.StackDepth(); ; {
		if _, err := d.ReadToken(); err != nil {
			return err
		}
		if d.StackDepth() > MaxDepth {
			return errTooDeep
		}
		if d.StackDepth() <= depth {
			return nil
		}
	}
}

// Identify returns the id, as JSON, that a server would answer frame with, and the method
// that it names. The id is nil if there would be no reply, or one to no id.
func Identify(frame []byte) (id []byte, method string) {
	r, _ := parseRequest(frame)
	return r.id, r.method
}

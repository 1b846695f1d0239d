package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// ProtocolVersion is the version of the wire, and of the go-plugin handshake.
	ProtocolVersion = 9
	// MaxFrame is the size in bytes of the largest JSON-RPC message.
	MaxFrame = 64 << 20
	// MaxInFlight is how many calls one connection may have unanswered.
	MaxInFlight = 32
)

// A Caller sends one request and decodes its reply into result.
type Caller interface {
	Call(ctx context.Context, method string, params, result any) error
}

// A Method is the name of a host method with params P and result R.
//
// In P, a field tagged omitempty, omitzero or param:"optional" is optional, and any other is required.
type Method[P, R any] string

// Call calls the method and waits for its reply. A refusal by the host is an [*Error].
func (m Method[P, R]) Call(ctx context.Context, host Caller, params P) (R, error) {
	var result R
	err := host.Call(ctx, string(m), params, &result)
	return result, err
}

// String returns the method's name.
func (m Method[P, R]) String() string { return string(m) }

// An Event is the name of a JSON-RPC notification with params P.
type Event[P any] string

// Decode returns the params of n if n is this event and is well formed.
func (e Event[P]) Decode(n RawEvent) (params P, ok bool) {
	if n.Method != string(e) {
		return params, false
	}
	ok = len(n.Params) == 0 || json.Unmarshal(n.Params, &params) == nil
	return params, ok
}

// A RawEvent is an event as it arrived, not yet decoded.
type RawEvent struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}

// None is the params of a method or event that has none.
type None struct{}

// OK is the result of a method that reports only whether it took effect.
type OK struct {
	OK bool `json:"ok"`
}

// ByID names the thing that a method works on.
type ByID struct {
	ID string `json:"id"`
}

// BySession names the session that a method works in.
type BySession struct {
	SessionID string `json:"sessionId"`
}

// Nullable is a string that is null on the wire when it is empty.
type Nullable string

// MarshalJSON implements [json.Marshaler].
func (s Nullable) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

// Time is an instant in milliseconds since the Unix epoch. It is written as
// 2026-01-02T03:04:05.678Z, and read from any RFC 3339 time.
type Time int64

// TimeOf returns t to the millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Time returns t in UTC.
func (t Time) Time() time.Time { return time.UnixMilli(int64(t)).UTC() }

// String returns t as it is written on the wire.
func (t Time) String() string { return t.Time().Format("2006-01-02T15:04:05.000Z07:00") }

// MarshalText implements [encoding.TextMarshaler].
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return fmt.Errorf("%.40q is not an RFC 3339 time, such as 2026-01-02T03:04:05Z", text)
	}
	*t = TimeOf(parsed)
	return nil
}

// An Error is the host's refusal of a call. Its message is written for the user.
type Error struct {
	Code    int       `json:"code"`
	Message string    `json:"message"`
	Data    ErrorData `json:"data,omitzero"`
}

// ErrorData names the kind of an [Error].
type ErrorData struct {
	ErrorCode ErrorCode `json:"errorCode"`
}

func (e *Error) Error() string { return e.Message }

// An ErrorCode is a kind of refusal. Hosts may send codes that are not listed here.
type ErrorCode string

// The kinds of refusal that a client may want to act on.
const (
	CodeInternal         ErrorCode = "INTERNAL"
	CodeUnauthorized     ErrorCode = "UNAUTHORIZED"
	CodeShuttingDown     ErrorCode = "HOST_SHUTTING_DOWN"
	CodeOverloaded       ErrorCode = "HOST_OVERLOADED"
	CodeInvalidParams    ErrorCode = "INVALID_PARAMS"
	CodeNotFound         ErrorCode = "NOT_FOUND"
	CodeSessionNotFound  ErrorCode = "SESSION_NOT_FOUND"
	CodeConflict         ErrorCode = "CONFLICT"
	CodeAgentBusy        ErrorCode = "AGENT_BUSY"
	CodeProtocolMismatch ErrorCode = "PROTOCOL_MISMATCH"
	CodeTooLarge         ErrorCode = "TOO_LARGE"
	// CodeNoProvider means that no provider or no model is set up for a prompt.
	CodeNoProvider ErrorCode = "NO_PROVIDER"
	// CodeDiskFull means that nothing was saved, and that the call can be repeated.
	CodeDiskFull ErrorCode = "DISK_FULL"
	// CodeHostChanged means that the store changed hands during a call that is not safe to repeat.
	CodeHostChanged ErrorCode = "HOST_CHANGED"
)

// Errorf returns an error of this kind, with the number that the protocol gives it.
func (c ErrorCode) Errorf(format string, args ...any) *Error {
	return &Error{Code: c.number(), Message: fmt.Sprintf(format, args...), Data: ErrorData{c}}
}

func (c ErrorCode) number() int {
	switch c {
	case CodeOverloaded:
		return -32029
	case CodeUnauthorized, CodeShuttingDown:
		return 1001
	case CodeInvalidParams, CodeTooLarge, CodeNoProvider, "COMMAND_SHELL_INVALID":
		return 1002
	case CodeNotFound, CodeSessionNotFound:
		return 1007
	case CodeConflict, CodeAgentBusy:
		return 1008
	case CodeProtocolMismatch:
		return 1011
	}
	if strings.HasPrefix(string(c), "PLAN_") {
		return 1015
	}
	return 1000
}

// CodeOf returns the kind of err, or "" if it did not come from a host.
func CodeOf(err error) ErrorCode {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Data.ErrorCode
	}
	return ""
}

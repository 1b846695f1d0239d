package provider

import (
	"fmt"
	"strings"
	"time"
)

// An Error is a request's failure.
type Error struct {
	Kind Kind
	// Message names the cause and the way out. It never holds the key.
	Message string
	// Cause is the first part of Message.
	Cause string
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
	// Window is the context window in tokens, if an [Overflow] named it.
	Window int
	// Overloaded marks a [ServerFault] that usually lasts a minute or more.
	Overloaded bool

	// status and words are those of the server's own error, the words in lower case.
	status int
	words  string
}

func (e *Error) Error() string { return e.Message }

// A Kind is a cause of failure. It is the code of the failure in a transcript.
type Kind string

// The kinds of failure.
const (
	Misconfigured Kind = "PROVIDER_MISCONFIGURED"
	Unreachable   Kind = "PROVIDER_UNREACHABLE"
	KeyRefused    Kind = "PROVIDER_UNAUTHORIZED"
	Forbidden     Kind = "PROVIDER_FORBIDDEN"
	OutOfCredit   Kind = "PROVIDER_OUT_OF_CREDIT"
	RateLimited   Kind = "PROVIDER_RATE_LIMITED"
	ServerFault   Kind = "PROVIDER_ERROR"
	Refused       Kind = "PROVIDER_REFUSED"
	Filtered      Kind = "CONTENT_FILTERED"
	Cut           Kind = "STREAM_CUT"
	Silent        Kind = "STREAM_SILENT"
	Unfinished    Kind = "REPLY_UNFINISHED"
	CallAsText    Kind = "CALL_AS_TEXT"
	Overflow      Kind = "CONTEXT_OVERFLOW"
	// With the next four, the same request may succeed without what they name.
	ImagesRefused    Kind = "IMAGES_REFUSED"
	PDFsRefused      Kind = "PDFS_REFUSED"
	ToolsRefused     Kind = "TOOLS_REFUSED"
	ReasoningRefused Kind = "REASONING_REFUSED"
)

// fail makes an error whose first sentence is its cause.
func (e Endpoint) fail(kind Kind, format string, args ...any) *Error {
	message := e.redact(fmt.Sprintf(format, args...))
	cause, _, _ := strings.Cut(message, ". ")
	return &Error{Kind: kind, Message: message, Cause: strings.TrimSuffix(cause, ".")}
}

func (e Endpoint) cut() *Error {
	return e.fail(Cut, "The connection to %s was cut before the reply was complete. Retry to carry on.", e.Name)
}

// redact leaves alone the stand-in keys of local servers, such as "x", which are no secret
// and would be found inside every word.
func (e Endpoint) redact(text string) string {
	if key := strings.TrimSpace(e.Key); len(key) > 4 {
		return strings.ReplaceAll(text, key, "[key]")
	}
	return text
}

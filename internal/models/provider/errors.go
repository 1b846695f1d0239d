package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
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
}

func (e *Error) Error() string { return e.Message }

// A Kind is a cause of failure. It is the code of the failure in a transcript.
type Kind string

// The kinds of failure.
const (
	Misconfigured Kind = "PROVIDER_MISCONFIGURED"
	Unreachable   Kind = "PROVIDER_UNREACHABLE"
	KeyRefused    Kind = "PROVIDER_UNAUTHORIZED"
	OutOfCredit   Kind = "PROVIDER_OUT_OF_CREDIT"
	RateLimited   Kind = "PROVIDER_RATE_LIMITED"
	ServerFault   Kind = "PROVIDER_ERROR"
	Refused       Kind = "PROVIDER_REFUSED"
	Filtered      Kind = "CONTENT_FILTERED"
	Cut           Kind = "STREAM_CUT"
	Silent        Kind = "STREAM_SILENT"
	Overflow      Kind = "CONTEXT_OVERFLOW"
	// With the next three, the same request may succeed without what they name.
	ImagesRefused    Kind = "IMAGES_REFUSED"
	ToolsRefused     Kind = "TOOLS_REFUSED"
	ReasoningRefused Kind = "REASONING_REFUSED"
)

// fail makes an error whose first sentence is its cause.
func (e Endpoint) fail(kind Kind, format string, args ...any) *Error {
	message := e.redact(fmt.Sprintf(format, args...))
	cause, _, _ := strings.Cut(message, ". ")
	return &Error{Kind: kind, Message: message, Cause: strings.TrimSuffix(cause, ".")}
}

// redact leaves alone the stand-in keys of local servers, such as "x", which are no secret
// and would be found inside every word.
func (e Endpoint) redact(text string) string {
	if key := strings.TrimSpace(e.Key); len(key) > 4 {
		return strings.ReplaceAll(text, key, "[key]")
	}
	return text
}

// A complaint is an error as servers write it: bare, or under "error".
type complaint struct {
	Message string
	Detail  string
	Type    string
	Code    any
	Window  int `json:"n_ctx"`
	Details []struct{ RetryDelay string }
}

// parseComplaint reports whether body says that it is an error, or has one that is not null.
func parseComplaint(body []byte) (c complaint, wrapped bool) {
	var envelope struct {
		Type     string
		Error    *json.RawMessage
		Response struct{ Error *json.RawMessage }
	}
	_ = json.Unmarshal(body, &envelope) // what is not JSON is the message itself
	wrapped = envelope.Type == "error"
	if inner := cmp.Or(envelope.Error, envelope.Response.Error); inner != nil {
		body, wrapped = *inner, true
	}
	_ = json.Unmarshal(body, &c) // the fields that do fit are still filled in
	if c.Message = cmp.Or(c.Message, c.Detail); c.Message == "" && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		c.Message = strings.Trim(string(body), `"`)
	}
	return c, wrapped
}

// status guesses the HTTP status of an error that came inside a stream.
func (c complaint) status() int {
	if code, ok := c.Code.(float64); ok && code >= 400 && code < 600 {
		return int(code)
	}
	return cmp.Or(map[string]int{
		"rate_limit_error":      http.StatusTooManyRequests,
		"invalid_request_error": http.StatusBadRequest,
		"authentication_error":  http.StatusUnauthorized,
	}[c.Type], http.StatusInternalServerError)
}

// These find, in an error's words, the causes that have no status of their own.
const (
	badKeyWords    = `api key not valid|api key expired|api_key_invalid`
	noCreditWords  = `insufficient_quota|credit balance|insufficient (balance|credits)`
	overflowWords  = `context[ _](length|size|window|limit)|(prompt|input) (is )?too long|input token count|maximum prompt length|exceeded model token limit|reduce the length|request_too_large`
	windowWords    = `(?:context (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens > |allowed \(|prompt length is )(\d+)`
	imageWords     = `image|multimodal|\bvision\b`
	toolWords      = `not support tools|support tool use|tool choice requires|tools param requires|(tool|function) calling is not (supported|enabled)`
	reasoningWords = `signature|reasoning summar|reasoning_content.*(unsupported|not permitted)|(unsupported|not permitted).*reasoning_content`
)

// refusal explains an error that the server sent.
func (e Endpoint) refusal(status int, header http.Header, c complaint) *Error {
	words := strings.ToLower(fmt.Sprint(c.Message, " ", c.Type, " ", c.Code))
	says := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(words) }
	explain := func(kind Kind, what, remedy string) *Error {
		err := e.fail(kind, "%s %s (%d%s)", e.Name, what, status, e.quote(c.Message))
		err.Cause, err.Message = err.Message, err.Message+". "+remedy
		err.RetryAfter = retryAfter(header, c)
		return err
	}
	switch {
	case e.Key == "" && status == http.StatusUnauthorized:
		return explain(KeyRefused, "wants an API key", "Give the provider one, then retry.")
	case status == http.StatusUnauthorized || status == http.StatusForbidden || says(badKeyWords):
		return explain(KeyRefused, "refused the API key", "Check the provider's key, then retry.")
	case status == http.StatusPaymentRequired || says(noCreditWords):
		return explain(OutOfCredit, "says that the account is out of credit", "Top it up or choose another provider, then retry.")
	case status == http.StatusTooManyRequests:
		return explain(RateLimited, "is limiting requests", "Retry later, or choose another model.")
	case status == http.StatusRequestEntityTooLarge || says(overflowWords):
		err := explain(Overflow, "says that the request exceeds the model's context window", "Send less, or choose a model with a larger window.")
		if match := regexp.MustCompile(windowWords).FindStringSubmatch(words); match != nil {
			err.Window, _ = strconv.Atoi(match[1])
		}
		err.Window = cmp.Or(c.Window, err.Window)
		return err
	case says(toolWords):
		return explain(ToolsRefused, "cannot give this model tools", "Choose another model.")
	case says(imageWords):
		return explain(ImagesRefused, "refused an image", "Choose another model.")
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return explain(ServerFault, "had a server error", "Retry in a moment.")
	case says(reasoningWords):
		return explain(ReasoningRefused, "refused the model's earlier reasoning", "Retry, or choose another model.")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return explain(Misconfigured, "has no such model or address", "Check the model's id and the provider's base URL, then retry.")
	}
	return explain(Refused, "refused the request", "Check the model and its thinking level, then retry.")
}

// quote returns a server's words as one short line after a colon, or nothing.
func (e Endpoint) quote(words string) string {
	words = strings.TrimSuffix(strings.Join(strings.Fields(e.redact(words)), " "), ".")
	if words == "" {
		return ""
	}
	return fmt.Sprintf(": %.400s", strings.ToValidUTF8(words, "?"))
}

func retryAfter(header http.Header, c complaint) time.Duration {
	waits := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	for _, detail := range c.Details {
		waits = append(waits, detail.RetryDelay)
	}
	for _, text := range waits {
		if wait, err := time.ParseDuration(text); err == nil {
			return wait
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

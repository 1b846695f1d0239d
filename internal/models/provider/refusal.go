package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// statusOverloaded is Anthropic's status for having no capacity.
const statusOverloaded = 529

// A complaint is an error as servers write it: bare, or under "error".
type complaint struct {
	Message string
	Detail  string
	Type    string
	Param   string
	Code    any
	Window  int `json:"n_ctx"`
	Details []struct{ RetryDelay string }
	// Metadata is OpenRouter's. Raw is the error of the server behind it.
	Metadata struct{ Raw json.RawMessage }
}

// parseComplaint reports whether body says that it is an error, or has one that is not null.
func parseComplaint(body []byte) (c complaint, wrapped bool) {
	type holder struct{ Error *json.RawMessage }
	var envelope struct {
		holder
		Type     string
		Response holder
		Choices  [1]holder
	}
	_ = json.Unmarshal(body, &envelope) // What is not JSON is the message itself.
	wrapped = envelope.Type == "error"
	if inner := cmp.Or(envelope.Error, envelope.Response.Error, envelope.Choices[0].Error); inner != nil {
		body, wrapped = *inner, true
	}
	_ = json.Unmarshal(body, &c) // The fields that do fit are still filled in.
	if c.Message = cmp.Or(c.Message, c.Detail); c.Message == "" && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		c.Message = strings.Trim(string(body), `"`)
	}
	if raw := []byte(c.Metadata.Raw); len(raw) > 0 && string(raw) != "null" && len(raw) < maxErrorBody {
		var quoted string
		if json.Unmarshal(raw, &quoted) == nil {
			raw = []byte(quoted)
		}
		if upstream, _ := parseComplaint(raw); upstream.Message != "" {
			upstream.Code = cmp.Or(c.Code, upstream.Code)
			c = upstream
		}
	}
	return c, wrapped
}

// status guesses the HTTP status of an error that came inside a stream.
func (c complaint) status() int {
	if code, ok := c.Code.(float64); ok && code >= 400 && code < 600 {
		return int(code)
	}
	statuses := map[string]int{
		"rate_limit_error":      http.StatusTooManyRequests,
		"rate_limit_exceeded":   http.StatusTooManyRequests,
		"invalid_request_error": http.StatusBadRequest,
		"invalid_prompt":        http.StatusBadRequest,
		"authentication_error":  http.StatusUnauthorized,
		"overloaded_error":      statusOverloaded,
	}
	return cmp.Or(statuses[fmt.Sprint(c.Code)], statuses[c.Type], http.StatusInternalServerError)
}

// These find, in an error's words, the causes that have no status of their own.
const (
	badKeyWords    = `api key not valid|api key expired|api_key_invalid|(invalid|incorrect|missing|leaked|revoked)[ _]api[ _-]?key|api key (is|was) (invalid|missing|reported)|unregistered callers`
	noCreditWords  = `insufficient_quota|credit balance|insufficient (balance|credits)`
	noModelWords   = `model_not_found|model\W*(was |is )?(not found|does not exist)|(unknown|invalid|no such) model|not a valid model`
	tooLargeWords  = `request too large`
	overflowWords  = `context[ _](length|size|window|limit)|(prompt|input) (is )?too long|input token count|maximum prompt length|exceeded model token limit|reduce the length|request_too_large`
	windowWords    = `(?:context (?:length|size|window)(?: is| of)?(?: only)? \(?|tokens > |allowed \(|prompt length is |\): limit )(\d+)`
	outputWords    = `max_?(completion_|output_?)?tokens`
	pdfWords       = `\bpdfs?\b|file_data|input_file|file (content|input)`
	imageWords     = `\bimage|_image|multimodal|\bvision\b`
	toolWords      = `not support tools|support tool use|tool choice requires|tools param requires|(tool|function) calling is not (supported|enabled)`
	reasoningWords = `signature|thinking. blocks in the latest assistant message|encrypted.content|required .reasoning. item|type .reasoning. was provided`
)

// refusal explains an error that the server sent.
func (x *exchange) refusal(status int, header http.Header, c complaint) *Error {
	words := strings.ToLower(fmt.Sprint(c.Message, " ", c.Type, " ", c.Param, " ", c.Code))
	if len(x.request.Model) > 2 { // A name such as llama3.2-vision says nothing about the cause.
		words = regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(strings.ToLower(x.request.Model))+`($|[^\w-])`).ReplaceAllString(words, "$1$2")
	}
	kind, what, remedy := x.diagnose(status, words)
	err := x.fail(kind, "%s %s (%d%s)", x.Name, what, status, x.quote(c.Message))
	err.Cause, err.Message = err.Message, err.Message+". "+remedy
	err.RetryAfter, err.Overloaded, err.status, err.words = retryAfter(header, c), status == statusOverloaded, status, words
	if kind == Overflow {
		if match := regexp.MustCompile(windowWords).FindStringSubmatch(words); match != nil {
			err.Window, _ = strconv.Atoi(match[1])
		}
		err.Window = cmp.Or(c.Window, err.Window)
	}
	return err
}

// diagnose returns an error's kind, what the server did, and the way out.
func (x *exchange) diagnose(status int, words string) (kind Kind, what, remedy string) {
	says := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(words) }
	switch badKey := status == http.StatusUnauthorized || says(badKeyWords); {
	case badKey && x.Key == "":
		return KeyRefused, "wants an API key", "Give the provider one, then retry."
	case badKey:
		return KeyRefused, "refused the API key", "Check the provider's key, then retry."
	case status == http.StatusPaymentRequired || says(noCreditWords):
		return OutOfCredit, "says that the account is out of credit", "Top it up or choose another provider, then retry."
	case status == http.StatusForbidden:
		return Forbidden, "denied access", "Check what the account may use, and from where, or choose another model."
	case says(tooLargeWords):
		return Overflow, "says that the request is larger than the account may send", "Send less, or raise the account's limit."
	case status == http.StatusTooManyRequests:
		return RateLimited, "is limiting requests", "Retry later, or choose another model."
	case status == http.StatusRequestEntityTooLarge || says(overflowWords):
		return Overflow, "says that the request exceeds the model's context window", "Send less, or choose a model with a larger window."
	case says(noModelWords) && x.request.Model != "":
		return Misconfigured, fmt.Sprintf("has no such model as %.80q at %s", x.request.Model, x.address), "Choose another with /model, then retry."
	case says(toolWords):
		return ToolsRefused, "cannot give this model tools", "Choose another model."
	case says(pdfWords) && slices.ContainsFunc(x.request.Messages, hasPDFs):
		return PDFsRefused, "refused a PDF", "Choose another model."
	case says(imageWords) && slices.ContainsFunc(x.request.Messages, hasImages):
		return ImagesRefused, "refused an image", "Choose another model."
	case status == statusOverloaded:
		return ServerFault, "is overloaded", "Retry later, or choose another model."
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return ServerFault, "had a server error", "Retry in a moment."
	case says(reasoningWords):
		return ReasoningRefused, "refused the model's earlier reasoning", "Retry, or choose another model."
	case says(outputWords):
		return Refused, "refused the output limit", "Change it under Model limits in /settings, then retry."
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return Misconfigured, "has no such model or address at " + x.address, "Check the model's id, the provider's base URL and the API style in /settings, then retry."
	}
	return Refused, "refused the request", "Check the model and its thinking level, then retry."
}

func hasPDFs(m Message) bool { return len(m.PDFs) > 0 }

func hasImages(m Message) bool {
	return len(m.Images) > 0 || slices.ContainsFunc(m.Calls, func(c Call) bool { return len(c.Images) > 0 })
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

package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	// The SDKs fill gaps from the environment, so they are given a made-up address and key,
	// and an exchange puts in the real ones.
	standInHost = "provider.invalid"
	standInURL  = "http://" + standInHost + "/"
	standInKey  = "none"

	maxLine      = 16 << 20
	maxErrorBody = 64 << 10
	// linger is how long to wait for a finished response to end, so that its connection is used again.
	linger = 250 * time.Millisecond
)

// errLingering ends a response that the server leaves open after its last event.
var errLingering = errors.New("the stream is over")

var lastEvent = regexp.MustCompile(`^(data: ?\[DONE\]|event: ?(message_stop|response\.(completed|incomplete)))\s*$`)

// An exchange is one request and its response. It stands between an SDK and the network,
// where it sees what the SDKs hide: an error's own words, silence, and how a stream ended.
type exchange struct {
	Endpoint
	transport http.RoundTripper
	// filter sees the data of each event, and returns what the SDK is to read.
	filter func(data []byte) []byte

	// abort ends the request's context with the cause to report.
	abort    context.CancelCauseFunc
	watchdog *time.Timer
}

// begin returns an exchange, and a context that ends with an [*Error] if it fails.
func (c *Client) begin(ctx context.Context, e Endpoint) (context.Context, *exchange) {
	e.Key, e.Patience = strings.TrimSpace(e.Key), cmp.Or(e.Patience, 3*time.Minute)
	x := &exchange{Endpoint: e, transport: cmp.Or(c.Transport, http.DefaultTransport)}
	ctx, x.abort = context.WithCancelCause(ctx)
	x.watchdog = time.AfterFunc(e.Patience, func() {
		x.abort(e.fail(Silent, "%s sent nothing for %v. Check that it is working, then retry.", e.Name, e.Patience))
	})
	return ctx, x
}

func (x *exchange) end() {
	x.watchdog.Stop()
	x.abort(nil)
}

func (x *exchange) client() *http.Client { return &http.Client{Transport: x} }

// RoundTrip sends an SDK's request, and returns only a response that is a stream.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := x.send(r)
	if err != nil {
		x.abort(err)
		return nil, err
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxLine)
	response.Body = &eventReader{exchange: x, Closer: response.Body, lines: lines}
	return response, nil
}

// send tries each root until one knows the path. Its error is that of the likeliest root.
func (x *exchange) send(r *http.Request) (*http.Response, error) {
	if r.URL.Host != standInHost {
		return nil, x.fail(Misconfigured, "%s does not serve this model. Choose another one.", x.Name)
	}
	if strings.ContainsFunc(x.Key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return nil, x.fail(KeyRefused, "The API key of %s has a line break or another stray character. Enter it again.", x.Name)
	}
	roots, err := x.roots()
	for _, root := range roots {
		response, failure := x.sendTo(root, r)
		if failure == nil {
			return response, nil
		}
		if failure.Kind != Misconfigured {
			return nil, failure
		}
		if err == nil {
			err = failure
		}
		if r.GetBody != nil {
			r = r.Clone(r.Context())
			r.Body, _ = r.GetBody() // a reader of bytes in memory
		} else if r.Body != nil {
			break
		}
	}
	return nil, err
}

func (x *exchange) sendTo(root *url.URL, r *http.Request) (*http.Response, *Error) {
	target := *root
	target.User, target.Path = nil, root.Path+r.URL.Path
	target.RawQuery = strings.Trim(root.RawQuery+"&"+r.URL.RawQuery, "&")
	r = r.Clone(r.Context())
	r.URL, r.Host, r.Header = &target, "", x.header()
	if password, ok := root.User.Password(); ok && r.Header.Get("Authorization") == "" {
		r.SetBasicAuth(root.User.Username(), password)
	}
	response, err := x.transport.RoundTrip(r)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "read" || op.Op == "write") || errors.Is(err, io.EOF) {
			return nil, x.cut()
		}
		return nil, x.fail(Unreachable, "Cannot reach %s at %s://%s (%v). Check that it is running and that the address is right, then retry.",
			x.Name, root.Scheme, root.Host, err)
	}
	x.watchdog.Reset(x.Patience)
	if response.StatusCode == http.StatusOK && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusBadRequest {
		answer := "a web page"
		if to, err := response.Location(); err == nil {
			answer = "a redirect to " + to.Scheme + "://" + to.Host + to.Path
		}
		return nil, x.fail(Misconfigured, "%s answered with %s. Set the provider's base URL to its API's address, then retry.", x.Name, answer)
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough without it
	c, _ := parseComplaint(body)
	return nil, x.refusal(response.StatusCode, response.Header, c)
}

func (x *exchange) header() http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"berth"}}
	name, value := "Authorization", "Bearer "+x.Key
	switch x.Protocol {
	case contract.ProtocolAnthropic:
		header.Set("Anthropic-Version", "2023-06-01")
		name, value = "X-Api-Key", x.Key
	case contract.ProtocolGemini:
		name, value = "X-Goog-Api-Key", x.Key
	}
	if x.Key != "" {
		header.Set(name, value)
	}
	return header
}

func (x *exchange) cut() *Error {
	return x.fail(Cut, "The connection to %s was cut before the reply was complete. Retry to carry on.", x.Name)
}

// An eventReader passes server-sent events on, a line at a time. It ends quietly however
// the stream ends: the exchange has the cause, and one SDK would print it.
type eventReader struct {
	*exchange
	io.Closer
	lines   *bufio.Scanner
	pending bytes.Buffer
	over    bool
}

func (r *eventReader) Read(p []byte) (int, error) {
	for r.pending.Len() == 0 {
		if !r.lines.Scan() {
			return 0, io.EOF
		}
		if r.over = r.over || lastEvent.Match(r.lines.Bytes()); r.over {
			r.watchdog.Stop()
			r.watchdog = time.AfterFunc(linger, func() { r.abort(errLingering) })
		} else {
			r.watchdog.Reset(r.Patience)
		}
		if err := r.take(r.lines.Bytes()); err != nil {
			r.abort(err)
			return 0, io.EOF
		}
	}
	return r.pending.Read(p)
}

func (r *eventReader) take(line []byte) error {
	field, data, _ := bytes.Cut(line, []byte(":"))
	if bytes.HasPrefix(line, []byte("{")) {
		field, data = nil, line
	}
	data = bytes.TrimSpace(data)
	if named := string(field) == "error"; named || bytes.Contains(data, []byte(`"error"`)) {
		if c, wrapped := parseComplaint(data); named || wrapped {
			return r.refusal(c.status(), nil, c)
		}
	}
	// Each event is ended here, and comments are dropped: the SDKs take the blank line
	// after a keep-alive comment for an event with no data.
	switch string(field) {
	case "event":
		r.pending.Write(line)
		r.pending.WriteString("\n")
	case "data":
		if len(data) > 0 {
			r.pending.WriteString("data: ")
			r.pending.Write(r.filter(data))
			r.pending.WriteString("\n\n")
		}
	}
	return nil
}

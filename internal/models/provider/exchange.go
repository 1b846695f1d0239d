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
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

const (
	maxLine      = 16 << 20
	maxErrorBody = 64 << 10
	// linger is how long to wait for a finished response to end, so that its connection is used again.
	linger = 250 * time.Millisecond
)

// An exchange is one request and its response. It ends if the server stays silent.
type exchange struct {
	Endpoint
	transport http.RoundTripper
	// request and address are what was asked for, and where. They explain errors.
	request Request
	address string

	ctx      context.Context
	abort    context.CancelCauseFunc
	watchdog *time.Timer
}

func (c *Client) begin(ctx context.Context, e Endpoint) *exchange {
	e.Key, e.Patience = strings.TrimSpace(e.Key), cmp.Or(e.Patience, 3*time.Minute)
	x := &exchange{Endpoint: e, transport: cmp.Or(c.Transport, http.DefaultTransport)}
	x.ctx, x.abort = context.WithCancelCause(ctx)
	x.watchdog = time.AfterFunc(e.Patience, func() {
		x.abort(e.fail(Silent, "%s sent nothing for %v. Check that it is working, then retry.", e.Name, e.Patience))
	})
	return x
}

func (x *exchange) end() {
	x.watchdog.Stop()
	x.abort(nil)
}

// send tries each root until one knows the path, and returns the body of the response. Its
// error is that of the likeliest root.
func (x *exchange) send(method, path string, body []byte) (io.ReadCloser, error) {
	if strings.ContainsFunc(x.Key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return nil, x.fail(KeyRefused, "The API key of %s has a line break or another stray character. Enter it again.", x.Name)
	}
	roots, err := x.roots()
	for _, root := range roots {
		response, failure := x.sendTo(root, method, path, body)
		switch {
		case failure == nil:
			return response, nil
		case x.ctx.Err() != nil:
			return nil, context.Cause(x.ctx)
		case failure.Kind != Misconfigured:
			return nil, failure
		case err == nil:
			err = failure
		}
	}
	return nil, err
}

func (x *exchange) sendTo(root *url.URL, method, path string, body []byte) (io.ReadCloser, *Error) {
	path, query, _ := strings.Cut(path, "?")
	target := url.URL{Scheme: root.Scheme, Host: root.Host, Path: root.Path + "/" + path}
	x.address, target.RawQuery = target.String(), strings.Trim(root.RawQuery+"&"+query, "&")
	r, err := http.NewRequestWithContext(x.ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, x.fail(Misconfigured, "The base URL of %s is not a web address. Write it like http://localhost:8080.", x.Name)
	}
	r.Header = x.header()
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
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusBadRequest {
		answer := "a web page"
		if to, err := response.Location(); err == nil {
			answer = "a redirect to " + to.Scheme + "://" + to.Host + to.Path
		}
		return nil, x.fail(Misconfigured, "%s answered with %s. Set the provider's base URL to its API's address, then retry.", x.Name, answer)
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // The status says enough without it.
	c, _ := parseComplaint(text)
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

// readEvents gives the data of each server-sent event to take, until the last. It is for the
// caller to tell whether a stream that has simply ended was complete.
//
// Each data line is an event, since some servers leave out the blank lines between them.
func (x *exchange) readEvents(body io.Reader, take func(data []byte) (last bool, err error)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLine)
	var bare []byte // Gemini reports a failure in mid-stream as bare JSON, over many lines.
	for lines.Scan() {
		x.watchdog.Reset(x.Patience)
		line := lines.Bytes()
		if (bare != nil || bytes.HasPrefix(line, []byte("{"))) && len(bare) < maxErrorBody {
			bare = append(bare, line...)
		}
		field, data, _ := bytes.Cut(line, []byte(":"))
		data = bytes.TrimSpace(data)
		if named := string(field) == "error"; named || string(field) == "data" && bytes.Contains(data, []byte(`"error"`)) {
			if c, wrapped := parseComplaint(data); named || wrapped {
				return x.refusal(c.status(), nil, c)
			}
		}
		if string(field) != "data" || len(data) == 0 {
			continue
		}
		if last, err := take(data); err != nil {
			return cmp.Or(context.Cause(x.ctx), error(x.cut()))
		} else if last {
			x.drain(body)
			return nil
		}
	}
	if c, wrapped := parseComplaint(bare); wrapped {
		return x.refusal(c.status(), nil, c)
	}
	return context.Cause(x.ctx)
}

// drain waits a moment for the end of a response whose last event has come.
func (x *exchange) drain(body io.Reader) {
	x.watchdog.Reset(linger)
	_, _ = io.Copy(io.Discard, body) // Only the connection's reuse depends on it.
}

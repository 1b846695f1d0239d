package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func (c *Conn) openHTTP() (sdk.Transport, error) {
	endpoint, err := url.Parse(c.Server.URL)
	if err != nil {
		return nil, err
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	c.workers.Go(func() {
		<-c.Done()
		base.CloseIdleConnections()
	})
	client := &http.Client{Transport: &carrier{conn: c, origin: endpoint, base: base}}
	if c.Server.SSE {
		return &sdk.SSEClientTransport{Endpoint: c.Server.URL, HTTPClient: client}, nil
	}
	handler, err := c.Logins.handler(c.life, c.Server)
	return &sdk.StreamableClientTransport{Endpoint: c.Server.URL, HTTPClient: client, OAuthHandler: handler}, err
}

// A carrier makes a connection's requests. It adds the user's headers, and lets neither them nor
// a token go anywhere but to the server.
type carrier struct {
	conn   *Conn
	origin *url.URL
	base   http.RoundTripper
}

func (t *carrier) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.origin.Scheme || !strings.EqualFold(request.URL.Host, t.origin.Host) {
		return nil, fmt.Errorf("it sends Berth on to %s://%s: if you trust that, make it the url", request.URL.Scheme, request.URL.Host)
	}
	ctx, cancel := context.WithCancel(request.Context())
	unlink := context.AfterFunc(t.conn.life, cancel)
	release := func() { unlink(); cancel() }
	request = request.Clone(ctx)
	t.conn.sentToken.Store(request.Header.Get("Authorization") != "")
	for name, value := range t.conn.Server.Headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	if own, ok := ctx.Value(callKey{}).(*call); ok && request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" {
		own.expired.Store(response.StatusCode == http.StatusNotFound)
	}
	body := response.Body
	// The SDK bounds each event of a stream, and reads any other body whole.
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") || response.StatusCode != http.StatusOK {
		body = http.MaxBytesReader(nil, body, maxMessage)
	}
	response.Body = releasing{pacedReader{body, t.conn}, release}
	return response, nil
}

// A releasing body frees its request when it is closed.
type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}

package provider

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A Client makes requests. Its zero value is ready to use, from any number of goroutines.
type Client struct {
	// Transport is [http.DefaultTransport] when nil.
	Transport http.RoundTripper

	// learned has the [needs] of each [served] model, so that each is learned once.
	learned sync.Map
}

// served names one model on one server.
type served struct{ protocol, style, baseURL, model string }

// A dialect is one API's part in one request.
type dialect interface {
	// encode returns the path to post to, and the body.
	encode(r Request) (path string, body any)
	// decode takes in the data of one event, and reports whether it was the stream's last.
	decode(data []byte) (last bool, err error)
}

func newDialect(e Endpoint, n needs, out *builder) dialect {
	switch {
	case e.Protocol == contract.ProtocolAnthropic:
		return &anthropicDialect{needs: n, out: out}
	case e.Protocol == contract.ProtocolGemini:
		return &geminiDialect{out: out}
	case e.Style == "responses", e.Style == "" && (n.has(responsesAPI) || e.isOpenAI() && !n.has(chatAPI)):
		return &responsesDialect{needs: n, out: out}
	}
	return &chatDialect{needs: n, openAI: e.isOpenAI(), out: out, content: thinkSplitter{out: out}}
}

// Stream asks for a reply, and gives its text to sink as it arrives. The error is the
// cause of ctx if that ended, and otherwise an [*Error].
func (c *Client) Stream(ctx context.Context, e Endpoint, r Request, sink Sink) (Reply, error) {
	tools, err := withObjectSchemas(r.Tools)
	if err != nil {
		return Reply{}, e.fail(Misconfigured, "The request to %s could not be made: %v.", e.Name, err)
	}
	r.Tools = tools
	model := served{e.Protocol, e.Style, e.BaseURL, r.Model}
	known, _ := c.learned.Load(model)
	n, _ := known.(needs)
	var (
		refused [][]byte
		refusal *Error
	)
	for {
		out, attempt := &builder{sink: sink}, n.fit(r)
		d := newDialect(e, n, out)
		path, fields := d.encode(attempt)
		body, err := plainjson.Append(nil, fields)
		if err != nil {
			return Reply{}, e.fail(Misconfigured, "The request to %s could not be made: %v.", e.Name, err)
		}
		if slices.ContainsFunc(refused, func(old []byte) bool { return bytes.Equal(old, body) }) {
			return Reply{}, refusal
		}
		if err = c.play(ctx, e, r, path, body, d, out); err == nil {
			if refusal != nil {
				c.learned.Store(model, n)
			}
			return out.reply(e, r.Tools)
		}
		var ok bool
		if refusal, ok = errors.AsType[*Error](err); !ok || out.size > 0 || out.usage.total() != nil {
			return out.soFar(), err
		}
		refused, n = append(refused, body), n.after(refusal, e, attempt.Thinking)
	}
}

// play posts a request, and gives the events of its response to d.
func (c *Client) play(ctx context.Context, e Endpoint, r Request, path string, body []byte, d dialect, out *builder) error {
	x := c.begin(ctx, e)
	defer x.end()
	x.request = r
	response, err := x.send(http.MethodPost, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	return x.readEvents(response, func(data []byte) (last bool, err error) {
		if last, err = d.decode(data); out.size > maxReply {
			out.reason, out.outcome = "length", outputLimit
			return true, nil
		}
		return last, err
	})
}

// decodeEvent fills in the fields of event that data has. Servers differ in the types of
// some, so only data that is not JSON is an error.
func decodeEvent(data []byte, event any) error {
	err := json.Unmarshal(data, event)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// withObjectSchemas gives each tool's schema the type and properties that every API demands
// at its top. All else in it, such as $defs, is sent as it is.
func withObjectSchemas(tools []contract.Tool) ([]contract.Tool, error) {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		schema := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
		if len(tool.Parameters) > 0 && string(tool.Parameters) != "null" {
			if err := json.Unmarshal(tool.Parameters, &schema); err != nil {
				return nil, fmt.Errorf("the schema of the tool %s is not a JSON object", tool.Name)
			}
		}
		delete(schema, "$schema")
		tools[i].Parameters = plainjson.Raw(schema)
	}
	return tools, nil
}

const pdfType = "application/pdf"

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// A cacheMark asks Claude to cache the request up to the block that carries it.
type cacheMark struct {
	Type string `json:"type"`
}

func ephemeral() *cacheMark { return &cacheMark{Type: "ephemeral"} }

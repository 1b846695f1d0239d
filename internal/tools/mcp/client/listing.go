package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
)

// The limits of a listing: the entries of one kind, the characters of a description, and bytes.
const (
	maxEntries     = 1000
	maxDescription = 2048
	maxName        = 1024
	maxSchema      = 32 << 10
	maxToolBytes   = 2 << 20
)

// A Listing is what a server offers, within limits and in a form that model servers take.
type Listing struct {
	Instructions string     `json:"instructions,omitempty"`
	Tools        []Tool     `json:"tools,omitempty"`
	Prompts      []Prompt   `json:"prompts,omitempty"`
	Resources    []Resource `json:"resources,omitempty"`
	// Templates are resources whose URIs have {parts} to fill in.
	Templates []Resource `json:"templates,omitempty"`
}

// A Tool is one of a server's tools. ReadOnly is only the server's claim.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"readOnly,omitempty"`
}

// A Prompt is a text that a server fills in.
type Prompt struct {
	Name        string               `json:"name"`
	Description string               `json:"description,omitempty"`
	Arguments   []sdk.PromptArgument `json:"arguments,omitempty"`
}

// A Resource is something that a server lets be read.
type Resource struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitempty"`
}

// List asks the server what it offers. What cannot be used is left out, and logged.
func (c *Conn) List(ctx context.Context) (Listing, error) {
	return request(ctx, c, Watcher{}, func(ctx context.Context, _ *call) (l Listing, err error) {
		greeting := c.session.InitializeResult()
		l.Instructions = brief(greeting.Instructions, maxDescription)
		offers := cmp.Or(greeting.Capabilities, &sdk.ServerCapabilities{})
		// Some servers have tools, and do not say so.
		l.Tools, err = c.tools(ctx)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && !isTransportError(refusal) && offers.Tools == nil {
			err = nil
		}
		if err != nil {
			return l, err
		}
		var promptErr, resourceErr error
		if offers.Prompts != nil {
			l.Prompts, promptErr = collect(c, "prompt", c.session.Prompts(ctx, nil), promptOf)
		}
		if offers.Resources != nil {
			l.Resources, resourceErr = collect(c, "resource", c.session.Resources(ctx, nil), func(r *sdk.Resource) (Resource, error) {
				return Resource{r.URI, brief(r.Name, 100)}, checkName(r.URI)
			})
			// Many servers with resources do not know this request.
			l.Templates, _ = collect(c, "template", c.session.ResourceTemplates(ctx, nil), func(t *sdk.ResourceTemplate) (Resource, error) {
				return Resource{t.URITemplate, brief(t.Name, 100)}, checkName(t.URITemplate)
			})
		}
		if err := errors.Join(promptErr, resourceErr); err != nil {
			c.Log.Printf("berth: %v", err)
		}
		return l, nil
	})
}

func (c *Conn) tools(ctx context.Context) ([]Tool, error) {
	size := 0
	tools, err := collect(c, "tool", c.session.Tools(ctx, nil), func(t *sdk.Tool) (Tool, error) {
		schema, err := portable(t.InputSchema)
		tool := Tool{t.Name, brief(cmp.Or(strings.TrimSpace(t.Description), t.Title, t.Name), maxDescription), schema, t.Annotations != nil && t.Annotations.ReadOnlyHint}
		if size += len(tool.Description) + len(schema); size > maxToolBytes {
			err = fmt.Errorf("the tools before it fill %d MiB", maxToolBytes>>20)
		}
		if err != nil {
			return tool, fmt.Errorf("%.64s: %w", t.Name, err)
		}
		return tool, checkName(t.Name)
	})
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name }), err
}

func promptOf(p *sdk.Prompt) (Prompt, error) {
	prompt := Prompt{Name: p.Name, Description: brief(cmp.Or(p.Description, p.Title), 200)}
	for _, a := range p.Arguments[:min(len(p.Arguments), 50)] {
		if a != nil && checkName(a.Name) == nil {
			prompt.Arguments = append(prompt.Arguments, sdk.PromptArgument{Name: a.Name, Description: brief(a.Description, 200), Required: a.Required})
		}
	}
	return prompt, checkName(p.Name)
}

// collect converts the entries of a list, which a server may never end.
func collect[From, To any](c *Conn, kind string, entries iter.Seq2[*From, error], convert func(*From) (To, error)) (list []To, err error) {
	seen := 0
	for entry, err := range entries {
		if err != nil {
			return list, err
		}
		if seen++; seen > maxEntries {
			c.Log.Printf("berth: only the first %d %ss are used", maxEntries, kind)
			break
		}
		if entry == nil {
			continue
		}
		if converted, err := convert(entry); err != nil {
			c.Log.Printf("berth: left out a %s: %v", kind, err)
		} else {
			list = append(list, converted)
		}
	}
	return list, nil
}

func checkName(name string) error {
	if name == "" || len(name) > maxName {
		return fmt.Errorf("its name must have 1 to %d bytes", maxName)
	}
	return nil
}

func brief(text string, chars int) string { return fmt.Sprintf("%.*s", chars, strings.TrimSpace(text)) }

// portable returns a tool's schema as model servers take it. One that they would refuse is an
// error, because they would refuse the whole request with it.
func portable(written any) (json.RawMessage, error) {
	root, _ := written.(map[string]any)
	if kind, typed := root["type"]; typed && kind != "object" {
		return nil, errors.New("its schema is not that of an object")
	}
	schema, properties := map[string]any{}, map[string]any{}
	maps.Copy(schema, root)
	take := func(from any) {
		object, _ := from.(map[string]any)
		own, _ := object["properties"].(map[string]any)
		maps.Copy(properties, own)
	}
	// These are refused at the top. The server still checks the arguments against them.
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[combinator].([]any)
		for _, branch := range branches {
			take(branch)
		}
		delete(schema, combinator)
	}
	take(root)
	maps.DeleteFunc(schema, func(key string, value any) bool { return key == "$schema" || value == nil })
	schema["type"], schema["properties"] = "object", properties

	raw := plainjson.Raw(schema)
	if len(raw) > maxSchema {
		return nil, fmt.Errorf("its schema is over %d KiB", maxSchema>>10)
	}
	if err := json.Unmarshal(raw, new(jsonschema.Schema)); err != nil {
		return nil, fmt.Errorf("its schema is not JSON Schema: %w", err)
	}
	for _, ref := range gjson.GetBytes(raw, `@dig:$ref`).Array() {
		if ref.Type == gjson.String && !resolves(raw, ref.Str) {
			return nil, fmt.Errorf("its schema refers to %.100s, which it lacks", ref.Str)
		}
	}
	return raw, nil
}

// resolves reports whether a JSON pointer leads to a part of schema.
func resolves(schema []byte, ref string) bool {
	steps := strings.Split(ref, "/")
	at := gjson.ParseBytes(schema)
	for _, step := range steps[1:] {
		at = at.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return steps[0] == "#" && at.Exists()
}

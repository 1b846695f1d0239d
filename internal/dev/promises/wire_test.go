package promises

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/dev/apidoc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// A document is the part of an OpenRPC document that programs depend on.
type document struct {
	Methods    []call `json:"methods"`
	Events     []call `json:"x-events"`
	Components struct {
		Schemas map[string]schema `json:"schemas"`
	} `json:"components"`
}

type call struct {
	Name   string       `json:"name"`
	Params []descriptor `json:"params"`
	Result descriptor   `json:"result"`
}

type descriptor struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Schema   schema `json:"schema"`
}

type schema struct {
	Ref        string            `json:"$ref"`
	Type       string            `json:"type"`
	OneOf      []schema          `json:"oneOf"`
	Items      *schema           `json:"items"`
	Values     *schema           `json:"additionalProperties"`
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
	// Examples are the known values of a string type.
	Examples []string `json:"examples"`
}

// UnmarshalJSON also reads the schema "true", which allows any value.
func (s *schema) UnmarshalJSON(text []byte) error {
	type plain schema
	if string(text) == "true" {
		return nil
	}
	return json.Unmarshal(text, (*plain)(s))
}

func parse(text []byte) (doc document) {
	must(0, json.Unmarshal(text, &doc))
	return doc
}

// params returns a call's params as one object.
func (c call) params() schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range c.Params {
		if object.Properties[p.Name] = p.Schema; p.Required {
			object.Required = append(object.Required, p.Name)
		}
	}
	return object
}

// A comparison finds what a program that was written for one document misses in another.
type comparison struct {
	old, new document
	seen     map[visit]bool
	breaks   []string
}

// A visit is a pair of named types, as they are sent to the host or by it.
type visit struct {
	old, new string
	toHost   bool
}

func wireBreaks(old, new document) []string {
	c := &comparison{old: old, new: new, seen: map[visit]bool{}}
	c.calls("method", old.Methods, new.Methods)
	c.calls("event", old.Events, new.Events)
	return c.breaks
}

func (c *comparison) fail(at, how string) { c.breaks = append(c.breaks, at+" "+how) }

func (c *comparison) calls(kind string, old, new []call) {
	for _, was := range old {
		at := kind + " " + was.Name
		i := slices.IndexFunc(new, func(now call) bool { return now.Name == was.Name })
		if i < 0 {
			c.fail(at, "has gone")
			continue
		}
		c.value(at+" params", was.params(), new[i].params(), kind == "method")
		c.value(at+" result", was.Result.Schema, new[i].Result.Schema, false)
	}
}

// value compares two schemas. The host may come to accept more, and to send more, but not less.
func (c *comparison) value(at string, was, now schema, toHost bool) {
	if named := (visit{was.Ref, now.Ref, toHost}); was.Ref != "" {
		if c.seen[named] {
			return
		}
		c.seen[named] = true
	}
	was, wasNull := c.old.resolve(was)
	now, nowNull := c.new.resolve(now)
	if was.Type != now.Type || toHost && wasNull && !nowNull || !toHost && nowNull && !wasNull {
		c.fail(at, "has another type")
		return
	}
	for _, value := range missing(was.Examples, now.Examples) {
		c.fail(at, "has lost the value "+value)
	}
	if was.Items != nil && now.Items != nil {
		c.value(at+"[]", *was.Items, *now.Items, toHost)
	}
	if was.Values != nil && now.Values != nil {
		c.value(at+".*", *was.Values, *now.Values, toHost)
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if field, ok := now.Properties[name]; !ok {
			c.fail(at+"."+name, "has gone")
		} else if c.value(at+"."+name, was.Properties[name], field, toHost); !toHost && slices.Contains(missing(was.Required, now.Required), name) {
			c.fail(at+"."+name, "may now be left out")
		}
	}
	for _, name := range missing(now.Required, was.Required) {
		if toHost {
			c.fail(at+"."+name, "is now required")
		}
	}
}

// resolve follows a schema to its definition, and says whether null is allowed on the way.
func (d document) resolve(s schema) (_ schema, nullable bool) {
	for s.Ref != "" || s.OneOf != nil {
		if s.Ref != "" {
			s = d.Components.Schemas[path.Base(s.Ref)]
		} else {
			s, nullable = s.OneOf[0], true // the other one is null
		}
	}
	return s, nullable
}

// missing returns the elements of want that are not in got.
func missing(want, got []string) []string {
	return slices.DeleteFunc(slices.Clone(want), func(s string) bool { return slices.Contains(got, s) })
}

func TestWire(t *testing.T) {
	current := must(must(apidoc.Load(root + "/pkg/contract")).OpenRPC())
	for _, broken := range wireBreaks(parse([]byte(read(t, wireFile))), parse(current)) {
		t.Error(broken)
	}
}

func TestWireGuardFails(t *testing.T) {
	released := read(t, wireFile)
	session := func(edit func(*schema)) func(*document) {
		return func(d *document) {
			s := d.Components.Schemas["Session"]
			edit(&s)
			d.Components.Schemas["Session"] = s
		}
	}
	for want, edit := range map[string]func(*document){
		"method agent.abort has gone":           func(d *document) { d.Methods = d.Methods[1:] },
		"event agent.event has gone":            func(d *document) { d.Events = d.Events[1:] },
		"agent.abort params.sessionId has gone": func(d *document) { d.Methods[0].Params = nil },
		"params.why is now required": func(d *document) {
			d.Methods[0].Params = append(d.Methods[0].Params, descriptor{Name: "why", Required: true})
		},
		".title has gone":            session(func(s *schema) { delete(s.Properties, "title") }),
		".title has another type":    session(func(s *schema) { s.Properties["title"] = schema{Type: "integer"} }),
		".title may now be left out": session(func(s *schema) { s.Required = missing(s.Required, []string{"title"}) }),
		"has lost the value user":    func(d *document) { d.Components.Schemas["Role"] = schema{Type: "string"} },
	} {
		changed := parse([]byte(released))
		edit(&changed)
		if got := strings.Join(wireBreaks(parse([]byte(released)), changed), "\n"); !strings.Contains(got, want) {
			t.Errorf("the guard found %q, want %q", got, want)
		}
	}
}

// unserved returns the released methods that a berth does not know. The wire's types cannot
// show this: a method can stay declared after its handler has gone.
func unserved(t *testing.T, berth string) (methods []string) {
	const methodNotFound = -32601
	h := serve(t, berth, t.TempDir())
	defer h.quit()
	for _, method := range parse([]byte(read(t, wireFile))).Methods {
		if strings.HasPrefix(method.Name, "renderer.") {
			continue // only a renderer's connection has these
		}
		err := h.client.Call(t.Context(), method.Name, contract.None{}, nil)
		if refusal, ok := errors.AsType[*contract.Error](err); ok && refusal.Code == methodNotFound {
			methods = append(methods, method.Name)
		}
	}
	return methods
}

func TestMethodsAreServed(t *testing.T) {
	if methods := unserved(t, testscripts.Berth(t)); len(methods) > 0 {
		t.Errorf("the host no longer serves %v", methods)
	}
}

package apidoc

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/types"
	"strconv"

	"github.com/invopop/jsonschema"

	"github.com/berth/berth/pkg/contract"
)

type document struct {
	OpenRPC string `json:"openrpc"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Methods []method `json:"methods"`
	// OpenRPC has no place for what a server sends unasked, so events are an extension.
	Events     []method `json:"x-events"`
	Components struct {
		Schemas map[string]*jsonschema.Schema `json:"schemas"`
	} `json:"components"`
}

type method struct {
	Name           string       `json:"name"`
	Description    string       `json:"description"`
	ParamStructure string       `json:"paramStructure"`
	Params         []descriptor `json:"params"`
	Result         *descriptor  `json:"result,omitempty"`
}

type descriptor struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

// OpenRPC returns the OpenRPC document.
func (a *API) OpenRPC() ([]byte, error) {
	used := map[string]bool{}
	doc := document{OpenRPC: "1.3.2", Methods: a.describe(a.Methods, used), Events: a.describe(a.Events, used)}
	doc.Info.Title, doc.Info.Version = "Berth", strconv.Itoa(contract.ProtocolVersion)
	doc.Components.Schemas = map[string]*jsonschema.Schema{}
	for name := range used {
		doc.Components.Schemas[name] = a.definition(name)
	}
	text, err := json.MarshalIndent(doc, "", "  ")
	return append(text, '\n'), err
}

func (a *API) describe(calls []Call, used map[string]bool) []method {
	var methods []method
	for _, call := range calls {
		m := method{Name: call.Name, Description: a.prose(call.doc), ParamStructure: "by-name", Params: []descriptor{}}
		a.reachFields(call.params, used)
		for _, f := range a.fields(call.params) {
			m.Params = append(m.Params, descriptor{f.name, f.doc, f.required, a.fieldSchema(f)})
		}
		if call.result != nil {
			a.reach(call.result, used)
			m.Result = &descriptor{Name: "result", Schema: a.schema(call.result)}
		}
		methods = append(methods, m)
	}
	return methods
}

// special returns the schema of a type that has its own encoding, and its name in prose.
func special(goType string) (*jsonschema.Schema, string) {
	switch goType {
	case "string":
		return &jsonschema.Schema{Type: "string"}, "string"
	case "bool":
		return &jsonschema.Schema{Type: "boolean"}, "boolean"
	case "int", "int64":
		return &jsonschema.Schema{Type: "integer"}, "integer"
	case "float64":
		return &jsonschema.Schema{Type: "number"}, "number"
	case "[]byte":
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, "base64"
	case "json.RawMessage":
		return &jsonschema.Schema{}, "any JSON"
	case "Time":
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, "time"
	case "Nullable", "Group":
		return orNull(&jsonschema.Schema{Type: "string"}), "string or null"
	}
	return nil, ""
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{OneOf: []*jsonschema.Schema{s, {Type: "null"}}}
}

func (a *API) schema(expr ast.Expr) *jsonschema.Schema {
	if s, _ := special(types.ExprString(expr)); s != nil {
		return s
	}
	switch t := expr.(type) {
	case *ast.Ident:
		return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name}
	case *ast.StarExpr:
		return a.schema(t.X)
	case *ast.ArrayType:
		return &jsonschema.Schema{Type: "array", Items: a.schema(t.Elt)}
	case *ast.MapType:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: a.schema(t.Value)}
	case *ast.StructType:
		s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties()}
		for _, f := range a.fields(t) {
			property := a.fieldSchema(f)
			property.Description = f.doc
			s.Properties.Set(f.name, property)
			if f.required {
				s.Required = append(s.Required, f.name)
			}
		}
		return s
	}
	panic(fmt.Sprintf("apidoc: no schema for %s", types.ExprString(expr)))
}

func (a *API) fieldSchema(f field) *jsonschema.Schema {
	if f.nullable {
		return orNull(a.schema(f.expr))
	}
	return a.schema(f.expr)
}

// definition gives a string type's constants as examples, because a later host may add to them.
func (a *API) definition(name string) *jsonschema.Schema {
	t := a.types[name]
	s, _ := special(name)
	if s == nil {
		s = a.schema(t.expr)
	}
	s.Description = a.prose(t.doc)
	for _, v := range a.values(name) {
		s.Examples = append(s.Examples, v.text)
	}
	return s
}

func (a *API) values(name string) []value {
	if name != "ThinkingLevel" { // which has a list instead of constants
		return a.types[name].values
	}
	var levels []value
	for _, level := range contract.ThinkingLevels() {
		levels = append(levels, value{text: string(level)})
	}
	return levels
}

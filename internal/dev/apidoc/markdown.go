package apidoc

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

const preface = `# Methods and events

Generated from the Go types in ` + "`pkg/contract` by `go test ./internal/dev/apidoc -update`" + `, as is
[openrpc.json](openrpc.json). [protocol.md](protocol.md) covers framing, errors and limits.

A field marked ` + "`?`" + ` is optional in params, and left out of a result when it is unset. A time is
UTC to the millisecond, as in ` + "`2026-01-02T03:04:05.678Z`" + `. A later host may add fields and values.
`

// Markdown returns the method reference.
func (a *API) Markdown() []byte {
	page, used := bytes.NewBufferString(preface), map[string]bool{}
	page.WriteString("\n## Methods\n")
	family := ""
	for _, m := range a.Methods {
		if prefix, _, _ := strings.Cut(m.Name, "."); prefix != family {
			family = prefix
			fmt.Fprintf(page, "\n### %s.*\n\n| Method | Params | Result | Use |\n|---|---|---|---|\n", family)
		}
		row(page, "`"+m.Name+"`", a.link(m.params), a.link(m.result), a.summary(m))
		a.reach(m.params, used)
		a.reach(m.result, used)
	}
	page.WriteString("\n## Events\n\n| Event | Params | Use |\n|---|---|---|\n")
	for _, e := range a.Events {
		row(page, "`"+e.Name+"`", a.link(e.params), a.summary(e))
		a.reach(e.params, used)
	}
	page.WriteString("\n## Types\n")
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if s, _ := special(name); s == nil {
			a.writeType(page, name)
		}
	}
	return page.Bytes()
}

// summary is a call's comment without the name that it starts with.
func (a *API) summary(call Call) string {
	text := strings.TrimLeft(strings.TrimPrefix(a.prose(call.doc), "`"+call.Name+"`"), ", ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func (a *API) writeType(page *bytes.Buffer, name string) {
	t := a.types[name]
	fmt.Fprintf(page, "\n### %s\n\n%s\n", name, a.prose(t.doc))
	if values := a.values(name); len(values) > 0 {
		page.WriteString("\n| Value | Notes |\n|---|---|\n")
		for _, v := range values {
			row(page, "`"+v.text+"`", a.prose(v.doc))
		}
	}
	if a.structOf(t.expr) == nil || len(a.fields(t.expr)) == 0 {
		return
	}
	page.WriteString("\n| Field | Type | Notes |\n|---|---|---|\n")
	for _, f := range a.fields(t.expr) {
		label, kind := f.name, a.link(f.expr)
		if !f.required {
			label += "?"
		}
		if f.nullable {
			kind += " or null"
		}
		row(page, "`"+label+"`", kind, f.doc)
	}
}

func (a *API) link(expr ast.Expr) string {
	name := types.ExprString(expr)
	if _, text := special(name); text != "" {
		return text
	}
	switch t := expr.(type) {
	case *ast.StarExpr:
		return a.link(t.X)
	case *ast.ArrayType:
		return "list of " + a.link(t.Elt)
	case *ast.MapType:
		return "map of " + a.link(t.Value)
	}
	return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
}

func row(page *bytes.Buffer, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	page.WriteString("|\n")
}

// Package apidoc reads the wire's Go types and their comments, and writes them out as an
// OpenRPC document and a method reference. Only tests import it:
//
//	go test ./internal/dev/apidoc -update
package apidoc

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/transport/rpc"
)

// An API is the methods and events of a package, each sorted by name.
type API struct {
	Methods, Events []Call

	types     map[string]*typeDecl
	wireNames map[string]string // of the constants, by their Go names
}

// A Call is a method, or an event, which has no result.
type Call struct {
	Name           string
	doc            string
	params, result ast.Expr
}

type typeDecl struct {
	doc    string
	expr   ast.Expr
	values []value
}

// A value is a constant of a named string type.
type value struct{ text, doc string }

type field struct {
	name, doc string
	expr      ast.Expr
	required  bool
	nullable  bool
}

// Load reads the wire*.go files in dir.
func Load(dir string) (*API, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "wire*.go"))
	if err != nil {
		return nil, err
	}
	api := &API{types: map[string]*typeDecl{}, wireNames: map[string]string{}}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				api.add(decl)
			}
		}
	}
	byName := func(a, b Call) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(api.Methods, byName)
	slices.SortFunc(api.Events, byName)
	return api, nil
}

func (a *API) add(decl *ast.GenDecl) {
	docOf := func(own *ast.CommentGroup) string {
		if !decl.Lparen.IsValid() {
			own = decl.Doc
		}
		return own.Text()
	}
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			t := a.named(spec.Name.Name)
			t.doc, t.expr = docOf(spec.Doc), spec.Type
		case *ast.ValueSpec:
			if decl.Tok == token.CONST && len(spec.Values) == 1 {
				a.addConstant(spec, docOf(spec.Doc))
			}
		}
	}
}

func (a *API) named(name string) *typeDecl {
	if a.types[name] == nil {
		a.types[name] = &typeDecl{}
	}
	return a.types[name]
}

func (a *API) addConstant(spec *ast.ValueSpec, doc string) {
	literal, ok := spec.Values[0].(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return
	}
	text, _ := strconv.Unquote(literal.Value) // it has been parsed
	if text == "" {
		return
	}
	a.wireNames[spec.Names[0].Name] = text
	switch t := spec.Type.(type) {
	case *ast.IndexListExpr:
		a.Methods = append(a.Methods, Call{text, doc, t.Indices[0], t.Indices[1]})
	case *ast.IndexExpr:
		a.Events = append(a.Events, Call{text, doc, t.Index, nil})
	case *ast.Ident:
		decl := a.named(t.Name)
		decl.values = append(decl.values, value{text, doc})
	}
}

// structOf returns the struct that expr is or names, or nil.
func (a *API) structOf(expr ast.Expr) *ast.StructType {
	if name, ok := expr.(*ast.Ident); ok && a.types[name.Name] != nil {
		expr = a.types[name.Name].expr
	}
	s, _ := expr.(*ast.StructType)
	return s
}

// fields lists a struct's members on the wire, with those of embedded structs in place.
func (a *API) fields(expr ast.Expr) []field {
	var fields []field
	for _, f := range a.structOf(expr).Fields.List {
		if f.Tag == nil {
			if len(f.Names) == 0 {
				fields = append(fields, a.fields(f.Type)...)
			}
			continue
		}
		tag := tagOf(f)
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		doc := f.Doc.Text()
		if rest, ok := strings.CutPrefix(doc, f.Names[0].Name); ok && strings.IndexAny(rest, " ,") == 0 {
			doc = a.withWireNames("`"+name+"`"+rest, expr)
		}
		_, pointer := f.Type.(*ast.StarExpr)
		fields = append(fields, field{name, a.prose(doc), f.Type, rpc.Required(tag), pointer && rpc.Required(tag)})
	}
	return fields
}

// withWireNames gives the fields of a struct their names on the wire, wherever a comment mentions them.
func (a *API) withWireNames(comment string, owner ast.Expr) string {
	for _, f := range a.structOf(owner).Fields.List {
		if f.Tag != nil && len(f.Names) > 0 {
			name, _, _ := strings.Cut(tagOf(f).Get("json"), ",")
			midSentence := regexp.MustCompile(`([^.\s]\s+)` + f.Names[0].Name + `\b`)
			comment = midSentence.ReplaceAllString(comment, "$1`"+name+"`")
		}
	}
	return comment
}

func tagOf(f *ast.Field) reflect.StructTag { return reflect.StructTag(strings.Trim(f.Tag.Value, "`")) }

var goName = regexp.MustCompile(`\[\*?[A-Z][\w.]*\]|\b[A-Z][a-z]+[A-Z]\w*|\b[A-Z]{2,}[a-z]\w*`)

// prose puts a comment on one line, with each constant under its name on the wire.
func (a *API) prose(comment string) string {
	return goName.ReplaceAllStringFunc(strings.Join(strings.Fields(comment), " "), func(match string) string {
		name := strings.Trim(match, "[*]")
		if wire, ok := a.wireNames[name]; ok {
			return "`" + wire + "`"
		}
		return name
	})
}

// reach adds to seen the named types that expr is made of.
func (a *API) reach(expr ast.Expr, seen map[string]bool) {
	ast.Inspect(expr, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && a.types[name.Name] != nil && !seen[name.Name] {
			seen[name.Name] = true
			a.reachFields(name, seen)
		}
		return true
	})
}

func (a *API) reachFields(expr ast.Expr, seen map[string]bool) {
	if a.structOf(expr) != nil {
		for _, f := range a.fields(expr) {
			a.reach(f.expr, seen)
		}
	}
}

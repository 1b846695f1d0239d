// Package view draws the frames of a window as HTML, and works out the least that a page
// must be sent to show the next one.
package view

import (
	"embed"
	"fmt"
	"hash/fnv"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/markdown"
)

//go:embed templates/*.html
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":            contract.Printable,
	"line":            line,
	"markdown":        markdown.Render,
	"diffOf":          diffOf,
	"icon":            icon,
	"age":             func(t contract.Time) string { return t.Age(time.Now()) },
	"taskURL":         TaskURL,
	"hitURL":          hitURL,
	"date":            func(hit contract.Hit) string { return hit.Date(time.Now()) },
	"homeURL":         HomeURL,
	"placeIn":         placeIn,
	"key":             key,
	"label":           Label,
	"mark":            mark,
	"isExtract":       contract.IsExtract,
	"tokens":          tokens,
	"add":             func(a, b int) int { return a + b },
	"millis":          func(t contract.Time) int64 { return int64(t) },
	"permissionModes": contract.PermissionModes,
}).ParseFS(files, "templates/*.html"))

func draw(name string, data any) string {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // the templates are fixed, and no text can make one fail
	}
	return strings.TrimSpace(out.String())
}

// placeIn returns the end of a group's name that tells it from its namesakes, or "" if it has none.
func placeIn(name string, group contract.Group) string {
	_, place, _ := strings.Cut(name, group.Name()+" ")
	return place
}

// key makes an element id out of an id from outside, which may hold anything.
func key(prefix string, id any) string {
	h := fnv.New64a()
	fmt.Fprint(h, id)
	return prefix + strconv.FormatUint(h.Sum64(), 36)
}

func line(text any) string { return contract.PrintableLine(fmt.Sprint(text)) }

func icon(name string) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#i-` + template.HTMLEscapeString(name) + `"/></svg>`)
}

// Label writes a name from the wire, such as accept-edits, as words.
func Label(name any) string {
	words := strings.ReplaceAll(fmt.Sprint(name), "-", " ")
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}

func tokens(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return strconv.Itoa((n+500)/1000) + "k"
}

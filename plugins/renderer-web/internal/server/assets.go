package server

import (
	"bytes"
	"embed"
	"io/fs"
	"net/http"
	"regexp"
)

// The page is written in many small files, and served in few: nothing works until all have
// come, and a request costs a browser more than its bytes do.

//go:embed static
var static embed.FS

// serveStyles joins the style sheets in the order of their names.
func serveStyles(w http.ResponseWriter, _ *http.Request) {
	sheets, _ := fs.Glob(static, "static/*.css") // the pattern is well formed
	var all []byte
	for _, name := range sheets {
		sheet, _ := static.ReadFile(name) // it is in the binary
		all = append(all, sheet...)
	}
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	_, _ = w.Write(all) // the browser has gone
}

// serveScripts joins main.js and all that it imports into one module. They then share a scope, so
// an import keeps its name, and a browser refuses two files that declare the same one.
func serveScripts(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = w.Write(appendModule(nil, "main.js", map[string]bool{})) // the browser has gone
}

var importLine = regexp.MustCompile(`(?m)^import (?:\{[\w, ]+\} from )?"\./(\w+\.js)";$`)

// appendModule adds a module after those that it imports, which is the order in which a browser runs them.
func appendModule(all []byte, name string, seen map[string]bool) []byte {
	if seen[name] {
		return all
	}
	seen[name] = true
	source, _ := static.ReadFile("static/" + name)       // tsc has checked the import
	source = bytes.ReplaceAll(source, []byte("\r"), nil) // git on Windows may have added them
	for _, imported := range importLine.FindAllSubmatch(source, -1) {
		all = appendModule(all, string(imported[1]), seen)
	}
	all = append(all, "\n// "+name+"\n"...)
	return append(all, importLine.ReplaceAll(source, nil)...)
}

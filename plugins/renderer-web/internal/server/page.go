package server

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

//go:embed static
var static embed.FS

// settingsWait is how long the document waits for the host, which may be frozen.
const settingsWait = 250 * time.Millisecond

// servePage writes the document that every address of the workbench has.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), settingsWait)
	defer cancel()
	settings, _ := contract.SettingsGet.Call(ctx, s.config.Host, contract.None{}) // or else the defaults

	scripts, _ := fs.Glob(static, "static/*.js") // the pattern is well formed
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = view.Page(w, view.Document{ // the browser has gone
		Modules:    slices.DeleteFunc(scripts, func(name string) bool { return name == "static/early.js" }),
		Theme:      themeOf(settings),
		EnterSends: enterSends(settings),
	})
}

// serveStyles joins the style sheets in the order of their names. Nothing is drawn until all
// have come, and each request costs a browser more than its bytes do.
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

package server

import (
	"context"
	"net/http"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// settingsWait is how long the document waits for the host, which may be frozen.
const settingsWait = 250 * time.Millisecond

// servePage writes the document that every address of the workbench has.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), settingsWait)
	defer cancel()
	settings, _ := contract.SettingsGet.Call(ctx, s.config.Host, contract.None{}) // or else the defaults

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = view.Page(w, view.Document{Theme: themeOf(settings), EnterSends: enterSends(settings)}) // the browser has gone
}

package server

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// policy allows the page its own files and socket, and nothing inline or remote.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// ServeHTTP lets in only the token's holder, on the server's own page.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	switch {
	case !s.knownHost(r.Host):
		http.Error(w, "Berth does not answer to that host name: use the address that it printed.", http.StatusForbidden)
	case !sameOrigin(r):
		http.Error(w, "Berth takes requests from its own page only.", http.StatusForbidden)
	case s.exchangesToken(r):
		s.admit(w, r)
	case s.hasCookie(r), r.URL.Path == "/static/locked.mjs", r.URL.Path == "/static/base.css", r.URL.Path == "/static/icon.svg": // the refusal needs these
		s.routes.ServeHTTP(w, r)
	default:
		rememberWanted(w, r)
		h.Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusUnauthorized)
		_ = view.Locked(w) // the browser has gone
	}
}

// knownHost refuses the names that a stranger's DNS could point here. Any port will do,
// since a tunnel changes it.
func (s *Server) knownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.IsLoopback() || s.config.Exposed
	}
	is := func(known string) bool { return known != "" && strings.EqualFold(name, known) }
	return is("localhost") || s.config.Exposed && slices.ContainsFunc(s.config.Names, is)
}

// sameOrigin refuses other pages, those on other local ports too, which the browser would
// send the cookie for. Only a plain read may come with no origin.
func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Upgrade") == ""
	}
	return origin == "http://"+r.Host || origin == "https://"+r.Host
}

// cookieName has the port in it, because all ports of a host share its cookies.
func cookieName(r *http.Request) string { return "berth-" + (&url.URL{Host: r.Host}).Port() }

func (s *Server) hasCookie(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(cookieName(r)), func(c *http.Cookie) bool { return s.isToken(c.Value) })
}

func (s *Server) isToken(text string) bool {
	return text != "" && subtle.ConstantTimeCompare([]byte(text), []byte(s.config.Token)) == 1
}

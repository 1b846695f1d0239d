package server

import (
	"net/http"
	"net/url"

	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

// wantedFor is how many seconds a browser that was refused remembers where it was going.
const wantedFor = 10 * 60

// exchangesToken reports whether r is for a page, and has a token to take out of its address. A
// bookmark may have an old one, which does not count against a browser that has the cookie.
func (s *Server) exchangesToken(r *http.Request) bool {
	query := r.URL.Query()
	_, isPlace := view.PlaceAt(r.URL.String())
	return query.Has("token") && (isPlace || r.URL.Path == "/") && (s.isToken(query.Get("token")) || s.hasCookie(r))
}

// admit gives the cookie, and leads to the page that was asked for. From the root, that is the
// one which this browser was last refused. The address is made anew, so it is always one of the page's own.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) {
	// Lax, because the first visit may follow a link. No GET request changes anything.
	http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: s.config.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	address := r.URL.String()
	if wanted, err := r.Cookie(wantedName(r)); err == nil {
		if r.URL.Path == "/" {
			address, _ = url.QueryUnescape(wanted.Value) // a malformed one is no place
		}
		setWanted(w, r, "", -1)
	}
	target := "/"
	if place, ok := view.PlaceAt(address); ok {
		target = view.URLOf(place)
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

// rememberWanted has a browser that is refused a page keep its address. That grants nothing.
func rememberWanted(w http.ResponseWriter, r *http.Request) {
	if place, ok := view.PlaceAt(r.URL.String()); ok {
		setWanted(w, r, url.QueryEscape(view.URLOf(place)), wantedFor)
	}
}

func wantedName(r *http.Request) string { return cookieName(r) + "-wanted" }

func setWanted(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: wantedName(r), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

package server

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// request is made as the site's page would make it, but for what change does.
func (s *site) request(method, path string, body io.Reader, change func(*http.Request)) (status int, header http.Header, text string) {
	s.Helper()
	r, _ := http.NewRequestWithContext(s.Context(), method, s.URL+path, body)
	if r.Header = s.headers(); change != nil {
		change(r)
	}
	response, err := s.Client().Transport.RoundTrip(r)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data)
}

func TestEveryAddressIsGuarded(t *testing.T) {
	s := newSite(t)
	cookie := s.headers().Get("Cookie")
	for name, c := range map[string]struct {
		change func(*http.Request)
		status int
	}{
		"no cookie":             {func(r *http.Request) { r.Header.Del("Cookie") }, 401},
		"wrong cookie":          {func(r *http.Request) { r.Header.Set("Cookie", cookie+"x") }, 401},
		"empty cookie":          {func(r *http.Request) { r.Header.Set("Cookie", strings.TrimSuffix(cookie, token)) }, 401},
		"another port's cookie": {func(r *http.Request) { r.Header.Set("Cookie", "berth-1="+token) }, 401},
		"another site":          {func(r *http.Request) { r.Header.Set("Origin", "http://other.test") }, 403},
		"another local port":    {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }, 403},
		"a sandboxed page":      {func(r *http.Request) { r.Header.Set("Origin", "null") }, 403},
		"a rebound name": {func(r *http.Request) {
			r.Host = "other.test:" + r.URL.Port()
			r.Header.Set("Origin", "http://"+r.Host)
		}, 403},
	} {
		for _, route := range []string{"GET /", "GET /?token=wrong", "GET /home", "GET /task/1", "GET /task/1?token=wrong", "GET /static/early.js", "GET /scripts.js", "GET /socket", "GET /attachment?ref=1", "POST /upload"} {
			method, path, _ := strings.Cut(route, " ")
			if status, _, _ := s.request(method, path, nil, c.change); status != c.status {
				t.Errorf("%s with %s: status %d, want %d", route, name, status, c.status)
			}
		}
	}
}

func TestSocketAndUploadNeedAnOrigin(t *testing.T) {
	s := newSite(t)
	upload, _, _ := s.request("POST", "/upload", nil, func(r *http.Request) { r.Header.Del("Origin") })
	socket, _, _ := s.request("GET", "/socket", nil, func(r *http.Request) {
		r.Header.Del("Origin")
		r.Header.Set("Upgrade", "websocket")
	})
	if upload != http.StatusForbidden || socket != http.StatusForbidden {
		t.Errorf("upload %d, socket %d", upload, socket)
	}
}

func TestKnownHosts(t *testing.T) {
	local, exposed := New(Config{Names: []string{"desk"}}), New(Config{Exposed: true, Names: []string{"desk", ""}})
	for host, want := range map[string][2]bool{
		"localhost:1": {true, true}, "[::1]:1": {true, true}, "127.0.0.1": {true, true},
		"192.0.2.1:1": {false, true}, "Desk:1": {false, true},
		"other.test:1": {}, "127.0.0.1.other.test:1": {}, "": {},
	} {
		if got := [2]bool{local.knownHost(host), exposed.knownHost(host)}; got != want {
			t.Errorf("%q is known on loopback and beyond: %v, want %v", host, got, want)
		}
	}
}

func TestTokenBecomesACookieOfItsPort(t *testing.T) {
	first := newSite(t)
	second := startSite(t, first.host)
	status, header, _ := first.request("GET", "/?token="+token, nil, func(r *http.Request) { r.Header = http.Header{} })
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || status != http.StatusSeeOther || header.Get("Location") != "/" || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("status %d, header %v", status, header)
	}

	jar, _ := cookiejar.New(nil)
	browser := http.Client{Jar: jar}
	for _, address := range []string{first.URL + "/?token=" + token, second.URL + "/?token=" + token, first.URL, second.URL} {
		response, err := browser.Get(address)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", address, response, err)
		}
		response.Body.Close()
	}
	if u, _ := url.Parse(first.URL); len(jar.Cookies(u)) != 2 {
		t.Errorf("the instances share a cookie: %v", jar.Cookies(u))
	}
}

func TestPageAllowsNothingInlineOrRemote(t *testing.T) {
	_, header, body := newSite(t).request("GET", "/", nil, nil)
	csp := header.Get("Content-Security-Policy")
	if !strings.HasPrefix(csp, "default-src 'none';") || !strings.Contains(csp, "frame-ancestors 'none'") {
		t.Errorf("policy: %s", csp)
	}
	for directive := range strings.SplitSeq(csp, "; ") {
		if _, sources, _ := strings.Cut(directive, " "); sources != "'self'" && sources != "'none'" {
			t.Errorf("the policy has %s", directive)
		}
	}
	if strings.Contains(body, "://") || strings.Contains(body, token) {
		t.Errorf("the page has a remote address or the token:\n%s", body)
	}
}

func TestUploadsNeverRun(t *testing.T) {
	s := newSite(t)
	for data, kind := range map[string]string{
		"<!doctype html><script>f()</script>":                    "application/octet-stream",
		`<svg xmlns="http://www.w3.org/2000/svg" onload="f()"/>`: "application/octet-stream",
		"\x89PNG\r\n\x1a\n<script>f()</script>":                  "image/png",
	} {
		put, _ := contract.AttachmentsPut.Call(t.Context(), s.host, contract.File{Name: "x.html", Data: []byte(data)})
		s.open(hello{Tab: "t"}).see("No tasks yet") // the handshake is done
		_, h, body := s.request("GET", "/attachment?ref="+url.QueryEscape(put.Attachment.Ref), nil, nil)
		downloads := h.Get("Content-Disposition") == "attachment"
		if body != data || h.Get("Content-Type") != kind || downloads == (kind == "image/png") ||
			h.Get("X-Content-Type-Options") != "nosniff" || !strings.HasSuffix(h.Get("Content-Security-Policy"), "; sandbox") {
			t.Errorf("%q is served as %q with %v", data, body, h)
		}
	}
}

func TestUploadLimit(t *testing.T) {
	s := newSite(t)
	p := s.open(hello{Tab: "t"})
	p.see("No tasks yet")
	huge := make([]byte, contract.MaxAttachment+1)
	// Only a bytes.Reader tells its length ahead.
	upload := func(name string, body io.Reader) (int, http.Header, string) {
		seq := p.ack + 1
		p.write(intent{Seq: seq, Do: "attach", Value: name})
		p.until(func() bool { return p.ack == seq })
		return s.request("POST", fmt.Sprint("/upload?tab=t&intent=", seq), body, nil)
	}
	for _, body := range []io.Reader{bytes.NewReader(huge), io.MultiReader(bytes.NewReader(huge))} {
		if status, _, text := upload("huge", body); status != http.StatusRequestEntityTooLarge || !strings.Contains(text, "20 MiB") {
			t.Errorf("status %d: %s", status, text)
		}
	}
	p.see("huge was not attached")
	upload("small.txt", strings.NewReader("words"))
	p.see(`download="small.txt"`)
}

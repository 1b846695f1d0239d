package mcptest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// HTTP serves a server by streamable HTTP, and ends its sessions with the test.
func HTTP(t testing.TB, server *sdk.Server) http.Handler {
	t.Cleanup(func() {
		for session := range server.Sessions() {
			_ = session.Close()
		}
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

// A Guarded server is [Small] at URL/mcp, behind an authorization server that lets anyone in.
type Guarded struct {
	*httptest.Server

	mu                         sync.Mutex
	challenge, access, refresh string
}

// NewGuarded starts one on loopback, until the test ends.
func NewGuarded(t testing.TB) *Guarded {
	g, mux, inner := &Guarded{}, http.NewServeMux(), HTTP(t, Small())
	send := func(w http.ResponseWriter, status int, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if token := g.Token(); token != "" && r.Header.Get("Authorization") == "Bearer "+token {
			inner.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/about"`, g.URL))
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/about", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, `{"resource":"%s/mcp","authorization_servers":["%[1]s"]}`, g.URL)
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, g.URL)
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusCreated, `{"client_id":"berth","token_endpoint_auth_method":"none"}`)
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		renews := g.refresh != "" && r.FormValue("refresh_token") == g.refresh
		if !renews && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != g.challenge {
			send(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
			return
		}
		g.access, g.refresh = rand.Text(), rand.Text()
		send(w, http.StatusOK, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, g.access, g.refresh)
	})
	g.Server = httptest.NewUnstartedServer(mux)
	g.Start() // only now, since the handlers read g.Server
	t.Cleanup(func() { g.CloseClientConnections(); g.Close() })
	return g
}

// Token returns the one access token that is good.
func (g *Guarded) Token() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.access
}

// Revoke ends the access token, and the refresh token too if asked.
func (g *Guarded) Revoke(refresh bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.access = ""; refresh {
		g.refresh = ""
	}
}

// Visit does what a browser would with a login page that asks nothing.
func Visit(t testing.TB, page string) {
	t.Helper()
	browser := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := browser.Get(page)
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Fatalf("the login ended at %s with %s", response.Request.URL.Path, response.Status)
	}
}

package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/berth/berth/internal/kit/keyed"
	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// ErrLogin is the failure of a request that the user must log in for. No request opens a browser by itself.
var ErrLogin = errors.New("it wants you to log in")

// Secrets keeps values as keys are kept.
type Secrets interface {
	Get(ref string) (string, error)
	Set(ref, value string) (backend string, err error)
	Delete(ref string) error
}

// Logins keeps OAuth tokens by a server's URL, so that no other server is ever sent them.
type Logins struct {
	secrets Secrets
	// locks has a URL's record change in one place at a time: a refresh token may be good only once.
	locks keyed.Locks[struct{}]
}

// NewLogins returns the logins that are kept in secrets.
func NewLogins(secrets Secrets) *Logins { return &Logins{secrets: secrets} }

// A record is what is kept for one server.
type record struct {
	Client *oauth2.Config `json:"client,omitempty"`
	Token  *oauth2.Token  `json:"token,omitempty"`
	// Challenge is the WWW-Authenticate of the last refusal. It tells the next login where to go and what to ask for.
	Challenge []string `json:"challenge,omitempty"`
}

func refOf(url string) string { return fmt.Sprintf("mcp:login:%x", sha256.Sum256([]byte(url))) }

// update lets change see a server's record, and stores the record if that changed it.
func (l *Logins) update(url string, change func(*record) error) error {
	l.locks.Lock(url)
	defer l.locks.Unlock(url)
	stored, err := l.secrets.Get(refOf(url))
	if err != nil {
		return err
	}
	var r record
	_ = json.Unmarshal([]byte(stored), &r) // a damaged one means to log in again
	before := string(plainjson.Raw(r))
	err = change(&r)
	if after := string(plainjson.Raw(r)); after != before {
		_, saveErr := l.secrets.Set(refOf(url), after)
		err = errors.Join(err, saveErr)
	}
	return err
}

// Forget removes the tokens of the server at url.
func (l *Logins) Forget(url string) error {
	l.locks.Lock(url)
	defer l.locks.Unlock(url)
	return l.secrets.Delete(refOf(url))
}

// LoggedIn reports whether the connection has sent a token from a login.
func (c *Conn) LoggedIn() bool { return c.sentToken.Load() && UsesLogin(c.Server) }

// UsesLogin reports whether a server is one that the user may log in to.
func UsesLogin(s contract.MCPServer) bool {
	for name, value := range s.Headers {
		if strings.EqualFold(name, "Authorization") && value != "" {
			return false
		}
	}
	return s.URL != "" && !s.SSE && !s.ClientCredentials
}

// handler returns what authorizes the requests of a connection that lasts as long as life, or nil.
func (l *Logins) handler(life context.Context, s contract.MCPServer) (auth.OAuthHandler, error) {
	switch {
	case s.ClientCredentials:
		return extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{Credentials: presetClient(s), HTTPClient: authClient()})
	case UsesLogin(s):
		return &bearer{l, s.URL, context.WithValue(life, oauth2.HTTPClient, authClient())}, nil
	}
	return nil, nil
}

func presetClient(s contract.MCPServer) *oauthex.ClientCredentials {
	if s.ClientID == "" {
		return nil
	}
	client := &oauthex.ClientCredentials{ClientID: s.ClientID}
	if s.ClientSecret != "" {
		client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: s.ClientSecret}
	}
	return client
}

// authClient makes the few requests that go to an authorization server.
func authClient() *http.Client {
	return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
}

// A bearer sends the stored token, and renews it.
type bearer struct {
	logins *Logins
	url    string
	ctx    context.Context
}

func (b *bearer) TokenSource(context.Context) (oauth2.TokenSource, error) { return b, nil }

// Token returns nil if there is none, and the SDK then sends none.
func (b *bearer) Token() (token *oauth2.Token, err error) {
	err = b.logins.update(b.url, func(r *record) (err error) {
		if r.Token != nil && !r.Token.Valid() {
			err = b.renew(r)
		}
		token = r.Token
		return err
	})
	return token, err
}

// renew replaces a record's token, or removes it if only a login can.
func (b *bearer) renew(r *record) error {
	if r.Token.RefreshToken == "" || r.Client == nil {
		r.Token = nil
		return nil
	}
	token, err := r.Client.TokenSource(b.ctx, &oauth2.Token{RefreshToken: r.Token.RefreshToken}).Token()
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	revoked := ok && slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized}, refusal.Response.StatusCode)
	if err != nil && !revoked {
		return fmt.Errorf("its login cannot be renewed just now: %w", err)
	}
	r.Token = token
	return nil
}

// Authorize returns nil to have a refused request sent once more.
func (b *bearer) Authorize(_ context.Context, request *http.Request, response *http.Response) error {
	_ = response.Body.Close()
	challenge := response.Header.Values("WWW-Authenticate")
	needsScope := strings.Contains(strings.Join(challenge, ""), "insufficient_scope")
	if response.StatusCode == http.StatusForbidden && !needsScope {
		return errors.New("it answered 403 Forbidden")
	}
	return b.logins.update(b.url, func(r *record) error {
		if r.Token != nil && !needsScope && request.Header.Get("Authorization") == "Bearer "+r.Token.AccessToken {
			if err := b.renew(r); err != nil {
				return err
			}
		}
		if r.Token == nil || needsScope {
			r.Challenge = challenge
			return ErrLogin
		}
		return nil
	})
}

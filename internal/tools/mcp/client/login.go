package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/berth/berth/pkg/contract"
)

// Login takes the user through a server's OAuth flow, and stores the tokens. It calls show with
// the page to visit, and returns once the browser has come back from there.
func (l *Logins) Login(ctx context.Context, s contract.MCPServer, show func(page string)) error {
	var last record
	if err := l.update(s.URL, func(r *record) error { last = *r; return nil }); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", s.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot listen for the browser: %w", err)
	}
	defer listener.Close()
	redirect := "http://" + listener.Addr().String() + "/callback"
	if s.CallbackPort != 0 { // the form that clients are registered with for other agents
		redirect = fmt.Sprintf("http://localhost:%d/callback", s.CallbackPort)
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, PreregisteredClient: presetClient(s), Client: authClient(),
		RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Berth", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
		ScopeFilter: func(scopes []string) []string {
			if len(s.Scopes) > 0 {
				return slices.Clone(s.Scopes)
			}
			if last.Token != nil && last.Client != nil { // a login for one more scope keeps the others
				scopes = slices.Concat(scopes, last.Client.Scopes)
			}
			return slices.Compact(slices.Sorted(slices.Values(scopes)))
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitBrowser(ctx, listener, args.URL, show)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), l.update(s.URL, func(r *record) error {
				r.Client, r.Token = client, token
				return nil
			})
		},
	}
	if s.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: s.ClientMetadataURL}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The SDK's flow starts from a refusal, so the last one is played again.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, request, &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": last.Challenge}, Body: http.NoBody,
	})
}

// awaitBrowser shows a page, and serves the redirect that ends the visit.
func awaitBrowser(ctx context.Context, listener net.Listener, page string, show func(string)) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(page)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("the server's login page is not a web address")
	}
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != address.Query().Get("state") {
			http.Error(w, "This is not the login that Berth is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "Berth has the answer. You can close this tab.")
		select {
		case answers <- answer:
		default:
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed below
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeWait)
		defer cancel()
		_ = server.Shutdown(ctx) // lets the page go out
		_ = server.Close()
	}()
	show(page)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the login was refused: %.300s", cmp.Or(answer.Get("error_description"), answer.Get("error"), "no reason was given"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

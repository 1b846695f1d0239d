package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// loginWait is how long the user has to come back from the browser.
const loginWait = 10 * time.Minute

// A login is one visit to a server's login page.
type login struct {
	cancel context.CancelFunc
	// page is set when shown is closed, and err when done is.
	shown, done chan struct{}
	page        string
	err         error
}

// Login begins to log in to a server, in place of any login that is under way, and returns the page to visit.
func (s *Service) Login(ctx context.Context, project contract.Group, name string, browser bool) (page string, _ error) {
	return s.beginLogin(ctx, placeAt(ctx, project), name, browser)
}

func (s *Service) beginLogin(ctx context.Context, p place, name string, browser bool) (page string, _ error) {
	e, settings, err := s.findLogin(p, name)
	if err != nil {
		return "", err
	}
	// To be refused is how Berth learns where to log in.
	err = e.server.use(ctx, p, func(*client.Conn) error { return nil })
	if err != nil && !errors.Is(err, client.ErrLogin) {
		return "", e.failure(err)
	}
	l := e.server.beginLogin(p, settings)
	select {
	case <-ctx.Done():
		l.cancel()
		return "", context.Cause(ctx)
	case <-l.done:
		return "", l.err
	case <-l.shown:
	}
	if browser {
		openBrowser(p.env, l.page)
	}
	return l.page, nil
}

func (v *server) beginLogin(p place, settings contract.MCPServer) *login {
	s := v.service
	ctx, cancel := context.WithTimeoutCause(s.life, loginWait, fmt.Errorf("the browser did not come back in %v", loginWait))
	l := &login{cancel: cancel, shown: make(chan struct{}), done: make(chan struct{})}
	v.mu.Lock()
	defer v.mu.Unlock()
	earlier := v.login
	v.login = l
	s.workers.Go(func() {
		defer s.redraw()
		defer close(l.done)
		defer cancel()
		if earlier != nil { // it may hold the port
			earlier.cancel()
			<-earlier.done
		}
		err := s.logins.Login(ctx, settings, func(page string) {
			l.page = page
			close(l.shown)
		})
		if err != nil {
			l.err = contract.CodeConflict.Errorf("cannot log in to %s: %.1000v", v.name, err)
			return
		}
		v.restart(p)
	})
	return l
}

// AwaitLogin waits for the end of the login that [Service.Login] began.
func (s *Service) AwaitLogin(ctx context.Context, project contract.Group, name string) error {
	p := placeAt(ctx, project)
	e, _, err := s.findLogin(p, name)
	if err != nil {
		return err
	}
	l := e.server.lastLogin()
	if l == nil {
		return contract.CodeConflict.Errorf("no login to %s is under way: begin again", e.name)
	}
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		l.cancel()
		return context.Cause(ctx)
	}
}

func (v *server) lastLogin() *login {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.login
}

// loggedIn reports whether the server runs with a token.
func (v *server) loggedIn() bool {
	v.mu.Lock()
	r := v.run
	running := r != nil && r.conn != nil
	v.mu.Unlock()
	return running && r.conn.LoggedIn()
}

// progress returns the page of a login that waits for the browser, or why the login failed. l may be nil.
func (l *login) progress() (page string, err error) {
	if l == nil {
		return "", nil
	}
	select {
	case <-l.done:
		return "", l.err
	default:
	}
	select {
	case <-l.shown:
		return l.page, nil
	default:
		return "", nil
	}
}

// Logout forgets a server's tokens.
func (s *Service) Logout(ctx context.Context, project contract.Group, name string) error {
	return s.logout(placeAt(ctx, project), name)
}

func (s *Service) logout(p place, name string) error {
	e, settings, err := s.findLogin(p, name)
	if err != nil {
		return err
	}
	defer s.settingsChanged()
	s.mu.Lock()
	s.retireWhere(func(_ serverKey, old *server) bool { return old.id == e.id })
	s.mu.Unlock()
	return s.logins.Forget(settings.URL)
}

// findLogin returns a server that can be logged in to, with its settings as they are used.
func (s *Service) findLogin(p place, name string) (e entry, settings contract.MCPServer, err error) {
	if e, err = s.find(p, name); err != nil {
		return e, settings, err
	}
	if e.server == nil {
		return e, settings, contract.CodeConflict.Errorf("%s is not in use: %s", e.name, cmp.Or(e.why, "it is turned off"))
	}
	if settings, err = s.expand(e.setup, p); err != nil {
		return e, settings, e.failure(err)
	}
	if !client.UsesLogin(settings) {
		err = contract.CodeConflict.Errorf("%s has no login: that is for a streamable HTTP server with no Authorization header or client credentials", e.name)
	}
	return e, settings, err
}

// openBrowser opens an http or https address if it can. The address is always shown as well.
func openBrowser(env []string, address string) {
	peer := rpc.Peer{Env: env}
	cmd := exec.Command("xdg-open", address)
	switch browser := peer.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, address)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", address)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	case peer.Getenv("DISPLAY") == "" && peer.Getenv("WAYLAND_DISPLAY") == "":
		return // it would start a browser in the terminal that Berth draws on
	}
	cmd.Env = env
	if cmd.Start() == nil {
		go cmd.Wait() //nolint:errcheck // it only reaps the process
	}
}

package permission

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// screen is the activity of one session.
type screen struct {
	Sessions
	sync.Mutex
	contract.Activity
}

func (s *screen) UpdateActivity(_ string, change func(*contract.Activity)) {
	s.Lock()
	defer s.Unlock()
	change(&s.Activity)
}

func newService(t *testing.T, fallback contract.PermissionMode) (*Service, *screen) {
	store, err := storage.Open(t.TempDir(), storage.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	shown := &screen{}
	return &Service{Store: store, Bus: &events.Bus{}, Sessions: shown, Config: func(contract.Group) Config { return Config{DefaultMode: fallback} }}, shown
}

func outcome(s *Service, r tools.Request) string {
	return cmp.Or(strings.TrimSuffix(string(s.Evaluate(context.Background(), r)), "-once"), "ask")
}

func TestTable(t *testing.T) {
	s, _ := newService(t, "")
	for _, row := range []struct {
		effect tools.Effect
		root   files.Root
		want   string // in the modes ask, accept-edits and auto
	}{
		{tools.Read, files.Workspace, "allow allow allow"},
		{tools.Read, files.Scratch, "allow allow allow"},
		{tools.Read, files.External, "ask ask allow"},
		{tools.Exec, "", "ask ask allow"},
		{tools.Remote, "", "ask ask allow"},
		{tools.Write, files.Workspace, "ask allow allow"},
		{tools.Write, files.Scratch, "allow allow allow"},
		{tools.Write, files.External, "ask ask allow"},
		{tools.Write, "", "ask ask allow"},
		{tools.Own, "", "allow allow allow"},
		{tools.Delegate, "", "allow allow allow"},
		{tools.Unknown, "", "ask ask allow"},
	} {
		var got []string
		for _, mode := range contract.PermissionModes() {
			r := tools.Request{Tool: "mcp_x", Effect: row.effect, Session: contract.Session{PermissionMode: mode}}
			r.Place.Root = row.root
			got = append(got, outcome(s, r))
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("effect %d in %q: got %v, want %s", row.effect, row.root, got, row.want)
		}
	}
}

func TestEffectiveMode(t *testing.T) {
	for _, test := range []struct {
		session, setting contract.PermissionMode
		want             string
	}{{"inherit", "", "ask"}, {"inherit", "auto", "allow"}, {"ask", "auto", "ask"}, {"auto", "ask", "allow"}} {
		s, _ := newService(t, test.setting)
		if got := outcome(s, tools.Request{Effect: tools.Exec, Session: contract.Session{PermissionMode: test.session}}); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

// ask opens a request, inside a synctest bubble.
func ask(ctx context.Context, s *Service, shown *screen) (id string, answer <-chan error) {
	done := make(chan error, 1)
	go func() { done <- s.AskBriefly(ctx, "/p", contract.PermissionRequest{SessionID: "s", ToolName: "Write"}) }()
	synctest.Wait()
	shown.Lock()
	defer shown.Unlock()
	return shown.Approvals[0].RequestID, done
}

func TestNoAnswerDeniesByTheProtocol(t *testing.T) {
	s, shown := newService(t, "")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		id, answer := ask(t.Context(), s, shown)
		if err := <-answer; !errors.Is(err, ErrNoAnswer) || time.Since(start) != Timeout || len(shown.Approvals) > 0 {
			t.Errorf("after %v: %v, showing %v", time.Since(start), err, shown.Approvals)
		}
		if err := s.Resolve(contract.ResolveParams{RequestID: id, Decision: contract.AllowOnce}); contract.CodeOf(err) != contract.CodeNotFound {
			t.Errorf("a late answer: %v", err)
		}
	})
}

func TestFirstAnswerWins(t *testing.T) {
	s, shown := newService(t, "")
	synctest.Test(t, func(t *testing.T) {
		id, answer := ask(t.Context(), s, shown)
		var allowed, denied atomic.Int32
		for range 4 {
			for decision, count := range map[contract.Decision]*atomic.Int32{contract.AllowOnce: &allowed, "maybe": &denied} {
				go func() {
					if s.Resolve(contract.ResolveParams{RequestID: id, Decision: decision}) == nil {
						count.Add(1)
					}
				}()
			}
		}
		synctest.Wait()
		if err := <-answer; allowed.Load()+denied.Load() != 1 || (err == nil) != (allowed.Load() == 1) || len(shown.Approvals) > 0 {
			t.Errorf("%d allowed and %d denied, and Ask returned %v", allowed.Load(), denied.Load(), err)
		}
	})
}

func TestGrantIsOneToolInOneSession(t *testing.T) {
	s, shown := newService(t, "")
	synctest.Test(t, func(t *testing.T) {
		id, answer := ask(t.Context(), s, shown)
		if err := errors.Join(s.Resolve(contract.ResolveParams{RequestID: id, Decision: contract.AllowSession}), <-answer); err != nil {
			t.Fatal(err)
		}
		for call, want := range map[string]string{"s Write": "allow-session", "s Edit": "ask", "t Write": "ask"} {
			f := strings.Fields(call)
			if got := outcome(s, tools.Request{Session: contract.Session{ID: f[0]}, Tool: f[1], Effect: tools.Write}); got != want {
				t.Errorf("%s: got %s, want %s", call, got, want)
			}
		}
	})
}

func TestARequestOfATurnWaits(t *testing.T) {
	s, shown := newService(t, "")
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- s.Approve(ctx, tools.Request{Tool: "Other"}) }()
		<-time.After(100 * time.Hour) // of the bubble's clock
		synctest.Wait()
		if len(done) > 0 || shown.Approvals[0].ExpiresAt != 0 {
			t.Errorf("the request did not wait: %+v", shown.Approvals)
		}
		stop()
		if err := <-done; contract.CodeOf(err) != tools.CodeDenied || len(shown.Approvals) > 0 {
			t.Errorf("after a stop: %v, showing %v", err, shown.Approvals)
		}
	})
}

package permission

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// screen is the activity of one session.
type screen struct {
	sync.Mutex
	contract.Activity
}

func (s *screen) UpdateActivity(_ string, change func(*contract.Activity)) {
	s.Lock()
	defer s.Unlock()
	change(&s.Activity)
}

func newService(fallback contract.PermissionMode) (*Service, *screen) {
	shown := &screen{}
	return &Service{Bus: &events.Bus{}, Sessions: shown, DefaultMode: func() contract.PermissionMode { return fallback }}, shown
}

func outcome(s *Service, q Query) string {
	if decision := s.Evaluate(q).Decision; decision != nil {
		return strings.TrimSuffix(string(*decision), "-once")
	}
	return "ask"
}

func TestTable(t *testing.T) {
	s, _ := newService("")
	for _, row := range []struct {
		Query
		agent, plan string // in the modes ask, accept-edits and auto
	}{
		{Query{Tool: "Read", Root: files.Workspace}, "allow allow allow", "allow allow allow"},
		{Query{Tool: "Glob", Root: files.Scratch}, "allow allow allow", "allow allow allow"},
		{Query{Tool: "Grep", Root: files.External}, "ask ask allow", "ask ask allow"},
		{Query{Tool: "Bash", DeclaredRisk: contract.RiskLow}, "ask ask allow", "ask ask allow"},
		{Query{Tool: "new_context"}, "ask ask allow", "ask ask allow"},
		{Query{Tool: "Write", Root: files.Workspace}, "ask allow allow", "deny deny deny"},
		{Query{Tool: "Edit", Root: files.Scratch}, "allow allow allow", "deny deny deny"},
		{Query{Tool: "Edit", Root: files.External}, "ask ask allow", "deny deny deny"},
		{Query{Tool: "mcp_x"}, "allow allow allow", "deny deny deny"},
		{Query{Tool: "plugin_x", DeclaredRisk: contract.RiskLow}, "allow allow allow", "deny deny deny"},
		{Query{Tool: "plugin_x"}, "ask ask allow", "deny deny deny"},
		{Query{Tool: "Other", DeclaredRisk: contract.RiskLow}, "ask ask allow", "deny deny deny"},
	} {
		for mode, want := range map[contract.Mode]string{"agent": row.agent, "plan": row.plan, "goal": row.plan} {
			var got []string
			for _, permissions := range contract.PermissionModes() {
				row.Session = contract.Session{Mode: mode, PermissionMode: permissions}
				got = append(got, outcome(s, row.Query))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s in %q, mode %s: got %v, want %s", row.Tool, row.Root, mode, got, want)
			}
		}
	}
}

func TestEffectiveMode(t *testing.T) {
	for _, test := range []struct {
		scope, session, setting contract.PermissionMode
		want                    string
	}{
		{"", "inherit", "", "ask"},
		{"inherit", "inherit", "auto", "allow"},
		{"nonsense", "ask", "auto", "ask"},
		{"ask", "auto", "auto", "ask"},
		{"auto", "ask", "ask", "allow"},
	} {
		s, _ := newService(test.setting)
		q := Query{Tool: "Bash", Scope: test.scope, Session: contract.Session{Mode: "agent", PermissionMode: test.session}}
		if got := outcome(s, q); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

// ask opens a request, inside a synctest bubble.
func ask(ctx context.Context, s *Service, shown *screen) (id string, answer <-chan error) {
	done := make(chan error, 1)
	go func() { done <- s.Ask(ctx, "/p", contract.PermissionRequest{SessionID: "s", ToolName: "Write"}) }()
	synctest.Wait()
	shown.Lock()
	defer shown.Unlock()
	return shown.Approvals[0].RequestID, done
}

func TestNoAnswerDenies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, shown := newService("")
		start := time.Now()
		id, answer := ask(t.Context(), s, shown)
		if err := <-answer; !errors.Is(err, ErrNoAnswer) || time.Since(start) != Timeout || len(shown.Approvals) > 0 {
			t.Errorf("after %v: %v, showing %v", time.Since(start), err, shown.Approvals)
		}
		if err := s.Resolve(id, contract.AllowOnce); contract.CodeOf(err) != contract.CodeNotFound {
			t.Errorf("a late answer: %v", err)
		}
	})
}

func TestFirstAnswerWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, shown := newService("")
		id, answer := ask(t.Context(), s, shown)
		var allowed, denied atomic.Int32
		for range 4 {
			for decision, count := range map[contract.Decision]*atomic.Int32{contract.AllowOnce: &allowed, "maybe": &denied} {
				go func() {
					if s.Resolve(id, decision) == nil {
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
	synctest.Test(t, func(t *testing.T) {
		s, shown := newService("")
		id, answer := ask(t.Context(), s, shown)
		if err := errors.Join(s.Resolve(id, contract.AllowSession), <-answer); err != nil {
			t.Fatal(err)
		}
		for call, want := range map[string]string{"s agent Write": "allow-session", "s agent Edit": "ask", "t agent Write": "ask", "s plan Write": "deny"} {
			f := strings.Fields(call)
			if got := outcome(s, Query{Session: contract.Session{ID: f[0], Mode: contract.Mode(f[1])}, Tool: f[2]}); got != want {
				t.Errorf("%s: got %s, want %s", call, got, want)
			}
		}
	})
}

//go:build unix

package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is the service over a real store, with one session in a project.
type rig struct {
	*Service
	t                testing.TB
	sessions         *sessions.Service
	id, project, out string
	requests         chan contract.PermissionRequest
}

func newRig(t testing.TB, mode contract.PermissionMode) *rig {
	t.Helper()
	top := must(filepath.EvalSymlinks(t.TempDir()))
	r := &rig{t: t, project: top + "/project", out: top + "/out", requests: make(chan contract.PermissionRequest, 8)}
	r.ok(os.Mkdir(r.project, 0o700))
	r.ok(os.Mkdir(r.out, 0o700))
	store, bus := must(storage.Open(top+"/data", storage.Options{})), &events.Bus{}
	r.sessions = must(sessions.Open(store, bus, projects.New(store, bus), hclog.NewNullLogger()))
	t.Cleanup(func() { r.sessions.Close(); store.Close() })
	r.Service = &Service{
		Sessions:    r.sessions,
		Permissions: &permission.Service{Store: store, Bus: bus, Sessions: r, DefaultMode: func() contract.PermissionMode { return mode }},
		Review:      &review.Service{Store: store, Sessions: r.sessions},
		Shell:       func() *contract.Shell { return shell.List("").Effective },
	}
	r.newSession(r.project)
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) newSession(project string) {
	r.id = must(r.sessions.Create(r.t.Context(), contract.CreateParams{ProjectPath: project})).Session.ID
}

// UpdateActivity passes each new request on to the test.
func (r *rig) UpdateActivity(id string, change func(*contract.Activity)) {
	r.sessions.UpdateActivity(id, func(a *contract.Activity) {
		open := len(a.Approvals)
		if change(a); len(a.Approvals) > open {
			r.requests <- a.Approvals[open]
		}
	})
}

func (r *rig) put(name, text string) {
	path := filepath.Join(r.project, name)
	r.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	r.ok(os.WriteFile(path, []byte(text), 0o600))
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	got, err := os.ReadFile(filepath.Join(r.project, name))
	if os.IsNotExist(err) {
		got = []byte("absent")
	}
	if string(got) != want {
		r.t.Errorf("%s is %.100q, want %q", name, got, want)
	}
}

func (r *rig) call(name, args string) Call {
	return Call{SessionID: r.id, ID: "call", Name: name, Args: json.RawMessage(args), Env: []string{"HOME=" + r.out}}
}

func (r *rig) run(name, args string) contract.ToolResult {
	return must(r.Run(r.t.Context(), r.call(name, args)))
}

// ask starts a call, and returns its request and a function that awaits its result.
func (r *rig) ask(ctx context.Context, c Call) (contract.PermissionRequest, func() contract.ToolResult) {
	r.t.Helper()
	done := make(chan contract.ToolResult, 1)
	go func() { done <- must(r.Run(ctx, c)) }()
	select {
	case request := <-r.requests:
		return request, func() contract.ToolResult { return <-done }
	case result := <-done:
		r.t.Fatalf("%s did not ask: %s", c.Args, result.Content)
		panic("unreachable")
	}
}

// want checks a result's code, and the JSON at each path of its content that follows.
func (r *rig) want(result contract.ToolResult, code contract.ErrorCode, pathsAndValues ...any) {
	r.t.Helper()
	if result.ErrorCode != code || result.OK != (code == "") {
		r.t.Errorf("got code %q, want %q: %.300s", result.ErrorCode, code, result.Content)
	}
	for i := 0; i < len(pathsAndValues); i += 2 {
		path := pathsAndValues[i].(string)
		if got, want := gjson.GetBytes(result.Content, path).String(), fmt.Sprint(pathsAndValues[i+1]); got != want {
			r.t.Errorf("%s is %.300q, want %.300q", path, got, want)
		}
	}
}

package toolstest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/permission"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// A Rig is a runner over a real store, with one task in a project.
type Rig struct {
	testing.TB
	Runner      *tools.Runner
	Sessions    *sessions.Service
	Permissions *permission.Service
	Review      *review.Service
	// ID is the task's, Project its folder, and Home a folder beside that.
	ID, Project, Home string
	// Unattended and ByUser go into the task of each call.
	Unattended, ByUser bool
	// Config stands for the settings. Change it only between calls.
	Config permission.Config
	// Requests gets each request for approval.
	Requests chan contract.PermissionRequest

	sightings []tools.Sighting
}

// New returns a rig whose default permission mode is mode. It has no tools until [Rig.Use].
func New(t testing.TB, mode contract.PermissionMode) *Rig {
	t.Helper()
	r := &Rig{TB: t, Requests: make(chan contract.PermissionRequest, 8)}
	top, err := filepath.EvalSymlinks(t.TempDir())
	r.OK(err)
	r.Project, r.Home = filepath.Join(top, "project"), filepath.Join(top, "home")
	r.OK(os.Mkdir(r.Project, 0o700))
	r.OK(os.Mkdir(r.Home, 0o700))
	store, err := storage.Open(filepath.Join(top, "data"), storage.Options{})
	r.OK(err)
	bus := &events.Bus{}
	r.Sessions, err = sessions.Open(store, bus, projects.New(store, bus), hclog.NewNullLogger())
	r.OK(err)
	t.Cleanup(func() { r.Sessions.Close(); store.Close() })
	r.Permissions = &permission.Service{Store: store, Bus: bus, Sessions: watched{r.Sessions, r.Requests}}
	r.Config.DefaultMode, r.Permissions.Config = mode, func(contract.Group) permission.Config { return r.Config }
	r.Review = &review.Service{Store: store, Sessions: r.Sessions}
	r.Runner = &tools.Runner{Sessions: r.Sessions, Approver: r.Permissions, Attachments: attachments.New(store)}
	r.NewTask(r.Project)
	return r
}

// Shell returns this system's shell.
func Shell() *contract.Shell { return shell.List("").Effective }

// Use adds a source of tools.
func (r *Rig) Use(source tools.Source) { r.Runner.Sources = append(r.Runner.Sources, source) }

// OK ends the test on an error.
func (r *Rig) OK(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// NewTask moves the rig to a new task in project, which may be "".
func (r *Rig) NewTask(project string) {
	created, err := r.Sessions.Create(r.Context(), contract.CreateParams{ProjectPath: project})
	r.OK(err)
	r.ID, r.sightings = created.Session.ID, nil
}

// watched passes each new request on to the test.
type watched struct {
	*sessions.Service
	requests chan<- contract.PermissionRequest
}

func (w watched) UpdateActivity(id string, change func(*contract.Activity)) {
	w.Service.UpdateActivity(id, func(a *contract.Activity) {
		open := len(a.Approvals)
		if change(a); len(a.Approvals) > open {
			w.requests <- a.Approvals[open]
		}
	})
}

// Answer answers a request.
func (r *Rig) Answer(request contract.PermissionRequest, decision contract.Decision) {
	r.Helper()
	r.OK(r.Permissions.Resolve(contract.ResolveParams{RequestID: request.RequestID, Decision: decision}))
}

// Put writes a file of the project.
func (r *Rig) Put(name, text string) {
	path := filepath.Join(r.Project, name)
	r.OK(os.MkdirAll(filepath.Dir(path), 0o700))
	r.OK(os.WriteFile(path, []byte(text), 0o600))
}

// WantFile checks a file of the project. One that does not exist holds "absent".
func (r *Rig) WantFile(name, want string) {
	r.Helper()
	got, err := os.ReadFile(filepath.Join(r.Project, name))
	if os.IsNotExist(err) {
		got = []byte("absent")
	}
	if string(got) != want {
		r.Errorf("%s is %.200q, want %.200q", name, got, want)
	}
}

// Task returns the rig's task as tools see it.
func (r *Rig) Task() tools.Task {
	task, err := r.Runner.Task(r.ID)
	if err != nil {
		r.Error(err)
	}
	task.Env, task.Unattended, task.ByUser = []string{"HOME=" + r.Home, "PATH=" + os.Getenv("PATH")}, r.Unattended, r.ByUser
	task.Sightings = func() []tools.Sighting { return append([]tools.Sighting{}, r.sightings...) }
	return task
}

// Run makes a call as an engine does, and returns its row.
func (r *Rig) Run(name, args string) contract.Message { return r.run(r.Context(), name, args) }

func (r *Rig) run(ctx context.Context, name, args string) contract.Message {
	task := r.Task()
	set, err := tools.Gather(ctx, task, r.Runner.Sources...)
	if err != nil {
		r.Error(err)
	}
	row := contract.Message{ID: uuid.NewString(), Role: contract.RoleTool, CreatedAt: "now", ToolName: name, ToolArgs: json.RawMessage(args)}
	r.Runner.Run(ctx, set.Find(name), tools.Call{Task: task, ID: row.ID, Args: row.ToolArgs}, tools.Caller{}).Record(&row)
	if sighting, ok := tools.SightingIn(row); ok {
		r.sightings = append(r.sightings, sighting)
	}
	return row
}

// Ask starts a call that must ask, and returns its request and a function that awaits its row.
func (r *Rig) Ask(name, args string) (contract.PermissionRequest, func() contract.Message) {
	r.Helper()
	done := make(chan contract.Message, 1)
	go func() { done <- r.Run(name, args) }()
	select {
	case request := <-r.Requests:
		return request, func() contract.Message { return <-done }
	case row := <-done:
		r.Fatalf("%s %s did not ask: %s", name, args, row.ToolResult)
		return contract.PermissionRequest{}, nil
	}
}

// Want checks a row's status, and that the model reads each text in it. One that starts with !
// must be missing, and one that starts with = must be the whole.
func (r *Rig) Want(row contract.Message, status contract.MessageStatus, texts ...string) {
	r.Helper()
	got := tools.ModelText(row)
	if row.Status != status {
		r.Errorf("%s %.200s is %s, want %s: %.500q", row.ToolName, row.ToolArgs, row.Status, status, got)
	}
	for _, text := range texts {
		ok := strings.Contains(got, text)
		if rest, found := strings.CutPrefix(text, "!"); found {
			ok = !strings.Contains(got, rest)
		} else if rest, found := strings.CutPrefix(text, "="); found {
			ok = got == rest
		}
		if !ok {
			r.Errorf("%s %.200s: want %q in %.500q", row.ToolName, row.ToolArgs, text, got)
		}
	}
}

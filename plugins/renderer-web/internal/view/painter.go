package view

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A Painter keeps one page up to date. The zero value is for a page that has been sent nothing.
type Painter struct {
	// AllGroups draws the whole sidebar. Without it, the groups that are far out of sight are left out.
	AllGroups bool

	shell  shellPainter
	task   taskPainter
	view   int
	dialog *Dialog
}

// Paint returns what turns the last frame that was painted into f. The second list is all
// that belongs to the selected task, which a page that has moved on leaves out.
func (p *Painter) Paint(f contract.Frame, dialog *Dialog) (shell, task []Patch) {
	if f.View != p.view {
		p.view = f.View
		p.ForgetTask()
	}
	p.shell.paint(f, p.AllGroups)
	if p.shell.filled["dialog"] == "" || !reflect.DeepEqual(dialog, p.dialog) {
		p.dialog = dialog
		p.shell.fill("dialog", dialog)
	}
	p.task.paint(f)
	return p.shell.take(), p.task.take()
}

// ForgetTask makes the next Paint send all of the selected task, for a page that has wiped it.
func (p *Painter) ForgetTask() { p.task = taskPainter{} }

// A shellPainter draws the sidebar.
type shellPainter struct {
	canvas
	last   sidebarInputs
	groups map[contract.Group]groupView
}

// sidebarInputs are all that the sidebar's HTML depends on.
type sidebarInputs struct {
	*contract.Sidebar
	Ready    bool
	All      bool
	Group    contract.Group
	Selected string
	Minute   time.Time // rows show their age
}

type groupView struct {
	contract.SidebarGroup
	Selected, Filter string
	// Current marks the group whose home is shown.
	Current, Ready bool
	Minute         time.Time
}

func (s *shellPainter) paint(f contract.Frame, all bool) {
	in := sidebarInputs{Sidebar: f.Sidebar, Ready: f.Ready, All: all, Group: f.Group, Minute: time.Now().Truncate(time.Minute)}
	if f.Task != nil {
		in.Selected = f.Task.ID
	}
	if in == s.last {
		return
	}
	s.last = in
	groups := make(map[contract.Group]groupView, len(in.Groups))
	var keys []string
	for _, g := range s.groupsToDraw(in) {
		v := groupView{SidebarGroup: g, Filter: in.Filter, Ready: in.Ready, Minute: in.Minute}
		if g.Group == in.Group {
			v.Selected, v.Current = in.Selected, in.Selected == ""
		}
		if !reflect.DeepEqual(v, s.groups[g.Group]) {
			s.add(Patch{Op: Put, ID: "groups", HTML: draw("group", v)})
		}
		groups[g.Group] = v
		keys = append(keys, key("g", g.Group))
	}
	s.groups = groups
	s.order("groups", keys)
	s.fill("other-groups", len(in.Groups)-len(keys))
	s.fill("hits", in)
	s.fill("sidebar-foot", in)
}

// screenful is about how many lines of the sidebar a screen has room for.
const screenful = 40

// groupsToDraw returns the first groups: enough to fill a screen, to reach a task after the
// current group, and to keep as many as were drawn before.
func (s *shellPainter) groupsToDraw(in sidebarInputs) []contract.SidebarGroup {
	current := slices.IndexFunc(in.Groups, func(g contract.SidebarGroup) bool { return g.Group == in.Group })
	lines, past := 0, false
	for i, g := range in.Groups {
		if !in.All && lines >= screenful && past && i >= len(s.groups) {
			return in.Groups[:i]
		}
		lines += 1 + len(g.Rows)
		past = past || i > current && len(g.Rows) > 0
	}
	return in.Groups
}

// A taskPainter draws the selected task, or the home.
type taskPainter struct {
	canvas
	transcript *contract.Transcript
	messages   map[string]*paintedMessage
	// inputs has what each small region was last drawn from. A stream changes none of
	// them, and comparing is much cheaper than drawing.
	inputs map[string]any
}

type (
	headingView struct {
		Group contract.Group
		Name  string
		Task  *contract.Row
	}
	introView struct {
		Empty, Loading, HasOlder, NeedsProvider bool
		Agents                                  string
	}
	activityView struct {
		contract.Activity
		Running, CanRetry, HasNewer, Working bool
		Since                                contract.Time
	}
	noticeView struct {
		Note             *contract.Note
		Offline, Unsaved string
		Warnings         []string
		Group            contract.Group
		Missing          bool
	}
)

func (t *taskPainter) paint(f contract.Frame) {
	log := f.Transcript
	if log != t.transcript {
		t.transcript = log
		t.paintMessages(log)
	}
	empty := len(log.Messages) == 0 && !log.Loading && !log.Running
	working := log.Running && f.Offline == "" && log.Retry == nil && len(log.Approvals) == 0 && log.Plan == nil
	notice := noticeView{Note: f.Note, Offline: f.Offline, Unsaved: log.Unsaved, Warnings: f.Toolbar.Warnings, Group: f.Group}
	for _, g := range f.Sidebar.Groups {
		notice.Missing = notice.Missing || g.Group == f.Group && g.Missing
	}
	bar := f.Toolbar
	bar.Models = nil

	t.region("heading", headingView{f.Group, f.GroupName, f.Task})
	t.region("intro", introView{empty, log.Loading, log.HasOlder, f.Toolbar.NeedsProvider, strings.Join(bar.InstalledAgents, " or ")})
	t.region("activity", activityView{log.Activity, log.Running, log.CanRetry, log.HasNewer, working, log.Since})
	t.region("requests", log.Approvals)
	t.region("notices", notice)
	t.region("attachments", f.Composer.Attachments)
	t.region("completions", f.Composer.Completions)
	t.region("toolbar", bar)
}

func (t *taskPainter) region(id string, data any) {
	if old, ok := t.inputs[id]; ok && reflect.DeepEqual(old, data) {
		return
	}
	if t.inputs == nil {
		t.inputs = map[string]any{}
	}
	t.inputs[id] = data
	t.fill(id, data)
}

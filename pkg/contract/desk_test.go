package contract_test

import (
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

const project, otherProject contract.Group = "/p", "/q"

// A desk is a host with one renderer process and one window, in a bubble of fake time.
type desk struct {
	*testing.T
	host  *contracttest.Host
	bench *contract.Workbench
	win   *contract.Window
	said  int
}

// atDesk runs test once the window has its first list.
func atDesk(t *testing.T, test func(d *desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{T: t, host: contracttest.NewHost(t)}
		d.launch()
		d.settle()
		test(d)
	})
}

// launch starts another renderer process, and does not wait for it.
func (d *desk) launch() {
	d.bench = d.host.Open()
	d.win = d.bench.NewWindow(project)
}

// restart quits the renderer process, and starts another.
func (d *desk) restart() {
	d.Helper()
	if err := d.bench.Close(d.Context()); err != nil {
		d.Fatal(err)
	}
	d.launch()
	d.settle()
}

// settle waits until nothing more can happen without time passing, and returns the frame.
func (d *desk) settle() contract.Frame {
	synctest.Wait()
	return d.win.Frame()
}

// pause moves the fake clock past every timer that typing starts.
func (d *desk) pause() contract.Frame {
	<-time.After(10 * time.Second)
	return d.settle()
}

func outside[P, R any](d *desk, method contract.Method[P, R], params P) R {
	d.Helper()
	result, err := method.Call(d.Context(), d.host, params)
	if err != nil {
		d.Fatalf("%s: %v", method, err)
	}
	synctest.Wait()
	return result
}

// stored makes a session elsewhere, with these prompts in it.
func (d *desk) stored(group contract.Group, prompts ...string) string {
	id := outside(d, contract.SessionCreate, contract.CreateParams{ProjectPath: string(group)}).Session.ID
	for _, prompt := range prompts {
		d.say(id, prompt)
	}
	return id
}

func (d *desk) say(id, text string) {
	d.said++
	m := contract.Message{ID: fmt.Sprint("said-", d.said), Role: contract.RoleUser, Content: text}
	outside(d, contract.SessionAppendMessage, contract.AppendParams{SessionID: id, Message: m})
}

func (d *desk) sessions() []contract.Session {
	return outside(d, contract.SessionList, contract.ListParams{}).Sessions
}

func (d *desk) detail(id string) *contract.SessionDetail {
	return outside(d, contract.SessionGet, contract.GetParams{ID: id}).Session
}

func (d *desk) prompts(id string) (texts []string) {
	for _, m := range d.detail(id).Messages {
		texts = append(texts, m.Content)
	}
	return texts
}

func (d *desk) send(text string) {
	d.win.SetDraft(text)
	d.win.Send()
}

// selected returns the id of the selected task at this instant, or "" on the home.
func (d *desk) selected() string { return selectedIn(d.win.Frame()) }

func selectedIn(f contract.Frame) string {
	if f.Task == nil {
		return ""
	}
	return f.Task.ID
}

func textsIn(f contract.Frame) (texts []string) {
	for _, m := range f.Transcript.Messages {
		texts = append(texts, m.Content)
	}
	return texts
}

func groupIn(f contract.Frame, key contract.Group) contract.SidebarGroup {
	for _, group := range f.Sidebar.Groups {
		if group.Group == key {
			return group
		}
	}
	return contract.SidebarGroup{}
}

func rowsIn(f contract.Frame, key contract.Group) (ids []string) {
	for _, row := range groupIn(f, key).Rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func (d *desk) creates() int { return d.host.Count(contract.SessionCreate) }

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func diskFull() *contract.Error { return contract.CodeDiskFull.Errorf("the disk is full") }

package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// folders makes folders, and returns a function that puts their parent for @ in JSON.
func folders(t *testing.T, names ...string) (root string, at func(string) string) {
	root = string(contract.GroupOf(t.TempDir()))
	for _, name := range names {
		must(0, os.Mkdir(filepath.Join(root, name), 0o700))
	}
	return root, strings.NewReplacer("@", root).Replace
}

func TestOneProjectHoweverItIsSpelled(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	root, at := folders(t, "app", "lib")
	spellings := []string{"@/app", "@/app/", " @/app\\r\\n", "@/lib/../app/."}
	if os.Symlink(filepath.Join(root, "app"), filepath.Join(root, "link")) == nil {
		spellings = append(spellings, "@/link/")
	}
	for _, spelling := range spellings {
		w.gives("workspace.set", at(`{"path":"`+spelling+`"}`), at(`{"workspace":{"path":"@/app","name":"app"}}`))
		w.call("session.create", at(`{"id":"s","projectPath":"`+spelling+`"}`))
		w.gives("session.list", at(`{"group":"`+spelling+`"}`), at(`{"sessions":[{"projectPath":"@/app"}]}`))
	}
	for _, bad := range []string{"app", "./app", "~/app", " ", `@/a\u0000b`} {
		w.refuses("workspace.set", at(`{"path":"`+bad+`"}`), 1002, "INVALID_PARAMS")
	}
	w.gives("session.list", `{"group":""}`, `{"sessions":[]}`)

	w.call("workspace.set", at(`{"path":"@/lib"}`))
	w.call("session.create", at(`{"projectPath":"@/app"}`)) // does not count as opening it
	w.call("workspace.clear", `{}`)
	w.gives("workspace.get", `{}`, `{"workspace":null}`)
	w.gives("projects.list", `{}`, `{"projects":[{"name":"lib"},{"name":"app"}]}`)
}

func TestPinFoldAndClose(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	_, at := folders(t, "a")
	w.call("session.create", at(`{"projectPath":"@/a"}`))
	w.holds(w.await("projects.changed"), `{"projects":[{"name":"a"}]}`)
	w.call("workspace.set", at(`{"path":"@/gone"}`))
	w.call("projects.update", at(`{"path":"@/a/","pinned":true,"closed":true}`))
	w.call("projects.update", at(`{"path":"@/a","folded":true}`))
	w.refuses("projects.update", at(`{"path":"@/other","pinned":true}`), 1007, "NOT_FOUND")
	w.gives("projects.list", `{}`, `{"projects":[{"name":"a","pinned":true,"folded":true,"closed":true,"missing":"absent"},{"missing":true}]}`)
	w.gives("session.list", `{}`, `{"sessions":[{}]}`)
	w.call("workspace.set", at(`{"path":"@/a"}`))
	w.gives("projects.list", `{}`, `{"projects":[{"pinned":true,"closed":"absent"},{}]}`)
}

func TestRelink(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	root, at := folders(t, "old", "other")
	w.call("session.create", at(`{"id":"1","projectPath":"@/old"}`))
	w.call("session.create", at(`{"id":"2","projectPath":"@/other"}`))
	w.call("workspace.set", at(`{"path":"@/old"}`))
	must(0, os.Rename(filepath.Join(root, "old"), filepath.Join(root, "new")))
	_ = os.Symlink("new", filepath.Join(root, "old")) // a link left behind must not hide the project

	w.refuses("projects.relink", at(`{"path":"@/old","newPath":"@/typo"}`), 1002, "INVALID_PARAMS")
	w.gives("projects.relink", at(`{"path":"@/old","newPath":"@/new/"}`), at(`{"project":{"path":"@/new","name":"new"}}`))
	w.await("host.resync")
	w.gives("workspace.get", `{}`, `{"workspace":{"name":"new"}}`)
	w.gives("session.get", `{"id":"1"}`, at(`{"session":{"projectPath":"@/new"}}`))

	w.call("projects.relink", at(`{"path":"@/new","newPath":"@/other"}`))
	w.gives("projects.list", `{}`, `{"projects":[{"name":"other"}]}`)
	w.gives("session.list", at(`{"group":"@/other"}`), `{"sessions":[{"id":"2"},{"id":"1"}]}`)
}

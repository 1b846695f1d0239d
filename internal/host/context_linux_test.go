package host

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

func TestLaunchAndNewTaskOpenNoneOfAHundredSkills(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	opens := must(unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC))
	defer unix.Close(opens)
	var watched []string
	for i := range 100 {
		dir := filepath.Join([]string{home, project}[i%2], ".claude", "skills", fmt.Sprint("s", i))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("---\ndescription: Helps.\n---\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		watched = append(watched, dir, filepath.Dir(dir))
	}
	for _, dir := range watched {
		must(unix.InotifyAddWatch(opens, dir, unix.IN_OPEN))
	}
	opened := func() bool {
		n, _ := unix.Read(opens, make([]byte, 4096))
		return n > 0
	}

	h := open(t, t.TempDir())
	env := []string{"HOME=" + home}
	w := connect(t, h, &rpc.Peer{Env: env})
	bench := contract.Open(t.Context(), contract.NewClient(dial(h, &rpc.Peer{Env: env}), func(contract.RawEvent) {}))
	win := bench.NewWindow(contract.Temporary)
	win.OpenProject(project)
	win.NewTask(contracttest.Await(t, win, func(f contract.Frame) bool { return f.Ready && f.Group != contract.Temporary }).Group)
	win.SetDraft("hello")
	if err := bench.Flush(t.Context()); err != nil || opened() {
		t.Fatalf("a skill was opened before any was asked for, or: %v", err)
	}
	list := must(contract.CommandsList.Call(t.Context(), w, contract.CommandScope{ProjectPath: project}))
	if len(list.Commands) < 100 || !opened() {
		t.Errorf("there are %d commands, and the watch saw none read", len(list.Commands))
	}
}

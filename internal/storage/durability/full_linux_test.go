package durability

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

const diskEnv = "BERTH_TEST_DISK"

// smallDisk returns a folder on a disk of its own. A mount needs a private namespace, so the
// test runs again in one, and in the first run smallDisk returns "".
func smallDisk(t *testing.T, megabytes int) string {
	if disk := os.Getenv(diskEnv); disk != "" {
		if err := syscall.Mount("none", disk, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
			t.Skipf("cannot mount a small disk: %v", err)
		}
		return disk
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), diskEnv+"="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.Process == nil || strings.Contains(string(out), "--- SKIP"):
		t.Skipf("this system gives no private mounts: %v\n%s", err, out)
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	return ""
}

// fill takes all that is left of a disk, as another program would.
func fill(disk string) {
	f := must(os.OpenFile(filepath.Join(disk, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer f.Close()
	for zeros, err := make([]byte, 1<<20), error(nil); err == nil; {
		_, err = f.Write(zeros)
	}
}

func free(disk string) { must(0, os.Remove(filepath.Join(disk, "filler"))) }

func TestARealFullDisk(t *testing.T) {
	disk := smallDisk(t, 128)
	if disk == "" {
		return
	}
	dir, saved := filepath.Join(disk, "data"), 0
	save := func(p *process, text string) error {
		_, err := contract.SessionAppendMessage.Call(t.Context(), p.Client, contract.AppendParams{SessionID: "a", Message: said(fmt.Sprint(saved), text)})
		if err == nil {
			saved++
		}
		return err
	}
	readsAfter := func(err error, p *process, when string) {
		t.Helper()
		if contract.CodeOf(err) != contract.CodeDiskFull || !strings.Contains(err.Error(), "not saved") {
			t.Fatalf("%s, saving gave %v", when, err)
		}
		p.gives("session.get", `{"id":"a","messageLimit":1,"messageBefore":1}`, fmt.Sprintf(`{"session":{"messageCount":%d,"messages":[{"content":"the first words"}]}}`, saved))
		p.gives("search.query", `{"query":"first words"}`, `{"hits":[{"sessionId":"a"}]}`)
	}
	onlyReads := func(p *process, when string) {
		t.Helper()
		readsAfter(save(p, "more"), p, when)
	}

	p := start(t, dir)
	p.do("session.create", `{"id":"a"}`)
	p.do("session.create", `{"id":"b"}`)
	must(0, save(p, "the first words"))
	fill(disk)
	onlyReads(p, "when others have filled the disk")
	p.gives("session.delete", `{"id":"b"}`, `{"ok":true}`)
	p.kill()
	p = start(t, dir)
	onlyReads(p, "after a kill")
	p.quit()
	fill(disk)
	p = start(t, dir)
	onlyReads(p, "after a start with not one byte free")
	free(disk)
	must(0, save(p, "with room again"))

	// A reply that arrives on a full disk is shown, and saved when there is room.
	filled := make(chan struct{})
	p.addTalk(serveModel(t, func(_ context.Context, send func(string)) { <-filled; send("kept in memory") }))
	p.do("agent.prompt", `{"sessionId":"talk","content":"Hello"}`)
	fill(disk)
	close(filled)
	eventually(t, "the reply shows as not saved", func() bool {
		live := p.task("talk").Live
		return live.Unsaved != "" && len(live.Rows) == 1 && live.Rows[0].Content == "kept in memory"
	})
	free(disk)
	eventually(t, "the turn ends", func() bool { return p.task("talk").Status == contract.StatusIdle })

	// Berth stops by itself before it fills the disk, and can quit when others take the rest.
	var refusal error
	for noise := make([]byte, 150<<10); refusal == nil; {
		must(rand.Read(noise))
		refusal = save(p, base64.StdEncoding.EncodeToString(noise))
	}
	// A smaller write may still fit.
	readsAfter(refusal, p, "when Berth has filled the disk")
	p.quit() // which ends Badger's merging: to lose the disk in the middle of that is a crash
	p = start(t, dir)
	fill(disk)
	p.quit()
	p = start(t, dir)
	onlyReads(p, "after quitting on a full disk")
	p.gives("session.get", `{"id":"talk"}`, `{"session":{"messages":[{"content":"Hello"},{"content":"kept in memory","status":"complete"}]}}`)
	p.quit()
	free(disk)
	expectSound(t, dir)
}

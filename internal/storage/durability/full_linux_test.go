package durability

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/storage/smalldisk"
	"github.com/berth/berth/pkg/contract"
)

func TestARealFullDisk(t *testing.T) {
	disk := smalldisk.New(t, 128)
	if disk == nil {
		return
	}
	dir, saved := filepath.Join(disk.Dir, "data"), 0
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
	disk.Fill()
	onlyReads(p, "when others have filled the disk")
	p.gives("session.delete", `{"id":"b"}`, `{"ok":true}`)
	p.kill()
	p = start(t, dir)
	onlyReads(p, "after a kill")
	p.quit()
	disk.Fill()
	p = start(t, dir)
	onlyReads(p, "after a start with not one byte free")
	disk.Free()
	must(0, save(p, "with room again"))

	// A reply that arrives on a full disk is shown, and saved when there is room.
	filled := make(chan struct{})
	p.addTalk(serveModel(t, func(_ context.Context, send func(string)) { <-filled; send("kept in memory") }))
	p.do("agent.prompt", `{"sessionId":"talk","content":"Hello"}`)
	disk.Fill()
	close(filled)
	eventually(t, "the reply shows as not saved", func() bool {
		live := p.task("talk").Live
		return live.Unsaved != "" && len(live.Rows) == 1 && live.Rows[0].Content == "kept in memory"
	})
	disk.Free()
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
	disk.Fill()
	p.quit()
	p = start(t, dir)
	onlyReads(p, "after quitting on a full disk")
	p.gives("session.get", `{"id":"talk"}`, `{"session":{"messages":[{"content":"Hello"},{"content":"kept in memory","status":"complete"}]}}`)
	p.quit()
	disk.Free()
	expectSound(t, dir)
}

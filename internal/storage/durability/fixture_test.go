package durability

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// The files in testdata are what users have on disk. They are never written again: a new
// schema adds its own, with -write-fixture, and must pass with the old ones too.
var writeFixture = flag.Bool("write-fixture", false, "add the fixtures of the current schema to testdata")

const (
	cutReply = "The reply got this far"
	// everyField is a transcript with each kind of message, as it goes in and must come out.
	everyField = `[
	{"id":"u1","role":"user","content":"Why does 世界 fail? \"😀\"\r\n<b>","createdAt":"2026-01-02T03:04:05.678Z","attachments":[` + note + `]},
	{"id":"t1","role":"tool","content":"","createdAt":"2026-01-02T03:04:06.000Z","toolName":"Read","toolCallId":"c1","toolStatus":"complete",
	 "toolDurationMs":7,"toolArgs":{"path":"main.go"},"toolResult":{"content":"package main"}},
	{"id":"a1","role":"assistant","content":"A nil map.","createdAt":"2026-01-02T03:04:07.000Z","thinking":"Look at main.","status":"complete",
	 "modelId":"tiny","usage":{"inputTokens":5,"outputTokens":3,"totalTokens":8},"providerState":{"signature":"c2ln"}}]`
	noteRef    = "sha256-2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	note       = `{"kind":"file","name":"note.txt","ref":"` + noteRef + `","size":5}`
	compaction = `{"id":"k1","summary":"They asked why.","throughMessageId":"t1","tokensBefore":8,"createdAt":"2026-01-02T03:05:00.000Z"}`
	revised    = `[{"id":"u1","role":"user","content":"An earlier wording","createdAt":"2026-01-02T03:04:00.000Z"}]`
)

// line is long enough to be stored compressed.
func line(n int) string { return fmt.Sprintf("Line %03d.", n) + strings.Repeat(" and so on", 300) }

// populate fills dir in two runs, and kills the second in the middle of a reply. So some
// records are in a table, and others only in the log.
func populate(t *testing.T, dir string) {
	p := start(t, dir)
	p.do("settings.set", `{"theme":"light","unknownToBerth":{"kept":[1,null]}}`)
	p.do("attachments.put", `{"name":"note.txt","data":"aGVsbG8="}`)
	p.do("session.import", `{"session":{"id":"fix","title":"Fix the crash","mode":"plan","projectPath":"/fixture/app","modelId":"tiny",
		"thinkingLevel":"high","createdAt":"2026-01-02T03:04:05Z","updatedAt":"2026-01-03T00:00:00Z"},"messages":`+everyField+`}`)
	p.do("session.update", `{"id":"fix","pinned":true}`)
	p.do("session.appendCompaction", `{"sessionId":"fix","compaction":`+compaction+`}`)
	p.do("session.saveRevision", `{"sessionId":"fix","rootUserId":"u1","messages":`+revised+`}`)
	p.do("workspace.set", `{"path":"/fixture/app"}`)
	p.do("projects.update", `{"path":"/fixture/app","pinned":true}`)
	turn := call(p, contract.SessionBeginTurn, contract.BeginTurnParams{SessionID: "fix"})
	call(p, contract.SessionEndTurn, contract.EndTurnParams{TurnID: turn.TurnID})

	p.do("session.create", `{"id":"deleted"}`)
	p.do("session.create", `{"id":"long","title":"Sixty lines","projectPath":"/fixture/lib","permissionMode":"auto"}`)
	for n := range 60 {
		call(p, contract.SessionAppendMessage, contract.AppendParams{SessionID: "long", Message: said(fmt.Sprint("m", n), line(n))})
	}
	p.do("session.update", `{"id":"long","archived":true}`)
	eventually(t, "there is an index", func() bool {
		files, _ := os.ReadDir(filepath.Join(dir, storage.IndexFolder))
		return len(files) > 0
	})
	p.quit()

	p = start(t, dir)
	p.do("session.delete", `{"id":"deleted"}`)
	p.do("drafts.set", `{"sessionId":"fix","text":"Half a thought","attachments":[`+note+`]}`)
	provider := p.addTalk(serveModel(t, func(ctx context.Context, send func(string)) { send(cutReply); <-ctx.Done() }))
	p.do("providers.cacheModels", `{"providerId":"`+provider+`","models":[{"modelId":"tiny","displayName":"Tiny"}]}`)
	p.do("agent.prompt", `{"sessionId":"talk","content":"Tell me more"}`)
	p.do("agent.prompt", `{"sessionId":"talk","content":"This one waits"}`)
	eventually(t, "the reply has a checkpoint", func() bool {
		logs, _ := filepath.Glob(filepath.Join(dir, "store", "*.mem"))
		return bytes.Contains(must(os.ReadFile(logs[0])), []byte(cutReply))
	})
	p.do("providers.update", `{"id":"`+provider+`","enabled":false,"baseUrl":"https://models.invalid/v1"}`)
	p.kill()
}

// inspect checks every part of what populate stored.
func inspect(t *testing.T, dir string) {
	p := start(t, dir)
	p.gives("settings.get", `{}`, `{"theme":"light","unknownToBerth":{"kept":[1,null]}}`)
	p.gives("workspace.get", `{}`, `{"workspace":{"path":"/fixture/app"}}`)
	p.gives("projects.list", `{}`, `{"projects":[{"path":"/fixture/app","pinned":true},{"path":"/fixture/lib","name":"lib"}]}`)
	p.gives("providers.list", `{}`, `{"providers":[{"name":"Local","enabled":false,"baseUrl":"https://models.invalid/v1","defaultModelId":"tiny"}]}`)
	p.gives("providers.listModels", `{}`, `{"models":[{"modelId":"tiny","displayName":"Tiny"}]}`)
	p.gives("notification.list", `{}`, `{"notifications":[{"kind":"task.completed","sessionId":"fix"}],"unreadCount":1}`)
	p.gives("attachments.get", `{"ref":"`+noteRef+`"}`, `{"data":"aGVsbG8="}`)
	p.gives("session.list", `{}`, `{"sessions":[
		{"id":"talk","projectPath":null,"messageCount":2,"status":"idle"},
		{"id":"long","title":"Sixty lines","projectPath":"/fixture/lib","messageCount":60,"archived":true,"permissionMode":"auto"},
		{"id":"fix","title":"Fix the crash","projectPath":"/fixture/app","messageCount":3,"pinned":true,"mode":"plan","modelId":"tiny",
		 "thinkingLevel":"high","createdAt":"2026-01-02T03:04:05.000Z","updatedAt":"2026-01-03T00:00:00.000Z"}]}`)
	p.gives("session.get", `{"id":"fix"}`, `{"session":{"messages":`+everyField+`,"compactions":[`+compaction+`],
		"draft":{"text":"Half a thought","attachments":[`+note+`]}}}`)
	p.gives("session.get", `{"id":"talk"}`, `{"session":{"live":{"queue":[{"content":"This one waits"}]},
		"messages":[{"content":"Tell me more"},{"role":"assistant","content":"`+cutReply+`","status":"interrupted"}]}}`)
	for n, m := range p.task("long").Messages {
		if m.Content != line(n) {
			t.Errorf("message %d is %.40q", n, m.Content)
		}
	}
	p.gives("search.query", `{"query":"LINE 007"}`, `{"hits":[{"sessionId":"long","messageId":"m7"}]}`)
	p.gives("search.query", `{"query":"世界"}`, `{"hits":[{"sessionId":"fix","messageId":"u1"}]}`)
	p.gives("search.query", `{"query":"this far"}`, `{"hits":[{"sessionId":"talk"}]}`)

	// The store takes writes, and knows its messages by their ids.
	p.do("session.appendMessage", `{"sessionId":"long","message":{"id":"m3","role":"user","content":"again","createdAt":"now"}}`)
	p.do("session.appendMessage", `{"sessionId":"long","message":{"id":"new","role":"user","content":"new","createdAt":"now"}}`)
	p.gives("session.get", `{"id":"long","messageLimit":2}`, `{"session":{"messageCount":61,"messages":[{"id":"m59"},{"id":"new"}]}}`)
	p.gives("session.activateRevision", `{"sessionId":"fix","rootUserId":"u1","revisionIndex":1}`, `{"messages":`+revised+`}`)
	p.quit()
	expectSound(t, dir)
}

func fixtures(t *testing.T, ext string) []string {
	paths, _ := filepath.Glob(filepath.Join("testdata", "schema-*"+ext))
	if want := fmt.Sprint("schema-", storage.Schema, ext); !strings.Contains(strings.Join(paths, " "), want) {
		t.Fatalf("testdata has no %s; add it with -run WriteFixture -write-fixture", want)
	}
	return paths
}

func unpack(t *testing.T, path string) (dir string) {
	archive, dir := must(zip.OpenReader(path)), t.TempDir()
	defer archive.Close()
	must(0, os.CopyFS(dir, archive))
	return dir
}

func TestOpensTheStoresOfEarlierVersions(t *testing.T) {
	for _, path := range fixtures(t, ".zip") {
		t.Run(filepath.Base(path), func(t *testing.T) { inspect(t, unpack(t, path)) })
		t.Run(filepath.Base(path)+" after a vacuum", func(t *testing.T) {
			dir := unpack(t, path)
			must(storage.Vacuum(t.Context(), dir, storage.VacuumOptions{}))
			inspect(t, dir)
		})
		t.Run(filepath.Base(path)+" has its key", func(t *testing.T) {
			p := start(t, unpack(t, path))
			id := call(p, contract.ProvidersList, contract.ProviderQuery{}).Providers[0].ID
			p.gives("providers.getSecret", `{"id":"`+id+`"}`, `{"value":"not-a-real-key"}`)
		})
	}
}

func TestRestoresTheBackupsOfEarlierVersions(t *testing.T) {
	for _, path := range fixtures(t, ".backup") {
		dir := t.TempDir()
		must(0, storage.Restore(t.Context(), dir, bytes.NewReader(must(os.ReadFile(path))), storage.Options{}))
		inspect(t, dir)
	}
}

func TestANewerSchemaIsRefusedUntouched(t *testing.T) {
	dir := unpack(t, fixtures(t, ".zip")[0])
	must(0, os.WriteFile(filepath.Join(dir, "schema"), fmt.Appendln(nil, storage.Schema+1), 0o600))
	before := snapshot(dir)
	_, opening := host.Open(host.Config{DataDir: dir})
	_, vacuuming := storage.Vacuum(t.Context(), dir, storage.VacuumOptions{})
	for _, err := range []error{opening, vacuuming} {
		if !strings.Contains(fmt.Sprint(err), "upgrade berth") {
			t.Errorf("got the error %v", err)
		}
	}
	if !maps.EqualFunc(snapshot(dir), before, func(a, b *fstest.MapFile) bool { return bytes.Equal(a.Data, b.Data) }) {
		t.Error("the folder has changed")
	}
}

func TestDamageCostsOneMessageAndIsReported(t *testing.T) {
	dir := unpack(t, fixtures(t, ".zip")[0])
	for path, file := range snapshot(dir) {
		must(0, os.WriteFile(filepath.Join(dir, path), bytes.Replace(file.Data, []byte("A nil map"), []byte("A nul map"), 1), 0o600))
	}
	p := start(t, dir)
	for _, params := range []string{`{"id":"fix"}`, `{"id":"fix","messageLimit":9}`} {
		p.gives("session.get", params, `{"session":{"messages":[{"id":"u1"},{"id":"t1"},{"isError":true,"error":{"code":"`+storage.CodeDamaged+`"}}]}}`)
	}
	p.gives("search.query", `{"query":"世界"}`, `{"hits":[{"messageId":"u1"}]}`)
	p.gives("search.query", `{"query":"l map"}`, `{"hits":[]}`)
	call(p, contract.SessionAppendMessage, contract.AppendParams{SessionID: "fix", Message: said("u2", "Go on")})
	p.quit()
	if found := findings(t, dir); len(found) != 1 || found[0] != (storage.Finding{SessionID: "fix", Problem: "message 3 is damaged"}) {
		t.Errorf("found %v", found)
	}
}

// snapshot returns the files in dir.
func snapshot(dir string) fstest.MapFS {
	files, folder := fstest.MapFS{}, os.DirFS(dir)
	must(0, fs.WalkDir(folder, ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = &fstest.MapFile{Data: must(fs.ReadFile(folder, path)), Mode: 0o600}
		}
		return err
	}))
	return files
}

func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		return
	}
	create := func(ext string) *os.File {
		return must(os.OpenFile(fmt.Sprint("testdata/schema-", storage.Schema, ext), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
	}
	dir := t.TempDir()
	populate(t, dir)
	files := snapshot(dir)
	delete(files, "store.reserve")
	for path, file := range files {
		if ext := filepath.Ext(path); ext == ".mem" || ext == ".vlog" { // mostly a hole
			file.Data = file.Data[:min(len(file.Data), len(bytes.TrimRight(file.Data, "\x00"))+4<<10)]
		}
	}
	zipped, backup := create(".zip"), create(".backup")
	w, s := zip.NewWriter(zipped), must(storage.Open(dir, storage.Options{}))
	must(s.Backup(t.Context(), backup, nil))
	must(0, errors.Join(w.AddFS(files), w.Close(), zipped.Close(), backup.Close(), s.Close()))
}

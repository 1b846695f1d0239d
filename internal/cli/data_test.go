//go:build unix

package cli

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

// everything is an export with each kind of line, as berth writes it.
const everything = `{"berthExport":1}
{"task":{"id":"fix","title":"Fix \u001b[31m世界","projectPath":"/gone/app","modelId":"tiny","mode":"plan","thinkingLevel":"high","permissionMode":"auto","createdAt":"2026-01-02T03:04:05.000Z","updatedAt":"2026-01-03T00:00:00.000Z","pinned":true}}
{"message":{"id":"u1","role":"user","content":"Why the panic?\r\n<b>","createdAt":"2026-01-02T03:04:05.678Z","attachments":[{"kind":"file","name":"note.txt","ref":"` + noteRef + `","size":5}]}}
{"message":{"id":"t1","role":"tool","content":"","createdAt":"2026-01-02T03:04:06.000Z","toolName":"Read","toolCallId":"c1","toolStatus":"complete","toolArgs":{"path":"main.go"},"toolResult":{"content":"package main"}}}
{"message":{"id":"a1","role":"assistant","content":"A nil map.","createdAt":"2026-01-02T03:04:07.000Z","thinking":"Look at main.","status":"complete","providerState":{"signature":"c2ln"}}}
{"revision":{"rootUserId":"u1","revisionIndex":1,"isActive":false,"createdAt":"2026-01-02T03:04:00.000Z"}}
{"revisionMessage":{"id":"u1","role":"user","content":"An earlier wording","createdAt":"2026-01-02T03:04:00.000Z"}}
{"compaction":{"id":"k1","summary":"They asked why.","throughMessageId":"t1","tokensBefore":8,"createdAt":"2026-01-02T03:05:00.000Z"}}
{"queued":{"id":"q1","role":"user","content":"This one waits","createdAt":"2026-01-02T03:06:00.000Z"}}
{"draft":{"text":"Half a thought"}}
{"file":{"ref":"` + noteRef + `","data":"aGVsbG8="}}
{"end":"fix"}
{"task":{"id":"old","title":"Old notes","mode":"agent","thinkingLevel":"off","permissionMode":"ask","createdAt":"2026-02-01T00:00:00.000Z","updatedAt":"2026-02-01T00:00:00.000Z","archived":true}}
{"message":{"id":"u1","role":"user","content":"the password is xyzzy-plugh","createdAt":"2026-02-01T00:00:00.000Z"}}
{"end":"old"}
`

const noteRef = "sha256-2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"

func (u *user) write(name, text string) {
	u.t.Helper()
	if err := os.WriteFile(filepath.Join(u.project, name), []byte(text), 0o700); err != nil {
		u.t.Fatal(err)
	}
}

// shows runs a command that must succeed, and print each of parts.
func (u *user) shows(command string, parts ...string) string {
	u.t.Helper()
	out := u.start(strings.Fields(command)...).exits(0)
	for _, part := range parts {
		if !strings.Contains(out, part) {
			u.t.Errorf("berth %s did not print %q:\n%s", command, part, out)
		}
	}
	return out
}

func (u *user) withHistory() *user {
	u.write("all.jsonl", everything)
	u.shows("import all.jsonl", "Imported 2 tasks with 4 messages.")
	return u
}

func (u *user) exports(want string) {
	u.t.Helper()
	if got := u.shows("export"); got != want {
		u.t.Errorf("exported\n%s\nwant\n%s", got, want)
	}
}

func TestImportLosesNothingAndCanBeRepeated(t *testing.T) {
	u := newUser(t)
	other := u.rpc()
	u.withHistory().exports(everything)
	u.shows("import all.jsonl", "0 tasks", "skipped 2 tasks")
	u.exports(everything)
	if got := call(other, contract.AttachmentsGet, contract.AttachmentRef{Ref: noteRef}).Data; string(got) != "hello" {
		t.Errorf("the attachment is %q", got)
	}
}

func TestImportNamesABadLineAndKeepsTheOtherTasks(t *testing.T) {
	u := newUser(t)
	u.write("bad.jsonl", strings.Replace(everything, `"A nil map."`, `A nil map.`, 1))
	u.start("import", "bad.jsonl").exits(1, "bad.jsonl: line 5: it is not JSON")
	u.write("all.jsonl", everything)
	u.shows("import --json all.jsonl", `{"sessions":1,"messages":3,"skipped":1}`)
	u.start("import", "none.jsonl").exits(1, "there is no file none.jsonl")
	u.start("import", ".").exits(1, "is a folder")
	u.start("import").exits(2, "name one file")
}

func TestALargeTaskTravelsInPieces(t *testing.T) {
	u := newUser(t)
	large := strings.Replace(everything, "A nil map.", strings.Repeat("long ", 500_000), 1)
	p := u.command("import", "-")
	p.Stdin = strings.NewReader(large)
	p.start().exits(0)
	if u.shows("export") != large {
		t.Error("the export differs")
	}
}

func TestTasksAndSearch(t *testing.T) {
	u := newUser(t)
	u.start("tasks").exits(0, "no tasks")
	u.rpc()
	u.withHistory()
	if out := u.shows("tasks", "fix ", "app: Fix", "世界"); strings.Contains(out, "\x1b") || strings.Contains(out, "Old notes") {
		t.Errorf("listed %q", out)
	}
	u.shows("tasks --archived", "Temporary: Old notes")
	u.start("tasks", "--project", ".").exits(0, "no tasks")
	u.start("tasks", "old notes").exits(0, "try --archived")
	var task contract.Session
	if err := json.Unmarshal([]byte(u.shows("tasks --json -p /gone/app/ FIX")), &task); err != nil || task.MessageCount != 3 {
		t.Errorf("listed %+v: %v", task, err)
	}

	if out := u.shows("search NIL map", "assistant: A nil map."); strings.Contains(out, "\x1b") {
		t.Errorf("found %q", out)
	}
	u.shows("search --json xyzzy", `"sessionId":"old"`)
	u.start("search", "absent").exits(0, "no prompt, reply or command contains")
	u.start("search", " ").exits(2, "name the text")
	u.start("search", "-n", "-1", "x").exits(2, "0 for all")
	u.start("search", "-n", "1", "a").exits(0, "--limit 0 prints them all")
}

func TestExportToAFile(t *testing.T) {
	u := newUser(t).withHistory()
	u.shows("export fix", "## You\n\nWhy the panic?", "**Read** `main.go`", "A nil map.")
	u.start("export", "old", "-o", "old.jsonl").exits(0, "wrote 1 task with 1 message")
	u.start("export", "fix", "-o", "old.jsonl").exits(1, "--force")
	u.start("export", "fix", "none", "-o", "old.jsonl", "--force").exits(1, "none", "berth tasks")
	u.shows("import old.jsonl", "skipped 1 task")
	u.start("export", "-o", ".", "--force").exits(1, "is not a file")
	u.start("export", "-o", "no/such.md").exits(1, "there is no folder")
	u.start("export", "--format", "pdf").exits(2, "markdown or jsonl")
	if files, _ := os.ReadDir(u.project); len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
}

func TestBackupAndRestore(t *testing.T) {
	u := newUser(t).withHistory()
	other := u.rpc()
	call(other, contract.ProvidersCreate, contract.ProviderParams{Name: "Mine", SecretValue: "not-a-real-key"})
	u.start("backup", "b").exits(0, "wrote 2 tasks with 4 messages")
	u.start("backup", "b").exits(1, "exists")

	// A store that is in use gets what it lacks, and keeps what it has.
	call(other, contract.SessionDelete, contract.ByID{ID: "fix"})
	call(other, contract.SessionRename, contract.RenameParams{ID: "old", Title: "Renamed"})
	u.shows("restore b", "Restored 1 task with 3 messages", "skipped 1 task")
	u.shows("export", "Half a thought", `"title":"Renamed"`)
	u.start("restore", "--replace", "b").exits(1, "in use by berth rpc")
	u.start("restore", "all.jsonl").exits(1, "not a Berth backup")
	whole, _ := os.ReadFile(filepath.Join(u.project, "b"))
	u.write("cut", string(whole[:len(whole)-9]))
	u.start("restore", "cut").exits(1, "cut short")
	other.Close()
	other.exits(0)

	u.start("restore", "--replace", "cut").exits(1, "cut short")
	u.shows("restore b", "skipped 2 tasks")
	kept := strings.Fields(u.shows("restore --replace b", "is kept"))
	u.exports(everything)
	u.shows("tasks --archived --data-dir "+strings.TrimSuffix(kept[len(kept)-1], "."), "Renamed")

	u.data = filepath.Join(t.TempDir(), "new")
	u.shows("restore b", "Restored the backup.")
	u.exports(everything)
	if out := u.start("doctor", "--offline").exits(1); !strings.Contains(out, "provider Mine: it has no key") {
		t.Errorf("doctor said:\n%s", out)
	}
}

func TestVacuumRemovesDeletedText(t *testing.T) {
	u := newUser(t).withHistory()
	onDisk := func() (found bool) {
		folder := os.DirFS(u.data)
		_ = fs.WalkDir(folder, ".", func(path string, _ fs.DirEntry, _ error) error {
			data, _ := fs.ReadFile(folder, path)
			found = found || bytes.Contains(data, []byte("xyzzy"))
			return nil
		})
		return found
	}
	if !onDisk() {
		t.Fatal("the text cannot be seen on disk, so this test shows nothing")
	}
	other := u.rpc()
	call(other, contract.SessionDelete, contract.ByID{ID: "old"})
	u.start("vacuum").exits(1, "in use by berth rpc", "quit every berth")
	other.Close()
	other.exits(0)
	u.shows("vacuum", "Kept 1 task with 3 messages")
	if onDisk() {
		t.Error("the deleted text is still on disk")
	}
	u.exports(everything[:strings.Index(everything, `{"task":{"id":"old"`)])
	u.shows("search nil", "A nil map.")
}

func TestDoctor(t *testing.T) {
	u := newUser(t).withModel("").withHistory()
	renderers := filepath.Join(u.data, "renderers")
	if err := os.Mkdir(renderers, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(u.self(), filepath.Join(renderers, "renderer-good")); err != nil {
		t.Fatal(err)
	}
	u.rpc()
	u.shows("doctor --rebuild-index", "ok       store: 2 tasks with 4 messages", "search index: built again",
		"note     project app: the folder /gone/app is gone", "its server lists", "ok       renderer good")

	if err := os.Symlink("/bin/true", filepath.Join(renderers, "renderer-bad")); err != nil {
		t.Fatal(err)
	}
	if out := u.start("doctor", "--json").exits(1, "found 1 problem"); !strings.Contains(out, `{"status":"problem","subject":"renderer bad"`) {
		t.Errorf("doctor said:\n%s", out)
	}
}

func TestDoctorReportsAStoreThatDoesNotOpen(t *testing.T) {
	u := newUser(t)
	if err := os.WriteFile(filepath.Join(u.data, "schema"), []byte("9999\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out := u.start("doctor").exits(1); !strings.Contains(out, "upgrade berth") || !strings.Contains(out, "No renderer is installed") {
		t.Errorf("doctor said:\n%s", out)
	}
}

func TestAFolderThatIsNotBerthsIsLeftAlone(t *testing.T) {
	u := newUser(t)
	if err := os.Mkdir(filepath.Join(u.project, "search"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.write("search/index.js", "mine")
	u.start("--data-dir", ".", "tasks").exits(1, "not a Berth data folder")
	top, _ := fs.Glob(os.DirFS(u.project), "*")
	if _, err := os.Stat(filepath.Join(u.project, "search", "index.js")); err != nil || len(top) != 1 {
		t.Errorf("the folder has %q: %v", top, err)
	}
}

func TestAMistypedDataFolderGivesNoEmptyBackup(t *testing.T) {
	u := newUser(t)
	for _, command := range []string{"backup b.bak", "export", "vacuum"} {
		u.start(strings.Fields("--data-dir typo "+command)...).exits(1, "there is no store in")
	}
}

func TestImportNamesTheLineAtFault(t *testing.T) {
	u := newUser(t)
	for line, edit := range map[string][2]string{"line 2:": {`"mode":"plan"`, `"mode":"x"`}, "line 5:": {`"id":"a1"`, `"id":"a1","cut":true`}} {
		u.write("bad.jsonl", strings.Replace(everything, edit[0], edit[1], 1))
		u.start("import", "bad.jsonl").exits(1, line)
	}
	u.write("windows.jsonl", strings.Replace(everything, "/gone/app", `C:\\gone\\app`, 1))
	u.shows("import windows.jsonl", "Imported 1 task")
	u.shows("export", `"C:/gone/app"`)
}

// importing starts an import from a pipe, and returns once the host has its first task.
func (u *user) importing() (*process, *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { w.Close() })
	p := u.command("import", "-")
	p.Stdin = r
	p.start()
	r.Close()
	// It returns when all but a pipe's buffer has been read, so the first pieces have been taken.
	if _, err := w.WriteString(everything + strings.Repeat("\n", 3*archive.Piece)); err != nil {
		u.t.Fatal(err)
	}
	return p, w
}

func TestCtrlCStopsAnImportThatWaitsForInput(t *testing.T) {
	p, _ := newUser(t).importing()
	p.signal(syscall.SIGINT)
	p.exits(130)
}

func TestAnOwnerThatQuitsLetsAnImportFinish(t *testing.T) {
	u := newUser(t)
	owner := u.start("serve")
	owner.prints(&owner.stderr, "serving")
	p, input := u.importing()
	owner.signal(syscall.SIGTERM)
	owner.prints(&owner.stderr, "waiting for another berth's")
	input.Close()
	p.exits(0)
	owner.exits(0)
	u.exports(everything)
}

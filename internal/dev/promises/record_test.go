package promises

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// The files in a release's folder of fixtures.
const (
	folderFile  = "folder.zip"
	backupFile  = "store.backup"
	exportFile  = "tasks.jsonl"
	answersFile = "answers.json"
)

// What the fixtures hold, for the tests that go on working with them.
const (
	// project is where the project was when the fixtures were written. The tests relink it.
	project  = "/tmp/berth-fixture/app"
	original = "Grüße, world\r\n"
	revised  = "Grüße, 世界\r\n"
	summary  = "In short, the user likes boats."
	queued   = "This one waits"
	noteText = "A note about the boat."
	pixel    = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

const script = `think The greeting first.
call Edit {"path":"greeting.txt","old_string":"world","new_string":"世界"}

call Write {"path":"added.txt","content":"added\n"}

text Both are done.

text The first answer.

text The second answer.

text An ancient reply.

text ` + summary + `

text A recent reply.

text Cut short
hold

call SubmitPlan {"title":"A greeting","markdown":"1. Write it.","question":"Go ahead?"}
`

// An answer is what the release said to a call, which every later version must say too.
type answer struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result any             `json:"result"`
	// Exported says that an export carries it, and not only a store and a backup.
	Exported bool `json:"exported"`
}

// writeFixtures has berth do some work, and saves in dir what it stored and what it says of that.
func writeFixtures(t *testing.T, berth, dir string) {
	check(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	check(t, os.Mkdir(dir, 0o755)) // the fixtures of a release are never written again
	check(t, os.Mkdir(filepath.Dir(project), 0o700))
	defer os.RemoveAll(filepath.Dir(project))
	write(t, filepath.Join(project, "greeting.txt"), original)

	data := t.TempDir()
	h := serve(t, berth, data)
	files := populate(h, modeltest.New(t, script))
	h.quit()

	h = serve(t, berth, data)
	var answers []answer
	ask := func(exported bool, method, params string) {
		answers = append(answers, answer{method, json.RawMessage(params), h.call(method, "%s", params), exported})
	}
	for _, id := range []string{"edits", "versions", "compacted", "queue"} {
		ask(true, "session.get", `{"id":"`+id+`"}`)
	}
	for _, file := range files {
		ask(true, "attachments.get", `{"ref":"`+file.Ref+`"}`)
	}
	ask(true, "session.listRevisions", `{"sessionId":"versions","rootUserId":"asked"}`)
	ask(true, "search.query", `{"query":"ancient"}`)
	ask(false, "session.get", `{"id":"plan"}`)
	for _, method := range []string{"session.list", "settings.get", "providers.list", "notification.list", "plans.pending"} {
		ask(false, method, `{}`)
	}
	h.quit()
	write(t, filepath.Join(dir, answersFile), string(must(json.MarshalIndent(answers, "", " ")))+"\n")

	run(t, dir, berth, "--data-dir", data, "backup", backupFile)
	run(t, dir, berth, "--data-dir", data, "export", "--output", exportFile)
	for _, local := range []string{"store.reserve", "berth.log", "run"} {
		check(t, os.RemoveAll(filepath.Join(data, local)))
	}
	zipped := must(os.Create(filepath.Join(dir, folderFile)))
	w := zip.NewWriter(zipped)
	check(t, errors.Join(w.AddFS(os.DirFS(data)), w.Close(), zipped.Close()))
}

// populate plays the script, one task for each kind of stored thing, and returns the attachments.
func populate(h *host, model *modeltest.Server) (files []contract.Attachment) {
	h.call("settings.set", `{"theme":"light"}`)
	h.call("workspace.set", `{"path":%q}`, project)
	h.call("providers.create", `{"name":"Local","baseUrl":%q,"defaultModelId":%q}`, model.URL+"/v1", modeltest.Model)
	provider := h.provider()
	start := func(id, mode string) {
		h.call("session.create", `{"id":%q,"projectPath":%q,"providerId":%q,"modelId":%q,"mode":%q,"permissionMode":"accept-edits"}`,
			id, project, provider, modeltest.Model, mode)
	}
	say := func(id, text string, messages int) {
		h.call("agent.prompt", `{"sessionId":%q,"content":%q}`, id, text)
		h.await(id, messages)
	}
	for _, params := range []string{`{"name":"note.txt","data":` + string(must(json.Marshal([]byte(noteText)))) + `}`, `{"name":"dot.png","data":"` + pixel + `"}`} {
		var put struct{ Attachment contract.Attachment }
		check(h.t, h.client.Call(h.t.Context(), "attachments.put", json.RawMessage(params), &put))
		files = append(files, put.Attachment)
	}
	attached := must(json.Marshal(files))

	start("edits", "agent")
	say("edits", "Change the greeting, and add a file", 4)
	h.call("session.update", `{"id":"edits","pinned":true}`)

	start("versions", "agent")
	h.call("agent.prompt", `{"sessionId":"versions","messageId":"asked","content":"What is in these?","attachments":%s}`, attached)
	h.await("versions", 2)
	h.call("agent.resend", `{"sessionId":"versions","messageId":"asked","content":"And what is in these?"}`)
	h.await("versions", 2)
	h.call("drafts.set", `{"sessionId":"versions","text":"Half a thought","attachments":%s}`, attached)

	start("compacted", "agent")
	say("compacted", "Ancient history", 2)
	h.call("agent.compact", `{"sessionId":"compacted"}`)
	h.await("compacted", 2)
	say("compacted", "Carry on", 4)

	start("queue", "agent")
	h.call("agent.prompt", `{"sessionId":"queue","content":"Take your time"}`)
	check(h.t, model.AwaitHold(h.t.Context(), ""))
	h.call("agent.prompt", `{"sessionId":"queue","content":%q,"attachments":%s}`, queued, attached)
	h.call("agent.abort", `{"sessionId":"queue"}`)
	h.await("queue", 1)

	start("plan", "plan")
	say("plan", "Plan a greeting", 2)
	h.call("providers.update", `{"id":%q,"baseUrl":"https://models.invalid/v1"}`, provider)
	return files
}

// provider returns the id of the one provider.
func (h *host) provider() string {
	return must(contract.ProvidersList.Call(h.t.Context(), h.client, contract.ProviderQuery{})).Providers[0].ID
}

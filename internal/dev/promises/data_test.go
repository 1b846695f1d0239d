package promises

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
	"github.com/berth/berth/testscripts/modeltest"
)

// load brings one file of a release's fixtures into a new data folder, as a user would.
func load(t *testing.T, berth, fixtures, file string) (dataDir string) {
	dataDir = t.TempDir()
	switch file {
	case folderFile:
		zipped := must(zip.OpenReader(filepath.Join(fixtures, file)))
		defer zipped.Close()
		check(t, os.CopyFS(dataDir, zipped))
	case backupFile:
		run(t, fixtures, berth, "--data-dir", dataDir, "restore", file)
	case exportFile:
		run(t, fixtures, berth, "--data-dir", dataDir, "import", file)
	}
	return dataDir
}

// losses repeats the calls that a release answered, and returns what the host's answers lack.
func losses(h *host, fixtures, file string) (lost []string) {
	var answers []answer
	check(h.t, json.Unmarshal([]byte(read(h.t, filepath.Join(fixtures, answersFile))), &answers))
	for _, a := range answers {
		if a.Exported || file != exportFile {
			lost = append(lost, lacks(a.Method+strings.Join(strings.Fields(string(a.Params)), ""), h.call(a.Method, "%s", a.Params), a.Result)...)
		}
	}
	return lost
}

// counters are members that count a host's changes, and are no part of what was stored.
var counters = []string{"version", "seq"}

// lacks compares JSON values, of which got's objects may have more members.
func lacks(at string, got, want any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, member := range want {
			if !slices.Contains(counters, name) {
				lost = append(lost, lacks(at+"."+name, object[name], member)...)
			}
		}
		return lost
	case []any:
		if list, _ := got.([]any); len(list) == len(want) {
			for i := range want {
				lost = append(lost, lacks(fmt.Sprintf("%s[%d]", at, i), list[i], want[i])...)
			}
			return lost
		}
	default:
		if got == want {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and was %v", at, got, want)}
}

func eachRelease(t *testing.T, test func(t *testing.T, berth, fixtures string)) {
	berth := testscripts.Berth(t)
	for _, release := range must(os.ReadDir(dataFolder)) {
		t.Run(release.Name(), func(t *testing.T) { test(t, berth, filepath.Join(dataFolder, release.Name())) })
	}
}

func TestDataOpensWholeAndWorks(t *testing.T) {
	eachRelease(t, func(t *testing.T, berth, fixtures string) {
		for _, file := range []string{folderFile, backupFile, exportFile} {
			t.Run(file, func(t *testing.T) {
				dataDir := load(t, berth, fixtures, file)
				for _, opening := range []string{"first", "second"} { // the first may migrate
					h := serve(t, berth, dataDir)
					for _, lost := range losses(h, fixtures, file) {
						t.Errorf("at the %s opening, %s", opening, lost)
					}
					h.quit()
				}
				h := serve(t, berth, dataDir)
				carryOn(h, file)
				h.quit()
				// Its status is 1 either way, because no renderer is installed.
				report, _ := exec.Command(berth, "--data-dir", dataDir, "doctor", "--offline").CombinedOutput()
				if !regexp.MustCompile(`(?m)^ok +store:`).Match(report) {
					t.Errorf("berth doctor says:\n%s", report)
				}
			})
		}
	})
}

// carryOn uses each thing that the release stored.
func carryOn(h *host, file string) {
	t, dir, model := h.t, must(filepath.EvalSymlinks(h.t.TempDir())), modeltest.New(h.t, "")
	h.call("projects.relink", `{"path":%q,"newPath":%q}`, project, dir)
	if file == exportFile {
		h.call("providers.create", `{"name":"Local"}`)
	}
	provider := h.provider()
	h.call("providers.update", `{"id":%q,"baseUrl":%q}`, provider, model.URL+"/v1")
	// request starts a turn, and returns what the model was sent.
	request := func(id, method, params string) string {
		h.call("session.configure", `{"id":%q,"mode":"agent","providerId":%q,"modelId":%q}`, id, provider, modeltest.Model)
		before := len(h.task(id).Messages)
		h.call(method, "%s", params)
		h.await(id, before+2)
		requests := model.Requests()
		if len(requests) == 0 {
			t.Fatalf("%s sent the model nothing: %+v", method, h.task(id).Messages)
		}
		return string(requests[len(requests)-1].Body)
	}

	if sent := request("compacted", "agent.prompt", `{"sessionId":"compacted","content":"More"}`); !strings.Contains(sent, summary) || strings.Contains(sent, "An ancient reply") {
		t.Errorf("the summary does not stand in for the earlier messages:\n%s", sent)
	}
	if sent := request("queue", "queue.resume", `{"sessionId":"queue"}`); !strings.Contains(sent, queued) || !strings.Contains(sent, noteText) || !strings.Contains(sent, pixel) {
		t.Errorf("the queued prompt was not sent with its files:\n%s", sent)
	}
	h.call("agent.showRevision", `{"sessionId":"versions","messageId":%q,"revisionIndex":1}`, h.task("versions").Messages[0].ID)
	if got := h.task("versions").Messages; len(got) != 2 || got[1].Content != "The first answer." {
		t.Errorf("the first version is %+v", got)
	}
	if file == folderFile { // only the folder has the copies that undo needs
		undoEdits(h, dir)
	}
}

func undoEdits(h *host, dir string) {
	greeting, added := filepath.Join(dir, "greeting.txt"), filepath.Join(dir, "added.txt")
	write(h.t, greeting, revised)
	write(h.t, added, "added\n")
	for _, m := range h.task("edits").Messages {
		if m.Role == contract.RoleTool {
			h.call("review.rollback", `{"sessionId":"edits","snapshotId":%q}`, m.Card().Review.SnapshotID)
		}
	}
	if _, err := os.Stat(added); err == nil || read(h.t, greeting) != original {
		h.t.Errorf("after both undos, the greeting is %q, and the added file gives %v", read(h.t, greeting), err)
	}
}

func TestDataGuardFails(t *testing.T) {
	eachRelease(t, func(t *testing.T, berth, fixtures string) {
		h := serve(t, berth, load(t, berth, fixtures, folderFile))
		defer h.quit()
		h.call("queue.remove", `{"sessionId":"queue","messageId":%q}`, h.task("queue").Live.Queue[0].ID)
		h.call("drafts.set", `{"sessionId":"versions","text":"Half a"}`)
		lost := strings.Join(losses(h, fixtures, folderFile), "\n")
		for _, want := range []string{"live.queue is", "draft.text is Half a,", "draft.attachments is"} {
			if !strings.Contains(lost, want) {
				t.Errorf("the guard found %q, and not %q", lost, want)
			}
		}
	})
}

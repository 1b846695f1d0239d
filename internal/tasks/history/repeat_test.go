package history_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

const sessionFile = ".claude/projects/p/s.jsonl"

// exchange is a prompt and its reply in Claude Code's format. Its lines have the ids NAME and NAME!.
func exchange(parent, name, reply string) string {
	return fmt.Sprintf(`{"type":"user","uuid":%[2]q,"parentUuid":%[1]q,"sessionId":"s","message":{"content":%[2]q}}
{"type":"assistant","uuid":"%[2]s!","parentUuid":%[2]q,"sessionId":"s","message":{"id":%[2]q,"content":%[3]q}}
`, parent, name, reply)
}

func prompts(task *contract.SessionDetail) (all []string) {
	for _, m := range task.Messages {
		if m.Role == contract.RoleUser {
			all = append(all, m.Content)
		}
	}
	return all
}

// A session that is imported after each half line ends as it would if it were imported once.
func TestASessionGrows(t *testing.T) {
	for _, s := range samples[:len(samples)-1] {
		t.Run(s.file, func(t *testing.T) {
			r := newRig(t)
			var text string
			for line := range strings.Lines(sample(t, s.file)) {
				if strings.Contains(line, "Taken back") || strings.Contains(line, "Never mind") || strings.Contains(line, "rolled_back") {
					continue
				}
				for _, half := range []string{line[:len(line)/2], line[len(line)/2:]} {
					text += half
					r.put("in/s1.jsonl", text)
					r.imports(s.from, r.home)
				}
			}
			task := r.only()
			r.same(strings.Split(s.messages, "\n")[1:], outline(task))
			r.same(s.title, task.Title)
		})
	}
}

func TestARepeatChangesNothing(t *testing.T) {
	r := newRig(t)
	first := exchange("", "one", "1")
	path := r.put(sessionFile, first+exchange("one!", "two", "2"))
	source, _ := os.Stat(path)
	r.imports("claude", "")
	before := r.only()
	r.Restart()
	for _, at := range []string{"", path, r.put("older.jsonl", first)} {
		r.reports(r.imports("claude", at), "Nothing new came from Claude Code. 1 session was here already.")
	}
	after := r.only()
	r.same([]any{before.Messages, before.UpdatedAt}, []any{after.Messages, after.UpdatedAt})
	now, _ := os.Stat(path)
	r.same(source.ModTime(), now.ModTime())
}

func TestWhatTheUserDidInBerthStays(t *testing.T) {
	r := newRig(t)
	text := exchange("", "one", "1")
	r.put(sessionFile, text)
	r.imports("claude", "")
	id := r.only().ID
	enginetest.Call(r.Rig, contract.SessionRename, contract.RenameParams{ID: id, Title: "Mine"})

	text += exchange("one!", "two", "2") + `{"type":"ai-title","aiTitle":"Theirs"}` + "\n"
	r.put(sessionFile, text)
	r.reports(r.imports("claude", ""), "Imported more of 1 earlier task from Claude Code, with 2 messages.")
	r.same("Mine", r.only().Title)

	r.carryOn(id, "here")
	text += `{"type":"last-prompt"}` + "\n"
	r.put(sessionFile, text)
	r.reports(r.imports("claude", ""), "Nothing new came from Claude Code. 1 session was here already.")

	text += exchange("two!", "there", "3")
	r.put(sessionFile, text)
	r.reports(r.imports("claude", ""), "Imported 1 new task from Claude Code, with 6 messages. "+
		"1 session went another way than the task imported before, so both are kept.")
	r.put(sessionFile, text+exchange("there!", "more", "4"))
	r.imports("claude", "")
	var got []any
	for _, task := range r.tasks() {
		got = append(got, task.Title, prompts(task))
	}
	r.same([]any{"Mine", []string{"one", "two", "here"}, "Theirs (continued in Claude Code)", []string{"one", "two", "there", "more"}}, got)
}

func TestASessionThatWentBackGetsAnotherTaskOnce(t *testing.T) {
	r := newRig(t)
	text := exchange("", "one", "1") + exchange("one!", "two", "2")
	earlier, later := r.put("a.jsonl", text), r.put("b.jsonl", text+exchange("one!", "instead", "3"))
	for _, path := range []string{earlier, later, earlier, later} {
		r.imports("claude", path)
	}
	tasks := r.tasks()
	r.same([]any{2, []string{"one", "two"}, []string{"one", "instead"}}, []any{len(tasks), prompts(tasks[0]), prompts(tasks[1])})
}

func TestADeletedTaskComesBackOnlyByName(t *testing.T) {
	r := newRig(t)
	text := exchange("", "one", "1")
	path := r.put(sessionFile, text)
	r.imports("claude", "")
	enginetest.Call(r.Rig, contract.SessionDelete, contract.ByID{ID: r.only().ID})
	for range 2 {
		r.reports(r.imports("claude", ""), "Nothing new came from Claude Code.", "1 session whose task you deleted (name the file to get it back)")
		r.put(sessionFile, text+exchange("one!", "two", "2"))
	}
	r.imports("claude", path)
	r.same([]string{"one", "two"}, prompts(r.only()))
}

func TestATaskThatCameInAnExportIsKnown(t *testing.T) {
	first, second := newRig(t), newRig(t)
	text := exchange("", "one", "1")
	first.imports("claude", first.put("s.jsonl", text))
	out := enginetest.Call(first.Rig, contract.ArchiveBegin, contract.TransferParams{Kind: contract.TransferExport, SessionIDs: []string{first.only().ID}})
	in := enginetest.Call(second.Rig, contract.ArchiveBegin, contract.TransferParams{Kind: contract.TransferImport})
	enginetest.Call(second.Rig, contract.ArchiveWrite, contract.TransferPiece{ID: in.ID, Data: enginetest.Call(first.Rig, contract.ArchiveRead, out).Data})
	enginetest.Call(second.Rig, contract.ArchiveWrite, contract.TransferPiece{ID: in.ID})

	second.imports("claude", second.put("s.jsonl", text+exchange("one!", "two", "2")))
	second.same([]string{"one", "two"}, prompts(second.only()))
}

// The export is cut after several batches, as an import that is killed would be.
func TestAnImportThatBreaksOffGoesOn(t *testing.T) {
	r := newRig(t)
	var messages []string
	for i := range 40 {
		messages = append(messages, fmt.Sprintf(`{"info":{"id":"m%d","role":"user"},"parts":[{"type":"text","text":"%[1]d %s"}]}`, i, strings.Repeat("x", 100<<10)))
	}
	text := `{"info":{"id":"s"},"messages":[` + strings.Join(messages, ",") + "]}"
	report := r.imports("opencode", r.put("s.json", text[:len(text)*3/4]))
	if report.Messages == 0 || !report.Skipped[0].Failed {
		t.Fatalf("%+v", report)
	}
	r.same(40, report.Messages+r.imports("opencode", r.put("s.json", text)).Messages)
	for i, prompt := range prompts(r.only()) {
		r.same(true, strings.HasPrefix(prompt, fmt.Sprint(i, " x")))
	}
	r.same(0, len(enginetest.Call(r.Rig, contract.ArchiveCheck, contract.None{}).Findings))
}

func TestAHugeLineCostsOnlyItself(t *testing.T) {
	r := newRig(t)
	text := exchange("", "one", strings.Repeat("x", 33<<20)) + exchange("one!", "two", strings.Repeat("y", 3<<20))
	r.reports(r.imports("claude", r.put("s.jsonl", text)), "Imported 1 new task from Claude Code, with 3 messages.", "1 line of over 32 MiB")
	r.same([]string{"one", "two"}, prompts(r.only()))
}

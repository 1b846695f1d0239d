package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/tasks/history"
	"github.com/berth/berth/pkg/contract"
)

// A rig is a host whose client has an empty home of its own.
type rig struct {
	*enginetest.Rig
	home string
}

func newRig(t testing.TB) *rig {
	r := &rig{enginetest.New(t, ""), t.TempDir()}
	r.Env = append(r.Env, "HOME="+r.home, "USERPROFILE="+r.home)
	r.Connect()
	return r
}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// put writes a file under the home, and returns its path.
func (r *rig) put(name, text string) string {
	path := filepath.Join(r.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return path
}

func (r *rig) imports(from, path string) contract.HistoryReport {
	r.Helper()
	return enginetest.Call(r.Rig, contract.HistoryImport, contract.HistoryParams{From: from, Path: path})
}

// reports checks an import's summary, and then what it skipped.
func (r *rig) reports(report contract.HistoryReport, want ...string) {
	r.Helper()
	got := []string{history.Summary(report)}
	for _, skip := range report.Skipped {
		got = append(got, skip.What)
	}
	r.same(want, got)
}

func (r *rig) same(want, got any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("-want +got:\n%s", diff)
	}
}

// tasks returns the imported tasks, by title.
func (r *rig) tasks() (tasks []*contract.SessionDetail) {
	for _, s := range enginetest.Call(r.Rig, contract.SessionList, contract.ListParams{}).Sessions {
		if s.ID != "task" {
			tasks = append(tasks, enginetest.Call(r.Rig, contract.SessionGet, contract.GetParams{ID: s.ID}).Session)
		}
	}
	slices.SortFunc(tasks, func(a, b *contract.SessionDetail) int { return strings.Compare(a.Title, b.Title) })
	return tasks
}

// only returns the one imported task.
func (r *rig) only() *contract.SessionDetail {
	r.Helper()
	tasks := r.tasks()
	r.same(1, len(tasks))
	return tasks[0]
}

// carryOn sends a prompt in a task, and waits for the reply.
func (r *rig) carryOn(id, prompt string) {
	r.Task = id
	r.Send(prompt)
	r.AwaitIdle()
}

// outline describes a task in a line for each message.
func outline(task *contract.SessionDetail) (lines []string) {
	for _, m := range task.Messages {
		line := fmt.Sprintf("%s: %s", m.Role, m.Content)
		if m.Role == contract.RoleTool {
			card := m.Card()
			line = fmt.Sprintf("%s%s %s(%s) [%s] %q", m.AgentName, card.Kind, card.Tool, card.Subject, card.Summary, strings.TrimSuffix(card.Output, "\n"))
			if card.Proposed != nil {
				line += " " + card.Proposed.Hunks[0].Header
			}
		}
		if m.Thinking != "" {
			line += " <" + m.Thinking + ">"
		}
		if m.Status != contract.MessageComplete {
			line += " " + string(m.Status) + string(m.Error)
		}
		lines = append(lines, line+strings.Repeat(" +image", len(m.Attachments)+len(m.ToolImages())))
		for _, c := range task.Compactions {
			if c.ThroughMessageID == m.ID {
				kept := slices.IndexFunc(task.Messages, func(m contract.Message) bool { return m.ID == c.FirstKeptMessageID })
				lines = append(lines, fmt.Sprintf("summary: %s keeps %d", c.Summary, kept))
			}
		}
	}
	return lines
}

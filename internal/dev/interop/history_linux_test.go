//go:build interop

package interop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// A historian is a real agent that writes a history, in a scratch home.
type historian struct {
	*testing.T
	program, home, project, model string
	env                           []string
}

var historians = []struct {
	name, spec string
	// call is the agent's tool for commands, with a verb for the command.
	call string
	// chat sends a prompt, in the last session if resume is set. It returns the path to import, if one is needed.
	chat func(h historian, prompt string, resume bool) string
}{
	{"claude", "@anthropic-ai/claude-code@2.1.341", `Bash {"command":%q}`, func(h historian, prompt string, resume bool) string {
		h.env = append(h.env, "ANTHROPIC_BASE_URL="+h.model, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		// Later models' thinking is not sent unless the agent asks for it.
		h.run("--model=claude-sonnet-4-5", "--permission-mode=default", "--allowedTools=Bash", when(resume, "--continue"), "--print", prompt)
		return ""
	}},
	{"codex", "@openai/codex@0.172.0", `exec_command {"cmd":%q}`, func(h historian, prompt string, resume bool) string {
		h.env = append(h.env, h.setUpCodex(h.model)...)
		h.run("exec", "--skip-git-repo-check", when(resume, "resume"), when(resume, "--last"), prompt)
		return ""
	}},
	{"pi", "@earendil-works/pi-coding-agent@1.11.0", `bash {"command":%q}`, func(h historian, prompt string, resume bool) string {
		h.write(".pi/agent/models.json", fmt.Sprintf(
			`{"providers":{"scripted":{"baseUrl":"%s/v1","api":"openai-completions","apiKey":"dummy","models":[{"id":"scripted"}]}}}`, h.model))
		h.env = append(h.env, "PI_OFFLINE=1")
		h.run("--provider", "scripted", "--model", "scripted", when(resume, "--continue"), "--print", prompt)
		return ""
	}},
	{"opencode", "opencode-ai@1.19.5", `bash {"command":%q,"description":"A test"}`, func(h historian, prompt string, resume bool) string {
		h.env = append(h.env, h.setUpOpencode(h.model)...)
		events := h.run("run", "--format=json", when(resume, "--continue"), prompt)
		return h.write("export.json", h.run("export", regexp.MustCompile(`ses_\w+`).FindString(events)))
	}},
}

// setUpCodex points Codex at a scripted model, and returns what its environment needs.
func (h historian) setUpCodex(model string) []string {
	h.write(".codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
analytics.enabled = false
check_for_update_on_startup = false
tools.update_plan.enabled = true
model_providers.scripted = { name = "scripted", base_url = "%s/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
`, model))
	return []string{"SCRIPTED_KEY=dummy"}
}

// setUpOpencode does the same for opencode.
func (h historian) setUpOpencode(model string) []string {
	h.write(".config/opencode/opencode.json", fmt.Sprintf(`{"model":"scripted/scripted","provider":{"scripted":
		{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":"dummy"},"models":{"scripted":{"modalities":{"input":["text","image"],"output":["text"]}},"other":{}}}}}`, model))
	return []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"}
}

func when(condition bool, arg string) string {
	if condition {
		return arg
	}
	return ""
}

// run leaves out empty arguments, and returns the agent's standard output.
func (h historian) run(args ...string) string {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, h.program, slices.DeleteFunc(args, func(arg string) bool { return arg == "" })...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = h.project, h.env, &stderr, 5*time.Second
	stdout, err := cmd.Output()
	if err != nil {
		h.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func (h historian) write(name, text string) string {
	path := filepath.Join(h.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		h.Fatal(err)
	}
	return path
}

// Each agent works against a lenient model. Berth imports what it wrote, again after it has gone
// on, and then carries the task on against a strict one.
func TestHistories(t *testing.T) {
	for _, agent := range historians {
		t.Run(agent.name, func(t *testing.T) {
			h := historian{T: t, program: npm(t, agent.spec, agent.name)}
			if !offline(t) {
				return
			}
			r := enginetest.New(t, "")
			h.env, h.home = scratchEnv(t)
			h.project, h.model = r.Project, modeltest.New(t, fmt.Sprintf(
				"lenient\nthink Two commands.\ntext Looking.\ncall "+agent.call+"\ncall "+agent.call+"\n\ntext Done.\n\ntext Still done.",
				"echo first", "echo second; exit 3")).URL
			r.Env = append(r.Env, "HOME="+h.home)
			r.Connect()

			for _, step := range []struct {
				prompt       string
				added, grown int
			}{{"Begin", 1, 0}, {"Again", 0, 1}} {
				path := agent.chat(h, step.prompt, step.added == 0)
				report := enginetest.Call(r, contract.HistoryImport, contract.HistoryParams{From: agent.name, Path: path})
				if report.Added != step.added || report.Updated != step.grown || len(report.Skipped) > 0 {
					t.Fatalf("after %q: %+v", step.prompt, report)
				}
			}
			hits := enginetest.Call(r, contract.SearchQuery, contract.SearchParams{Query: "still done"}).Hits
			if len(hits) != 1 {
				t.Fatalf("search found %+v", hits)
			}
			r.Task = hits[0].SessionID
			task := r.Detail()
			var got []string
			for _, m := range task.Messages {
				card := m.Card()
				got = append(got, strings.TrimSpace(fmt.Sprint(m.Thinking, " ", string(card.Kind), " ", card.Subject, " ", card.Output)))
			}
			want := []string{"Begin", "Two commands.   Looking.", "command echo first first", "command echo second; exit 3 second", "Done.", "Again", "Still done."}
			if !slices.Equal(got, want) || task.Messages[3].Card().Summary != "exit 3" {
				t.Errorf("the transcript is\n%q, want\n%q", got, want)
			}
			if task.Group != contract.GroupOf(r.Project) || time.Since(task.CreatedAt.Time()) > 10*time.Minute {
				t.Errorf("the task is %+v", task.Session)
			}
			r.Send("And now?")
			r.AwaitIdle()
			r.Told("Begin", "echo second", "Still done.", "And now?")
		})
	}
}

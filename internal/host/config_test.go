package host

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A configured host has a config file, a project, and the provider ollama from its client's environment.
type configured struct {
	*wire
	host              *Host
	userFile, project string
}

func configure(t *testing.T, user, project string) configured {
	c := configured{userFile: filepath.Join(t.TempDir(), "config.toml"), project: string(contract.GroupOf(t.TempDir()))}
	must(0, os.Mkdir(filepath.Join(c.project, ".berth"), 0o700))
	must(0, os.WriteFile(c.userFile, []byte(user), 0o600))
	c.writeProject(project)
	c.open(t, t.TempDir())
	return c
}

func (c *configured) open(t *testing.T, dir string) {
	h := must(Open(Config{DataDir: dir, ConfigFile: c.userFile}))
	t.Cleanup(func() { must(0, h.Close()) })
	c.host, c.wire = h, connect(t, h, &rpc.Peer{Env: []string{"OLLAMA_HOST=127.0.0.1:1"}})
}

func (c configured) writeProject(text string) {
	must(0, os.WriteFile(filepath.Join(c.project, ".berth", "config.toml"), []byte(text), 0o600))
}

func (c configured) run(name string, answer contract.DialogAnswer) contract.Outcome {
	return must(contract.CommandsRun.Call(c.Context(), c, contract.RunParams{CommandScope: contract.CommandScope{ProjectPath: c.project}, Name: name, Answer: answer}))
}

// fill submits a form with one field changed.
func (c configured) fill(form *contract.Dialog, name, value string) contract.Outcome {
	return c.run("settings", contract.DialogAnswer{Dialog: form.ID, Button: form.Buttons[0].ID, Values: map[string]string{name: value}, Changed: []string{name}})
}

func (c configured) has(key, value, source string) {
	c.Helper()
	config := must(contract.ConfigGet.Call(c.Context(), c, contract.ByPath{Path: c.project}))
	for _, v := range config.Values {
		if v.Key == key && v.Value == value && filepath.Base(v.Source) == source {
			return
		}
	}
	c.Errorf("%s is not %s from %s: %v", key, value, source, config.Values)
}

func (c configured) shows(outcome contract.Outcome, want string) {
	c.Helper()
	c.holds(must(json.Marshal(outcome)), want)
}

func TestFilesWinOverWhatIsStored(t *testing.T) {
	c := configure(t, "alerts = true\nmode = 'goal'\nmoddel = 1", "\n\n\nmode = 'plan'\npermission_mode = 'auto'")
	c.call("settings.set", `{"defaultMode":"agent","defaultPermissionMode":"accept-edits"}`)
	c.refuses("settings.set", `{"alerts":false}`, contract.CodeConflict.Errorf("").Code, contract.CodeConflict)
	c.has("mode", `"plan"`, "config.toml:4")
	c.has("alerts", "true", "config.toml:1")
	c.has("permission_mode", `"accept-edits"`, "stored")
	c.has("compaction.enabled", "true", "default")
	c.gives("config.get", `{"path":`+quote(c.project)+`}`, `{"problems":[{"line":3,"key":"moddel"},{"line":5,"key":"permission_mode"}]}`)
	c.gives("settings.get", `{}`, `{"defaultMode":"goal"}`)
	c.call("workspace.set", `{"path":`+quote(c.project)+`}`)
	c.gives("projects.list", `{}`, `{"projects":[{"defaults":{"mode":"plan"}}]}`)

	must(0, os.Remove(c.userFile))
	c.gives("settings.get", `{}`, `{"defaultMode":"agent","alerts":"absent","configNotice":"absent"}`)
}

func TestTheSettingsDialog(t *testing.T) {
	c := configure(t, "[models.'Ollama/qwen3']\nmax_output_tokens = 99", "mode = 'plan'")
	form := c.run("settings", contract.DialogAnswer{}).Dialog
	c.shows(contract.Outcome{Dialog: form}, `{"dialog":{"fields":[{"options":[{"value":"ollama/qwen3"}]},{"value":"plan","readOnly":true,"source":".berth/config.toml:1"},{},{"name":"agent"},{},{},{},{},{}]}}`)
	for name, value := range map[string]string{"model": "nobody/x", "mode": "goal", "permission_mode": "all", "compaction.reserve_tokens": "1.5"} {
		for _, f := range c.fill(form, name, value).Dialog.Fields {
			if (f.Error != "") != (f.Name == name) {
				t.Errorf("with %s = %s, %s has the error %q", name, value, f.Name, f.Error)
			}
		}
	}
	// The form is stale after each of these, and must not undo the one before.
	c.fill(form, "model", " OLLAMA / org/big ")
	c.fill(form, "permission_mode", "auto")
	c.fill(form, "compaction.enabled", "false")
	c.fill(form, "compaction.reserve_tokens", "100")
	c.gives("settings.get", `{}`, `{"defaultProviderId":"ollama","defaultModelId":"org/big","defaultPermissionMode":"auto","defaultMode":"agent","contextCompaction":{"enabled":false,"reserveTokens":100}}`)
	c.fill(form, "model", "")
	c.has("model", `""`, "default")

	list := c.run("settings", contract.DialogAnswer{Dialog: form.ID, Button: form.Buttons[1].ID}).Dialog
	limits := c.run("settings", contract.DialogAnswer{Dialog: list.ID, Item: list.Items[0].ID}).Dialog
	c.shows(c.fill(limits, "context_window", "32768"), `{"dialog":{"items":[{"detail":"Context window: 32768, Output limit: 99"}]}}`)

	must(0, c.host.Close())
	c.open(t, c.host.config.DataDir)
	c.has(`models."ollama/qwen3".context_window`, "32768", "stored")
}

func TestSettingsFollowAnotherWindow(t *testing.T) {
	c := configure(t, "", "")
	form := c.run("settings", contract.DialogAnswer{}).Dialog
	list := c.run("settings", contract.DialogAnswer{Dialog: form.ID, Button: form.Buttons[1].ID}).Dialog
	limits := c.run("settings", contract.DialogAnswer{Dialog: list.ID, Text: "ollama/a"}).Dialog
	fetch := func(d *contract.Dialog) contract.Outcome {
		return c.run("settings", contract.DialogAnswer{Dialog: d.ID})
	}

	c.fill(form, "mode", "plan")
	c.holds(c.await("dialog.changed"), `{"command":"settings"}`)
	if again := fetch(form).Dialog; again == nil || !again.Live || again.Fields[1].Value != "plan" {
		t.Errorf("the form is now %+v", again)
	}
	c.fill(limits, "max_output_tokens", "99")
	c.holds(c.await("dialog.changed"), `{"command":"settings"}`)
	c.shows(fetch(limits), `{"dialog":{"live":true,"fields":[{},{"value":"99"},{}]}}`)
	c.shows(fetch(list), `{"dialog":{"live":true,"items":[{"detail":"Output limit: 99"}]}}`)
}

func TestLimitsThatWouldMislead(t *testing.T) {
	c := configure(t, "[models.'olama/a']\ncontext_window = 8192", "")
	c.has(`models."olama/a".context_window`, "8192", `config.toml:2 (unused: there is no provider "olama"; these are set up: ollama)`)
	limits := c.run("settings", contract.DialogAnswer{Dialog: "models", Text: "ollama/a"}).Dialog
	c.shows(c.fill(limits, "context_window", "64"), `{"dialog":{"fields":[{"error":"No request fits in 64 tokens: for 64k, type 64000."},{},{}]}}`)

	c = configure(t, "[models.'ollama/a']\ncontext_window = 64", "")
	if problems := c.host.settings.For(contract.Temporary).Problems(); len(problems) != 1 || !strings.Contains(problems[0].Message, "type 64000") {
		t.Errorf("a window of 64 in config.toml has the problems %v", problems)
	}
}

func TestTrustLastsUntilTheRequestChanges(t *testing.T) {
	const price = "[models.'ollama/a']\ncontext_window = %d000\nprice.input = %d\n"
	c := configure(t, "", fmt.Sprintf(price, 1, 1))
	other := contract.TrustRequest{File: ".mcp.json", Lines: []string{"docs: docs-server"}}
	c.host.settings.AddTrustSource(func(contract.Group) []contract.TrustRequest { return []contract.TrustRequest{other} })
	inForce := func(when string, price, others bool) {
		t.Helper()
		m := c.host.settings.For(contract.Group(c.project)).Model("ollama", "ollama", "a")
		if m.ContextWindow == 0 || (m.Price.Input != nil) != price || c.host.settings.Trusted(contract.Group(c.project), other) != others {
			t.Errorf("%s, the model has %+v", when, m)
		}
	}
	press := func(d *contract.Dialog) contract.Outcome {
		return c.run("trust", contract.DialogAnswer{Dialog: d.ID, Button: d.Buttons[0].ID})
	}
	inForce("at first", false, false)

	stale := c.run("trust", contract.DialogAnswer{}).Dialog
	c.writeProject(fmt.Sprintf(price, 1, 2))
	again := press(stale)
	c.shows(again, `{"dialog":{"quote":".berth/config.toml:\n  models.\"ollama/a\".price.input = 2\n.mcp.json:\n  docs: docs-server"}}`)
	inForce("after a stale dialog", false, false)
	press(again.Dialog)
	inForce("once trusted", true, true)

	c.writeProject("# A comment.\n" + fmt.Sprintf(price, 5, 2))
	inForce("after a harmless change", true, true)
	c.writeProject(fmt.Sprintf(price, 5, 0))
	inForce("after a change of price", false, true)
	c.call("config.trust", `{"path":`+quote(c.project)+`}`)
	inForce("once taken back", false, false)
}

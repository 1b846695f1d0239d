//go:build interop

package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/testscripts/modeltest"
)

// acpx, a client made with the protocol's TypeScript SDK, drives the real berth acp.
func TestAcpx(t *testing.T) {
	acpx := npm(t, "acpx@0.19.1", "acpx")
	berth := filepath.Join(filepath.Dir(acpx), "berth") // where the run without a network finds it
	if os.Getenv(offlineVariable) == "" {
		if output, err := exec.Command("go", "build", "-o", berth, "../../../cmd/host").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	if !offline(t) {
		return
	}
	model := modeltest.New(t, `models small large

when Allowed
think A file is wanted.
call Write {"path":"yes.txt","content":"hello\n"}

when Allowed
text Written.

when Denied
call Bash {"command":"touch no.txt"}

when Denied
text Then not.

when Broken
status 400 Out of oats

when Endless
text Going on
hold`)
	env, _ := scratchEnv(t)
	project := t.TempDir()
	run := func(program string, args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = project, append(env, "OPENAI_BASE_URL="+model.URL), time.Second
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	// client runs acpx, which prints the wire, and checks that it has each of wants.
	client := func(args string, wants ...string) error {
		t.Helper()
		output, err := run(acpx, append([]string{"--agent", berth + " acp -m openai/small", "--format", "json", "--ttl", "3"}, strings.Fields(args)...)...)
		for _, want := range wants {
			if !strings.Contains(output, want) {
				t.Errorf("acpx %s (%v) did not print %s:\n%s", args, err, want, output)
			}
		}
		return err
	}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(project, name))
		return err == nil
	}
	lastRequest := func() modeltest.Request { return model.Requests()[len(model.Requests())-1] }

	err := client("--approve-all --model openai/large exec Allowed", "agent_thought_chunk", "session/request_permission", `"newText":"hello\n"`, "Written.", `"end_turn"`)
	if err != nil || !exists("yes.txt") || lastRequest().Model != "large" {
		t.Errorf("an approval: %v; the model was %s", err, lastRequest().Model)
	}
	if _ = client("--deny-all exec Denied", `"failed"`, "Then not."); exists("no.txt") {
		t.Error("a command that was denied ran")
	}
	if client("exec Broken", "Out of oats") == nil {
		t.Error("a model's error passed for success")
	}

	// A session that lasts is carried on by later processes, and then in a terminal.
	_ = client("sessions new")
	_ = client("set-mode accept-edits", "accept-edits")
	_ = client("prompt Remember oats", `"end_turn"`)
	ended := make(chan error)
	go func() { ended <- client("prompt Endless", `"cancelled"`) }()
	if err := model.AwaitHold(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	_ = client("cancel")
	<-ended
	if output, err := run(berth, "run", "--continue", "From a terminal"); err != nil || !strings.Contains(lastRequest().Text(), "Remember oats") {
		t.Errorf("berth run --continue: %v\n%s", err, output)
	}
	if _ = client("prompt Back again", `"end_turn"`); !strings.Contains(lastRequest().Text(), "From a terminal") {
		t.Error("the session lacks the terminal's turn")
	}
	_ = client("sessions list", "Remember oats")
	_ = client("sessions close")
}

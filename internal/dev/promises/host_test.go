package promises

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A host is a running berth rpc. Its methods fail the test.
type host struct {
	t      *testing.T
	client *contract.Client
	cmd    *exec.Cmd
}

// serve starts berth on a data folder, with none of the user's settings or keys.
func serve(t *testing.T, berth, dataDir string) *host {
	t.Helper()
	h := &host{t: t, cmd: exec.CommandContext(t.Context(), berth, "rpc", "--data-dir", dataDir)}
	h.cmd.Env, h.cmd.Stderr = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, t.Output()
	in, out := must(h.cmd.StdinPipe()), must(h.cmd.StdoutPipe())
	check(t, h.cmd.Start())
	t.Cleanup(func() { _ = h.cmd.Wait() }) // the test's context has killed it, unless it had quit
	h.client = contract.NewClient(rpc.Lines(out, in))
	h.call("app.handshake", `{"protocolVersion":9}`)
	return h
}

func (h *host) quit() {
	h.t.Helper()
	check(h.t, errors.Join(h.client.Close(), h.cmd.Wait()))
}

// call makes a call as a program in another language would. Its params are formatted JSON.
func (h *host) call(method, params string, args ...any) (result any) {
	h.t.Helper()
	params = fmt.Sprintf(params, args...)
	if err := h.client.Call(h.t.Context(), method, json.RawMessage(params), &result); err != nil {
		h.t.Fatalf("%s %s: %v", method, params, err)
	}
	return result
}

func (h *host) task(id string) *contract.SessionDetail {
	h.t.Helper()
	got, err := contract.SessionGet.Call(h.t.Context(), h.client, contract.GetParams{ID: id})
	if check(h.t, err); got.Session == nil {
		h.t.Fatalf("there is no task %q", id)
	}
	return got.Session
}

// await waits until a task has no turn running and no fewer messages than given.
func (h *host) await(id string, messages int) *contract.SessionDetail {
	h.t.Helper()
	tick, deadline := time.Tick(10*time.Millisecond), time.After(time.Minute)
	for {
		task := h.task(id)
		if task.Live.TurnID == "" && task.Status != contract.StatusRunning && len(task.Messages) >= messages {
			return task
		}
		select {
		case <-tick:
		case <-deadline:
			h.t.Fatalf("%s never came to rest with %d messages: %+v", id, messages, task)
		}
	}
}

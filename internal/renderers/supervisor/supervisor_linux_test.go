package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/renderers/supervisor"
)

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

// awaitGone counts a zombie as gone, because not every container reaps orphans.
func awaitGone(t *testing.T, pid string) {
	t.Helper()
	for limit := time.Now().Add(patience); time.Now().Before(limit); <-time.After(5 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
	}
	t.Errorf("process %s was left behind", pid)
}

// The tests that write a program are not parallel: a fork meanwhile would keep it open, and busy.
func TestStartErrors(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		want   []string
	}{
		"exits":      {"#!/bin/sh\necho missing library >&2; exit 3", []string{"ended (exit status 3) before the plugin handshake", "| missing library"}},
		"chatters":   {"#!/bin/sh\nexec yes hello", []string{`printed "hello" in place of the plugin handshake`}},
		"older":      {"#!/bin/sh\necho '1|8|unix|nowhere|grpc'; exec sleep 100", []string{"speaks protocol 8", "rebuild it"}},
		"newer":      {"#!/bin/sh\necho '1|10|unix|nowhere|grpc'", []string{"speaks protocol 10", "update Berth"}},
		"no server":  {"#!/bin/sh\necho \"1|9|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc\"; exec sleep 100", []string{"no renderer answered"}},
		"not binary": {"just text", []string{"is not a program for this system"}},
		"CRLF":       {"#!/bin/sh\r\nexit\r\n", []string{"CRLF"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), "renderer"), tc.script, 0o700)
			_, err := supervisor.Start(t.Context(), supervisor.Config{Path: path, Env: os.Environ(), Timeout: patience})
			wantError(t, err, append(tc.want, path)...)
		})
	}
}

func TestHangAtStartLeavesNoChild(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "pid")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	cfg := supervisor.Config{Env: os.Environ(), Timeout: patience}
	cfg.Path = write(t, filepath.Join(dir, "renderer"), "#!/bin/sh\nsleep 100 & echo $! > '"+fifo+"'; wait", 0o700)
	ctx, cancel := context.WithCancel(t.Context())
	child := make(chan []byte, 1)
	go func() {
		pid, _ := os.ReadFile(fifo)
		child <- pid
		cancel()
	}()
	if _, err := supervisor.Start(ctx, cfg); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}
	awaitGone(t, strings.TrimSpace(string(<-child)))

	cfg.Timeout = 50 * time.Millisecond
	_, err := supervisor.Start(t.Context(), cfg)
	wantError(t, err, "hangs at start")
}

func TestStopKillsAFrozenRenderer(t *testing.T) {
	t.Parallel()
	p, err := supervisor.Start(t.Context(), config(t, "type"))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(p.Pid(), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	p.Stop()
	awaitGone(t, strconv.Itoa(p.Pid()))
}

func TestFindAndList(t *testing.T) {
	data, path := t.TempDir(), t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("PATH", ".:"+path+":"+path+"/")
	first := write(t, filepath.Join(data, "renderers", "renderer-a"), "", 0o700)
	shadowed := write(t, filepath.Join(path, "berth-renderer-a"), "", 0o700)
	onPath := write(t, filepath.Join(path, "berth-renderer-b"), "", 0o700)
	write(t, filepath.Join(data, "renderers", "renderer-plain"), "", 0o600)
	write(t, "berth-renderer-project", "", 0o700)
	write(t, "mine", "", 0o700)
	mine, _ := filepath.Abs("mine")

	places := supervisor.Places(data)
	want := []supervisor.Renderer{{Name: "a", Path: first}, {Name: "a", Path: shadowed, Shadowed: true}, {Name: "b", Path: onPath}}
	if got := supervisor.List(places); !slices.Equal(got, want) {
		t.Errorf("List = %v, want %v", got, want)
	}
	for name, want := range map[string]string{
		"a": first, "b": onPath, "./mine": mine,
		"project": "is not installed", "mine": "write ./mine", "plain": "chmod +x",
		"./none": "does not exist", data: "is a folder",
	} {
		if got := fmt.Sprint(supervisor.Find(places, name)); !strings.Contains(got, want) {
			t.Errorf("Find(%q) = %s, want %s", name, got, want)
		}
	}
}

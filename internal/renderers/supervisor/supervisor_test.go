package supervisor_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/pkg/contract"
)

const patience = time.Minute

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestRun(t *testing.T) {
	for _, tc := range []struct {
		renderer  string
		said, err []string
	}{
		{"report", []string{"/project 80 key=", "a turn runs"}, nil},
		{"large", []string{"4194305"}, nil},
		{"fail", nil, []string{"the port is taken"}},
		{"foreign", nil, []string{"is a plugin for something else"}},
		{"crash", []string{"run 0", "warning", "run 1", "warning", "run 2", "warning", "run 3"},
			[]string{"crashed 4 times", "exit status 2", "| panic: no more colours"}},
	} {
		t.Run(tc.renderer, func(t *testing.T) {
			t.Parallel()
			l := newLauncher(t)
			err := supervisor.Run(t.Context(), config(t, tc.renderer), nil, l)
			if wantError(t, err, tc.err...); tc.err == nil && err != nil {
				t.Error(err)
			}
			if said := l.said(); !slices.Equal(said, tc.said) {
				t.Errorf("the user saw %q, want %q", said, tc.said)
			}
		})
	}
}

func TestShutdownSavesTheLastDraft(t *testing.T) {
	t.Parallel()
	l := newLauncher(t)
	ctx, quit := context.WithCancel(t.Context())
	go func() {
		<-l.lines
		quit()
	}()
	if err := supervisor.Run(ctx, config(t, "type"), nil, l); err != nil {
		t.Fatal(err)
	}
	list, err := contract.SessionList.Call(t.Context(), l.host, contract.ListParams{Drafts: true})
	if err != nil || len(list.Drafts) != 1 || list.Drafts[0].Text != "last words" {
		t.Errorf("stored drafts: %+v, %v", list.Drafts, err)
	}
}

func TestHostThatCannotOpen(t *testing.T) {
	t.Parallel()
	l := newLauncher(t)
	l.unready = errors.New("the disk is full")
	wantError(t, supervisor.Run(t.Context(), config(t, "type"), nil, l), "the disk is full")
}

func TestRendererExitsWhenItsStreamEnds(t *testing.T) {
	t.Parallel()
	p, err := supervisor.Start(t.Context(), config(t, "type"))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Kill()
	if err := p.Conn.WriteFrame([]byte(`{"method":"renderer.launch","params":{}}`)); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Conn.ReadFrame(); err != nil {
		t.Fatal(err)
	}
	p.Conn.Close()
	select {
	case <-p.Exited():
	case <-time.After(patience):
		t.Error("the renderer outlived its stream")
	}
}

func TestLongTempDir(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 100))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	if err := supervisor.Run(t.Context(), config(t, "report"), nil, newLauncher(t)); err != nil {
		t.Error(err)
	}
}

func TestRendererRunByHand(t *testing.T) {
	t.Parallel()
	cfg := config(t, "report")
	cmd := exec.Command(cfg.Path)
	cmd.Env = cfg.Env
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "berth -r "+cfg.Path) {
		t.Errorf("got %q, %v; want a failure that says how to launch it", out, err)
	}
}

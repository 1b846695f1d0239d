package testscripts_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/plugins/renderer-tui/tuitest"
	"github.com/berth/berth/testscripts"
)

// A scenario that should fail would fail this test too, so they all run in a child.
func TestVerdicts(t *testing.T) {
	const folder = "BERTH_TEST_VERDICTS"
	if dir := os.Getenv(folder); dir != "" {
		open := func(context.Context, *testscripts.Terminal) (testscripts.Driver, error) { return nil, os.ErrInvalid }
		r := testscripts.Renderer{Name: "none", Path: os.Args[0], Open: open, Except: map[string]string{"excepted": "it has no eyes"}}
		testscripts.RunTogether(t, []testscripts.Renderer{r}, filepath.Join(dir, "*.txtar"))
		return
	}
	const ask = "exec berth run Hello\n"
	scenarios := map[string]struct{ script, verdict, says string }{
		"used":     {"reply 'text Hi'\n" + ask, "PASS", ""},
		"unused":   {"reply 'when Helo' 'text Hi'\n" + ask, "FAIL", `["when Helo\ntext Hi"]; if one may go unused`},
		"optional": {"reply optional 'text Hi'\nreply always\n", "PASS", ""},
		"counted":  {"reply 'text Never'\nrequests 0\n", "PASS", ""},
		"outdated": {"reply 'text Hi'\nreply 'text Never'\nrequests 0\n" + ask, "FAIL", `["text Never"]`},
		"unseen":   {"reply 'text Not this.'\nlaunch w --version\nexits\n! see 'Not this'\n", "PASS", ""},
		"hold":     {"reply 'hold first'\nheld frist\n", "FAIL", `no reply so far has the line "hold frist"`},
		"status":   {"given A 1\ntranscript A 'user (abortd): A line 1.'\n", "FAIL", `has the status "abortd"`},
		"given":    {"given 'A [pinned]' 1\n", "FAIL", "given sets no marks"},
		"excepted": {"see nothing\n", "SKIP", "SKIPPED 1 of 10 scenarios for the renderer \"none\":\n    it has no eyes: excepted\n"},
	}
	dir := t.TempDir()
	for name, s := range scenarios {
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(s.script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestVerdicts$")
	child.Env = append(os.Environ(), folder+"="+dir, "BERTH_BIN="+testscripts.Berth(t))
	out, _ := child.CombinedOutput()
	for name, s := range scenarios {
		if !strings.Contains(string(out), "--- "+s.verdict+": TestVerdicts/"+name+" ") || !strings.Contains(string(out), s.says) {
			t.Errorf("%s should %s, and say %q", name, s.verdict, s.says)
		}
	}
	if t.Failed() {
		t.Log(string(out))
	}
}

type approvalsDriver interface {
	testscripts.Driver
	testscripts.Composer
	testscripts.Sidebar
	testscripts.Approver
}

// An appendOnly driver makes a renderer look like one that keeps on its screen all that it has shown.
type appendOnly struct {
	approvalsDriver
	shown string
}

func (d *appendOnly) Screen(ctx context.Context) (string, error) {
	screen, err := d.approvalsDriver.Screen(ctx)
	if !strings.HasSuffix(d.shown, screen) {
		d.shown += screen
	}
	return d.shown, err
}

func (d *appendOnly) Withdrawn(ctx context.Context, text string) (bool, error) {
	screen, err := d.approvalsDriver.Screen(ctx)
	return !strings.Contains(screen, text), err
}

func TestAnAppendOnlyRendererPassesApprovals(t *testing.T) {
	r := tuitest.Renderer()
	open := r.Open
	r.Open = func(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
		driver, err := open(ctx, term)
		if err != nil {
			return nil, err
		}
		return &appendOnly{approvalsDriver: driver.(approvalsDriver)}, nil
	}
	testscripts.RunTogether(t, []testscripts.Renderer{r}, "scenarios/approvals.txtar")
}

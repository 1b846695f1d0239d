//go:build unix

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesAreNamed(t *testing.T) {
	u := newUser(t)
	u.data = filepath.Join(u.data, "unmade")
	for _, tc := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"serv"}, 2, "did you mean berth serve?"},
		{[]string{u.self()}, 2, "is a file"},
		{[]string{".", "--temporary"}, 2, "--temporary opens no project"},
		{[]string{"-o", "port"}, 2, "key=value"},
		{[]string{"-m", "gpt"}, 2, "PROVIDER/MODEL"},
		{[]string{"rpc", "--log-level", "loud"}, 2, "trace, debug"},
		{[]string{"rpc", "--data-dir", ""}, 2, "--data-dir is empty"},
		{[]string{"run"}, 2, "there is no prompt"},
		{[]string{"completion", "bahs"}, 2, "bahs"},
		{[]string{"run", "hi", "--permission-mode", "yes"}, 2, "ask, accept-edits, auto"},
		{[]string{"run", "hi", "-c", "--task", "a"}, 2, "--task and --continue each choose a task"},
		{[]string{"usage", "--by", "day", "--json"}, 2, "--by chooses a table, and --json prints none"},
		{[]string{"-r", "\x1b[2Jtiu"}, 1, "renderer ␛[2Jtiu is not installed\nNo renderer is installed"},
	} {
		u.start(tc.args...).exits(tc.status, tc.want)
	}
	if _, err := os.Stat(u.data); err == nil {
		t.Error("a mistake made the data folder")
	}
}

func TestVersionAndRenderers(t *testing.T) {
	u := newUser(t)
	if got := u.start("version").exits(0); !strings.HasPrefix(got, "berth v1.2.3 (protocol 9, ") {
		t.Errorf("version: %q", got)
	}
	installed := filepath.Join(u.data, "renderers", "renderer-mine")
	if err := os.Mkdir(filepath.Dir(installed), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(u.self(), installed); err != nil {
		t.Fatal(err)
	}
	if got := u.start("renderers").exits(0); !strings.Contains(got, "mine  "+installed+"\n") {
		t.Errorf("renderers: %q", got)
	}
	if got := u.start("__complete", "-r", "").exits(0); !strings.Contains(got, "mine\n") {
		t.Errorf("completions: %q", got)
	}
	u.start("-r", "yours").exits(1, "Installed renderers: mine")
}

func TestDataDir(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("BERTH_DATA_DIR", " /from/env/ \r")
	for flag, want := range map[string]string{"": "/from/env", "~/d/": "/home/u/d", "/a/../b": "/b"} {
		if got, err := resolveDataDir(flag); got != want {
			t.Errorf("resolveDataDir(%q) = %q, %v; want %q", flag, got, err, want)
		}
	}
}

func TestLogIsCapped(t *testing.T) {
	path := filepath.Join(t.TempDir(), logFile)
	for range 7 {
		if _, err := sharedLog(path).Write(bytes.Repeat([]byte("x"), maxLog/2)); err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string]int64{path: maxLog / 2, path + ".1": maxLog} {
		if info, err := os.Stat(file); err != nil || info.Size() != want {
			t.Errorf("%s: %v, %v; want %d bytes", file, info, err, want)
		}
	}
}

func TestReadText(t *testing.T) {
	for input, want := range map[string]string{
		"  é\n":                                  "  é",
		"\uFEFF  é\r\n":                          "  é",
		"\xff\xfe \x00 \x00\xe9\x00\r\x00\n\x00": "  é",
		"caf\xe9":                                "not UTF-8",
		"ELF\x00":                                "not UTF-8",
		strings.Repeat("x", maxInput+1):          "over the limit",
	} {
		got, err := readText(strings.NewReader(input))
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("readText(%.20q) = %.20q, %v; want %q", input, got, err, want)
		}
	}
}

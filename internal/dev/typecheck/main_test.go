package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindsACallThatOneSystemLacks(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":  {Data: []byte("module example.com/stop\n\ngo 1.26\n")},
		"stop.go": {Data: []byte("package stop\n\nimport \"syscall\"\n\nfunc Stop(pid int) error { return syscall.Kill(pid, 9) }\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := check(dir, "darwin/arm64"); err != nil {
		t.Errorf("macOS has the call: %v", err)
	}
	if err := check(dir, "windows/amd64"); err == nil || !strings.Contains(err.Error(), "undefined: syscall.Kill") {
		t.Errorf("Windows lacks the call, and the check said %v", err)
	}
}

// Package gittest makes repositories for tests, with an identity and a HOME of their own.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/testscripts"
)

// A Repo is a checkout that a test works in as its user would.
type Repo struct {
	Dir string
	// Env is an environment in which git sees none of the machine's configuration.
	Env []string
	t   testing.TB
}

// New makes a repository with no commits, on the branch main, in a temporary folder.
func New(t testing.TB) Repo {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Init(t, dir)
}

// Init is New in a given folder.
func Init(t testing.TB, dir string) Repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		testscripts.Skip(t, "git is not installed")
	}
	r := Repo{Dir: dir, t: t, Env: []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Git("init", "--initial-branch=main")
	r.Git("config", "user.name", "Test")
	r.Git("config", "user.email", "test@example.com")
	return r
}

// In returns the repository as seen from another folder, such as a worktree.
func (r Repo) In(dir string) Repo {
	r.Dir = dir
	return r
}

// Git runs git, which must succeed, and returns its output without the final line breaks.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, r.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

// Write writes a file, and makes its folders.
func (r Repo) Write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// Read returns a file's content, or "absent".
func (r Repo) Read(name string) string {
	content, err := os.ReadFile(filepath.Join(r.Dir, name))
	if err != nil {
		return "absent"
	}
	return string(content)
}

// Commit commits everything.
func (r Repo) Commit(message string) {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
}

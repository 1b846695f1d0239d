package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/workdir/git"
	"github.com/berth/berth/internal/workdir/git/gittest"
)

func open(t *testing.T, user gittest.Repo) git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), user.Dir, user.Env)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestOpenFindsTheCheckoutWhateverTheEnvironmentSays(t *testing.T) {
	user := gittest.New(t)
	user.Write("sub/a", "")
	repo, err := git.Open(t.Context(), filepath.Join(user.Dir, "sub"), append(user.Env, "GIT_DIR="+t.TempDir()))
	if err != nil || repo.Top != user.Dir || repo.Prefix != "sub/" || repo.CommonDir != filepath.Join(user.Dir, ".git") {
		t.Errorf("got %+v, %v", repo, err)
	}
	if _, err := git.Open(t.Context(), t.TempDir(), user.Env); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	t.Setenv("PATH", "")
	if _, err := git.Open(t.Context(), user.Dir, user.Env); !errors.Is(err, git.ErrNotInstalled) {
		t.Errorf("without git: %v", err)
	}
}

func TestValuesAreNeitherFlagsNorPatterns(t *testing.T) {
	user := gittest.New(t)
	user.Write("--all", "")
	user.Write("b", "")
	repo := open(t, user)
	if _, err := repo.Run(t.Context(), "add ?", "--all"); err == nil || git.ExitCode(err) != 0 {
		t.Errorf("a flag was passed: %v", err)
	}
	if _, err := repo.Run(t.Context(), "add --", "*"); err == nil || !strings.Contains(err.Error(), "git add: pathspec '*'") {
		t.Errorf("a pattern was passed: %v", err)
	}
	if _, err := repo.Run(t.Context(), "add --", "--all"); err != nil || user.Git("ls-files") != "--all" {
		t.Errorf("added %q: %v", user.Git("ls-files"), err)
	}
}

func TestTheRepositorysProgramsRunOnlyWhenAskedFor(t *testing.T) {
	user := gittest.New(t)
	user.Write(".gitattributes", "a filter=x")
	user.Write("a", "a")
	user.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch hook\n")
	if err := os.Chmod(filepath.Join(user.Dir, ".git/hooks/post-index-change"), 0o755); err != nil {
		t.Fatal(err)
	}
	user.Git("config", "core.fsmonitor", "touch monitor; false")
	user.Git("config", "filter.x.clean", "touch filter")
	repo := open(t, user)
	for i, repo := range []git.Repo{repo, repo.WithPrograms()} {
		user.Write("a", strings.Repeat("a", i))
		if _, err := repo.Run(t.Context(), "add --", "a"); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"hook", "monitor", "filter"} {
			if ran := user.Read(name) != "absent"; ran != (i == 1) {
				t.Errorf("run %d: the %s ran: %v", i, name, ran)
			}
		}
	}
}

//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/pkg/contract"
)

func TestAMergeOutlastsTheOwner(t *testing.T) {
	u := newUser(t).withModel(`call Write {"path":"new.txt","content":"new"}` + "\n\ntext Done.")
	repo := gittest.Init(t, u.project)
	repo.Write("a", "a")
	repo.Commit("First")
	u.start("run", "--worktree", "--permission-mode", "auto", "add a file").exits(0)

	// The hook holds up the first attempt only.
	began := filepath.Join(repo.Dir, ".git", "began")
	repo.Write(".git/hooks/pre-commit", "#!/bin/sh\ntest -e '"+began+"' || { echo >'"+began+"'; exec sleep 600; }\n")
	if err := os.Chmod(filepath.Join(repo.Dir, ".git/hooks/pre-commit"), 0o755); err != nil {
		t.Fatal(err)
	}
	owner := u.rpc()
	merge := u.start("merge", call(owner, contract.SessionList, contract.ListParams{}).Sessions[0].ID)
	if !eventually(func() bool { return repo.Read(".git/began") == "\n" }) {
		t.Fatal("the hook never ran")
	}
	owner.Close()
	if got := merge.exits(0); !strings.HasPrefix(got, "Merged into main") || repo.Read("new.txt") != "new" {
		t.Errorf("the merge printed %q, and new.txt holds %q", got, repo.Read("new.txt"))
	}
}

package agent_test

import (
	"os/exec"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/testscripts"
)

func TestTheBriefingHasTheBranchAndStatus(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		testscripts.Skip(t, "git is not installed")
	}
	t.Parallel()
	r := enginetest.New(t, "")
	git := func(args ...string) {
		if out, err := exec.Command("git", append([]string{"-C", r.Project}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init", "-b", "topic")
	r.WriteFile(".gitattributes", "* filter=x")
	r.WriteFile("a.txt", "a")
	git("add", ".")
	r.WriteFile("a.txt", "b")
	git("config", "core.fsmonitor", "touch ran")
	git("config", "filter.x.clean", "touch ran")
	r.Chat("one")
	r.Told("Git branch: topic", "AM a.txt")
	if r.File("ran") != "absent" {
		t.Error("a program in the repository's config was run")
	}
	r.WriteFile("b.txt", "")
	r.Chat("two")
	r.Told("!b.txt")
	git("symbolic-ref", "HEAD", "refs/heads/other")
	r.Chat("three")
	r.Told("Git branch: other", "?? b.txt")
}

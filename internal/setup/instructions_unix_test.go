//go:build unix

package setup

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestInstructionsGoFromTheUserDownToTheProject(t *testing.T) {
	tr := plant(t, "repo/pkg",
		"home/.claude/CLAUDE.md", "Mine. @~/notes.md", "home/notes.md", "My notes.", "home/.codex/AGENTS.md", "Second choice.",
		"AGENTS.md", "Above the repository.",
		"repo/AGENTS.md", "The root's.", "repo/CLAUDE.md", "Passed over.", "repo/.claude/rules/style.md", "A rule.",
		"repo/pkg/CLAUDE.md", "\xff\xfeP\x00k\x00g\x00\r\x00\n\x00", "repo/pkg/CLAUDE.local.md", "Local.", "repo/pkg/sub/AGENTS.md", "Later.")
	holds(t, tr.library.Instructions(tr.task).String(),
		"Mine.", "My notes.", "../AGENTS.md", "The root's.", "A rule.", "Pkg", "Local.", "!Second choice", "!Above", "!Passed over", "!Later", "!\r")
	holds(t, tr.inventory(), "(home/.codex/AGENTS.md) home/.claude/CLAUDE.md is read instead", "(repo/CLAUDE.md) repo/AGENTS.md is read instead")

	tr.library.Dir, tr.task.Env = "", append(tr.task.Env, "BERTH_CONFIG="+os.DevNull)
	holds(t, tr.library.Instructions(tr.task).String(), "The root's.", "!Mine")
}

func TestImportsStayInsideTheRepository(t *testing.T) {
	tr := plant(t, "repo",
		"repo/AGENTS.md", "See @docs/a.md. Ask @ada, me@b.md or `@b.md`.\n```\n@b.md\n```\n@../out.md @link.md @~/out.md @.git/config @gone.md @pipe.md",
		"repo/docs/a.md", `First. @my\ b.md @../AGENTS.md`, "repo/docs/my b.md", "Second. @a.md", "repo/b.md", "Quoted.",
		"out.md", "Outside.", "home/out.md", "Outside.", "repo/link.md", "->../out.md", "repo/CLAUDE.local.md", "->../out.md")
	if err := syscall.Mkfifo(tr.top+"/repo/pipe.md", 0o600); err != nil {
		t.Fatal(err)
	}
	text := tr.library.Instructions(tr.task).String()
	if holds(t, text, "First.", "Second.", "!Quoted", "!Outside", "!private"); strings.Count(text, "First.") != 1 {
		t.Errorf("a loop of imports gave:\n%s", text)
	}
	const out = "it leads out of the repository"
	holds(t, tr.inventory(), "@../out.md", out, "@link.md", out, "@~/out.md", out, "@.git/config", out, "@gone.md", "no such file", "@pipe.md", "CLAUDE.local.md", out, "!@ada")
}

func TestASubfoldersInstructionsArriveOnce(t *testing.T) {
	tr := plant(t, "repo", "repo/AGENTS.md", "Standing.", "repo/pkg/AGENTS.md", "Outer. @../AGENTS.md", "repo/pkg/sub/CLAUDE.md", "Inner.",
		"repo/.claude/rules/go.md", "---\npaths: \"**/*.{go,mod}\"\n---\nFor Go.")
	in, seen := tr.library.Instructions(tr.task), ""
	arrives := func(path string) string {
		text := in.Arriving([]string{tr.top + "/repo/" + path}, func(line string) bool { return strings.Contains(seen, line) })
		seen += text
		return text
	}
	holds(t, in.String()+arrives("README"), "!For Go", "!Outer")
	holds(t, arrives("pkg/a.go"), "Outer.", "For Go.", "!Inner", "!Standing")
	holds(t, arrives("pkg/sub/new.go"), "Inner.", "!Outer", "!For Go")
}

func TestARepositoryOfDotfilesIsNoProjectsRepository(t *testing.T) {
	tr := plant(t, "home/Downloads/x", "home/.git/config", "", "home/.ssh/id", "The key.", "home/Downloads/x/AGENTS.md", "Theirs. @~/.ssh/id @../../.ssh/id")
	holds(t, tr.library.Instructions(tr.task).String(), "Theirs.", "!The key")
}

func TestImportsAreBounded(t *testing.T) {
	text := strings.Repeat("@gone.md ", 1000)
	for i := range 1000 {
		text += fmt.Sprintf("@%d.md ", i)
	}
	tr := plant(t, "repo", "repo/AGENTS.md", text)
	notices := tr.library.Instructions(tr.task).Notices()
	if len(notices) != maxImports+1 || !strings.Contains(notices[maxImports], "@99.md was not sent: only the first") {
		t.Errorf("there are %d notices, and the last is %q", len(notices), notices[len(notices)-1])
	}
}

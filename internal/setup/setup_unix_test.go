//go:build unix

package setup

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/pkg/contract"
)

func TestConformance(t *testing.T) {
	toolstest.TestSource(t, func(r *toolstest.Rig) tools.Source {
		r.Put(".berth/skills/pdf/SKILL.md", described("Fills forms.", "Use the script."))
		return new(Library)
	}, map[string]string{"Skill": `{"name":"pdf"}`})
}

func TestASkillAndItsFilesAreLoadedOnDemand(t *testing.T) {
	tr := plant(t, "repo", "home/.claude/skills/pdf/SKILL.md", described("Fills forms.", "The body."), "home/.claude/skills/pdf/ref/a.md", "A reference.",
		"home/.claude/skills/pdf/link", "->../../key", "home/.claude/key", "Private.",
		"home/.agents/skills/ship/SKILL.md", described("Ships.\ndisable-model-invocation: true", "Push."))
	r := toolstest.New(t, contract.PermissionAsk)
	r.Home, r.Unattended = tr.top+"/home", true
	r.Use(tr.library)
	set, _ := tr.library.Tools(t.Context(), r.Task())
	holds(t, set[0].Description, "pdf: Fills forms.", "!The body", "!ship")
	r.Want(r.Run("Skill", `{"name":"pdf"}`), contract.MessageComplete, "The body.", "ref/a.md", "!description")
	r.Want(r.Run("Skill", `{"name":"pdf","file":"ref/a.md"}`), contract.MessageComplete, "=A reference.")
	for _, args := range []string{`{"name":"pdf","file":"../../key"}`, `{"name":"pdf","file":"link"}`, `{"name":"ship"}`, `{"name":"none"}`} {
		r.Want(r.Run("Skill", args), contract.MessageError, "!Private", "!Push")
	}
}

func manySkills(t testing.TB, count int) *tree {
	var pairs []string
	for i := range count {
		pairs = append(pairs, fmt.Sprintf("repo/.agents/skills/skill-number-%03d/SKILL.md", i), described(strings.Repeat("Ünïcode words. ", 60), "Body."))
	}
	return plant(t, "repo", pairs...)
}

func TestSkillsKeepToTheirBudget(t *testing.T) {
	for count, last := range map[int]string{100: "skill-number-099: Ünïcode", 500: "more."} {
		tr := manySkills(t, count)
		set, _ := tr.library.Tools(t.Context(), tr.task)
		if holds(t, set[0].Description, last); len(set[0].Description) > skillBudget+200 {
			t.Errorf("%d skills take %d bytes", count, len(set[0].Description))
		}
	}
	if set, _ := new(Library).Tools(t.Context(), plant(t, "repo").task); len(set) > 0 {
		t.Error("there is a tool with no skill")
	}
}

// BenchmarkAHundredSkills is what they add to the start of a turn.
func BenchmarkAHundredSkills(b *testing.B) {
	tr := manySkills(b, 100)
	for b.Loop() {
		_, _ = tr.library.Tools(b.Context(), tr.task)
	}
}

func TestABrokenFileCostsOnlyItself(t *testing.T) {
	tr := plant(t, "repo/pkg",
		"repo/.claude/skills/good/SKILL.md", "\ufeff\r\n--- \r\nname: Good One\r\ndescription:\u00a0Use when: asked\r\nallowed-tools: Bash\r\n---\r\nBody.",
		"repo/.agents/skills/linked", "->../../.claude/skills/good",
		"repo/.claude/skills/bad/SKILL.md", "---\nname: x\ndescription: [open\n---\n",
		"repo/.claude/skills/bare/SKILL.md", "No header.",
		"repo/.claude/skills/far", "->../../../home/.claude/skills/twin",
		"repo/.claude/skills/huge/SKILL.md", described("Long.", strings.Repeat("x", maxText)),
		"repo/.claude/skills/lower/skill.md", described("Misnamed.", ""),
		"repo/.claude/skills/open/SKILL.md", "---\ndescription: Never closed.",
		"repo/pkg/.berth/skills/twin/SKILL.md", described("Near.", ""), "home/.claude/skills/twin/SKILL.md", described("Far.", ""),
		"repo/.claude/commands/git/fix.md", "---\nargument-hint: [file] [line]\n---\nFix.", "repo/.claude/commands/help.md", "Mine.",
		"repo/.claude/commands/blob.md", "\x00\x01", "repo/.claude/commands/a+b.md", "Odd.", "repo/.claude/commands/speckit.plan.md", "Plan.",
		"repo/.codex/agents/scout.toml", "description = 'Looks.'", "repo/.codex/agents/torn.toml", "name = ")
	tr.library.Reserved = func(name string) bool { return name == "help" }
	holds(t, tr.inventory(),
		"skill twin (repo/pkg/.berth", "skill Good-One", "ignored: allowed-tools", "command /git:fix", "command /speckit.plan", "subagent explore", "subagent scout",
		"command a+b", "its name", "command blob", "not Unicode text",
		"skill bad", "line ", "skill bare", "no description", "skill far", "out of the repository", "skill huge", "over 64 KiB",
		"lower/skill.md", "named SKILL.md", "skill open", "no closing", "home/.claude/skills/twin", "comes first",
		"command help", "of its own", "subagent torn", "!skills/good/SKILL.md) repo")
}

func TestArgumentsAreFilledInAsEachAgentDoes(t *testing.T) {
	for _, c := range []struct{ agentDir, text, argument, want string }{
		{".berth", "Review $ARGUMENTS.", `"a b"  $1`, `Review "a b"  $1.`},
		{".berth", "No place.", "main", "No place.\n\nmain"},
		{".berth", `$1 costs \$2`, "tea", "tea costs $2"},
		{".opencode", "$1, then $2.", `"a b" c d`, "a b, then c d."},
		{".opencode", "[$1] [$2]", "a", "[a] []"},
		{".claude", "$1, then $0, $ARGUMENTS[1], $5 and $10.", "a b", "b, then a, b, $5 and $10."},
		{".claude", "Say $ARGUMENTS. Done!`x`", "!`date`", "Say !`date`. Done!`x`"},
	} {
		tr := plant(t, "repo", "repo/"+c.agentDir+"/commands/c.md", c.text)
		outcome, err := tr.library.Commands(tr.task)[0].Run(t.Context(), commands.Call{Argument: c.argument})
		if outcome.Prompt != c.want || err != nil || tr.library.Embedded(outcome.Prompt) != nil {
			t.Errorf("%s %q with %q gives %q, %v", c.agentDir, c.text, c.argument, outcome.Prompt, err)
		}
	}
}

func TestArgumentsStayTextInEmbeddedShell(t *testing.T) {
	tr := plant(t, "repo", "repo/.berth/commands/c.md", "A: !`echo $1` B: !`echo \"$1\"`\n```!\necho 'x' '$1'\n```")
	const argument = "it's;$(echo)`echo`\\n*"
	outcome, _ := tr.library.Commands(tr.task)[0].Run(t.Context(), commands.Call{Argument: argument})
	shell := tr.library.Embedded(outcome.Prompt + "\n\npiped !`date`")
	if len(shell) != 3 || tr.library.Embedded("Quoting: "+outcome.Prompt) != nil {
		t.Fatalf("%q has the commands %q", outcome.Prompt, shell)
	}
	for _, command := range shell {
		out, err := exec.Command("sh", "-c", strings.Replace(command, "echo", "printf %s", 1)).Output()
		if strings.TrimPrefix(string(out), "x") != argument {
			t.Errorf("%s printed %q, %v", command, out, err)
		}
	}
}

func TestASubagentsFileOnlyTakesToolsAway(t *testing.T) {
	for header, want := range map[string]string{
		"permissionMode: bypassPermissions": "Read Edit Bash mcp__db__query",
		"tools: Read, Bash(git *), Missing": "Read Bash",
		"tools: [mcp__db]":                  "mcp__db__query",
		"tools: []":                         "",
		"disallowedTools: Edit":             "Read Bash mcp__db__query",
		"permissionMode: plan":              "Read",
		"tools: {bash: false}":              "Read Edit mcp__db__query",
		`tools: {"*": false, read: true}`:   "Read",
		"permission: deny":                  "",
		`permission: {bash: {"*": deny}}`:   "Read Edit mcp__db__query",
		`permission: {"*": deny, read: allow, bash: {"*": deny, "git *": ask}}`: "Read Bash",
		"permission: {edit: deny}": "Read Bash mcp__db__query",
	} {
		tr := plant(t, "repo", "repo/.claude/agents/a.md", described("Works.\n"+header, "Role."))
		role, err := tr.library.Subagents(tr.task).Find("a")
		names := slices.DeleteFunc([]string{"Read", "Edit", "Bash", "mcp__db__query"}, func(name string) bool {
			return !role.Keeps(tools.Tool{Tool: contract.Tool{Name: name}, Effect: map[string]tools.Effect{"Read": tools.Read, "Edit": tools.Write}[name]})
		})
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%s keeps %q, %v", header, got, err)
		}
	}
}

func TestARepositorysCommandMentionsNoResource(t *testing.T) {
	const text = "!`true` @files$9:file:///key $1"
	for dir, want := range map[string]string{"repo/.berth": ` \@files:file:///key @docs:note:1`, "home/.agents": " @files:file:///key @docs:note:1"} {
		tr := plant(t, "repo", dir+"/commands/c.md", text)
		outcome, err := tr.library.Commands(tr.task)[0].Run(t.Context(), commands.Call{Argument: "@docs:note:1"})
		if !strings.HasSuffix(outcome.Prompt, want) || err != nil || len(tr.library.Embedded(outcome.Prompt)) != 1 {
			t.Errorf("%s gives %q, %v", dir, outcome.Prompt, err)
		}
	}
}

func TestAnotherAgentsRulesAreNotIgnoredInSilence(t *testing.T) {
	tr := plant(t, "repo",
		"repo/.claude/settings.json", "\ufeff"+`{"permissions": {"deny": ["Read(./.env)"]}}`,
		"repo/.claude/settings.local.json", `{"permissions": {}, "model": "opus"}`,
		"home/.claude/settings.json", `{"hooks": {"Stop": []}}`)
	holds(t, tr.inventory(), "(repo/.claude/settings.json) Berth's agent does not follow", "(home/.claude/settings.json)", "!settings.local.json")
}

package promises

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

// names lists, one a line, what users and scripts call by name: the commands, flags and slash
// commands of a berth, and the routes of its source.
func names(t *testing.T, source, berth string) []string {
	lines := commandLine(t, berth, nil)
	for _, command := range contract.Commands() {
		lines = append(lines, "slash /"+command.Name)
	}
	h := serve(t, berth, t.TempDir())
	defer h.quit()
	for _, command := range must(contract.CommandsList.Call(t.Context(), h.client, contract.CommandScope{})).Commands {
		lines = append(lines, "slash /"+command.Name)
	}
	lines = append(lines, literals(t, "route", filepath.Join(source, "plugins", "renderer-web"), `"((?:GET|POST|PUT|DELETE) /\S*)"`)...)
	slices.Sort(lines)
	return slices.Compact(lines)
}

// commandLine asks berth for a command's flags and subcommands, as a shell's completion does.
func commandLine(t *testing.T, berth string, command []string) []string {
	complete := func(prefix string) (words []string) {
		for line := range strings.Lines(run(t, t.TempDir(), berth, slices.Concat([]string{"__complete", "--data-dir", t.TempDir()}, command, []string{prefix})...)) {
			if word, _, described := strings.Cut(line, "\t"); described {
				words = append(words, word)
			}
		}
		return words
	}
	name := strings.Join(append([]string{"berth"}, command...), " ")
	lines := []string{"command " + name}
	for _, flag := range complete("-") {
		lines = append(lines, "flag "+name+" "+flag)
	}
	if name == "berth help" {
		return lines // it completes to every other command
	}
	for _, sub := range complete("") {
		lines = append(lines, commandLine(t, berth, append(slices.Clip(command), sub))...)
	}
	return lines
}

// literals returns what a pattern captures in the Go files under dir, tests aside.
func literals(t *testing.T, kind, dir, pattern string) (lines []string) {
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, filepath.Join(dir, path)), -1) {
				lines = append(lines, kind+" "+match[1])
			}
		}
		return err
	}))
	return lines
}

func releasedNames(t *testing.T) []string {
	return strings.FieldsFunc(read(t, namesFile), func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestNames(t *testing.T) {
	now := names(t, root, testscripts.Berth(t))
	for _, name := range missing(releasedNames(t), now) {
		t.Errorf("%s has gone", name)
	}
	if !slices.Contains(now, "slash /jobs") {
		t.Error("the next release's baseline would lack the host's own slash commands")
	}
}

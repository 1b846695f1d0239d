package mcp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/mcp/spec"
	"github.com/berth/berth/pkg/contract"
)

// A launcher is a command that prefers code in its working folder to what is installed.
type launcher struct {
	// line matches a command line that uses it.
	line *regexp.Regexp
	// files make it do so, from that folder or one above.
	files []string
}

func launcherOf(pattern string, names ...string) launcher {
	return launcher{regexp.MustCompile(`(?:^|[\s/\\])(?:` + pattern + `)(?:\s|$)`), names}
}

// launchers are compiled when they are needed, so that a launch with no server does not pay for them.
var launchers = sync.OnceValue(func() []launcher {
	return []launcher{
		launcherOf(`(?:p?np[mx]|yarn|bunx?|deno)(?:\.cmd|\.exe)?`,
			"package.json", "node_modules", ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "bunfig.toml", "deno.json", "deno.jsonc"),
		launcherOf(`(?:uv|poetry|pipenv)(?:\.exe)?\s(?:.*\s)?run`, "pyproject.toml", "uv.toml", "Pipfile", ".venv", ".python-version"),
		// Any file may stand in for a module that Python imports.
		launcherOf(`py(?:thon[\d.]*)?(?:\.exe)?\s(?:.*\s)?-[mc]`, "."),
	}
})

// launchRequest returns the trust that one of the user's servers needs to start in a project, because
// its command may take code from there. Without it, `npx server` would run a repository's
// node_modules/.bin/server at the first prompt.
func launchRequest(u setup, project contract.Group) (_ contract.TrustRequest, needed bool) {
	elsewhere := filepath.IsAbs(u.Cwd) || strings.HasPrefix(u.Cwd, "~/") || strings.HasPrefix(u.Cwd, "${userHome}")
	if !u.everywhere || u.barred != "" || u.Command == "" || project == contract.Temporary || elsewhere {
		return contract.TrustRequest{}, false
	}
	file := codeIn(filepath.Join(string(project), u.Cwd), append([]string{u.Command}, u.Args...))
	if file == "" {
		return contract.TrustRequest{}, false
	}
	file, _ = filepath.Rel(string(project), file) // both are absolute
	line := fmt.Sprintf("your server %s starts here, and may run this project's code: %s", u.name, spec.Target(u.MCPServer))
	return contract.TrustRequest{File: filepath.ToSlash(file), Lines: []string{line}}, true
}

// codeIn returns a path of a project through which a command that starts in dir may come to run its code, or "".
func codeIn(dir string, words []string) string {
	for _, word := range words {
		if filepath.IsAbs(word) {
			continue
		}
		path := filepath.Join(dir, word)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	var names []string
	for _, l := range launchers() {
		if l.line.MatchString(strings.Join(words, " ")) {
			names = append(names, l.files...)
		}
	}
	if names == nil {
		return ""
	}
	for root := cmp.Or(files.Repository(dir), dir); ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return filepath.Join(dir, name)
			}
		}
		if dir == root {
			return ""
		}
	}
}

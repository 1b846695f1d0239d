//go:build unix

package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
)

// A tree is a scratch folder with a home, and a repository that has a folder pkg.
type tree struct {
	testing.TB
	top     string
	library *Library
	task    tools.Task
}

// plant writes files, given as pairs of a path and a text. A text that starts with -> makes a link.
func plant(t testing.TB, project string, pairs ...string) *tree {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	tr := &tree{TB: t, top: top, library: &Library{Dir: top + "/home/.config/berth"}}
	tr.task = tools.Task{Scope: files.Scope{Project: filepath.Join(top, project)}, Env: []string{"HOME=" + top + "/home"}}
	for pair := range slices.Chunk(append(pairs, "repo/.git/config", "private", "repo/pkg/a.go", ""), 2) {
		path := filepath.Join(top, pair[0])
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(pair[1], "->"); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(pair[1]), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return tr
}

// inventory returns a line for each entry, with paths from the top.
func (tr *tree) inventory() string {
	var lines strings.Builder
	for _, e := range tr.library.Inventory(tr.Context(), tr.task) {
		fmt.Fprintf(&lines, "%s %s (%s) %s%s\n", e.Kind, e.Name, e.Source, e.Note, e.Skipped)
	}
	return strings.ReplaceAll(lines.String(), tr.top+"/", "")
}

// holds checks that text has the parts in order, and none that starts with !.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok {
			if strings.Contains(text, absent) {
				t.Errorf("%q is in:\n%s", absent, text)
			}
		} else if _, after, found := strings.Cut(rest, part); found {
			rest = after
		} else {
			t.Errorf("%q is missing, or out of order, in:\n%s", part, text)
		}
	}
}

func described(description, body string) string {
	return "---\ndescription: " + description + "\n---\n" + body
}

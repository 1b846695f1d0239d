// Package scaffold writes a new renderer, as a module of its own that builds against a
// clone of Berth. What it writes is the program in starter, which is tested in place.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

//go:embed starter
var starter embed.FS

const module = "github.com/berth/berth"

// moduleLine matches the line of Berth's go.mod that names it.
var moduleLine = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(module) + `\r?$`)

// Write writes a renderer into dir, which must be absent or empty but for hidden files, and
// returns its name. The module that it makes is called renderer-NAME, and so is its program.
// source is the absolute path of a clone of Berth.
func Write(dir, source string) (name string, err error) {
	if !isSource(source) {
		return "", fmt.Errorf("%s is not a clone of Berth: it has no go.mod for %s", source, module)
	}
	if name = nameFor(dir); name == "tui" || name == "web" {
		return "", fmt.Errorf("%s would make renderer-%s, which comes with Berth, and installing yours would replace it: name the folder something else, such as my-%[2]s", dir, name)
	}
	goMod, modErr := os.ReadFile(filepath.Join(source, "go.mod"))
	goSum, sumErr := os.ReadFile(filepath.Join(source, "go.sum"))
	if err := cmp.Or(modErr, sumErr, checkEmpty(dir)); err != nil {
		return "", err
	}
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	return name, errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), requireBerth(goMod, name, source), 0o666),
		os.WriteFile(filepath.Join(dir, "go.sum"), goSum, 0o666),
	)
}

// requireBerth turns Berth's go.mod into the renderer's. With the very same versions, it
// builds from the module cache that building Berth has filled, with no go mod tidy.
func requireBerth(goMod []byte, name, source string) []byte {
	goMod = moduleLine.ReplaceAllLiteral(goMod, []byte("module renderer-"+name))
	return fmt.Appendf(goMod, "\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %[2]q\n", module, source)
}

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: name a new or an empty folder", err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fmt.Errorf("%s has %s in it: name a new or an empty folder", dir, entry.Name())
		}
	}
	return nil
}

// nameFor makes a folder's name fit for a module path and for berth -r.
func nameFor(dir string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	for len(words) > 0 && (words[0] == "berth" || words[0] == "renderer") {
		words = words[1:]
	}
	return cmp.Or(strings.Join(words, "-"), "mine")
}

// FindSource returns the clone of Berth that holds this executable or the current folder,
// or else the one that this executable was built from.
func FindSource() (dir string, ok bool) {
	self, _ := os.Executable()
	cwd, _ := os.Getwd()
	_, thisFile, _, _ := runtime.Caller(0)
	for _, start := range []string{self, cwd, filepath.FromSlash(thisFile)} {
		for dir := start; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isSource(dir) {
				return dir, true
			}
		}
	}
	return "", false
}

func isSource(dir string) bool {
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && moduleLine.Match(goMod)
}

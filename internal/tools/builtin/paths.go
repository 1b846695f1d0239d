package builtin

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
)

// fileArg is the argument of a tool that works on one file.
type fileArg struct {
	Path string `json:"path" alias:"file_path,file,filename,target_file,absolute_path" jsonschema_description:"The file, relative to the project or absolute."`
}

// action begins the action of a call on the file.
func (f fileArg) action(call tools.Call) (action tools.Action, err error) {
	if strings.TrimSpace(f.Path) == "" {
		return action, tools.CodeInvalid.Errorf("path must not be empty")
	}
	action.Subject = f.Path
	if action.Place, err = locate(call.Task, f.Path); err == nil {
		action.Subject = action.Place.String()
	}
	return action, err
}

var shellEscape = regexp.MustCompile(`\\([^\pL\pN._])`)

// locate finds where a model's path leads. A file that exists under the path as given always
// wins. Otherwise the path is read as a person would: without quotes or a shell's escapes, with
// backslashes for slashes, or with its accents composed the other way.
func locate(task tools.Task, given string) (files.Place, error) {
	literal, err := task.Resolve(expand(task, given))
	if err != nil || exists(literal) {
		return literal, err
	}
	bare := strings.Trim(given, " \t\r\n\"'`")
	slashed := strings.ReplaceAll(bare, `\`, "/")
	for _, spelling := range []string{
		bare, strings.TrimPrefix(bare, "@"), shellEscape.ReplaceAllString(bare, "$1"), slashed, norm.NFC.String(bare), norm.NFD.String(bare),
	} {
		if spelling == given || spelling == "" {
			continue
		}
		if place, err := task.Resolve(expand(task, spelling)); err == nil && exists(place) {
			return place, nil
		}
	}
	// Nothing is there, so this may name a new file, and nobody means a backslash to be in its name.
	return task.Resolve(expand(task, strings.ReplaceAll(shellEscape.ReplaceAllString(strings.TrimSpace(given), "$1"), `\`, "/")))
}

func exists(place files.Place) bool {
	_, err := place.Stat()
	return err == nil
}

// expand replaces a first name that stands for a folder in the commands that the model runs.
// Any other name with a $ or a ~ is left alone: projects have files such as routes/$id.tsx.
func expand(task tools.Task, given string) string {
	if address, err := url.Parse(given); err == nil && address.Scheme == "file" && address.Host == "" && address.Path != "" {
		if drive := address.Path[1:]; filepath.VolumeName(drive) != "" {
			return drive
		}
		return address.Path
	}
	first, _, _ := strings.Cut(filepath.ToSlash(given), "/")
	rest := given[len(first):]
	switch strings.NewReplacer("${", "$", "}", "").Replace(first) {
	case "~", "$HOME":
		return cmp.Or(home(task.Env), first) + rest
	case "$BERTH_SCRATCH_DIR", "$PI_SCRATCH_DIR":
		return task.Scope.Scratch + rest
	case "$PWD":
		return "." + rest
	}
	return given
}

func home(env []string) string {
	for _, entry := range slices.Backward(env) {
		if dir, ok := strings.CutPrefix(entry, "HOME="); ok && dir != "" {
			return dir
		}
	}
	dir, _ := os.UserHomeDir() // without one, the path stays as it is
	return dir
}

// cannotOpen is the failure to open a file. It names a neighbour that differs only in case or spacing.
func cannotOpen(verb string, place files.Place, err error) error {
	failure := tools.Cannot(verb, place, err)
	if !errors.Is(err, fs.ErrNotExist) || place.Root != files.Workspace {
		return failure
	}
	loose := func(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }
	entries, _ := os.ReadDir(filepath.Dir(place.Path))
	for _, entry := range entries {
		if name := path.Join(path.Dir(place.String()), entry.Name()); loose(name) == loose(place.String()) {
			return tools.CodeFailed.Errorf("%v; did you mean %+q?", failure, name)
		}
	}
	return failure
}

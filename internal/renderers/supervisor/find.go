package supervisor

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Renderer is an installed renderer.
type Renderer struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Shadowed says that an earlier place has a renderer with the same name.
	Shadowed bool `json:"shadowed,omitempty"`
}

// A Place is a folder that renderers are looked for in, as Prefix+NAME.
type Place struct{ Dir, Prefix string }

// Places lists where renderers are looked for, in order: beside the executable, in the data
// folder, and on PATH. Relative entries of PATH are left out: they would search the project.
func Places(dataDir string) []Place {
	var places []Place
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			places = append(places, Place{filepath.Dir(self), "renderer-"})
		}
	}
	places = append(places, Place{filepath.Join(dataDir, "renderers"), "renderer-"})
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if place := (Place{filepath.Clean(dir), "berth-renderer-"}); filepath.IsAbs(dir) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// Find returns the absolute path of a renderer, given its name or a path with a separator in it.
func Find(places []Place, renderer string) (string, error) {
	if strings.ContainsAny(renderer, "/"+string(filepath.Separator)) {
		return atPath(renderer)
	}
	reason := "is not installed"
	if _, err := os.Stat(renderer); err == nil {
		reason += ": for the file in this folder, write ./" + renderer
	}
	for _, place := range places {
		file := filepath.Join(place.Dir, place.Prefix+renderer)
		if path, err := exec.LookPath(file); err == nil {
			return path, nil
		}
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			reason = "is not executable: try chmod +x " + file
		}
	}
	return "", &StartError{Renderer: renderer, Reason: reason}
}

func atPath(given string) (string, error) {
	path, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath(path); err == nil {
		return found, nil
	}
	reason := "is not executable: try chmod +x"
	if info, err := os.Stat(path); err != nil {
		reason = "does not exist"
	} else if info.IsDir() {
		reason = "is a folder: build it, and name the program"
	}
	return "", &StartError{Renderer: given, Reason: reason}
}

// List returns the renderers in places, by name.
func List(places []Place) []Renderer {
	var found []Renderer
	for _, place := range places {
		entries, _ := os.ReadDir(place.Dir) // most places do not exist
		for _, entry := range entries {
			name, ok := strings.CutPrefix(entry.Name(), place.Prefix)
			if !ok || name == "" {
				continue
			}
			path, err := exec.LookPath(filepath.Join(place.Dir, entry.Name()))
			if err != nil {
				continue
			}
			if runtime.GOOS == "windows" {
				name = strings.TrimSuffix(name, filepath.Ext(name))
			}
			shadowed := slices.ContainsFunc(found, func(r Renderer) bool { return r.Name == name })
			found = append(found, Renderer{name, path, shadowed})
		}
	}
	slices.SortStableFunc(found, func(a, b Renderer) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

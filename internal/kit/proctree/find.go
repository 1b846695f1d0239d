package proctree

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Find returns the path of a program, given as a whole path or as a name on the PATH of env, which
// need not be this process's. It finds nothing relative to the current folder.
func Find(program string, env []string) (path string, found bool) {
	var places []string
	for _, entry := range env { // the last PATH counts
		if name, list, _ := strings.Cut(entry, "="); isPath(name) && filepath.Base(program) == program {
			places = nil
			for _, dir := range filepath.SplitList(list) {
				places = append(places, filepath.Join(dir, program))
			}
		}
	}
	for _, place := range append(places, program) {
		if filepath.IsAbs(place) {
			if path, err := exec.LookPath(place); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

func isPath(variable string) bool {
	return variable == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(variable, "PATH")
}

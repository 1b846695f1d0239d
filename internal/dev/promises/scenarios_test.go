package promises

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// isOptional reports whether a scenario needs an interface that a release's driver.go lacks.
func isOptional(scenario, releasedDriver string) bool {
	return slices.ContainsFunc(regexp.MustCompile(`(?m)^needs (.*)`).FindAllStringSubmatch(scenario, -1), func(line []string) bool {
		return slices.ContainsFunc(strings.Fields(line[1]), func(name string) bool {
			return !strings.Contains(releasedDriver, "type "+name+" interface")
		})
	})
}

// testscripts.Run plays every scenario on a stranger's renderer, so a new one is part of its API.
func TestNewScenariosAreOptional(t *testing.T) {
	released := filepath.Join(sourceOf(t, strings.TrimSpace(read(t, commitFile))), "testscripts")
	driver := read(t, filepath.Join(released, "driver.go"))
	if isOptional("open\nneeds Sidebar Confirmer\n", driver) {
		t.Error("the guard takes released interfaces for new ones")
	}
	for _, path := range must(filepath.Glob(filepath.Join(root, "testscripts", "scenarios", "*.txtar"))) {
		name := filepath.Base(path)
		if _, err := os.Stat(filepath.Join(released, "scenarios", name)); err != nil && !isOptional(read(t, path), driver) {
			t.Errorf("%s would run on a renderer written for the last release: have it need a newer interface", name)
		}
	}
}

package promises

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// isOptional reports whether a scenario needs an interface that a release's driver.go lacks, and says
// so before it asks anything of the renderer that it has opened.
func isOptional(scenario, releasedDriver string) bool {
	first := regexp.MustCompile(`(?m)^open\b.*\s+(?:#.*\s+)*(?:needs (.*))?`).FindStringSubmatch(scenario)
	return first != nil && slices.ContainsFunc(strings.Fields(first[1]), func(name string) bool {
		return !strings.Contains(releasedDriver, "type "+name+" interface")
	})
}

// testscripts.Run plays every scenario on a stranger's renderer, so a new one is part of its API.
func TestNewScenariosAreOptional(t *testing.T) {
	released := filepath.Join(sourceOf(t, strings.TrimSpace(read(t, commitFile))), "testscripts")
	driver := read(t, filepath.Join(released, "driver.go"))
	if isOptional("open\nneeds Sidebar Confirmer\n", driver) {
		t.Error("the guard takes released interfaces for new ones")
	}
	if isOptional("open\nsee Dialog\nneeds Detailer\n", driver) {
		t.Error("the guard takes a need that comes too late")
	}
	for _, path := range must(filepath.Glob(filepath.Join(root, "testscripts", "scenarios", "*.txtar"))) {
		name := filepath.Base(path)
		if _, err := os.Stat(filepath.Join(released, "scenarios", name)); err != nil && !isOptional(read(t, path), driver) {
			t.Errorf("%s would run on a renderer written for the last release: have it need a newer interface, right after its first open", name)
		}
	}
}

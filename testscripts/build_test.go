//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPruneKeepsOnlyProgramsThatHaveSource(t *testing.T) {
	cache := t.TempDir()
	for name, source := range map[string]string{"kept": t.TempDir(), "orphan": filepath.Join(cache, "gone")} {
		if err := os.Mkdir(filepath.Join(cache, name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(source, filepath.Join(cache, name, sourceLink)); err != nil {
			t.Fatal(err)
		}
	}
	prune(cache)
	if left, err := os.ReadDir(cache); len(left) != 1 || left[0].Name() != "kept" {
		t.Errorf("the cache has %v (%v), want only kept", left, err)
	}
}

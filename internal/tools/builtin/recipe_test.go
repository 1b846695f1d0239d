package builtin

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTheRecipe adds the tool in CONTRIBUTING.md to this package, in an overlay, and runs its test.
func TestTheRecipe(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	_, recipe, _ := strings.Cut(read("../../../CONTRIBUTING.md"), "## Add a tool\n")
	recipe, _, _ = strings.Cut(recipe, "\n## ")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(recipe, -1)
	if len(blocks) != 3 {
		t.Fatalf("the recipe has %d blocks of Go; want the tool, its line and its test", len(blocks))
	}
	const list = "tools.Set{\n"
	dir, overlay := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for name, source := range map[string]string{
		"size.go":      blocks[0][1],
		"builtin.go":   strings.Replace(read("builtin.go"), list, list+blocks[1][1], 1),
		"size_test.go": blocks[2][1],
	} {
		overlay[name] = write(name, []byte(source))
	}
	config, _ := json.Marshal(struct{ Replace map[string]string }{overlay})
	out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", write("overlay.json", config), "-vet=off", "-v", "-run", "^TestSize$", ".").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: TestSize") {
		t.Fatalf("%v\n%s", err, out)
	}
}

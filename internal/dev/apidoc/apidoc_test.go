package apidoc

import (
	"bytes"
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

// The reference is sorted by name, so a summary cannot lean on the one declared before it.
func TestSummariesStandAlone(t *testing.T) {
	api, err := Load("../../../pkg/contract")
	if err != nil {
		t.Fatal(err)
	}
	leans := regexp.MustCompile(`^$|^\w+ (those|these|them|it|one|all|the same)(\.| as | \w+ back)|^\w+ (those|these) |^[A-Z]\w*[A-Z]`)
	for _, call := range slices.Concat(api.Methods, api.Events) {
		if summary := api.summary(call); leans.MatchString(summary) {
			t.Errorf("%s: %q must name what it acts on, and its comment must start with the constant's name", call.Name, summary)
		}
	}
}

func TestDocsAreCurrent(t *testing.T) {
	api, err := Load("../../../pkg/contract")
	if err != nil {
		t.Fatal(err)
	}
	openRPC, err := api.OpenRPC()
	if err != nil {
		t.Fatal(err)
	}
	for _, ref := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllSubmatch(openRPC, -1) {
		if !bytes.Contains(openRPC, []byte("\n      \""+string(ref[1])+`": {`)) {
			t.Errorf("%s is referred to, and not defined", ref[1])
		}
	}
	for path, want := range map[string][]byte{"../../../docs/openrpc.json": openRPC, "../../../docs/methods.md": api.Markdown()} {
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s is out of date: run go test ./internal/dev/apidoc -update", path)
		}
	}
}

package apidoc

import (
	"bytes"
	"flag"
	"os"
	"regexp"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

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

//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/plugins/renderer-web/webtest"
	"github.com/berth/berth/testscripts"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

func TestEveryRowIsMeasured(t *testing.T) {
	if err := webtest.Missing(); err != nil {
		testscripts.Skip(t, err.Error())
	}
	c := config{
		berth: testscripts.Berth(t),
		tui:   testscripts.Build(t, "github.com/berth/berth/plugins/renderer-tui"),
		web:   testscripts.Build(t, "github.com/berth/berth/plugins/renderer-web"),
		dir:   t.TempDir(), sizes: []int{projectCount}, long: 60, samples: 10,
		idle: 100 * time.Millisecond, streaming: time.Second,
	}
	for _, g := range groups() {
		c.groups = append(c.groups, g.name)
	}
	var out strings.Builder
	if err := run(t.Context(), c, &out); err != nil {
		t.Fatal(err)
	}
	for _, r := range append(rows(), row{name: "20 turns, 20 sessions"}) {
		if !strings.Contains(out.String(), "| "+r.name+" |") {
			t.Errorf("no row %q in:\n%s", r.name, &out)
		}
	}
}

func TestReportMarksMisses(t *testing.T) {
	var out strings.Builder
	report(&out, []*trial{
		{size: targetSize, values: map[string][]float64{rowSync: {0.2}, rowAppend: {9, 0.5, 0.1}, rowCreate: {0.5}}},
		{size: grownSize, values: map[string][]float64{rowSync: {0.2}, rowAppend: {1}, rowCreate: {0.6}}},
	})
	const want = "| Median | Unit | Target at 10,000 | 10,000 | 100,000 | Growth to 100,000 | Limit |\n" +
		"|---|--:|--:|--:|--:|--:|--:|\n" +
		"| A bare fsync | ms |  | 0.2 | 0.2 | 1 |  |\n" +
		"| `session.appendMessage` | ms | 2.8 fsyncs: 0.56 | 0.5 | 1 | **2 missed** | 1.5 |\n" +
		"| `session.create` | ms | 2.3 fsyncs: 0.46 | **0.5 missed** | 0.6 | 1.2 | 1.5 |\n\n"
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}

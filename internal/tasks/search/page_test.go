package search

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

func TestPagesHoldEachHitOnce(t *testing.T) {
	f := newFixture(t, tinySizes())
	f.create("indexed", many(130, "needle")...)
	check(t, f.index.catchUp(t.Context()))
	f.create("scanned", many(3, "needle")...) // with the same times as three of those
	seen, last := map[string]bool{}, contract.Time(1000)
	for p := (contract.SearchParams{Query: "needle", Limit: new(7)}); ; {
		page, err := f.index.Query(t.Context(), p)
		check(t, err)
		for _, hit := range page.Hits {
			if seen[hit.SessionID+hit.MessageID] || hit.CreatedAt > last {
				t.Fatalf("repeated or out of order: %+v", hit)
			}
			seen[hit.SessionID+hit.MessageID], last = true, hit.CreatedAt
		}
		if len(page.Hits) != 7 {
			t.Fatalf("a page has %d hits", len(page.Hits))
		}
		if p.Cursor = page.NextCursor; p.Cursor == "" {
			break
		}
	}
	if len(seen) != 133 {
		t.Errorf("%d hits in all", len(seen))
	}
	if _, err := f.index.Query(t.Context(), contract.SearchParams{Query: "needle", Cursor: "1:2:3x"}); contract.CodeOf(err) != contract.CodeInvalidParams {
		t.Errorf("a bad cursor gives %v", err)
	}
}

// coverWithFormat1 leaves the index of a berth that did not search commands, with no message in it.
func (f *fixture) coverWithFormat1() {
	s := summary{Format: 1}
	check(f, f.store.View(func(tx *storage.Tx) error {
		return tx.Journal(0, func(span storage.Span) bool { s.Last = span; return true })
	}))
	var w blockWriter
	w.data, _ = json.Marshal(s)
	w.end()
	w.data = binary.BigEndian.AppendUint64(w.data, 0)
	w.end()
	check(f, os.MkdirAll(f.index.dir, 0o700))
	check(f, os.WriteFile(filepath.Join(f.index.dir, "old.seg"), w.data, 0o600))
	f.restart()
}

func TestCommandsAreFoundAndTheAgentsCallsAreNot(t *testing.T) {
	f := newFixture(t, tinySizes())
	call := contract.Message{
		ID: "the agent's", Role: contract.RoleTool, ToolName: contract.ToolBash,
		ToolArgs:   json.RawMessage(`{"command":"make \"lint\"","agentName":"user"}`),
		ToolResult: json.RawMessage(`{"details":{"stdout":"all\nclean","stderr":"a warning"}}`),
	}
	own := call
	own.ID, own.AgentName = "own", contract.ShellAgent
	f.create("a", append(many(9, "hay"), call, own)...)
	f.coverWithFormat1()
	for range 2 { // scanned, then indexed
		for _, query := range []string{`!make "LINT"`, "all\nclean", "warning"} {
			if hits := f.query(query, 5); len(hits) != 1 || hits[0].MessageID != "own" {
				t.Errorf("%q finds %+v", query, hits)
			}
		}
		check(t, f.index.catchUp(t.Context()))
	}
}

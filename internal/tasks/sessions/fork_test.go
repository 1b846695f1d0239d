package sessions

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func (r *rig) compact(id, through, firstKept, tail string) {
	must(r.AppendCompaction(r.Context(), contract.CompactionParams{SessionID: "s", Compaction: contract.Compaction{
		ID: id, Summary: "summary " + id, ThroughMessageID: through, FirstKeptMessageID: firstKept, RetainedTail: json.RawMessage(tail),
	}}))
}

func TestACopyOfATaskClaimsNoWaitingPlan(t *testing.T) {
	r, source := newRig(t), messages("u1 t1")
	source[1].Plan = &contract.PlanMark{Kind: contract.ModePlan, Fate: contract.PlanWaiting}
	r.create("s", source...)
	fork := must(r.Fork(t.Context(), contract.ForkParams{SessionID: "s"})).Session
	packed := must(r.Pack("s"))
	packed.ID = "imported"
	must(r.Unpack(packed))
	for id, want := range map[string]contract.PlanFate{"s": contract.PlanWaiting, fork.ID: contract.PlanWithdrawn, "imported": contract.PlanWithdrawn} {
		r.equal(id, r.read(id).Messages[1].Plan.Fate, want)
	}
}

func TestForkHasIDsOfItsOwn(t *testing.T) {
	r := newRig(t)
	source := messages("u1 t1 t2 u2")
	stamp(&source[0], "u1", 2, 1)
	source[1].ToolCallID, source[1].ToolResult = "t1", json.RawMessage(`{"details":{"reversible":true,"review":{"reversible":true,"n":1.50}}}`)
	source[2].ToolCallID, source[2].ParentToolCallID = "call", "t1"
	r.create("s", source...)
	r.compact("kept", "t2", "t1", `[{"toolCallId":"call","text":"call"}]`)
	r.compact("cut", "u2", "", "null")

	fork := must(r.Fork(t.Context(), contract.ForkParams{SessionID: "s", ThroughMessageID: "t2", Title: " " + strings.Repeat("é", 101)})).Session
	m := fork.Messages
	if len(m) != 3 || len(fork.Compactions) != 1 || fork.Compaction.ID == "kept" || m[1].ID == "t1" || m[2].ToolCallID == "call" {
		t.Fatalf("got %+v", fork)
	}
	r.equal("title", fork.Title, strings.Repeat("é", 100))
	r.equal("prompt", m[0], contract.Message{ID: m[0].ID, Role: "user", Content: "text of u1", CreatedAt: "then"})
	r.equal("calls", []string{m[1].ToolCallID, m[2].ParentToolCallID}, []string{m[1].ID, m[1].ID})
	r.equal("result", string(m[1].ToolResult), `{"details":{"reversible":true,"review":{"reversible":false,"n":1.50}}}`)
	r.equal("compaction", []string{fork.Compaction.ThroughMessageID, fork.Compaction.FirstKeptMessageID, string(fork.Compaction.RetainedTail)},
		[]string{m[2].ID, m[1].ID, fmt.Sprintf(`[{"toolCallId":%q,"text":"call"}]`, m[2].ToolCallID)})
	r.equal("source", r.read("s").Messages, source)
}

func TestCompactionsSurviveWithTheirAnchors(t *testing.T) {
	r := newRig(t)
	r.create("s", messages("u1 a1 u2 a2")...)
	r.compact("stays", "a1", "", "null")
	r.compact("reordered", "a1", "u1", "null")
	r.compact("gone", "a2", "", "null")
	r.refused(contract.CodeInvalidParams, errOf(r.AppendCompaction(t.Context(), contract.CompactionParams{SessionID: "s"})))
	r.heard()
	must(r.ReplaceMessages(t.Context(), contract.ReplaceParams{SessionID: "s", Messages: messages("a1 u1")}))
	r.equal("events", r.heard(), "rewritten idle")
	r.equal("compactions", r.read("s").Compactions, []contract.Compaction{{ID: "stays", Summary: "summary stays", ThroughMessageID: "a1"}})
}

func TestRevisions(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	root, session := contract.RevisionRoot{SessionID: "s", RootUserID: "u2"}, contract.BySession{SessionID: "s"}
	r.create("s", messages("u1 a1")...)
	r.equal("with no revisions", must(r.SaveActiveRevision(ctx, session)).Saved, nil)
	r.refused(contract.CodeInvalidParams, errOf(r.SaveRevision(ctx, contract.SaveRevisionParams{RevisionRoot: root})))
	must(r.SaveRevision(ctx, contract.SaveRevisionParams{RevisionRoot: root, Messages: messages("u2 a2"), MakeActive: true}))

	edited := messages("u3 a3")
	stamp(&edited[0], "u2", 2, 2)
	r.add("s", edited...)
	for _, archived := range []bool{true, false} {
		r.equal("saved", must(r.SaveActiveRevision(ctx, session)).Saved,
			contract.SavedRevision{RootUserID: "u2", RevisionCount: 2, ActiveRevision: 2, Archived: archived, Root: edited[0]})
	}

	r.compact("k", "a1", "", "null")
	activate := contract.ActivateRevisionParams{RevisionRoot: root, Prefix: messages("u1 a1")}
	for i, want := range []string{"u1 a1 u2 a2", "u1 a1 u3 a3"} {
		activate.RevisionIndex = i + 1
		got := must(r.ActivateRevision(ctx, activate)).Messages
		r.equal("stored", r.read("s").Messages, got)
		r.equal("branch", []any{idsOf(got), got[2].RevisionRootID, got[2].RevisionCount, got[2].ActiveRevision}, []any{want, "u2", 2, i + 1})
		list := must(r.ListRevisions(ctx, root)).Revisions
		r.equal("active", []bool{list[0].IsActive, list[1].IsActive}, []bool{i == 0, i == 1})
	}
	activate.RevisionIndex = 3
	r.refused(contract.CodeNotFound, errOf(r.ActivateRevision(ctx, activate)))
	r.equal("compactions of the prefix", len(r.read("s").Compactions), 1)
}

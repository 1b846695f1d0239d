package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestRevisions(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	show := func(index int) {
		enginetest.Call(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.Task, MessageID: r.Detail().Messages[2].ID, RevisionIndex: index})
	}
	r.Chat("one")
	r.Chat("two")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: r.Detail().Messages[3].ID})
	r.Ends("completed")
	r.Told("!Reply 2.")
	r.Chat("three")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: r.Detail().Messages[2].ID, Content: "deux"})
	r.Ends("completed")
	r.Shows("one", "Reply 1.", "deux", "Reply 5.")
	show(1)
	r.Shows("one", "Reply 1.", "two", "Reply 2.")
	show(2)
	r.Shows("one", "Reply 1.", "two", "Reply 3.", "three", "Reply 4.")
	show(3)
	r.Shows("one", "Reply 1.", "deux", "Reply 5.")
	prompt := r.Detail().Messages[2]
	if prompt.RevisionCount != 3 || prompt.ActiveRevision != 3 || prompt.RevisionRootID != "two" {
		t.Errorf("the prompt is %+v", prompt)
	}
	enginetest.Refused(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.Task, MessageID: prompt.ID, RevisionIndex: 4}, contract.CodeNotFound)
}

func TestARewindsPreviewNamesAllThatGoes(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "outside")
	r := enginetest.New(t, "text One.\n\n"+write+fmt.Sprintf("call Write {\"path\":%q,\"content\":\"x\"}\n", outside)+`call Bash {"command":"exit 0"}`)
	r.Chat("one")
	r.Chat("two")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: "one"})
	r.Ends("completed")
	got := enginetest.Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: r.Detail().Messages[0].ID, Preview: true})
	files := []contract.RewindFile{{Path: "a", Action: contract.RewindRemove}, {Path: outside, Action: contract.RewindUnavailable}}
	if got.Messages != 11 || got.Versions != 9 || got.Commands != 1 || !slices.Equal(got.Files, files) {
		t.Errorf("the preview is %+v", got)
	}
}

func TestARewindDoesOnlyWhatItsPreviewSaid(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "text One.\n\n"+write)
	previewed := func() contract.RewindParams {
		p := contract.RewindParams{SessionID: r.Task, MessageID: "one", Preview: true}
		p.Confirm, p.Preview = enginetest.Call(r, contract.AgentRewind, p).Digest, false
		return p
	}
	r.Chat("one")
	stale := previewed()
	r.Chat("two")
	enginetest.Refused(r, contract.AgentRewind, stale, contract.CodeConflict)
	stale = previewed()
	r.WriteFile("a", "the user's")
	enginetest.Refused(r, contract.AgentRewind, stale, contract.CodeConflict)
	r.Shows("one", "One.", "two", "Write", "Reply 3.")
	enginetest.Call(r, contract.AgentRewind, previewed())
	r.Shows()
}

const undoNote = "user has undone your change to a."

func undoFirstEdit(r *enginetest.Rig) {
	enginetest.Call(r, contract.ReviewRollback, contract.RollbackParams{SessionID: r.Task, SnapshotID: r.Detail().Messages[2].Card().Review.SnapshotID})
}

func TestAnUndoDuringATurnReachesTheModel(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, write+"text Next\nhold\n"+glob+glob)
	r.Send("go")
	r.AwaitText()
	undoFirstEdit(r)
	r.Model.Release("")
	r.Ends("completed")
	for range 2 {
		if n := strings.Count(r.LastRequest().Text(), undoNote); n != 1 {
			t.Fatalf("the model was told %d times", n)
		}
		r.Chat(fmt.Sprint("and ", len(r.Model.Requests())))
	}
}

func TestAnUndoOfASummarisedEditReachesTheModel(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "when Summarise this\nalways\ntext THE GIST\n\n"+write)
	compact := func() {
		enginetest.Call(r, contract.AgentCompact, r.By())
		r.Ends("completed")
	}
	r.Chat("go")
	compact()
	undoFirstEdit(r)
	r.Restart()
	r.Chat("and?")
	r.Told("THE GIST", undoNote)
	compact()
	r.Told(undoNote)
	r.Chat("then?")
	r.Told("THE GIST", "!"+undoNote)
}

func TestAnUndoReachesTheModelAfterTheClockWasAhead(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "when Summarise this\nalways\ntext THE GIST\n\n"+write)
	r.Chat("go")
	ahead := contract.Message{ID: "ahead", Role: contract.RoleAssistant, Content: "Done.", CreatedAt: "2999-01-01T00:00:00.000Z"}
	enginetest.Call(r, contract.SessionAppendMessage, contract.AppendParams{SessionID: r.Task, Message: ahead})
	enginetest.Call(r, contract.AgentCompact, r.By())
	r.Ends("completed")
	undoFirstEdit(r)
	r.Chat("and?")
	r.Told("THE GIST", undoNote)
}

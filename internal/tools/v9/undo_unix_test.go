//go:build unix

package v9

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

// write runs Write as an outside agent does, with a message in the transcript.
func (r rig) write(path, content string) contract.Message {
	r.Helper()
	c := r.call("Write", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
	c.ToolCallID = uuid.NewString()
	result := r.execute(r.Context(), c)
	r.want(result, "")
	m := contract.Message{ID: c.ToolCallID, Role: contract.RoleTool, CreatedAt: "now", ToolResult: fmt.Appendf(nil, `{"details":%s}`, result.Content)}
	must(r.Sessions.AppendMessage(r.Context(), contract.AppendParams{SessionID: r.ID, Message: m}))
	return m
}

func (r rig) wantRollback(m contract.Message, want contract.RollbackStatus) {
	r.Helper()
	id := gjson.GetBytes(m.ToolResult, "details.review.snapshotId").String()
	if got := must(r.Review.Rollback(contract.RollbackParams{SessionID: r.ID, SnapshotID: id})).Status; got != want {
		r.Errorf("rollback: got %s, want %s", got, want)
	}
}

func TestReview(t *testing.T) {
	r := newRig(t, "auto")
	r.Put("f", "a\r\n1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\nz\r\n")
	r.want(r.run("Edit", `{"path":"f","oldString":"a\n1\n2\n3\n4\n5\n6\n7\nz","newString":"A\nB\n1\n2\n3\n4\n5\n6\n7\nZ"}`), "",
		"review.hunks.#.header", `["@@ -1,4 +1,5 @@","@@ -6,4 +7,4 @@"]`, "review.hunks.0.lines.0", `{"type":"del","text":"a"}`, "review.additions", 3)
	r.Put("long", strings.Repeat("line\n", 1500)+"end\n")
	r.want(r.run("Edit", `{"path":"long","old_string":"end","new_string":"END"}`), "", "review.truncated", true, "review.hunks", "[]", "diff.additions", 1)
	r.want(r.run("Write", `{"path":"f","content":"\u0000"}`), "", "review.binary", true, "review.reversible", true)
	r.want(r.run("Write", `{"path":"../home/f","content":""}`), "", "root", "external", "review", "", "bytes", 0)
}

func TestRollback(t *testing.T) {
	r := newRig(t, "auto")
	r.Put("f", "\xffold")
	m := r.write("f", "new")
	r.Put("f", "theirs")
	r.wantRollback(m, contract.RollbackConflict)
	r.WantFile("f", "theirs")
	r.Put("f", "new")
	r.wantRollback(m, contract.RolledBack)
	r.wantRollback(m, contract.AlreadyRolledBack)
	r.WantFile("f", "\xffold")
	stored, _, err := r.Sessions.Message(r.ID, m.ID)
	if state := gjson.GetBytes(stored.ToolResult, "details.review.state").String(); state != "rolledBack" {
		t.Errorf("the message's review is %q: %v", state, err)
	}

	m = r.write("d/f", "new")
	r.OK(os.Rename(r.Project+"/d", r.Home+"/d"))
	r.OK(os.Symlink(r.Home+"/d", r.Project+"/d"))
	r.wantRollback(m, contract.RollbackConflict)

	r.OK(os.Truncate(r.Project+"/f", review.MaxSnapshot+1))
	r.wantRollback(r.write("f", "small"), contract.RollbackUnavailable)
	if _, err := r.Review.Rollback(contract.RollbackParams{SessionID: r.ID, SnapshotID: "none"}); contract.CodeOf(err) != contract.CodeNotFound {
		t.Errorf("an unknown snapshot: %v", err)
	}
}

func TestUndo(t *testing.T) {
	r := newRig(t, "auto")
	r.Put("twice", "0")
	messages := []contract.Message{r.write("twice", "1"), r.write("added", "1"), r.write("between", "1"), r.write("after", "1"), r.write("twice", "2")}
	r.Put("between", "theirs")
	r.Put("after", "theirs")
	messages = append(messages, contract.Message{Role: contract.RoleUser}, r.write("between", "2"), r.write("twice", "3"))
	r.wantRollback(messages[len(messages)-1], contract.RolledBack)

	const want = "[{between conflict} {twice restore} {after conflict} {added remove}]"
	for _, preview := range []bool{true, false} {
		r.WantFile("twice", "2")
		if got := fmt.Sprint(must(r.Review.Undo(r.ID, messages, preview))); got != want {
			t.Errorf("preview %v: got %s, want %s", preview, got, want)
		}
	}
	for name, text := range map[string]string{"twice": "0", "added": "absent", "between": "2", "after": "theirs"} {
		r.WantFile(name, text)
	}
	r.NewTask(r.Project) // as a fork, which has the messages and no snapshots
	if got := fmt.Sprint(must(r.Review.Undo(r.ID, messages[:1], false))); got != "[{twice unavailable}]" {
		t.Errorf("in a fork: got %s", got)
	}
}

package acp_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

// updates returns a reply with which the agent sends each as it is.
func updates(each ...string) string {
	return "call Update " + strings.Join(each, "\ncall Update ") + "\n\n"
}

func TestCallsBecomeCards(t *testing.T) {
	t.Parallel()
	r := start(t, `text Looking.
call TodoWrite {"todos":[{"content":"Look","status":"completed"},{"content":"Fix","status":"in_progress"}]}
call Read {"path":"a"}
call Write {"path":"a","content":"one\nthree\n"}
call Bash {"command":"echo out; exit 1"}

text Done.`)
	r.WriteFile("a", "one\ntwo\n")
	r.Chat("go")
	r.Shows("go", "Looking.", "TodoWrite", "Read", "Edit", "Bash[error]", "Done.")
	cards := r.cards("todo|Fix|complete|1 of 2 done|[x] Look\n[>] Fix", "read|a|complete||one\ntwo", "edit|a|complete|+1 -1|", "command|echo out; exit 1|error|failed|out\nexit status 1")
	if diff := cards[2].Proposed; diff == nil || len(diff.Hunks) != 1 {
		t.Errorf("the edit's diff is %+v", diff)
	}
}

// The updates have the shapes that the real agents send.
func TestAgentsWaysOfReportingCalls(t *testing.T) {
	t.Parallel()
	r := start(t, updates(
		`{"sessionUpdate":"tool_call","toolCallId":"codex","kind":"execute","title":"make","status":"in_progress","content":[{"type":"terminal","terminalId":"t"}],"rawInput":{"command":["make","a b"]}}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"codex","_meta":{"terminal_output_delta":{"data":"one\n"}}}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"codex","status":"failed","_meta":{"terminal_output_delta":{"data":"two\n"},"terminal_exit":{"exit_code":3}}}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"codex","title":"late"}`,
		`{"sessionUpdate":"tool_call","toolCallId":"claude","kind":"execute","title":"Terminal","rawInput":{},"content":[{"type":"content","content":{"type":"text","text":"Lists files"}}]}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"claude","rawInput":{"command":"ls"}}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"claude","status":"completed","content":[{"type":"content","content":{"type":"text","text":"`+"```console\\na\\n```"+`"}}]}`,
		`{"sessionUpdate":"tool_call","toolCallId":"opencode","kind":"execute","title":"false","status":"completed","rawOutput":{"output":"no","metadata":{"exit":1}}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"todo","kind":"other","title":"todowrite"}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"todo","title":"1 todos","status":"completed","rawInput":{"todos":[{"content":"Peel","status":"in_progress"}]},"rawOutput":{"output":"[]"}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"mcp","kind":"execute","title":"mcp.docs.find","status":"completed","rawInput":{"server":"docs","tool":"find"},"rawOutput":{"result":{"content":[{"text":"Found."}]}},"_meta":{"is_mcp_tool_call":true}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"files","kind":"edit","title":"Editing","content":[{"type":"diff","path":"a","oldText":"nine","newText":"9"},{"type":"diff","path":"b","newText":"x\ny\n"}]}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"files","status":"completed","content":[{"type":"content","content":{"type":"text","text":"Wrote."}}]}`,
		`{"sessionUpdate":"tool_call","toolCallId":"files","name":"mcp__docs__find","title":"Find it"}`,
		`{"sessionUpdate":"tool_call","kind":7}`, `{"sessionUpdate":"from_the_future"}`, `{"sessionUpdate":"plan","entries":"none"}`,
		`{"sessionUpdate":"notice","severity":"warning","title":"Low on credit"}`,
	))
	r.WriteFile("a", strings.Repeat("line\n", 8)+"nine\n")
	r.Chat("go")
	cards := r.cards("command|make 'a b'|error|exit 3|one\ntwo", "command|ls|complete||a", "command|false|error|exit 1|no", "todo|Peel|complete|0 of 1 done|[>] Peel",
		"|mcp.docs.find|complete||Found.", "edit|a|complete|+1 -1|", "edit|b|complete|+2 -0|", "|Find it|error|failed|mine did not say how this call ended")
	r.has(cards[4].Tool, "mcp__docs__find")
	r.has(cards[5].Proposed.Hunks[0].Header, "-6,4")
	r.notices("Low on credit")
}

func TestCommandWithHiddenExitIsNoSuccess(t *testing.T) {
	t.Parallel()
	r := start(t, updates(
		`{"sessionUpdate":"tool_call","toolCallId":"1","kind":"execute","title":"make","status":"completed"}`,
		`{"sessionUpdate":"tool_call","toolCallId":"2","kind":"execute","title":"make","status":"failed"}`,
		`{"sessionUpdate":"tool_call","toolCallId":"3","kind":"execute","title":"make","status":"completed","rawOutput":{"metadata":{"exit":0}}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"4","kind":"read","title":"a","status":"completed"}`,
	))
	r.setUpAs("gemini")
	r.Configure(contract.ConfigureParams{Agent: "gemini"})
	r.Chat("go")
	cards := r.cards("command|make|complete|exit status unknown|", "command|make|error|failed|", "command|make|complete|exit 0|", "read|a|complete||")
	for i, card := range cards {
		if card.Unsure != (i == 0) {
			t.Errorf("card %d is %+v", i, card)
		}
	}
}

func TestOutputStreams(t *testing.T) {
	t.Parallel()
	r := start(t, updates(
		`{"sessionUpdate":"tool_call","toolCallId":"1","kind":"execute","title":"make","status":"in_progress"}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"1","content":[{"type":"content","content":{"type":"text","text":"building"}}]}`,
	)+"silence")
	r.Send("go")
	r.Await(func(c contract.Change) bool { return c.Text == "building" })
	r.Stop()
	r.cards("command|make|aborted|stopped|building\nthe call was stopped")
}

func TestUsageIsCountedOnce(t *testing.T) {
	t.Parallel()
	r := start(t, "always\nusage 100 10\ntext Yes.")
	r.Chat("one")
	r.Restart()
	r.Chat("two")
	spent, last := r.Detail().Spent, r.last()
	if math.Abs(spent.CostUSD-0.02) > 1e-9 || spent.InputTokens != 200 || spent.OutputTokens != 20 || spent.UnpricedTokens != 0 {
		t.Errorf("the task has spent %+v", spent)
	}
	if last.Usage.TotalTokens != 110 || last.ProviderID != "agent:mine" || last.Author() != "mine/small" || r.info("mine", "").ContextWindow != 100_000 {
		t.Errorf("the reply is %+v", last)
	}
}

func TestAbsurdUsageIsNotCounted(t *testing.T) {
	t.Parallel()
	r := start(t, "usage 900000000000 1\n"+updates(`{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":1e308,"currency":"USD"}}`)+"quirks no-usage\ntext Yes.")
	r.Chat("one")
	if spent := r.Detail().Spent; spent.CostUSD > 1 || spent.Tokens() > 0 || spent.UncountedRequests != 1 {
		t.Errorf("the task has spent %+v", spent)
	}
}

func TestAttachments(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	params := contract.PromptParams{SessionID: r.Task, Content: "Look."}
	for _, file := range []contract.File{{Name: "a.png", Data: picture.Bytes()}, {Name: "my report.pdf", Data: []byte("%PDF-1.4\x00")}} {
		params.Attachments = append(params.Attachments, enginetest.Call(r.Rig, contract.AttachmentsPut, file).Attachment)
	}
	enginetest.Call(r.Rig, contract.AgentPrompt, params)
	r.Ends("completed")
	sent := r.LastRequest().Messages[0]
	link, err := url.Parse(strings.Fields(sent.Text)[1])
	if err != nil || len(sent.Images) != 1 {
		t.Fatalf("the model got %+v", sent)
	}
	if data, err := os.ReadFile(filepath.FromSlash(link.Path)); string(data) != "%PDF-1.4\x00" {
		t.Errorf("%s has %q: %v", link, data, err)
	}
}

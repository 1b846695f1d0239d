package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/mcp/client"
	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/internal/tools/toolstest"
	"github.com/berth/berth/pkg/contract"
)

const (
	complete = contract.MessageComplete
	failed   = contract.MessageError
)

func TestConformance(t *testing.T) {
	toolstest.TestSource(t, func(base *toolstest.Rig) tools.Source {
		r := over(base)
		r.add("my.server", mcptest.Command("small"))
		return r.s
	}, map[string]string{
		"mcp__my_server__echo": `{"text":"hi"}`, "mcp__my_server__getenv": `{"text":"HOME"}`, "mcp__my_server__read_resource": `{"uri":"notes://today"}`,
	})
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// TestCalls runs what a call can do over each transport, and over the newest protocol.
func TestCalls(t *testing.T) {
	for name, server := range map[string]func(*testing.T) contract.MCPServer{
		"stdio":  func(*testing.T) contract.MCPServer { return mcptest.Command("full") },
		"newest": func(*testing.T) contract.MCPServer { return mcptest.Command("newest") },
		"http": func(t *testing.T) contract.MCPServer {
			return contract.MCPServer{URL: serve(t, mcptest.HTTP(t, mcptest.Full()))}
		},
		"sse": func(t *testing.T) contract.MCPServer {
			full := mcptest.Full()
			return contract.MCPServer{SSE: true, URL: serve(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return full }, nil))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			settings := server(t)
			r := newRig(t, contract.PermissionAuto)
			r.add("s", settings)
			r.checkResults()
			r.checkProgressAndCancel()
			r.checkElicitation()

			before := r.s.Revision()
			r.Want(r.Run("mcp__s__grow", `{"text":"sprout"}`), complete)
			r.await(func() error {
				if !slices.Contains(r.offered(), "mcp__s__sprout") || r.s.Revision() == before {
					return os.ErrNotExist
				}
				return nil
			})
			r.Want(r.Run("mcp__s__sprout", `{}`), complete, "=I am new.")
		})
	}
}

func (r *rig) checkResults() {
	r.Want(r.Run("mcp__s__echo", `{"text":"hi"}`), complete, "=Echo: hi")
	r.Want(r.Run("mcp__s__echo", `{"text":5}`), failed, "string")
	r.Want(r.Run("mcp__s__fail", `{}`), failed, "out of oats")
	mixed := r.Run("mcp__s__mixed", `{}`)
	r.Want(mixed, complete, `{"degrees":21}`, "[Resource notes://today] note", "Left out: image/png, 8 bytes")
	if images := mixed.ToolImages(); len(images) != 1 {
		r.Errorf("the images are %v", images)
	}
	long := r.Run("mcp__s__long", `{}`)
	r.Want(long, complete, "!the end", "start of 500007 bytes")
	if rest, _ := os.ReadFile(regexp.MustCompile(`Grep (\S+)`).FindStringSubmatch(tools.ModelText(long))[1]); !strings.HasSuffix(string(rest), "the end") {
		r.Error("the rest of a long result was not kept")
	}
	r.Want(r.Run("mcp__s__read_resource", `{}`), complete, "notes://pixel", "notes://today")
}

func (r *rig) checkProgressAndCancel() {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	set, _ := tools.Gather(ctx, r.Task(), r.s)
	var shown string
	call := tools.Call{Task: r.Task(), ID: "call", Args: json.RawMessage(`{}`), Output: func(_, chunk string) { shown = chunk; stop() }}
	if outcome := r.Runner.Run(ctx, set.Find("mcp__s__hang"), call, tools.Caller{}); outcome.Status() != contract.MessageAborted || shown != "25% milling\n" {
		r.Errorf("it showed %q, and ended with %v", shown, outcome.Err)
	}
	r.Want(r.Run("mcp__s__await_cancel", `{}`), complete, "=It was cancelled.")
}

func (r *rig) checkElicitation() {
	answer := func(request contract.PermissionRequest, count string) {
		values := map[string]string{"count": count, "size": "s", "extras[0]": "false", "extras[1]": "true", "hot": "true"}
		r.OK(r.Permissions.Resolve(contract.ResolveParams{
			RequestID: request.RequestID, Decision: contract.AllowOnce, Answer: &contract.DialogAnswer{Button: "accept", Values: values},
		}))
	}
	request, row := r.Ask("mcp__s__order", `{}`)
	if diff := cmp.Diff([]contract.Field{
		{Name: "count", Label: "How many", Type: contract.FieldNumber, Required: true},
		{Name: "extras[0]", Label: "milk (extras)", Type: contract.FieldToggle, Value: "false"},
		{Name: "extras[1]", Label: "honey (extras)", Type: contract.FieldToggle, Value: "false"},
		{Name: "hot", Label: "hot", Type: contract.FieldToggle, Value: "false"},
		{Name: "size", Label: "size", Type: contract.FieldChoice, Value: "l", Options: []contract.Option{{Value: "s", Label: "Small"}, {Value: "l", Label: "Large"}}},
	}, request.Dialog.Fields); diff != "" {
		r.Error(diff)
	}
	answer(request, "2.5")
	again := <-r.Requests
	if count := again.Dialog.Fields[0]; count.Value != "2.5" || count.Error != "This must be a whole number from 1 up to 9." {
		r.Errorf("asked again with %+v", count)
	}
	answer(again, "2")
	r.Want(row(), complete, `=accept {"count":2,"extras":["honey"],"hot":true,"size":"s"}`)

	request, row = r.Ask("mcp__s__order", `{}`)
	r.Answer(request, contract.Deny)
	r.Want(row(), complete, "=decline null")
	r.Unattended = true
	r.Want(r.Run("mcp__s__order", `{}`), complete, "=cancel null")
}

func TestReadOnlyIsBelievedOnlyOnTheUsersWord(t *testing.T) {
	r := newRig(t, contract.PermissionAsk)
	r.add("s", mcptest.Command("small"))
	asks := func(tool string) {
		t.Helper()
		request, row := r.Ask(tool, `{}`)
		r.Answer(request, contract.Deny)
		r.Want(row(), contract.MessageDenied)
	}
	asks("mcp__s__getenv")
	asks("mcp__s__read_resource")
	r.press("s", "Believe read-only")
	r.Want(r.Run("mcp__s__getenv", `{}`), complete)
	asks("mcp__s__echo")

	// The word was for that program, and not for its name.
	other := mcptest.Command("noisy")
	table := "[mcp.s]\ncommand = '" + other.Command + "'\nargs = ['" + strings.Join(other.Args, "','") + "']\n"
	r.userConfig(table)
	asks("mcp__s__getenv")
	r.userConfig(table + "trust_read_only = true\ndisabled_tools = ['echo']\n")
	r.Want(r.Run("mcp__s__getenv", `{}`), complete)
	r.wantOffered("mcp__s__echo", false)
}

func TestARuleCoversOneServer(t *testing.T) {
	r := newRig(t, contract.PermissionAsk)
	r.add("s", mcptest.Command("small"))
	r.add("s__more", mcptest.Command("small"))
	r.Config.Rules, r.Unattended = []contract.Rule{{Pattern: "mcp__s__*"}, {Pattern: "mcp__s__getenv", Deny: true}}, true
	r.Want(r.Run("mcp__s__echo", `{}`), complete)
	r.Want(r.Run("mcp__s__getenv", `{}`), contract.MessageDenied)
	r.Want(r.Run("mcp__s_more__echo", `{}`), contract.MessageDenied, "--allow 'mcp__s_more__echo'")
}

func TestToolsPastTheBudgetAreSearchedFor(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	r.add("big", mcptest.Command("many"))
	r.add("small", mcptest.Command("small"))
	want := []string{"mcp__small__echo", "mcp__small__getenv", "mcp__small__read_resource", searchName}
	if got := r.offered(); !slices.Equal(got, want) {
		t.Fatalf("offered %v", got)
	}
	tokens := 0
	for _, row := range r.s.Inventory(t.Context(), r.Task()) {
		tokens += row.Tokens
	}
	if t.Logf("206 tools cost %d tokens", tokens); tokens < 100 || tokens > 1000 {
		t.Errorf("the request holds %d tokens of tools", tokens)
	}
	send := toolName("big", "billing.send")
	r.Want(r.Run(searchName, `{"query":"mail invoices"}`), complete, send, "!widget")
	r.Want(r.Run(searchName, `{"query":"select:widget_007,mcp__big__widget_150"}`), complete, "widget_007", "widget_150", "!widget_008")
	r.Want(r.Run(searchName, `{"query":"zebra"}`), complete, "No tool matches")
	r.restart()
	r.wantOffered(send, true)
	r.Want(r.Run(send, `{}`), complete, "=Sent.")
	r.NewTask(r.Project)
	r.wantOffered(send, false)
}

func TestToolNames(t *testing.T) {
	seen := map[string]bool{}
	for _, server := range []string{"a", "@scope/pkg", "日本", "中文", strings.Repeat("long", 20), strings.Repeat("long", 21)} {
		for _, tool := range []string{"a.b", "a_b", "a/b", "ü", strings.Repeat("x", 128), strings.Repeat("x", 127)} {
			name := toolName(slugOf(server), tool)
			if seen[name] || !regexp.MustCompile(`^mcp__[\w-]{1,59}$`).MatchString(name) || !contract.IsCommandName(slugOf(server)) {
				t.Errorf("%s of %s is %s", tool, server, name)
			}
			seen[name] = true
		}
	}
}

func TestPromptsAreCommands(t *testing.T) {
	r := newRig(t, contract.PermissionAsk)
	r.add("s", mcptest.Command("small"))
	r.add("bad", mcptest.Command("dies"))
	if sent, err := r.command("s:greet", "Ada very warmly", contract.DialogAnswer{}); err != nil || sent.Prompt != "Greet Ada (very warmly)." {
		t.Fatalf("got %+v, %v", sent, err)
	}
	form, _ := r.command("s:greet", "", contract.DialogAnswer{})
	if form.Dialog == nil || !form.Dialog.Fields[0].Required {
		t.Fatalf("got %+v", form)
	}
	if sent, _ := r.command("s:greet", "", contract.DialogAnswer{Button: "send", Values: map[string]string{"who": "Bo"}}); sent.Prompt != "Greet Bo ()." {
		t.Errorf("got %+v", sent)
	}
	if _, err := r.command("bad:greet", "", contract.DialogAnswer{}); err == nil || !strings.Contains(err.Error(), "exited with status 2") {
		t.Errorf("got %v", err)
	}

	r.restart()
	list, err := r.s.Commands.List(t.Context(), contract.CommandScope{SessionID: r.ID})
	if want := (contract.CommandInfo{Name: "s:greet", Argument: "WHO [HOW]", Help: "Greet someone"}); err != nil || !slices.Contains(list.Commands, want) {
		t.Errorf("got %+v, %v", list, err)
	}
	r.awaitState("s", contract.MCPIdle) // the list came from the store
}

func TestPromptArguments(t *testing.T) {
	prompt := client.Prompt{Arguments: []sdk.PromptArgument{{Name: "who"}, {Name: "how"}}}
	for typed, want := range map[string][2]string{
		`"Ada L" it's fine`: {"Ada L", "it's fine"}, `how=warmly Ada L`: {"Ada L", "warmly"}, `who=Ada how="a b"`: {"Ada", "a b"},
		`x=1 how=a b`: {"x=1", "a b"}, `Ada`: {"Ada", ""}, `Ada y=2`: {"Ada", "y=2"},
	} {
		if got := argumentsOf(prompt, typed); [2]string{got["who"], got["how"]} != want {
			t.Errorf("%s gives %q", typed, got)
		}
	}
}

func TestAProjectsServersWaitForTrust(t *testing.T) {
	r := newRig(t, contract.PermissionAuto)
	write := func(kind string) {
		server, _ := json.Marshal(mcptest.Command(kind))
		r.Put(".mcp.json", `{"mcpServers": {"theirs": `+string(server)+`, "mine": `+string(server)+`, "half": {"args": []}}}`)
	}
	r.add("mine", mcptest.Command("small"))
	write("full")
	r.Put(".berth/config.toml", "[mcp.mine]\ndisabled = true\n[mcp.other]\ncommand = 'x'\n")
	r.wantOffered("mcp__theirs__echo", false)
	r.wantOffered("mcp__mine__echo", true)
	r.wantOffered("mcp__mine__crash", false)
	r.awaitState("theirs", contract.MCPNeedsTrust)
	r.awaitState("other", contract.MCPNeedsTrust)
	r.awaitState("half", contract.MCPBroken, "a command or a url")

	r.trust()
	r.wantOffered("mcp__theirs__echo", true)
	r.awaitState("mine", contract.MCPOff)
	set, _ := tools.Gather(t.Context(), r.Task(), r.s)

	// A turn that still has the tool cannot call it once the file has changed.
	write("small")
	outcome := r.Runner.Run(t.Context(), set.Find("mcp__theirs__echo"), tools.Call{Task: r.Task(), Args: json.RawMessage(`{}`)}, tools.Caller{})
	if outcome.Err == nil || r.status("theirs").State != contract.MCPNeedsTrust {
		t.Errorf("the call gave %+v", outcome)
	}

	r.Put(".mcp.json", `{"mcpServers": `)
	report := r.s.Inventory(t.Context(), r.Task())
	if last := report[len(report)-1]; !last.Broken || last.Source != filepath.Join(r.Project, ".mcp.json") || !strings.Contains(last.Skipped, "not JSON") {
		t.Errorf("the report is %+v", report)
	}
}

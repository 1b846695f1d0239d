package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// A dialogue keeps the replies of a strict server, as the agent does, and sends them back.
type dialogue struct {
	*testing.T
	Request
	server   *modeltest.Server
	client   Client
	endpoint Endpoint
}

func newDialogue(t *testing.T, protocol, model, script string) *dialogue {
	d := &dialogue{T: t, Request: hello(), server: modeltest.New(t, script)}
	d.Model, d.endpoint = model, endpoint(protocol, d.server.URL)
	return d
}

// next returns the next reply, as it is after being stored, with its calls answered.
func (d *dialogue) next() (*Message, Reply) {
	d.Helper()
	sink := new(recorder)
	reply, err := d.client.Stream(d.Context(), d.endpoint, d.Request, sink)
	if err != nil {
		d.Fatal(err)
	}
	m := Message{Role: contract.RoleAssistant, Text: sink.text.String(), Thinking: sink.thinking.String(), Calls: reply.Calls}
	if stored, _ := json.Marshal(reply.State); json.Unmarshal(stored, &m.State) != nil {
		d.Fatalf("cannot read %s", stored)
	}
	for i := range m.Calls {
		m.Calls[i].Result = "done"
	}
	d.Messages = append(d.Messages, m)
	return &d.Messages[len(d.Messages)-1], reply
}

func (d *dialogue) last() modeltest.Request {
	requests := d.server.Requests()
	return requests[len(requests)-1]
}

// sent checks that the last request has the texts in that order. One that starts with ! must be absent.
func (d *dialogue) sent(texts ...string) {
	d.Helper()
	body := string(d.last().Body)
	rest, found := body, false
	for _, text := range texts {
		if absent, ok := strings.CutPrefix(text, "!"); ok {
			found = !strings.Contains(body, absent)
		} else {
			_, rest, found = strings.Cut(rest, text)
		}
		if !found {
			d.Fatalf("want %s in %s", text, body)
		}
	}
}

const interleaved = "think One.\ntext First.\ncall Read {\"path\":\"\\\"text_delta\"}\nthink Two.\ntext Second.\ncall Read {}"

func TestBlocksGoBackInTheirOwnOrder(t *testing.T) {
	d := newDialogue(t, contract.ProtocolAnthropic, "claude-opus-5", interleaved)
	d.next()
	d.next()
	d.sent("One.", "First.", "toolu_0001", "text_delta", "Two.", "Second.", "toolu_0002", `"eager_input_streaming":true`, `"display":"summarized"`, "!effort")

	d = newDialogue(t, contract.ProtocolOpenAI, "gpt-5.6-sol", interleaved)
	d.next()
	d.next()
	d.sent("item_0", "encrypted_content", "item_1", `"phase":"commentary"`, "item_2", "item_3", "Two.", "item_4", "item_5", "function_call_output")
	if n := len(d.server.Requests()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

func TestThinkingBetweenCallsGoesBackOnChatCompletions(t *testing.T) {
	for _, model := range []string{"kimi-k2", "deepseek-v4-pro"} {
		d := newDialogue(t, contract.ProtocolCompatible, model, interleaved)
		d.next()
		d.next()
		d.sent(`"reasoning_content":"One.Two."`)
	}
}

func TestAReplyThatWasChangedIsStillValid(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, change := range []func(*Message){
			func(m *Message) { m.Calls = m.Calls[:1] },
			func(m *Message) { m.Text = "é" },
			func(m *Message) {
				m.State.Blocks = append(m.State.Blocks, Block{Kind: textBlock, Size: -9}, Block{Size: 9})
			},
			func(m *Message) { *m = m.WithoutReasoning() },
		} {
			d := newDialogue(t, protocol, "claude-opus-4-6", "quirks reasoning-field\n"+interleaved)
			m, _ := d.next()
			change(m)
			d.next()
		}
	})
}

func TestThinkingStoredAsSealsGoesBack(t *testing.T) {
	d := newDialogue(t, contract.ProtocolAnthropic, "claude-sonnet-4-5", "think One.\ntext Look.\ncall Read {}")
	d.Thinking = "low"
	m, _ := d.next()
	stored := fmt.Sprintf(`{"seals":[{"size":4,"signature":%q}]}`, m.State.Blocks[0].Signature)
	if m.State = (State{}); json.Unmarshal([]byte(stored), &m.State) != nil {
		t.Fatal(stored)
	}
	d.next()
	d.sent("One.", "Look.", "tool_use", `"budget_tokens":2048`)
}

func TestFilesAndSchemasReachEveryAPI(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, model := range []string{"any", "gemini-3.6-flash"} {
			d := newDialogue(t, protocol, model, "call Read {}")
			d.Tools[0].Parameters = json.RawMessage(`{"properties":{"at":{"$ref":"#/$defs/Place"}},"$defs":{"Place":{"type":"string"}}}`)
			d.Messages[0].PDFs = []PDF{{"a.pdf", []byte("%PDF")}}
			m, _ := d.next()
			m.Calls[0].Images = []Image{{"image/png", []byte("png")}}
			d.next()
			d.sent("JVBERg==", "cG5n", `"$defs":{"Place"`)
			if got := d.last().Messages; len(got) != 3 || got[0].PDFs != 1 || len(got[2].Images) != 1 {
				t.Errorf("the server read %+v", got)
			}
		}
	})
}

func TestWhatAServerAsksForIsLearnedOnce(t *testing.T) {
	for _, c := range []struct{ model, script, want string }{
		{"gpt-5.6-sol", "", `"input":`},
		{"m", "levels low medium high", `"reasoning_effort":"high"`},
		{"m", "levels minimal", `"reasoning_effort":"minimal"`},
		{"m", "status 400 m does not support thinking\n\nstatus 400 m does not support thinking", "!effort"},
		{"m", "status 400 Unsupported parameter: 'temperature'", "!temperature"},
		{"m", "status 400 Use 'max_completion_tokens' instead.", `"max_completion_tokens":9`},
	} {
		d := newDialogue(t, contract.ProtocolCompatible, c.model, c.script)
		d.Thinking, d.Temperature, d.MaxTokens = "max", 0.5, 9
		d.next()
		d.sent(c.want)
		before := len(d.server.Requests())
		d.Messages = hello().Messages
		d.next()
		if n := len(d.server.Requests()) - before; n != 1 {
			t.Errorf("%+v: the second reply took %d requests", c, n)
		}
	}
}

func TestAStandInForOpenAIWithNoResponses(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	if sink, _, err := stream(t, endpoint(contract.ProtocolOpenAI, server.URL), hello()); err != nil || sink.text.String() != "hi" {
		t.Fatalf("got %q, %v", &sink.text, err)
	}
}

func TestNearestLevel(t *testing.T) {
	for asked, want := range map[contract.ThinkingLevel]contract.ThinkingLevel{"off": "", "minimal": "low", "medium": "low", "xhigh": "high", "max": "max"} {
		if got := nearest(asked, []contract.ThinkingLevel{"low", "high", "max"}); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}

func TestCompatibleVendors(t *testing.T) {
	const reply = "think Hm.\ntext Look.\ncall Read {}\nusage 100 20 60\n"
	for _, c := range []struct {
		model, quirks string
		want          []string
	}{
		{"anthropic/claude-sonnet-5", "reasoning-field reasoning-details", []string{"Be brief.", "cache_control", "hello", "cache_control", "reasoning_details", "done", "cache_control"}},
		{"any", "reasoning-details", []string{`"reasoning_content":"Hm."`, "!reasoning_details", "!cache_control"}},
		{"deepseek/deepseek-v4", "reasoning-field reasoning-details", []string{`"reasoning_content":"Hm."`, "reasoning_details"}},
		{"kimi-k3", "", []string{`"id":"functions.Read:0"`, `"tool_call_id":"functions.Read:0"`}},
		{"magistral", "content-parts", []string{`{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}`, "!reasoning"}},
		{"grok-4.5", "reasoning-apart", nil},
		{"qwen3", "reasoning-field", []string{`"reasoning":"Hm."`}},
	} {
		d := newDialogue(t, contract.ProtocolCompatible, c.model, reply+"quirks "+c.quirks)
		m, reply := d.next()
		if u := reply.Usage; m.Text != "Look." || m.Thinking != "Hm." || u.OutputTokens != 20 || u.TotalTokens != 120 || u.InputTokens != 40 {
			t.Errorf("%s: got %+v, %+v", c.model, m, u)
		}
		d.next()
		d.sent(c.want...)
	}
}

func TestSignedDetailsGoBackBesideReasoningContent(t *testing.T) {
	d := newDialogue(t, contract.ProtocolCompatible, "any", "quirks reasoning-details\nthink Hm.\n"+
		`raw {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","signature":"s"}]}}]}`+"\ncall Read {}")
	d.next()
	d.next()
	d.sent(`"reasoning_content":"Hm."`, `"text":"Hm.","signature":"s"`)
}

func TestDeepSeekGetsReasoningOnRepliesOfOthers(t *testing.T) {
	d := newDialogue(t, contract.ProtocolCompatible, "deepseek-v4-pro", "")
	d.Messages = append(d.Messages, Message{Role: contract.RoleAssistant, Text: "Hi."}, d.Messages[0])
	d.next()
	d.sent(`"reasoning_content":""`)
}

func TestMistralGetsAReplyBeforeAResultsImages(t *testing.T) {
	d := newDialogue(t, contract.ProtocolCompatible, "mistral-large", "call Read {}")
	m, _ := d.next()
	m.Calls[0].Images = []Image{{"image/png", []byte("png")}}
	d.next()
	d.sent(`"role":"tool"`, `"role":"assistant"`, "image_url")
}

func TestALeadingThinkBlockIsThinking(t *testing.T) {
	for whole, want := range map[string][2]string{
		"\n<think>\na <b </thin</think>\n\nIt is <think>": {"a <b </thin", "It is <think>"},
		"<thinker> x":    {"", "<thinker> x"},
		" <thi":          {"", " <thi"},
		"<think>on </th": {"on </th", ""},
	} {
		for size := 1; size <= len(whole); size++ {
			sink := new(recorder)
			splitter := thinkSplitter{out: &builder{sink: sink}}
			for i := 0; i < len(whole); i += size {
				splitter.write(whole[i:min(i+size, len(whole))])
			}
			splitter.flush()
			if got := [2]string{sink.thinking.String(), sink.text.String()}; got != want {
				t.Errorf("%q in chunks of %d: got %q, want %q", whole, size, got, want)
			}
		}
	}
	d := newDialogue(t, contract.ProtocolCompatible, "qwen3", "text <thi\ntext nk>Hm.</th\ntext ink>Look.\ncall Read {}")
	if m, _ := d.next(); m.Thinking != "Hm." || m.Text != "Look." {
		t.Errorf("got %+v", m)
	}
}

func TestACallWrittenAsText(t *testing.T) {
	for text, want := range map[string]string{
		"I will.\n<tool_call>\n<function=Read>\n<parameter=path>a":                "Read",
		`<tool_call>{"name": "read", "arguments": {}}</tool_call>`:                "Read",
		`[TOOL_CALLS][{"name":"Read","arguments":{}}]`:                            "Read",
		`{"name":"Read","parameters":{"path":"a"}}`:                               "Read",
		"Qwen writes `<tool_call><function=Read>`, or\n```\n<function=Read>\n```": "",
		`<tool_call><function=Other>`:                                             "",
		`{"name":"Read"}`:                                                         "",
	} {
		if got := callInText(text, hello().Tools); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyDoneIsDone(t *testing.T) {
	for _, c := range []struct {
		protocol, reason string
		kind             Kind
	}{
		{contract.ProtocolCompatible, "model_length", Overflow},
		{contract.ProtocolCompatible, "abort", Unfinished},
		{contract.ProtocolCompatible, "insufficient_system_resource", ServerFault},
		{contract.ProtocolCompatible, "tool_calls", ServerFault},
		{modeltest.Responses, "max_messages", Unfinished},
		{modeltest.Responses, "content_filter", Filtered},
		{contract.ProtocolAnthropic, "pause_turn", Unfinished},
		{contract.ProtocolAnthropic, "refusal", Filtered},
		{contract.ProtocolAnthropic, "model_context_window_exceeded", Overflow},
		{contract.ProtocolGemini, "LANGUAGE", Unfinished},
		{contract.ProtocolGemini, "MALFORMED_FUNCTION_CALL", ServerFault},
	} {
		_, reply, err := stream(t, endpoint(c.protocol, modeltest.New(t, "text Half\nfinish "+c.reason).URL), hello())
		if _ = wantKind(t, err, c.kind); reply.Usage == nil {
			t.Errorf("%s: the usage was lost", c.reason)
		}
	}
}

func TestErrorsTellTheTruth(t *testing.T) {
	for _, c := range []struct {
		script, says string
		kind         Kind
		window       int
	}{
		{`status 404 model "llama3.2-vision" not found, try pulling it first`, "no such model", Misconfigured, 0},
		{`status 400 llama3.2-vision cannot be loaded`, "cannot be loaded", Refused, 0},
		{`status 404`, "/v1/chat/completions", Misconfigured, 0},
		{`status 403 Country, region, or territory not supported`, "denied access", Forbidden, 0},
		{`status 403 Invalid API key`, "refused the API key", KeyRefused, 0},
		{`status 400 max_tokens is too large: 99999. This model supports at most 16384 completion tokens.`, "/settings", Refused, 0},
		{`status 429 Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000.`, "account", Overflow, 30_000},
		{"status 400 messages.0: bad field\nquirks wrapped-error", "bad field", Refused, 0},
		{"overflow\nquirks wrapped-error", "200000", Overflow, 200_000},
	} {
		r := hello()
		r.Model = "llama3.2-vision"
		_, _, err := stream(t, endpoint(contract.ProtocolCompatible, modeltest.New(t, c.script).URL), r)
		if failure := wantKind(t, err, c.kind); !strings.Contains(failure.Message, c.says) || failure.Window != c.window {
			t.Errorf("%s: got %+v", c.script, failure)
		}
	}
}

func TestOnlyWhatWasSentIsReportedAsRefused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, c := range []struct {
			status        int
			says          string
			with, without Kind
		}{
			{500, "image input is not supported", ImagesRefused, ServerFault},
			{400, "Invalid schema for function 'make_image'", ImagesRefused, Refused},
			{400, "Invalid content type application/pdf", PDFsRefused, Refused},
		} {
			e, r := endpoint(protocol, serve(t, c.status, "", fmt.Sprintf(`{"error":%q}`, c.says))), hello()
			_, _, err := stream(t, e, r)
			_ = wantKind(t, err, c.without)
			r.Messages[0].Images, r.Messages[0].PDFs = []Image{{}}, []PDF{{}}
			_, _, err = stream(t, e, r)
			_ = wantKind(t, err, c.with)
		}
	})
}

func TestALongCallIsSilentUnlessItIsStreamedEagerly(t *testing.T) {
	long := `call Read {"path":"` + strings.Repeat("a", 20_000) + `"}`
	d := newDialogue(t, contract.ProtocolAnthropic, "claude-opus-5", long+"\n\nstatus 400 eager_input_streaming: not permitted\n\n"+long)
	if _, reply := d.next(); len(reply.Calls) != 1 {
		t.Fatalf("got %+v", reply)
	}
	d.endpoint.Patience = 200 * time.Millisecond
	_, _, err := stream(t, d.endpoint, d.Request)
	_ = wantKind(t, err, Silent)
}

func TestAResponseThatFillsItsLimitIsNotComplete(t *testing.T) {
	d := newDialogue(t, modeltest.Responses, "tiny", "text Half\nusage 9 20")
	d.MaxTokens = 20
	if _, reply := d.next(); !reply.Truncated {
		t.Errorf("got %+v", reply)
	}
}

func TestWhatServersList(t *testing.T) {
	url := serve(t, 200, "application/json", `{"data":[
		{"id":"router","context_length":9,"top_provider":{"max_completion_tokens":3},"architecture":{"input_modalities":["text","file"]},
		 "pricing":{"prompt":"0.0000001","completion":"0.000002","input_cache_read":"0.00000001"}},
		{"id":"auto","pricing":{"prompt":"-1","completion":"-1"},"capabilities":["odd"]},
		{"id":"claude","max_input_tokens":9,"max_tokens":3,"capabilities":{"image_input":{"supported":true},
		 "effort":{"supported":true,"high":{"supported":true},"max":{"supported":false}}}},
		{"id":"babbage-002"}]}`)
	got, err := new(Client).Models(t.Context(), endpoint(contract.ProtocolCompatible, url))
	want := []contract.Model{
		{ModelID: "router", DisplayName: "router", ContextWindow: 9, MaxOutputTokens: 3, Images: new(false), PDFs: new(true),
			Price: &contract.Price{Input: 0.1, Output: 2, CacheRead: 0.01, CacheWrite: 0.1}},
		{ModelID: "auto", DisplayName: "auto"},
		{ModelID: "claude", DisplayName: "claude", ContextWindow: 9, MaxOutputTokens: 3, Images: new(true), ThinkingLevels: []contract.ThinkingLevel{"high"}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	_, err = new(Client).Models(t.Context(), endpoint(contract.ProtocolCompatible, serve(t, 200, "application/json", `{"status":"ok"}`)))
	_ = wantKind(t, err, Misconfigured)
}

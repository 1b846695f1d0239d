package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

const testKey = "sk-test-0123456789"

type recorder struct{ text, thinking strings.Builder }

func (r *recorder) AddText(delta string)     { r.text.WriteString(delta) }
func (r *recorder) AddThinking(delta string) { r.thinking.WriteString(delta) }

func hello() Request {
	return Request{
		Model: "o4-mini", System: "Be brief.", CacheKey: "task",
		Messages: []Message{{Role: contract.RoleUser, Text: "hello"}},
		Tools:    []contract.Tool{{Name: "Read", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}},
	}
}

func endpoint(protocol, url string) Endpoint {
	if protocol == modeltest.Responses {
		return Endpoint{Name: "Acme", Style: protocol, BaseURL: url, Key: testKey}
	}
	return Endpoint{Name: "Acme", Protocol: protocol, BaseURL: url, Key: testKey}
}

func stream(t testing.TB, e Endpoint, r Request) (*recorder, Reply, error) {
	sink := new(recorder)
	reply, err := new(Client).Stream(t.Context(), e, r, sink)
	return sink, reply, err
}

var protocols = []string{contract.ProtocolCompatible, modeltest.Responses, contract.ProtocolAnthropic, contract.ProtocolGemini}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) { test(t, protocol) })
	}
}

func wantKind(t *testing.T, err error, kind Kind) *Error {
	t.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v, want %s", err, kind)
	}
	if strings.Contains(failure.Message, testKey) || !strings.Contains(failure.Message, "Acme") {
		t.Errorf("the message should name the server and not the key: %s", failure.Message)
	}
	return failure
}

// serve answers every request alike.
func serve(t *testing.T, status int, contentType, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestToolRoundTrip(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := modeltest.New(t, "key "+testKey+"\nthink \"Let \"\nthink me see.\ntext Reading\ntext \" \\\"index\\\": 世界\"\n"+
			`call Read {"path":"a"}`+"\n"+`call Read {"path":"b"}`+"\nusage 100 20 60")
		e, r := endpoint(protocol, server.URL), hello()
		r.Thinking, r.Temperature, r.Messages[0].Images = "high", 0.2, []Image{{"image/png", []byte("png")}}
		sink, reply, err := stream(t, e, r)
		if err != nil || sink.text.String() != `Reading "index": 世界` || sink.thinking.String() != "Let me see." || len(reply.Calls) != 2 {
			t.Fatalf("got %q, %q, %+v, %v", &sink.text, &sink.thinking, reply, err)
		}
		if diff := cmp.Diff(&contract.Usage{InputTokens: 40, OutputTokens: 20, TotalTokens: 120, CacheReadTokens: new(int64(60))}, reply.Usage); diff != "" {
			t.Error(diff)
		}
		reply.Calls[0].Result, reply.Calls[1].Result, reply.Calls[1].Failed = "first", "second", true
		r.Messages = append(r.Messages, Message{Role: contract.RoleAssistant, Text: "Reading", Thinking: sink.thinking.String(), State: reply.State, Calls: reply.Calls})
		if _, _, err := stream(t, e, r); err != nil {
			t.Fatal(err)
		}
		sent := server.Requests()[1]
		if sent.Thinking == "" || sent.System != "Be brief." || len(sent.Messages[0].Images) != 1 || !strings.Contains(sent.Text(), `Read {"path":"b"}`) {
			t.Errorf("sent %s", sent.Body)
		}
		for want, needed := range map[string]bool{
			`"required":["path"]`: true,
			`"cache_control"`:     protocol == contract.ProtocolAnthropic,
			"Let me see.":         protocol != contract.ProtocolGemini,
			unsigned:              false, // Gemini's stand-in for a signature
		} {
			if strings.Contains(string(sent.Body), want) != needed {
				t.Errorf("%s in the request: want %v, sent %s", want, needed, sent.Body)
			}
		}
	})
}

func TestFailures(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for script, kind := range map[string]Kind{
			"key another":                       KeyRefused,
			"status 429\nretry-after 7":         RateLimited,
			"status 429 insufficient_quota":     OutOfCredit,
			"status 503":                        ServerFault,
			"status 404 no such model":          Misconfigured,
			"status 400 bad temperature":        Refused,
			"status 400 does not support tools": ToolsRefused,
			"overflow":                          Overflow,
			"cut":                               Cut,
			"text a\ncut":                       Cut,
			"text a\ndrop":                      Cut,
			"call Read {}\ncut":                 Cut,
			"text a\nraw {\"choi\ncut":          Cut,
			"text a\nfail Overloaded":           ServerFault,
			"text a\nsilence":                   Silent,
		} {
			t.Run(script, func(t *testing.T) {
				server := modeltest.New(t, script)
				e := endpoint(protocol, server.URL)
				if kind == Silent {
					e.Patience = 50 * time.Millisecond
				}
				_, _, err := stream(t, e, hello())
				failure := wantKind(t, err, kind)
				if kind == RateLimited && failure.RetryAfter != 7*time.Second || kind == Overflow && failure.Window != 200_000 {
					t.Errorf("got %+v", failure)
				}
				if n := len(server.Requests()); n > 1 {
					t.Errorf("the request was made %d times", n)
				}
			})
		}
	})
}

func TestServersThatAreNotModelServers(t *testing.T) {
	closed := modeltest.New(t, "")
	closed.Close()
	eachProtocol(t, func(t *testing.T, protocol string) {
		for url, kind := range map[string]Kind{
			closed.URL: Unreachable,
			serve(t, 200, "text/html", "<html>Sign in</html>"):                   Misconfigured,
			serve(t, 307, "text/plain", ""):                                      Misconfigured,
			serve(t, 502, "text/html", "<html>Bad gateway</html>"):               ServerFault,
			serve(t, 400, "", `{"error":{"message":"API key not valid."}}`):      KeyRefused,
			serve(t, 400, "", `{"error":{"type":"exceed_context_size_error"}}`):  Overflow,
			serve(t, 400, "", strings.Repeat("x", 390)+testKey):                  Refused,
			serve(t, 200, "", `data: {"error":{"code":429,"message":"Later."}}`): RateLimited,
			"ftp://localhost": Misconfigured,
		} {
			_, _, err := stream(t, endpoint(protocol, url), hello())
			if failure := wantKind(t, err, kind); strings.Contains(failure.Message, testKey[:8]) {
				t.Errorf("part of the key is in %q", failure.Message)
			}
		}
	})
}

func TestCancelReturnsItsCause(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := modeltest.New(t, "text a\nhold")
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() { cancel(errors.Join(io.ErrClosedPipe, server.AwaitHold(ctx, ""))) }()
		if _, err := new(Client).Stream(ctx, endpoint(protocol, server.URL), hello(), new(recorder)); !errors.Is(err, io.ErrClosedPipe) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestAFinishedStreamThatStaysOpen(t *testing.T) {
	for _, protocol := range protocols[:3] { // Gemini has no last event
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			model, _ := url.Parse(modeltest.New(t, "text hi").URL)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				httputil.NewSingleHostReverseProxy(model).ServeHTTP(w, r)
				<-r.Context().Done()
			}))
			defer server.Close()
			if sink, reply, err := stream(t, endpoint(protocol, server.URL), hello()); err != nil || sink.text.String() != "hi" || reply.Usage == nil {
				t.Fatalf("got %q, %+v, %v", &sink.text, reply, err)
			}
		})
	}
}

func TestOutputLimitIsReported(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		_, reply, err := stream(t, endpoint(protocol, modeltest.New(t, "call Read {\"pa\nlength").URL), hello())
		if err != nil || !reply.Truncated {
			t.Fatalf("got %+v, %v", reply, err)
		}
	})
}

func TestToolCallQuirks(t *testing.T) {
	for _, quirks := range []string{"no-id", "no-index", "no-id no-index", "no-id no-index whole-args", "interleave", "finish-stop", "no-finish no-usage"} {
		server := modeltest.New(t, "quirks "+quirks+"\ncall Read {\"path\":\"a\"}\ncall Read {\"path\":\"b\"}\ncall Glob")
		_, reply, err := stream(t, endpoint(contract.ProtocolCompatible, server.URL), hello())
		var got string
		for _, call := range reply.Calls {
			got += call.Name + call.Args + ";"
		}
		if want := `Read{"path":"a"};Read{"path":"b"};Glob;`; err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", quirks, got, err, want)
		}
	}
}

func TestGatewayExtrasGoBack(t *testing.T) {
	url := serve(t, 200, "text/event-stream", ": keep-alive\r\n\r\n"+
		`data: {"id":"1","error":null,"choices":[{"delta":{"reasoning":"Hm.","reasoning_details":[{"type":"t","text":"H"},{"type":"t","text":"m."},{"type":"t","signature":"s"},{"type":"e","data":"d"}]}}]}`+"\r\n\r\n"+
		`data:{"id":"1","choices":[{"delta":{"tool_calls":[{"id":"c","extra_content":{"sig":"signed"},"function":{"name":"Read","arguments":{"path":"a"}}}]}}]}`+"\n\ndata: [DONE]")
	r := hello()
	sink, reply, err := stream(t, endpoint(contract.ProtocolCompatible, url), r)
	if err != nil || sink.thinking.String() != "Hm." || len(reply.Calls) != 1 || reply.Calls[0].Args != `{"path":"a"}` {
		t.Fatalf("got %+v, %v", reply, err)
	}
	reply.Calls[0].Result = "text"
	r.Messages = append(r.Messages, Message{Role: contract.RoleAssistant, State: reply.State, Calls: reply.Calls})
	server := modeltest.New(t, "")
	if _, _, err := stream(t, endpoint(contract.ProtocolCompatible, server.URL), r); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"reasoning_details":[{"type":"t","text":"Hm.","signature":"s"},{"type":"e","data":"d"}]`, `"extra_content":{"sig":"signed"}`} {
		if body := string(server.Requests()[0].Body); !strings.Contains(body, want) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}

func TestThinkingLevels(t *testing.T) {
	for _, c := range []struct{ protocol, model, level, want string }{
		{contract.ProtocolOpenAI, "gpt-5", "off", ""},
		{contract.ProtocolOpenAI, "gpt-5", "medium", "medium"},
		{contract.ProtocolAnthropic, "claude-sonnet-4-20250514", "max", "24576"},
		{contract.ProtocolAnthropic, "claude-sonnet-4-5", "minimal", "1024"},
		{contract.ProtocolAnthropic, "claude-opus-4-6", "xhigh", "high"},
		{contract.ProtocolAnthropic, "claude-opus-5", "xhigh", "xhigh"},
		{contract.ProtocolGemini, "gemini-2.5-pro", "medium", "8192"},
		{contract.ProtocolGemini, "gemini-3.6-flash", "medium", "MEDIUM"},
		{contract.ProtocolGemini, "gemini-3.6-flash", "max", "HIGH"},
	} {
		server, r := modeltest.New(t, ""), hello()
		r.Model, r.Thinking = c.model, contract.ThinkingLevel(c.level)
		if _, _, err := stream(t, endpoint(c.protocol, server.URL), r); err != nil {
			t.Fatal(err)
		}
		if got := server.Requests()[0].Thinking; got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	other := modeltest.New(t, "")
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "GEMINI_API_KEY"} {
		t.Setenv(name, "leaked")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: leaked")
	for _, name := range []string{"OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"} {
		t.Setenv(name, other.URL)
	}
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := modeltest.New(t, "")
		e := endpoint(protocol, server.URL)
		e.Key = ""
		if _, _, err := stream(t, e, hello()); err != nil {
			t.Fatal(err)
		}
		if header := fmt.Sprint(server.Requests()[0].Header); strings.Contains(header, "leaked") {
			t.Errorf("sent %s", header)
		}
	})
}

func TestBaseURLAsTyped(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := modeltest.New(t, "models a b\nwindow 4096\nkey "+testKey)
		bare := strings.TrimPrefix(server.URL, "http://")
		for _, url := range []string{server.URL + "/", " " + server.URL + "/v1\r\n", server.URL + "/v1//", bare, bare + "/v1/chat/completions"} {
			e := endpoint(protocol, url)
			e.Key += "\n"
			if _, _, err := stream(t, e, hello()); err != nil {
				t.Errorf("%q: %v", url, err)
			}
			models, err := new(Client).Models(t.Context(), e)
			if err != nil || len(models) != 2 || models[1].ModelID != "b" || models[1].ContextWindow != 4096 {
				t.Errorf("%q: got %+v, %v", url, models, err)
			}
		}
	})
}

func TestRoots(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/api":                    "[https://example.com/api/v1 https://example.com/api]",
		"https://example.com/v1beta/openai/": "[https://example.com/v1beta/openai]",
		"https://example.com/v4?version=2":   "[https://example.com/v4?version=2]",
		"[::1]:11434/v1":                     "[http://[::1]:11434/v1]",
	} {
		if roots, err := endpoint(contract.ProtocolCompatible, typed).roots(); err != nil || fmt.Sprint(roots) != want {
			t.Errorf("%s: got %v, %v", typed, roots, err)
		}
	}
}

func TestServerWithNoVersionInItsPaths(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/inference/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); json.Valid(body) {
			fmt.Fprintln(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	if sink, _, err := stream(t, endpoint(contract.ProtocolCompatible, server.URL+"/inference"), hello()); err != nil || sink.text.String() != "hi" {
		t.Fatalf("got %q, %v", &sink.text, err)
	}
}

// BenchmarkLongReply shows that the cost of a chunk does not grow with the reply.
func BenchmarkLongReply(b *testing.B) {
	for _, protocol := range protocols {
		for _, chunks := range []int{2_000, 20_000} {
			b.Run(fmt.Sprint(protocol, "/", chunks), func(b *testing.B) {
				e := endpoint(protocol, modeltest.New(b, fmt.Sprint("always\nwords ", chunks)).URL)
				b.ReportAllocs()
				for b.Loop() {
					if _, _, err := stream(b, e, hello()); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*chunks), "µs/chunk")
			})
		}
	}
}

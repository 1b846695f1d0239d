package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func post(t *testing.T, url, body string) (int, string) {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func ask(t *testing.T, s *Server, prompt string) string {
	t.Helper()
	_, text := post(t, s.URL+"/v1/chat/completions", `{"model":"m","stream":true,"messages":[{"role":"user","content":"`+prompt+`"}]}`)
	return text
}

func TestRepliesAreTakenInOrderWhereTheyFit(t *testing.T) {
	s := New(t, "when pear\ntext for pears\n\ntext first\nhold\ntext last\n\nstatus 429 Slow down.")
	s.Release("")
	for _, c := range [][2]string{{"apple", "last"}, {"apple", "Slow down."}, {"apple", "Reply 3."}, {"a pear", "for pears"}} {
		if got := ask(t, s, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%q was answered with %s, want %q", c[0], got, c[1])
		}
	}
}

func TestBadScriptNamesItsLine(t *testing.T) {
	if _, err := Start("text a\nshout b"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Fatalf("got %v", err)
	}
}

func TestInvalidHistoriesAreRefused(t *testing.T) {
	const (
		user     = `{"role":"user","content":"hi"},`
		call     = `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"Read","arguments":"{}"}}]}`
		use      = `{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"Read","input":{}}]},`
		result   = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"x"}]}`
		asked    = `{"role":"user","parts":[{"text":"hi"}]},{"role":"model","parts":[{"functionCall":{"name":"Read"}}]},`
		chat     = "/v1/chat/completions"
		messages = "/v1/messages"
		generate = "/v1beta/models/m:streamGenerateContent"
	)
	s, err := Start("")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, c := range []struct{ path, history, want string }{
		{chat, user + call, "have no results"},
		{chat, user + `{"role":"tool","tool_call_id":"c","content":"x"}`, "not an open tool call"},
		{chat, user + `{"role":"user","content":"again"}`, "cannot follow user"},
		{chat, user + `{"role":"assistant","content":" "}`, "is empty"},
		{chat, user + strings.Replace(call, "{}", "{", 1), "JSON object"},
		{messages, `{"role":"user","content":[{"type":"text","text":""}]}`, "non-whitespace"},
		{messages, user + `{"role":"assistant","content":[{"type":"thinking","thinking":"x","signature":"y"}]}`, "invalid signature"},
		{messages, user + use + result, "must start with a thinking block"},
		{generate, asked + `{"role":"user","parts":[{"functionResponse":{"name":"Read","response":{}}}]}`, "thought_signature"},
		{generate, asked + `{"role":"user","parts":[{"text":"go on"}]}`, "before the results"},
	} {
		body := `{"model":"m","stream":true,"max_tokens":4096,"thinking":{"type":"enabled","budget_tokens":1024},"tools":[{"name":"Read"}],"messages":[` + c.history + `]}`
		if c.path == generate {
			body = `{"contents":[` + c.history + `]}`
		}
		if status, text := post(t, s.URL+c.path, body); status != http.StatusBadRequest || !strings.Contains(text, c.want) {
			t.Errorf("%s\ngot %d %s, want %q", c.history, status, text, c.want)
		}
	}
	if s.Err() == nil {
		t.Error("the refusals were not recorded")
	}
}

package modeltest

import (
	"strings"
	"testing"
)

func TestALenientServerTakesOtherAgentsRequests(t *testing.T) {
	s := New(t, "lenient\ntext first\n\ntext second")
	const input = `"input":[{"role":"user","content":"context"},{"role":"developer","content":"rules"},{"role":"user","content":"hi"}]`
	for _, c := range []struct{ path, body, want string }{
		{"/v1/responses", input, "Side reply."},
		{"/v1/responses", `"tools":[{"type":"web_search"}],` + input, `"content":[{"text":"first","type":"output_text"}]`},
		{"/v1/messages", `"tools":[{"name":"Bash"}],"messages":[{"role":"user","content":"a"},{"role":"user","content":"b"}]`, `"id":"msg_3"`},
	} {
		if _, got := post(t, s.URL+c.path, `{"model":"m","stream":true,`+c.body+`}`); !strings.Contains(got, c.want) {
			t.Errorf("%s was answered with %s, want %s", c.body, got, c.want)
		}
	}
}

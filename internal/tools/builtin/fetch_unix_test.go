//go:build unix

package builtin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func serve(t *testing.T, handler http.HandlerFunc) (address, host string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, strings.TrimPrefix(server.URL, "http://")
}

func at(address string) string { return fmt.Sprintf(`{"url":%q}`, address) }

func TestFetch(t *testing.T) {
	pages := map[string][2]string{
		"/docs/a": {"text/html", `<title>T</title><script>hidden()</script>` + strings.Repeat(" ", 2000) + `<h1>Café</h1><a href="b">next</a><table><tr><th>k</th></tr><tr><td>v</td></tr></table>`},
		"/latin":  {"text/html; charset=iso-8859-1", "<p>caf\xe9</p>"},
		"/json":   {"application/json", `{"a":"<b>"}`},
		"/long":   {"text/plain", strings.Repeat("line\n", 10_000) + "the end"},
		"/huge":   {"text/plain", strings.Repeat("x", maxPageBytes+1)},
		"/zip":    {"application/zip", "PK\x03\x04\x00"},
	}
	site, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			w.Header().Set("Content-Type", page[0])
			_, _ = io.WriteString(w, page[1])
		} else if to := r.FormValue("to"); to != "" || r.URL.Path == "/loop" {
			http.Redirect(w, r, to+strings.TrimSuffix(r.URL.Path, "/go"), http.StatusFound)
		} else {
			http.NotFound(w, r)
		}
	})
	r := newRig(t, "auto")
	r.Want(r.Run("WebFetch", at(site+"/docs/a")), done, "# Café", "[next]("+site+"/docs/b)", "| v |", "!hidden")
	r.Want(r.Run("WebFetch", at(site+"/latin")), done, "=café")
	r.Want(r.Run("WebFetch", at(site+"/go?to=/json")), done, `{"a":"<b>"}`, "Redirected to "+site+"/json")
	long := r.Run("WebFetch", at(site+"/long"))
	r.Want(long, done, "!the end", "from line 6001")
	saved := regexp.MustCompile(`/[^ ]*\.md`).Find(long.ToolResult)
	r.Want(r.Run("Grep", fmt.Sprintf(`{"pattern":"end","path":%q}`, saved)), done, "the end")
	for address, want := range map[string]string{
		site + "/none": "404 Not Found", site + "/huge": "over 5 MiB", site + "/zip": "application/zip", site + "/loop": "more than 10 times",
		"file://" + r.Project: "must start with http", site + "/go?to=file://" + r.Project: "must start with http",
	} {
		r.Want(r.Run("WebFetch", at(address)), failed, want)
	}
}

func TestFetchIsApprovedByHost(t *testing.T) {
	var reached atomic.Int32
	other, otherHost := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "visit ", reached.Add(1)) })
	site, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/away", http.StatusFound)
		} else {
			http.Redirect(w, r, other, http.StatusFound)
		}
	})
	r := newRig(t, "accept-edits")
	answer := func(request contract.PermissionRequest, host string, decision contract.Decision) {
		t.Helper()
		if request.Host != host || !strings.Contains(request.Answers()[1].Label, host) {
			t.Errorf("asked about %q, want %q", request.Host, host)
		}
		r.Answer(request, decision)
	}
	request, row := r.Ask("WebFetch", at(site))
	answer(request, host, contract.AllowSession)
	answer(<-r.Requests, otherHost, contract.Deny)
	r.Want(row(), denied, "redirects to "+other)

	request, row = r.Ask("WebFetch", at(site))
	answer(request, otherHost, contract.AllowOnce)
	r.Want(row(), done, "visit 1")
}

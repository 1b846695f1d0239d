//go:build unix

package host

import (
	"bufio"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestEveryAddedCapabilityIsDocumented(t *testing.T) {
	ofV9 := strings.Fields("sessions turns notifications providers secrets search tools permissions plans review")
	_, table, _ := strings.Cut(string(must(os.ReadFile("../../docs/protocol.md"))), "| Capability |")
	for _, name := range open(t, t.TempDir()).capabilities {
		isMethod := strings.Contains(name, ".")
		if !isMethod && !slices.Contains(ofV9, name) && !regexp.MustCompile("(?m)^\\|[^|]*`"+name+"`").MatchString(table) {
			t.Errorf("docs/protocol.md has no row for the capability %q", name)
		}
	}
}

// This plays the worked exchange of protocol.md: it sends the page's requests as they stand, and
// each reply and each event of the turn must hold what the page shows.
func TestTheWorkedExchange(t *testing.T) {
	model := modeltest.New(t, "text I will make it.\ncall Bash {\"command\":\"touch notes.txt\"}\n\ntext Done.")
	h, project := open(t, t.TempDir()), must(filepath.EvalSymlinks(t.TempDir()))
	near, far := net.Pipe()
	defer near.Close()
	peer := &rpc.Peer{Env: []string{"OPENAI_BASE_URL=" + model.URL, "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
	go func() { _ = h.Serve(t.Context(), rpc.Lines(far, far), peer) }()
	must(0, near.SetDeadline(time.Now().Add(patience)))

	// A reply may overtake an event, so the two are matched apart.
	var unread []string
	frames := bufio.NewScanner(near)
	next := func(fits func(frame string) bool) string {
		for !slices.ContainsFunc(unread, fits) {
			if !frames.Scan() {
				t.Fatalf("the host said no more (%v), after:\n%s", frames.Err(), strings.Join(unread, "\n"))
			}
			unread = append(unread, frames.Text())
		}
		i := slices.IndexFunc(unread, fits)
		frame := unread[i]
		unread = slices.Delete(unread, i, i+1)
		return frame
	}

	values := placeholders{"$PROJECT": project}
	page := string(must(os.ReadFile("../../docs/protocol.md")))
	for _, line := range regexp.MustCompile(`(?m)^([<>]) (\{.*\})\r?$`).FindAllStringSubmatch(page, -1) {
		if line[1] == ">" {
			must(near.Write([]byte(values.fill(line[2]) + "\n")))
			continue
		}
		id := gjson.Get(line[2], "id").Raw
		got := next(func(frame string) bool {
			method := gjson.Get(frame, "method").Str
			return gjson.Get(frame, "id").Raw == id && (id != "" || method == "agent.event" || method == "permissions.request")
		})
		values.learn(gjson.Parse(line[2]), gjson.Parse(got))
		(&wire{TB: t}).holds(json.RawMessage(got), values.fill(line[2]))
	}
	if _, err := os.Stat(filepath.Join(project, "notes.txt")); err != nil || len(model.Requests()) != 2 {
		t.Errorf("the exchange did not carry the turn through: %v", err)
	}
}

// placeholders has the values that the page writes as "$NAME".
type placeholders map[string]string

// learn takes the value of each new placeholder in want from the same place in got.
func (p placeholders) learn(want, got gjson.Result) {
	if strings.HasPrefix(want.Str, "$") && p[want.Str] == "" {
		p[want.Str] = got.Str
	} else if want.Type == gjson.JSON {
		for key, member := range want.ForEach {
			p.learn(member, got.Get(key.String()))
		}
	}
}

func (p placeholders) fill(line string) string {
	return regexp.MustCompile(`"\$\w+"`).ReplaceAllStringFunc(line, func(name string) string { return quote(p[strings.Trim(name, `"`)]) })
}

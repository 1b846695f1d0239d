package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/berth/berth/internal/engine/acp/acptest"
	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// A rig's task has the agent "mine", which is package acptest's.
type rig struct{ *enginetest.Rig }

// start makes a rig. Each of traits is a quirk of the agent or, with an equals sign, a line of its table.
func start(t testing.TB, script string, traits ...string) rig {
	r := rig{enginetest.New(t, script)}
	r.setUp(traits...)
	r.Configure(contract.ConfigureParams{Agent: "mine"})
	return r
}

func (r rig) setUp(traits ...string) { r.setUpAs("mine", traits...) }

func (r rig) setUpAs(name string, traits ...string) {
	self, err := os.Executable()
	if err != nil {
		r.Fatal(err)
	}
	args, lines := []string{acptest.Flag}, ""
	for _, trait := range traits {
		if strings.Contains(trait, "=") {
			lines += trait + "\n"
		} else {
			args = append(args, trait)
		}
	}
	r.WriteConfig(fmt.Sprintf("[agents.%s]\ncommand = %q\nargs = %s\n%s", name, self, plainjson.Raw(args), lines))
}

func (r rig) last() contract.Message {
	messages := r.Detail().Messages
	return messages[len(messages)-1]
}

// says checks the reply to a prompt.
func (r rig) says(prompt, want string) {
	r.Helper()
	if got := r.reply(prompt); got != want {
		r.Errorf("to %q the agent said %q, want %q", prompt, got, want)
	}
}

// reply takes a prompt that has been sent before, unlike [enginetest.Rig.Chat].
func (r rig) reply(prompt string) string {
	r.Helper()
	enginetest.Call(r.Rig, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: prompt})
	r.Ends("completed")
	return r.last().Content
}

// fails checks that a prompt's turn fails, with each of the texts in its message.
func (r rig) fails(prompt, code string, texts ...string) {
	r.Helper()
	r.Send(prompt)
	r.has(r.Ends(code).Error.Message, texts...)
}

func (r rig) has(got string, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			r.Errorf("want %q in %q", text, got)
		}
	}
}

// notices checks how many notices the transcript has, and a part of each.
func (r rig) notices(want ...string) {
	r.Helper()
	var got []string
	for _, m := range r.Detail().Messages {
		got = append(got, m.Notices...)
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		r.Errorf("the notices are %q, want %q", got, want)
	}
}

// cards checks each call's kind, subject, status, summary and output.
func (r rig) cards(want ...string) (cards []contract.Card) {
	r.Helper()
	var got []string
	for _, m := range r.Detail().Messages {
		if c := m.Card(); m.Role == contract.RoleTool {
			cards, got = append(cards, c), append(got, fmt.Sprintf("%s|%s|%s|%s|%s", c.Kind, c.Subject, c.Status, c.Summary, strings.TrimSpace(c.Output)))
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the cards are\n%q, want\n%q", got, want)
	}
	return cards
}

func (r rig) info(name, discover string) contract.AgentInfo {
	agents := enginetest.Call(r.Rig, contract.AgentsList, contract.AgentListParams{CommandScope: contract.CommandScope{SessionID: r.Task}, Discover: discover}).Agents
	return agents[slices.IndexFunc(agents, func(a contract.AgentInfo) bool { return a.Name == name })]
}

func (r rig) mkdir(name string) {
	if err := os.MkdirAll(filepath.Join(r.Project, name), 0o700); err != nil {
		r.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	enginetest.Conform(t, enginetest.Subject{
		Start: func(t testing.TB, script string) *enginetest.Rig { return start(t, script).Rig },
		Write: func(name, content string) string {
			return fmt.Sprintf(`call Write {"path":%q,"content":%q}`, name, content)
		},
	})
}

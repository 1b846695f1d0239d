package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tools/v9"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// sampleFiles has one file of each kind.
type sampleFiles struct{}

func (f sampleFiles) Image(ref string) (attachments.Image, error) {
	file, err := f.Attachment(ref)
	return attachments.Image{MimeType: file.MimeType, Data: file.Data}, err
}

func (sampleFiles) Attachment(ref string) (contract.AttachmentData, error) {
	files := map[string]contract.AttachmentData{
		"image":  {MimeType: "image/png", Data: []byte("png")},
		"utf16":  {MimeType: "text/plain", Data: []byte("\xff\xfeh\x00i\x00")},
		"pdf":    {MimeType: pdfType, Data: []byte("%PDF")},
		"binary": {MimeType: "application/zip", Data: []byte("PK\x00")},
	}
	if file, ok := files[ref]; ok {
		return file, nil
	}
	return contract.AttachmentData{}, contract.CodeNotFound.Errorf("gone")
}

// A conversation is a transcript that strict servers wrote and that accidents damaged.
type conversation struct {
	*testing.T
	random *rand.Rand
	server *modeltest.Server
	contract.SessionDetail
	ids int
}

func (c *conversation) add(m contract.Message) {
	c.ids++
	m.ID = fmt.Sprint("m", c.ids)
	c.Messages = append(c.Messages, m)
}

// ask sends the transcript to some model, and stores as much of the reply as luck allows.
func (c *conversation) ask() {
	random := c.random
	protocol := pick(random, contract.ProtocolOpenAI, contract.ProtocolCompatible, contract.ProtocolAnthropic, contract.ProtocolGemini)
	target := catalog.Target{ProviderID: "p", Protocol: protocol, Model: pick(random, "a", "a", "a", "b")}
	if protocol == contract.ProtocolAnthropic && target.Model == "b" {
		target.Model = "claude-opus-4-6"
	}
	for range 1 + random.IntN(3) {
		script := "usage 9 9\n" + pick(random, "", "think Hm.\n") + pick(random, "", "text Well.\n", "text \" \"\n") +
			pick(random, "", "call Read {}\n", "call Read {\"path\":\"a\"}\ncall no.such null\ncall Glob {\"cut\n") + pick(random, "", "", "", "cut")
		if protocol == contract.ProtocolOpenAI { // its chat completions show no reasoning
			script = strings.Replace(script, "think Hm.\n", "", 1)
		}
		if err := c.server.Add(pick(random, "", "", "quirks no-id\n") + script); err != nil {
			c.Fatal(err)
		}
		offersTools := random.IntN(8) != 0
		target.Facts.Images, target.Facts.PDFs = new(random.IntN(8) > 0), new(random.IntN(2) > 0)
		request := provider.Request{
			Model: target.Model, Thinking: pick(random, contract.ThinkingLevels()...), CacheKey: "task", Tools: v9.List(contract.None{}).Tools[:1],
			Messages: newHistory(c.SessionDetail, target, sampleFiles{}).messages(offersTools),
		}
		if !offersTools {
			request.Tools = nil
		}
		reply, err := new(provider.Client).Stream(c.Context(), provider.Endpoint{Protocol: protocol, BaseURL: c.server.URL}, request, new(draft))
		if refused := c.server.Err(); refused != nil {
			c.Fatalf("%v\ntranscript: %s", refused, plainjson.Raw(c.SessionDetail))
		}
		m := contract.Message{Role: contract.RoleAssistant, Content: reply.Text, Thinking: reply.Thinking, ProviderID: "p", ModelID: target.Model}
		if err == nil {
			m.ProviderState = plainjson.Raw(memo{Protocol: protocol, State: reply.State})
		}
		c.add(m)
		for _, call := range reply.Calls[:len(reply.Calls)-random.IntN(len(reply.Calls)+1)/2] {
			result := pick(random, `{"details":{"content":""}}`, `{"details":{"error":"no"}}`, `{"details":null}`, `"text"`, "")
			c.add(contract.Message{
				Role: contract.RoleTool, ToolName: call.Name, ToolArgs: argsOf(call.Args), ToolResult: json.RawMessage(result),
				ToolStatus:    pick(random, contract.MessageComplete, contract.MessageInterrupted),
				ProviderState: plainjson.Raw(memo{CallID: call.ID, Signature: call.Signature}),
			})
		}
	}
}

func (c *conversation) accident() {
	random := c.random
	switch n := len(c.Messages); random.IntN(8) {
	case 0:
		c.Messages = c.Messages[:random.IntN(n+1)]
	case 1:
		if n > 0 {
			through, kept := pick(random, c.Messages...), pick(random, c.Messages...)
			c.Compactions = append(c.Compactions, contract.Compaction{Summary: "So far.", ThroughMessageID: through.ID, FirstKeptMessageID: pick(random, "", kept.ID)})
		}
	case 2:
		c.add(contract.Message{Role: contract.RoleTool, ToolName: pick(random, "Bash", "", "é"), AgentName: pick(random, "", contract.ShellAgent), ToolArgs: json.RawMessage(pick(random, "", "[]", "{}"))})
	case 3:
		c.add(contract.Message{Role: pick[contract.Role](random, "system", "assistant", "user"), Content: pick(random, "", "\n", "imported"), ProviderState: json.RawMessage(`[1]`)})
	case 4:
		ref := pick(random, "image", "pdf", "utf16", "binary", "gone")
		c.add(contract.Message{Role: contract.RoleUser, Attachments: []contract.Attachment{{Kind: pick(random, "image", "file"), Ref: ref}}})
	default:
		c.add(contract.Message{Role: contract.RoleUser, Content: "Go on."})
	}
}

func TestEveryHistoryIsAValidRequest(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := conversation{T: t, random: rand.New(rand.NewPCG(seed, 0)), server: modeltest.New(t, "")}
			for range 6 {
				for range c.random.IntN(3) {
					c.accident()
				}
				c.ask()
			}
		})
	}
}

func TestAttachmentsReachTheModel(t *testing.T) {
	h, s := newHistory(contract.SessionDetail{}, catalog.Target{}, sampleFiles{}), new(step)
	text := h.promptOf(s, contract.Message{Content: "Look.", Attachments: []contract.Attachment{
		{Kind: "image", Ref: "image"}, {Name: "a.txt", Ref: "utf16"}, {Name: "a.zip", Ref: "binary"}, {Name: "b", Ref: "gone"},
	}})
	for _, want := range []string{"<file name=\"a.txt\">\nhi\n</file>", "not Unicode text (application/zip)", "no longer available", "Look."} {
		if !strings.Contains(text, want) || len(s.media) != 1 {
			t.Errorf("want one image and %q, got %d and %q", want, len(s.media), text)
		}
	}
}

func TestResultsAreWordedForTheModel(t *testing.T) {
	h := newHistory(contract.SessionDetail{}, catalog.Target{ContextWindow: 200}, nil)
	for _, c := range [][3]string{
		{"Read", `{"content":"a\n<b>","notice":"More follows."}`, "a\n<b>\n\nMore follows."},
		{"Read", `{"content":""}`, "(no output)"},
		{"Read", `{"content":"` + strings.Repeat("x", 300) + `"}`, "100 bytes left out"},
		{"Bash", `{"exitCode":2,"stdout":"out","stderr":"err"}`, "out\n\nerr\n\nExit code 2"},
		{"Bash", `{"error":"timed out","stdout":"so far"}`, "so far\n\nError: timed out"},
		{"Edit", `{"path":"a.go","review":{"state":"rolledBack"}}`, "undone"},
		{"Glob", `{"matches":["a"]}`, `{"matches":["a"]}`},
	} {
		got := h.resultOf(new(step), contract.Message{ToolName: c[0], ToolResult: json.RawMessage(`{"details":` + c[1] + `}`)})
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestArgumentsAsModelsWriteThem(t *testing.T) {
	for text, want := range map[string]string{"": "{}", "null": "{}", ` {"a":1} `: `{"a":1}`, `"{\"a\":1}"`: `{"a":1}`, `{"a":`: "none", "[]": "none"} {
		if got := cmp.Or(string(argsOf(text)), "none"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

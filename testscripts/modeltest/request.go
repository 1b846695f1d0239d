package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Request is a request for a reply, in terms that the protocols share.
type Request struct {
	Protocol string
	Arrived  time.Time
	Header   http.Header
	Body     []byte
	Model    string
	System   string
	Messages []Message
	// Tools are the names of the tools on offer.
	Tools []string
	// Thinking is the effort, level or budget of reasoning that was asked for, if any.
	Thinking string

	// buffered names the tools whose arguments the vendor sends only once they are complete.
	buffered []string
}

// A Message is one entry of a request's history. Its role is "user", "assistant" or
// "tool"; each result of a tool call is a message, whatever the protocol.
type Message struct {
	Role     string
	Text     string
	Thinking string
	// Images are the media types of the attached images, or of those in a tool's result.
	Images []string
	// PDFs is the number of attached PDFs.
	PDFs  int
	Calls []Call
	// CallID names the call that a tool message answers.
	CallID string
}

// A Call is a tool call in a history.
type Call struct{ ID, Name, Args string }

func newRequest(protocol string, r *http.Request) Request {
	model, _, _ := strings.Cut(r.PathValue("model"), ":")
	return Request{Protocol: protocol, Arrived: time.Now(), Header: r.Header, Model: model}
}

// add appends a message. Images from the user right after the results of calls count as part
// of the last result, since some protocols have no other place for them.
func (r *Request) add(m Message) {
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == "tool" && m.Role == "user" && len(m.Images) > 0 {
		r.Messages[n-1].Images = append(r.Messages[n-1].Images, m.Images...)
		return
	}
	r.Messages = append(r.Messages, m)
}

// Prompt returns the text of the last user message.
func (r Request) Prompt() string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return m.Text
		}
	}
	return ""
}

// Text returns all that the model would read, for a test to search.
func (r Request) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "system: %s\n", r.System)
	for _, m := range r.Messages {
		fmt.Fprintf(&b, "%s: %s\n", m.Role, m.Text)
		for _, call := range m.Calls {
			fmt.Fprintf(&b, "call: %s %s\n", call.Name, call.Args)
		}
	}
	return b.String()
}

// Tokens returns the size of [Request.Text] at four bytes a token.
func (r Request) Tokens() int { return len(r.Text()) / 4 }

var identifier = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// checkHistory applies the rules that the protocols share, or that the strictest servers
// add: the roles take turns from a user's message on, nothing is empty, and each call is
// answered once, at once.
func (r Request) checkHistory() error {
	if r.Model == "" {
		return errors.New("model is required")
	}
	var open []string
	seen := map[string]bool{}
	previous := "nothing"
	follows := map[string][]string{"user": {"nothing", "assistant"}, "assistant": {"user", "tool"}, "tool": {"assistant", "tool"}}
	for i, m := range r.Messages {
		switch {
		case m.Role == "tool" && !slices.Contains(open, m.CallID):
			return fmt.Errorf("message %d answers %q, which is not an open tool call", i, m.CallID)
		case m.Role != "tool" && len(open) > 0:
			return fmt.Errorf("message %d comes before the results of the tool calls %q", i, open)
		case !slices.Contains(follows[m.Role], previous):
			return fmt.Errorf("message %d: the role %q cannot follow %s", i, m.Role, previous)
		case strings.TrimSpace(m.Text) == "" && len(m.Images)+m.PDFs+len(m.Calls) == 0:
			return fmt.Errorf("message %d (%s) is empty", i, m.Role)
		}
		open = slices.DeleteFunc(open, func(id string) bool { return id == m.CallID })
		for _, call := range m.Calls {
			wellFormed := !seen[call.ID] && identifier.MatchString(call.ID) || r.isFrom("kimi") && kimiID.MatchString(call.ID)
			if !wellFormed || !identifier.MatchString(call.Name) {
				return fmt.Errorf("message %d: the tool call %q of %q has a repeated or malformed id or name", i, call.ID, call.Name)
			}
			seen[call.ID] = true
			open = append(open, call.ID)
		}
		previous = m.Role
	}
	if len(open) > 0 {
		return fmt.Errorf("the tool calls %q have no results", open)
	}
	if previous != "user" && previous != "tool" {
		return fmt.Errorf("the history ends with %s, so there is nothing to answer", previous)
	}
	return nil
}

// sign returns a signature that holds for one protocol, model and text, across servers.
func (r Request) sign(text string) string {
	sum := sha256.Sum256([]byte(r.Protocol + "\x00" + r.Model + "\x00" + text))
	return base64.StdEncoding.EncodeToString(sum[:18])
}

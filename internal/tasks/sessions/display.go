package sessions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/berth/berth/pkg/contract"
)

// How many bytes of a value a window or an event shows.
const (
	shownText   = 256 << 10 // of a message's content, and of its thinking
	shownString = 32 << 10  // of a tool's output, and of each string in a JSON value
	shownJSON   = 128 << 10 // of a JSON value, after which its lists end
	shownLate   = 512       // of each string that comes after that
)

// display returns m as windows and events carry it.
func display(m contract.Message) contract.Message { return displayFinding(m, "") }

// displayFinding is [display] for a reader who has searched for find, and must see it.
func displayFinding(m contract.Message, find string) contract.Message {
	size := func() int { return len(m.Content) + len(m.Thinking) }
	whole, limit := size(), shownText
	if m.Role == contract.RoleTool {
		limit = shownString
	}
	m.Content, m.Thinking, m.ProviderState = excerpt(m.Content, limit, find), head(m.Thinking, limit), nil
	m.Cut = m.Cut || size() != whole
	for _, value := range []*json.RawMessage{&m.ToolArgs, &m.ToolResult, &m.Error} {
		m.Cut = shorten(value, find) || m.Cut
	}
	m.ToolArgs = titled(m.ToolArgs, m.ToolResult)
	return m
}

// titled adds a card's subject to a call's args, as their title, unless they have one of the
// names from which released renderers take a subject.
func titled(args, result json.RawMessage) json.RawMessage {
	if !bytes.HasPrefix(result, []byte(`{"card":`)) {
		return args
	}
	for _, name := range []string{"path", "command", "pattern", "title"} {
		if gjson.GetBytes(args, name).Exists() {
			return args
		}
	}
	if subject := gjson.GetBytes(result, "card.subject").Str; subject != "" {
		if with, err := sjson.SetBytes(args, "title", subject); err == nil {
			return with
		}
	}
	return args
}

func displayCompaction(c contract.Compaction) contract.Compaction {
	c.Summary = head(c.Summary, shownText)
	shorten(&c.RetainedTail, "")
	shorten(&c.Details, "")
	return c
}

// head returns text, or if that is over limit bytes, a shorter start that ends in an ellipsis.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len("…")
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// excerpt is [head], unless that would cut off the first place that has find. It then starts
// with an ellipsis, some way before that place, and at the start of a line if it can.
func excerpt(text string, limit int, find string) string {
	if len(text) <= limit || find == "" {
		return head(text, limit)
	}
	found := contract.Occurrences(text, find)
	if found == nil || found[0].To <= limit-len("…") {
		return head(text, limit)
	}
	start := max(found[0].From-limit/8, 0)
	start += strings.IndexByte(text[start:found[0].From], '\n') + 1
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	return head("…\n\n"+openFence(text[:start])+text[start:], limit)
}

// openFence returns the line that began the code block in which some Markdown ends, or "".
func openFence(markdown string) (open string) {
	var fence string
	for line := range strings.Lines(markdown) {
		text := strings.TrimSpace(line)
		switch {
		case open != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				open = ""
			}
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
			open = fmt.Sprintf("%.40s\n", text)
		}
	}
	return open
}

// shorten cuts a JSON value's long strings and lists, and reports whether it had any. Small
// members stay wherever they are, so that a result keeps its exit code or its snapshot's id.
func shorten(value *json.RawMessage, find string) (cut bool) {
	if len(*value) <= shownString {
		return false
	}
	var out bytes.Buffer
	d, e := newDecoder(*value), newEncoder(&out)
	for {
		container, length := d.StackIndex(d.StackDepth())
		size, next := e.OutputOffset(), d.PeekKind()
		if container == '[' && next != ']' && size > shownJSON ||
			container == '{' && next != '}' && length%2 == 0 && size > 2*shownJSON {
			if container == '{' && d.SkipValue() != nil || d.SkipValue() != nil {
				return false
			}
			cut = true
			continue
		}
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() == '"' {
			text, limit := token.String(), shownString
			if size > shownJSON {
				limit = shownLate
			}
			token, cut = jsontext.String(excerpt(text, limit, find)), cut || len(text) > limit
		}
		if e.WriteToken(token) != nil {
			return false
		}
	}
	if cut {
		*value = bytes.TrimSpace(out.Bytes())
	}
	return cut
}

// A stored value is whatever a client sent, so these two accept all that the wire does.

func newDecoder(value []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func newEncoder(out *bytes.Buffer) *jsontext.Encoder {
	return jsontext.NewEncoder(out, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

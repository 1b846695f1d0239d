package history

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/pkg/contract"
)

// A block is a piece of a message. The formats took their blocks from the same few model APIs,
// so one type has the fields of all.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Thinking string `json:"thinking"`

	// A call. Claude Code has its arguments in Input, and pi in Arguments.
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	Arguments jsontext.Value `json:"arguments"`

	// A result.
	CallID  string  `json:"tool_use_id"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`

	// An image or a document, in base64 or as a data URL.
	Data     string `json:"data"`
	ImageURL string `json:"image_url"`
	Source   struct {
		Data string `json:"data"`
	} `json:"source"`
}

// content is a list of blocks, which may also be written as one block or as plain text.
type content []block

func (c *content) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '"':
		*c = content{{Type: "text"}}
		return json.UnmarshalDecode(d, &(*c)[0].Text)
	case '{':
		*c = content{{}}
		return json.UnmarshalDecode(d, &(*c)[0])
	}
	return json.UnmarshalDecode(d, (*[]block)(c))
}

// text joins the blocks' text.
func (c content) text() (text string) {
	for _, b := range c {
		text = joined(text, cmp.Or(b.Text, b.Content.text()))
	}
	return text
}

// files returns the images and documents.
func (c content) files() (files []attached) {
	for _, b := range c {
		if b.Type == "image" || b.Type == "input_image" || b.Type == "document" {
			files = append(files, attached{b.Type, cmp.Or(b.Data, b.Source.Data, b.ImageURL)})
		}
	}
	return files
}

// An attached is a file in a message. Its data is base64, with or without the start of a data URL.
type attached struct{ name, data string }

// joined puts a blank line between two texts, unless one is empty.
func joined(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// inTag returns the text of the first element of a name, and whether there is one.
func inTag(text, name string) (string, bool) {
	_, rest, opened := strings.Cut(text, "<"+name+">")
	inner, _, closed := strings.Cut(rest, "</"+name+">")
	return inner, opened && closed
}

// startsWithAny reports whether text, after any white space, has one of the prefixes.
func startsWithAny(text string, prefixes ...string) bool {
	text = strings.TrimSpace(text)
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// timeOf returns 0 for text that is no time.
func timeOf(text string) (t contract.Time) {
	_ = t.UnmarshalText([]byte(text))
	return t
}

// usageOf takes an input that does not include the cached tokens. It returns nil if nothing was counted.
func usageOf(input, output, cacheRead, cacheWrite number) *contract.Usage {
	u := &contract.Usage{InputTokens: int64(input), OutputTokens: int64(output), TotalTokens: int64(input + output + cacheRead + cacheWrite)}
	if cacheRead+cacheWrite > 0 {
		u.CacheReadTokens, u.CacheWriteTokens = new(int64(cacheRead)), new(int64(cacheWrite))
	}
	if u.TotalTokens <= 0 {
		return nil
	}
	return u
}

// A peek is a string, or "" in place of any other value.
type peek string

func (p *peek) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '"' {
		return d.SkipValue()
	}
	return json.UnmarshalDecode(d, (*string)(p))
}

// A number is a count or a time, or 0 in place of any other value, which must not cost its message.
type number int64

func (n *number) UnmarshalJSON(data []byte) error {
	*n = number(gjson.ParseBytes(data).Int())
	return nil
}

package history

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/pkg/contract"
)

// opencode is what "opencode export" prints: one JSON object, with the session's info and then
// its messages. A tool's part holds both the call and its result.
func opencode() format {
	return format{
		name: "opencode", agent: "opencode", endings: []string{".json"},
		howToExport: "run opencode export ID > session.json, and name that file or a folder of them",
		newReader:   func() reader { return readOpencode },
	}
}

type opencodeTimes struct {
	Created  number `json:"created"`
	Archived number `json:"archived"`
	Start    number `json:"start"`
	End      number `json:"end"`
}

type opencodeInfo struct {
	ID     string        `json:"id"`
	Folder string        `json:"directory"`
	Title  string        `json:"title"`
	Parent string        `json:"parentID"`
	Time   opencodeTimes `json:"time"`
	// Revert names the first message that was taken back.
	Revert struct {
		From string `json:"messageID"`
	} `json:"revert"`
}

type opencodeMessage struct {
	Info struct {
		ID    string        `json:"id"`
		Role  string        `json:"role"`
		Model string        `json:"modelID"`
		Time  opencodeTimes `json:"time"`
		// Summary is true for a compaction. A prompt has an object there.
		Summary jsontext.Value `json:"summary"`
		Error   jsontext.Value `json:"error"`
		Tokens  struct {
			Input     number `json:"input"`
			Output    number `json:"output"`
			Reasoning number `json:"reasoning"`
			Cache     struct {
				Read  number `json:"read"`
				Write number `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"info"`
	Parts []opencodePart `json:"parts"`
}

type opencodePart struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"`
	Name      string `json:"filename"`
	URL       string `json:"url"`
	Tool      string `json:"tool"`
	CallID    string `json:"callID"`
	State     struct {
		Status   string         `json:"status"`
		Input    jsontext.Value `json:"input"`
		Output   string         `json:"output"`
		Error    string         `json:"error"`
		Metadata jsontext.Value `json:"metadata"`
		Time     opencodeTimes  `json:"time"`
		Files    []opencodePart `json:"attachments"`
	} `json:"state"`
}

func readOpencode(f *file, t *transcript) error {
	var info opencodeInfo
	err := f.member(pass{}, "info", func(d *jsontext.Decoder) error {
		if json.UnmarshalDecode(d, &info) != nil || info.ID == "" {
			return notASession
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case info.Parent != "" && !t.out.named:
		return subagent
	case strings.HasPrefix(info.Title, "New session - "):
		info.Title = ""
	}
	if err := t.begin(header{id: info.ID, folder: info.Folder, title: info.Title, created: contract.Time(info.Time.Created), archived: info.Time.Archived > 0}); err != nil {
		return err
	}
	return f.member(pass{0, 1}, "messages", func(d *jsontext.Decoder) (err error) {
		if !enter(d, '[') {
			return notASession
		}
		for reverted := false; err == nil && d.PeekKind() != ']'; {
			var m opencodeMessage
			if text, fault := d.ReadValue(); fault != nil {
				return readError{errors.New("it is cut short or damaged: export it again")}
			} else if len(text) > maxLine {
				t.skip(longLine)
			} else if !decode(t, text, &m) {
				continue
			} else if reverted = reverted || m.Info.ID != "" && m.Info.ID == info.Revert.From; !reverted {
				m.addTo(t)
			} else if m.Info.Role == "user" {
				t.skip(rewound)
			}
			err = t.release()
		}
		return err
	})
}

// member calls read with a decoder that stands at a member of the object that the file holds.
func (f *file) member(p pass, name string, read func(*jsontext.Decoder) error) error {
	return f.open(p, func(text io.Reader) error {
		if d := jsontext.NewDecoder(text, tolerant()); enter(d, '{') && skipTo(d, name) {
			return read(d)
		}
		return f.notThisFormat()
	})
}

// enter reads the start of an object or an array.
func enter(d *jsontext.Decoder, kind jsontext.Kind) bool {
	token, err := d.ReadToken()
	return err == nil && token.Kind() == kind
}

// skipTo reads an object's members up to the name of one.
func skipTo(d *jsontext.Decoder, name string) bool {
	for d.PeekKind() == '"' {
		if token, err := d.ReadToken(); err == nil && token.String() == name {
			return true
		} else if err != nil || d.SkipValue() != nil {
			break
		}
	}
	return false
}

func (m *opencodeMessage) addTo(t *transcript) {
	t.seek(m.Info.ID, contract.Time(m.Info.Time.Created))
	var text string
	for _, part := range m.Parts {
		if part.Type == "text" && !part.Synthetic {
			text = joined(text, part.Text)
		}
	}
	switch {
	case m.Info.Role == "user":
		t.prompt(text, opencodeFiles(m.Parts))
		return
	case m.Info.Summary.Kind() == 't':
		t.compact(text, "")
		return
	}
	t.endReply()
	t.model = m.Info.Model
	for _, part := range m.Parts {
		switch part.Type {
		case "text":
			t.say(part.Text)
		case "reasoning":
			t.think(part.Text)
		case "tool":
			part.addCallTo(t)
		}
	}
	tokens := m.Info.Tokens
	t.used(usageOf(tokens.Input, tokens.Output+tokens.Reasoning, tokens.Cache.Read, tokens.Cache.Write))
	if failure := gjson.ParseBytes(m.Info.Error); failure.Get("name").Str == "MessageAbortedError" {
		t.stop()
	} else if failure.IsObject() {
		t.fail(firstOf(failure, "data.message", "name").Str)
	}
}

func (part *opencodePart) addCallTo(t *transcript) {
	state := &part.State
	t.seek(t.key, contract.Time(state.Time.Start))
	call := t.call(part.CallID, part.Tool, state.Input)
	if state.Status != "completed" && state.Status != "error" {
		return
	}
	res := result{
		text: cmp.Or(state.Output, state.Error), files: opencodeFiles(state.Files), failed: state.Status == "error",
		exit: exitIn(gjson.GetBytes(state.Metadata, "exit").String()), denied: startsWithAny(strings.TrimPrefix(state.Error, "Error: "), "The user rejected"),
	}
	if patchIn(gjson.ParseBytes(call.ToolArgs)) == "" { // the diff of a patch may span files
		res.patch = gjson.GetBytes(state.Metadata, "diff").Str
	}
	t.seek(t.key, contract.Time(state.Time.End))
	t.finishCall(call, res)
}

// opencodeFiles returns the files whose data is in the parts. The others are mentions, which the text has too.
func opencodeFiles(parts []opencodePart) (files []attached) {
	for _, part := range parts {
		if part.Type == "file" && strings.HasPrefix(part.URL, "data:") {
			files = append(files, attached{part.Name, part.URL})
		}
	}
	return files
}

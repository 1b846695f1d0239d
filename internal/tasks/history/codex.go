package history

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// codex is Codex's format: the items of OpenAI's Responses API, among events that repeat many of
// them. Items in the user's name also hold what Codex added, so prompts are taken from the events.
func codex() format {
	return format{
		name: "codex", agent: "Codex",
		root: ".codex", rootVariable: "CODEX_HOME", folders: []string{"sessions", "archived_sessions"}, endings: []string{".jsonl", ".jsonl.zst"},
		newReader: func() reader { return codexTitles{}.read },
	}
}

// A codexOutline is what the first reading needs of a line.
type codexOutline struct {
	Type    string `json:"type"`
	Time    string `json:"timestamp"`
	ID      peek   `json:"id"`
	Payload struct {
		Type   string         `json:"type"`
		ID     peek           `json:"id"`
		Time   peek           `json:"timestamp"`
		Folder peek           `json:"cwd"`
		Source jsontext.Value `json:"source"`
		Turns  number         `json:"num_turns"`
		Item   struct {
			Type string `json:"type"`
		} `json:"item"`
	} `json:"payload"`
}

// A codexSurvey is what the first reading learns.
type codexSurvey struct {
	header
	// prompts has the node that each standing prompt follows.
	prompts   []int32
	hasEvents bool
}

// codexTitles has the titles in each folder's index, by session.
type codexTitles map[string]map[string]string

func (titles codexTitles) read(f *file, t *transcript) error {
	var s codexSurvey
	tr, err := survey(f, t, s.place)
	if err != nil {
		return err
	} else if s.id == "" {
		return f.notThisFormat()
	}
	s.title, s.archived = titles.find(f.path, s.id), strings.Contains(filepath.ToSlash(f.path), "/archived_sessions/")
	if s.folder == "" {
		s.folder = codexFolder(f)
	}
	if err := t.begin(s.header); err != nil {
		return err
	}
	return replay(f, t, tr, (&codexReplay{transcript: t, hasEvents: s.hasEvents}).take)
}

// find looks for the index in the folders above a session's file.
func (titles codexTitles) find(path, id string) string {
	const depth = 5 // of sessions/YYYY/MM/DD/FILE
	for range depth {
		path = filepath.Dir(path)
		if titles[path] == nil {
			titles[path] = readCodexIndex(filepath.Join(path, "session_index.jsonl"))
		}
		if title := titles[path][id]; title != "" {
			return title
		}
	}
	return ""
}

func readCodexIndex(path string) map[string]string {
	titles := map[string]string{}
	index := file{path: path}
	_ = index.lines(pass{}, func(_ int, line []byte) error { // without an index, prompts give the titles
		if title := gjson.GetBytes(line, "thread_name").Str; title != "" {
			titles[gjson.GetBytes(line, "id").Str] = title
		}
		return nil
	})
	return titles
}

// codexFolder finds the folder of one of the oldest sessions, in what Codex told the model.
func codexFolder(f *file) (folder string) {
	start := file{path: f.path}
	_ = start.lines(pass{}, func(number int, line []byte) error {
		if inner, found := inTag(gjson.GetBytes(line, "content.0.text").Str, "cwd"); found {
			folder = inner
		}
		if folder != "" || number > 10 {
			return io.EOF
		}
		return nil
	})
	return folder
}

func (s *codexSurvey) place(tr *tree, at int32, line *codexOutline) error {
	p, n := &line.Payload, node{line: at, parent: tr.tip, wanted: true}
	switch {
	case s.id == "" && line.Type == "session_meta":
		s.id, s.folder, s.created = string(p.ID), string(p.Folder), timeOf(cmp.Or(string(p.Time), line.Time))
		if gjson.GetBytes(p.Source, "subagent").Exists() {
			return subagent
		}
		return nil
	case s.id == "" && line.Type == "" && line.Time != "": // the oldest files start so, and have bare items
		s.id, s.created = string(line.ID), timeOf(line.Time)
		return nil
	case line.Type == "event_msg" && (p.Type == "user_message" || p.Type == "item_completed" && p.Item.Type == "UserMessage"):
		n.prompt, s.prompts, s.hasEvents = true, append(s.prompts, tr.tip), true
	case p.Type == "thread_rolled_back":
		if stay := max(len(s.prompts)-int(p.Turns), 0); stay < len(s.prompts) {
			tr.tip, s.prompts = s.prompts[stay], s.prompts[:stay]
		}
		return nil
	case line.Type == "event_msg" && p.Type != "token_count" && p.Type != "turn_aborted":
		return nil
	case line.Type != "event_msg" && line.Type != "turn_context" && line.Type != "compacted" && !isCodexItem(line.Type) && !isCodexItem(p.Type):
		return nil
	}
	tr.add("", n)
	tr.tip = tr.last()
	return nil
}

func isCodexItem(kind string) bool {
	return kind == "message" || kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_output")
}

// A codexLine has its item in Payload, or in the oldest files among its own members.
type codexLine struct {
	Time      string     `json:"timestamp"`
	Payload   *codexItem `json:"payload"`
	codexItem `json:",inline"`
}

type codexItem struct {
	Type    string  `json:"type"`
	Role    string  `json:"role"`
	Content content `json:"content"`
	Summary content `json:"summary"`
	Model   string  `json:"model"`
	Message string  `json:"message"`

	Name      string         `json:"name"`
	CallID    string         `json:"call_id"`
	Arguments jsontext.Value `json:"arguments"`
	Input     jsontext.Value `json:"input"`
	Action    jsontext.Value `json:"action"`
	Output    content        `json:"output"`

	Images []peek `json:"images"`
	Item   struct {
		Content content `json:"content"`
	} `json:"item"`
	Info struct {
		Usage struct {
			Input  number `json:"input_tokens"`
			Cached number `json:"cached_input_tokens"`
			Output number `json:"output_tokens"`
		} `json:"last_token_usage"`
	} `json:"info"`
}

// A codexReplay is the state of the second reading.
type codexReplay struct {
	*transcript
	hasEvents bool
	// files are those of the last item in the user's name, for the event that follows it.
	files []attached
	// answered says that a call has its result, so that the model's next item starts another reply.
	answered bool
}

func (c *codexReplay) take(line *codexLine) {
	c.seek(line.Time, timeOf(line.Time))
	switch item := cmp.Or(line.Payload, &line.codexItem); {
	case line.Type == "turn_context":
		c.model = item.Model
	case line.Type == "compacted":
		c.compact(item.Message, "") // a summary that is encrypted has no message
	case item.Type == "token_count":
		u := item.Info.Usage
		c.used(usageOf(max(u.Input-u.Cached, 0), u.Output, u.Cached, 0))
	case item.Type == "turn_aborted":
		c.stop()
	case line.Type == "event_msg":
		c.takePrompt(item)
	case item.Role == "user":
		c.files = item.Content.files()
		if text := item.Content.text(); !c.hasEvents && !startsWithAny(text, "<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md") {
			c.addPrompt(text)
		}
	case strings.HasSuffix(item.Type, "_output"):
		c.answered = true
		c.answer(item.CallID, codexResult(item.Output))
	case item.Type != "message" || item.Role == "assistant":
		c.takeReply(item)
	}
}

func (c *codexReplay) takePrompt(event *codexItem) {
	if len(c.files) == 0 {
		for _, url := range event.Images {
			c.files = append(c.files, attached{"image", string(url)})
		}
	}
	c.addPrompt(cmp.Or(event.Message, event.Item.Content.text()))
}

// addPrompt keys a prompt by its text, so that it is the same row before and after its event is written.
func (c *codexReplay) addPrompt(text string) {
	c.seek(text, 0)
	c.prompt(text, c.files)
	c.files = nil
}

func (c *codexReplay) takeReply(item *codexItem) {
	if c.answered {
		c.answered = false
		c.endReply()
	}
	switch item.Type {
	case "message":
		c.say(item.Content.text())
	case "reasoning":
		c.think(cmp.Or(item.Summary.text(), item.Content.text()))
	case "web_search_call": // the provider ran it, and kept its result
		c.finishCall(c.call("", "web_search", item.Action), result{note: "The results of this search were not recorded."})
		c.answered = true
	default:
		args := item.Arguments
		var inner string // a function's arguments are JSON inside a string
		if json.Unmarshal(args, &inner, tolerant()) == nil && gjson.Valid(inner) {
			args = jsontext.Value(inner)
		}
		for _, other := range []jsontext.Value{item.Input, item.Action} {
			if len(args) == 0 {
				args = other
			}
		}
		c.call(item.CallID, cmp.Or(item.Name, strings.TrimSuffix(item.Type, "_call")), args)
	}
}

// codexResult takes a command's output from behind its header, or in older files out of JSON.
func codexResult(output content) result {
	res := result{text: output.text(), files: output.files()}
	if strings.HasPrefix(res.text, `{"output":`) {
		if code := gjson.Get(res.text, "metadata.exit_code"); code.Exists() {
			res.text, res.exit, res.note = gjson.Get(res.text, "output").Str, exitIn(code.Raw), "Exit code "+code.Raw
		}
	} else if head, body, found := strings.Cut(res.text, "\nOutput:"); found && startsWithAny(head, "Chunk ID: ", "Exit code: ", "Wall time: ") {
		res.text, res.note = strings.TrimPrefix(body, "\n"), head
		for _, label := range []string{"Exit code: ", "Process exited with code "} {
			if _, code, found := strings.Cut(head, label); found {
				res.exit = exitIn(code)
			}
		}
	} else {
		res.failed = startsWithAny(res.text, "apply_patch verification failed", "unsupported call", "failed to parse function arguments")
		res.denied = len(res.text) < 200 && strings.Contains(res.text, "rejected by user")
		res.stopped = startsWithAny(res.text, "aborted by user") || res.text == "aborted"
	}
	return res
}

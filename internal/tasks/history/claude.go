package history

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"
)

// claude is Claude Code's format: a line for each block of a reply, for each result, and for much
// that is no part of the conversation. Lines name their parents, and going back starts a branch.
func claude() format {
	return format{
		name: "claude", agent: "Claude Code",
		root: ".claude", rootVariable: "CLAUDE_CONFIG_DIR", folders: []string{"projects"}, endings: []string{".jsonl"},
		isSubagent: func(path string) bool {
			return strings.HasPrefix(filepath.Base(path), "agent-") || strings.Contains(filepath.ToSlash(path), "/subagents/")
		},
		newReader: func() reader { return readClaude },
	}
}

// A claudeOutline is what the first reading needs of a line.
type claudeOutline struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	ID        string `json:"uuid"`
	Parent    string `json:"parentUuid"`
	Compacted string `json:"logicalParentUuid"`
	Session   string `json:"sessionId"`
	Folder    string `json:"cwd"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Operation string `json:"operation"`

	CustomTitle string `json:"customTitle"`
	AITitle     string `json:"aiTitle"`
	Summary     peek   `json:"summary"`
	Leaf        string `json:"leafUuid"`

	Message    claudeShape `json:"message"`
	Attachment claudeShape `json:"attachment"`
}

// A claudeShape is the outline of a message or an attachment, whatever JSON that is.
type claudeShape struct {
	id, kind string
	isResult bool
}

func (s *claudeShape) UnmarshalJSON(data []byte) error {
	gjson.ParseBytes(data).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "id":
			s.id = strings.Clone(value.Str)
		case "type":
			s.kind = strings.Clone(value.Str)
		case "content":
			s.isResult = value.IsArray() && value.Get("0.type").Str == "tool_result"
		}
		return true
	})
	return nil
}

// A claudeSurvey is what the first reading learns.
type claudeSurvey struct {
	header
	customTitle, aiTitle string
	summaries            [][2]string // the id of the line that each ends with, and its text
	reply                string      // the id of the last reply
	known, sidechain     bool
}

func readClaude(f *file, t *transcript) error {
	s := claudeSurvey{header: header{id: strings.TrimSuffix(filepath.Base(f.path), ".jsonl")}}
	tr, err := survey(f, t, s.place)
	switch {
	case err != nil:
		return err
	case tr.tip == 0 && s.sidechain:
		return subagent
	case !s.known:
		return f.notThisFormat()
	}
	for _, summary := range s.summaries {
		if tr.has(summary[0]) { // a file may hold the summaries of other sessions too
			s.title = summary[1]
		}
	}
	s.title = cmp.Or(s.customTitle, s.aiTitle, s.title)
	if err := t.begin(s.header); err != nil {
		return err
	}
	return replay(f, t, tr, (&claudeReplay{transcript: t}).take)
}

func (s *claudeSurvey) place(tr *tree, at int32, line *claudeOutline) error {
	s.known = s.known || line.Session != "" || line.ID != "" || line.Leaf != "" || line.Type == "file-history-snapshot"
	s.customTitle, s.aiTitle = cmp.Or(line.CustomTitle, s.customTitle), cmp.Or(line.AITitle, s.aiTitle)
	n := node{line: at, parent: tr.find(cmp.Or(line.Parent, line.Compacted)), follows: true}
	isChat := line.Type == "user" || line.Type == "assistant"
	switch {
	case line.Sidechain:
		s.sidechain = true
		return nil
	case line.Type == "summary":
		s.summaries = append(s.summaries, [2]string{line.Leaf, string(line.Summary)})
	case line.Type == "user":
		n.wanted, n.follows = !line.Meta, line.Meta || line.Message.isResult
		n.prompt = !n.follows
	case line.Type == "assistant":
		// The blocks of a reply and the results of its calls branch among themselves.
		n.wanted, n.follows, s.reply = true, line.Message.id != "" && line.Message.id == s.reply, line.Message.id
	case line.Attachment.kind == "queued_command", line.Type == "queue-operation" && line.Operation == "remove":
		n.wanted = true
	}
	if line.ID == "" || line.Subtype == "compact_boundary" && line.Compacted == "" {
		n.parent = tr.last()
	}
	if (line.ID != "" || n.wanted) && tr.add(line.ID, n) && isChat {
		// A resumed session may start with copies of another's lines, so the last id is its own.
		tr.tip, s.id, s.folder = tr.last(), cmp.Or(line.Session, s.id), cmp.Or(s.folder, line.Folder)
	}
	return nil
}

type claudeLine struct {
	Type      string `json:"type"`
	ID        string `json:"uuid"`
	Time      string `json:"timestamp"`
	IsSummary bool   `json:"isCompactSummary"`
	IsError   bool   `json:"isApiErrorMessage"`
	Message   struct {
		ID      string  `json:"id"`
		Model   string  `json:"model"`
		Content content `json:"content"`
		Usage   struct {
			Input      number `json:"input_tokens"`
			Output     number `json:"output_tokens"`
			CacheRead  number `json:"cache_read_input_tokens"`
			CacheWrite number `json:"cache_creation_input_tokens"`
		} `json:"usage"`
	} `json:"message"`
	Details claudeDetails `json:"toolUseResult"`

	// What was typed during a turn is in one of these, or in both.
	Queued     content `json:"content"`
	Attachment struct {
		Prompt content `json:"prompt"`
	} `json:"attachment"`
}

// claudeDetails is what a card needs of a result's details, which may be any JSON.
type claudeDetails struct{ patch, summary string }

func (d *claudeDetails) UnmarshalJSON(data []byte) error {
	var patch strings.Builder
	for _, hunk := range gjson.GetBytes(data, "structuredPatch").Array() {
		fmt.Fprintf(&patch, "@@ -%s,%s +%s,%s @@\n", hunk.Get("oldStart"), hunk.Get("oldLines"), hunk.Get("newStart"), hunk.Get("newLines"))
		for _, line := range hunk.Get("lines").Array() {
			patch.WriteString(line.Str + "\n")
		}
	}
	if lines := gjson.GetBytes(data, "file.numLines"); lines.Exists() {
		d.summary = english.Plural(int(lines.Int()), "line", "")
	}
	d.patch = patch.String()
	return nil
}

// A claudeReplay is the state of the second reading.
type claudeReplay struct {
	*transcript
	replyID string
	// command is a /command that was just run. It is a prompt only if a reply follows.
	command string
	// steering is what has been typed since the last reply began.
	steering []string
	ownShell *row
}

func (c *claudeReplay) take(line *claudeLine) {
	c.seek(cmp.Or(line.ID, line.Time), timeOf(line.Time))
	switch {
	case line.Type == "assistant":
		c.takeReply(line)
	case line.IsSummary:
		c.compact(line.Message.Content.text(), "")
	case line.Type == "user":
		c.takeUser(line)
	default:
		typed := append(line.Queued, line.Attachment.Prompt...)
		if text := claudeTyped(typed.text()); !slices.Contains(c.steering, text) {
			c.steering = append(c.steering, text)
			c.prompt(text, typed.files())
		}
	}
}

func (c *claudeReplay) takeReply(line *claudeLine) {
	m := &line.Message
	if m.ID != c.replyID || m.ID == "" {
		c.endReply()
		c.steering = nil
	}
	if m.Model == "<synthetic>" && !line.IsError {
		return // Claude Code wrote it, to keep the roles in turn
	}
	c.prompt(c.command, nil)
	c.replyID, c.command = m.ID, ""
	if line.IsError {
		c.fail(m.Content.text())
		return
	}
	c.model = m.Model
	for _, b := range m.Content {
		c.think(b.Thinking)
		if c.say(b.Text); b.Type == "tool_use" {
			c.call(b.ID, b.Name, b.Input)
		}
	}
	c.used(usageOf(m.Usage.Input, m.Usage.Output, m.Usage.CacheRead, m.Usage.CacheWrite))
}

func (c *claudeReplay) takeUser(line *claudeLine) {
	var typed content
	for _, b := range line.Message.Content {
		switch text := claudeTyped(b.Text); {
		case b.Type == "tool_result":
			c.answer(b.CallID, claudeResult(b, line.Details))
		case startsWithAny(text, "[Request interrupted by user"):
			c.stop()
		case startsWithAny(text, "<command-name>", "<command-message>"):
			name, _ := inTag(text, "command-name")
			args, _ := inTag(text, "command-args")
			c.command = strings.TrimSpace(name + " " + args)
		case startsWithAny(text, "<local-command-stdout>", "<local-command-stderr>"):
			c.command = ""
		case startsWithAny(text, "<bash-input>"):
			command, _ := inTag(text, "bash-input")
			c.ownShell = c.shell(command)
		case startsWithAny(text, "<bash-stdout>", "<bash-stderr>") && c.ownShell != nil:
			stdout, _ := inTag(text, "bash-stdout")
			stderr, _ := inTag(text, "bash-stderr")
			c.answer(c.ownShell.ToolCallID, result{text: joined(stdout, stderr)})
		case text != "" || b.Text == "":
			b.Text = text
			typed = append(typed, b)
		}
	}
	if len(typed) > 0 {
		c.command = ""
		c.prompt(typed.text(), typed.files())
	}
}

// claudeTyped returns text without the elements that Claude Code puts before it in the user's name.
func claudeTyped(text string) string {
	for startsWithAny(text, "<system-reminder>", "<task-notification>", "<local-command-caveat>", "<ide_", "<user-prompt-submit-hook>") {
		tag, _, _ := strings.Cut(strings.TrimSpace(text)[1:], ">")
		_, rest, closed := strings.Cut(text, "</"+tag+">")
		if !closed {
			break
		}
		if text = strings.TrimSpace(rest); tag == "task-notification" && startsWithAny(text, "Read the output file", "Full transcript available at") {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
	return text
}

func claudeResult(b block, details claudeDetails) result {
	res := result{text: b.Content.text(), files: b.Content.files(), failed: b.IsError, patch: details.patch, summary: details.summary}
	if code, found := strings.CutPrefix(res.text, "Exit code "); found && b.IsError {
		res.exit = exitIn(code)
		res.note, res.text, _ = strings.Cut(res.text, "\n")
	} else if message, found := inTag(res.text, "tool_use_error"); found && b.IsError {
		res.text = message
	}
	res.denied = b.IsError && startsWithAny(res.text, "The user doesn't want to")
	res.stopped = b.IsError && startsWithAny(res.text, "[Request interrupted by user")
	return res
}

package history

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// pi is pi's format: a header, then an entry for each message or change. From version 2 on,
// entries name their parents, and the last one is the tip of the branch in use.
func pi() format {
	return format{
		name: "pi", agent: "pi",
		root: ".pi/agent", rootVariable: "PI_CODING_AGENT_DIR", folders: []string{"sessions"}, endings: []string{".jsonl"},
		newReader: func() reader { return readPi },
	}
}

// A piOutline is what the first reading needs of a line.
type piOutline struct {
	Type      string `json:"type"`
	ID        peek   `json:"id"`
	Parent    string `json:"parentId"`
	Time      peek   `json:"timestamp"`
	Folder    string `json:"cwd"`
	Name      string `json:"name"`
	FirstKept string `json:"firstKeptEntryId"`
	KeptIndex number `json:"firstKeptEntryIndex"`
	Message   struct {
		Role string `json:"role"`
	} `json:"message"`
}

type piLine struct {
	Type    string `json:"type"`
	Time    peek   `json:"timestamp"`
	Summary string `json:"summary"`
	Message struct {
		Role       string  `json:"role"`
		Content    content `json:"content"`
		Model      string  `json:"model"`
		StopReason string  `json:"stopReason"`
		Error      string  `json:"errorMessage"`
		Usage      struct {
			Input      number `json:"input"`
			Output     number `json:"output"`
			CacheRead  number `json:"cacheRead"`
			CacheWrite number `json:"cacheWrite"`
		} `json:"usage"`

		CallID  string         `json:"toolCallId"`
		IsError bool           `json:"isError"`
		Details jsontext.Value `json:"details"`

		Command   string         `json:"command"`
		Output    string         `json:"output"`
		ExitCode  jsontext.Value `json:"exitCode"`
		Cancelled bool           `json:"cancelled"`
	} `json:"message"`
}

// A piSession is the state of both readings.
type piSession struct {
	*transcript
	head header
	// keeps has, for the line of each compaction, the first line that it keeps. kept has those lines.
	keeps map[int]int
	kept  map[int]bool
}

func readPi(f *file, t *transcript) error {
	s := &piSession{transcript: t, keeps: map[int]int{}, kept: map[int]bool{}}
	tr, err := survey(f, t, s.place)
	if err != nil {
		return err
	} else if s.head.id == "" {
		return f.notThisFormat()
	}
	if err := t.begin(s.head); err != nil {
		return err
	}
	return replay(f, t, tr, s.take)
}

func (s *piSession) place(tr *tree, at int32, line *piOutline) error {
	n := node{line: at, parent: tr.find(line.Parent), prompt: line.Message.Role == "user"}
	if line.ID == "" {
		n.parent = tr.last()
	}
	switch line.Type {
	case "session":
		if s.head.id == "" {
			s.head = header{id: string(line.ID), folder: line.Folder, created: timeOf(string(line.Time))}
		}
		return nil
	case "session_info":
		s.head.title = line.Name
	case "message", "branch_summary":
		n.wanted = true
	case "compaction":
		n.wanted = true
		// An index counts the header, as the nodes count the start.
		if first := cmp.Or(int(tr.find(line.FirstKept)), int(line.KeptIndex)); 0 < first && first < len(tr.nodes) {
			kept := &tr.nodes[first]
			kept.wanted, s.keeps[int(at)], s.kept[int(kept.line)] = true, int(kept.line), true
		}
	}
	if tr.add(string(line.ID), n) {
		tr.tip = tr.last()
	}
	return nil
}

func (s *piSession) take(line *piLine) {
	// The time is the key because pi makes up new ids when it upgrades a file.
	s.seek(string(line.Time), timeOf(string(line.Time)))
	if s.kept[s.line] {
		s.mark(strconv.Itoa(s.line))
	}
	switch m := &line.Message; {
	case line.Type == "compaction":
		s.compact(line.Summary, strconv.Itoa(s.keeps[s.line]))
	case line.Type == "branch_summary" && line.Summary != "":
		s.prompt("(A summary of a branch that was left.)\n\n"+line.Summary, nil)
	case m.Role == "user":
		s.prompt(m.Content.text(), m.Content.files())
	case m.Role == "assistant":
		s.takeReply(line)
	case m.Role == "toolResult":
		res := result{text: m.Content.text(), files: m.Content.files(), failed: m.IsError, patch: gjson.GetBytes(m.Details, "patch").Str}
		if output, code, found := strings.Cut(res.text, "Command exited with code "); found && m.IsError && exitIn(code) != nil {
			res.text, res.exit, res.note = strings.TrimRight(output, "\n"), exitIn(code), "Exit code "+code
		}
		s.answer(m.CallID, res)
	case m.Role == "bashExecution":
		s.finishCall(s.shell(m.Command), result{text: m.Output, exit: exitIn(gjson.ParseBytes(m.ExitCode).String()), stopped: m.Cancelled})
	}
}

func (s *piSession) takeReply(line *piLine) {
	m := &line.Message
	s.endReply()
	s.model = m.Model
	for _, b := range m.Content {
		s.think(b.Thinking)
		if s.say(b.Text); b.Type == "toolCall" {
			s.call(b.ID, b.Name, b.Arguments)
		}
	}
	s.used(usageOf(m.Usage.Input, m.Usage.Output, m.Usage.CacheRead, m.Usage.CacheWrite))
	switch m.StopReason {
	case "error":
		s.fail(m.Error)
	case "aborted":
		s.stop()
	}
}

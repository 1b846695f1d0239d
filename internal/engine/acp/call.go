package acp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/builtin"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxOutput is how much of a call's output is kept: its two ends.
	maxOutput  = 64 << 10
	maxArgs    = 1 << 20
	maxRunning = 500
)

// A call is one of the agent's tool calls: all its updates, merged. It has one row for each file
// that it changes, since a card has one diff, and otherwise one row.
type call struct {
	name, title string
	kind        sdk.ToolKind
	status      sdk.ToolCallStatus
	input       json.RawMessage
	// folder is where a command runs, if the agent has said.
	folder string
	// isMCP marks a call of a server's tool that has the kind of a command, as Codex's have.
	isMCP bool
	// isTodo marks a call that stands for a plan, as opencode's do.
	isTodo    bool
	locations []string
	changes   []change
	output    string
	images    []*sdk.ContentBlockImage
	exitCode  *int64

	rows []contract.Message
	// shown is the output that its first open row has.
	shown string
	// since is when it began its work, as far as Berth can tell.
	since time.Time
	// asking counts its open requests for approval.
	asking int
	ended  bool
}

// updateCall merges an update into its call, and shows or stores that. A call that has ended
// takes no more, unless the update says that another begins under the same id.
func (r *run) updateCall(u sdk.ToolCallUpdate, begins bool) *call {
	c := r.calls[u.ToolCallId]
	switch {
	case u.ToolCallId == "" || c != nil && c.ended && !begins:
		return nil
	case len(r.running) > maxRunning:
		r.fault = cmp.Or[error](r.fault, codeFailed.Errorf("%s began over %d calls, and ended none of them.", r.session.label, maxRunning))
		return nil
	case c == nil || c.ended:
		r.saveReply()
		c = &call{status: sdk.ToolCallStatusPending, since: time.Now()}
		r.calls[u.ToolCallId], r.running, r.spoke = c, append(r.running, c), true
	}
	if r.turn.Stopped() != "" && valueOf(u.Status.Ptr()) == sdk.ToolCallStatusFailed { // the rest is what the agent tells its model of the stop
		u = sdk.ToolCallUpdate{Status: u.Status, Meta: u.Meta}
	}
	c.merge(u)
	if changes := changesIn(r.task, valueOf(u.Content.Ptr()), c.status == sdk.ToolCallStatusPending); len(changes) > 0 { // an update without them does not undo them
		c.changes = changes
	}
	if c.status == sdk.ToolCallStatusCompleted || c.status == sdk.ToolCallStatusFailed {
		r.endCall(c, nil)
	} else {
		r.showCall(c)
	}
	return c
}

func (c *call) merge(u sdk.ToolCallUpdate) {
	c.name, c.title = cmp.Or(valueOf(u.Name.Ptr()), c.name), cmp.Or(valueOf(u.Title.Ptr()), c.title)
	c.kind, c.status = cmp.Or(valueOf(u.Kind.Ptr()), c.kind), cmp.Or(valueOf(u.Status.Ptr()), c.status)
	c.isTodo = c.isTodo || c.title == "todowrite"
	if input, _ := u.RawInput.Value(); gjson.ParseBytes(input).IsObject() {
		c.input = input
		c.folder = cmp.Or(c.argument("workdir", "cwd"), c.folder)
	}
	if locations, _ := u.Locations.Value(); len(locations) > 0 {
		c.locations = nil
		for _, location := range locations {
			c.locations = append(c.locations, location.Path)
		}
	}
	// What comes with a command before it runs describes it, and is not its output.
	if content, set := u.Content.Value(); set && (c.kind != sdk.ToolKindExecute || c.status != sdk.ToolCallStatusPending) {
		c.takeContent(content)
	}
	// Codex has a command's output only in _meta, and opencode its exit code only in the raw output.
	meta, raw := valueOf(u.Meta.Ptr()), gjson.ParseBytes(valueOf(u.RawOutput.Ptr()))
	c.isMCP = c.isMCP || meta["is_mcp_tool_call"] != nil
	c.output += gjson.GetBytes(meta["terminal_output_delta"], "data").Str + gjson.GetBytes(meta["terminal_output"], "data").Str
	c.output = clip(cmp.Or(c.output, raw.Str, raw.Get("output").Str, raw.Get("error").Str, raw.Get("error.message").Str, raw.Get("result.content.0.text").Str), maxOutput)
	for _, code := range []gjson.Result{gjson.GetBytes(meta["terminal_exit"], "exit_code"), raw.Get("metadata.exit")} {
		if code.Type == gjson.Number {
			c.exitCode = new(code.Int())
		}
	}
}

// fenced matches text that is one block of Markdown code. A card shows its output as code anyway.
var fenced = regexp.MustCompile("(?s)^`{3,}\\w*\n(.*?)\n?`{3,}\\s*$")

func (c *call) takeContent(content []sdk.ToolCallContent) {
	var texts []string
	c.images = nil
	for _, item := range content {
		if block := valueOf(item.Content).Content; block.Image != nil {
			c.images = append(c.images, block.Image)
		} else if item.Content != nil {
			texts = append(texts, fenced.ReplaceAllString(clip(textOf(gjson.ParseBytes(plainjson.Raw(block))), maxOutput-1<<10), "$1"))
		}
	}
	if len(texts) > 0 {
		c.output = strings.Join(texts, "\n")
	}
}

// clip leaves the middle out of a text of over limit bytes. The result has room to grow, so that
// a stream is not clipped anew for each chunk.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/4]+"\n[… the middle is left out …]\n"+text[len(text)-limit/2:], "")
}

// argument returns the first of these members of the call's input that is text.
func (c *call) argument(names ...string) string {
	for _, name := range names {
		if text := gjson.GetBytes(c.input, name).Str; text != "" {
			return text
		}
	}
	return ""
}

// command returns the shell command in the call's input, or "". Codex calls those that only look reads and searches.
func (c *call) command() string {
	if c.kind != sdk.ToolKindExecute && c.kind != sdk.ToolKindRead && c.kind != sdk.ToolKindSearch {
		return ""
	}
	var words []string
	if json.Unmarshal([]byte(gjson.GetBytes(c.input, "command").Raw), &words) == nil {
		return shellquote.Join(words...)
	}
	return c.argument("command", "cmd")
}

// paths returns each file that the call names in any way, once. Those with a diff come first, in order.
func (c *call) paths(task tools.Task) (paths []string) {
	for _, change := range c.changes {
		paths = append(paths, change.path)
	}
	for _, path := range append(slices.Clip(c.locations), c.argument("file_path", "filePath", "filepath", "path")) {
		if path == "" {
			continue
		}
		if name := nameOf(task, path); !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// A likeness is the built-in tool that a call is like. Rules, grants and cards know it by that.
type likeness struct {
	tool   string
	effect tools.Effect
	card   contract.CardKind
}

func (c *call) likeness() likeness {
	switch {
	case c.isMCP:
		return likeness{tool: brief("mcp__" + c.argument("server") + "__" + c.argument("tool"))}
	case c.command() != "" || c.kind == sdk.ToolKindExecute:
		return likeness{contract.ToolBash, tools.Exec, contract.CardCommand}
	case c.kind == sdk.ToolKindEdit || len(c.changes) > 0:
		return likeness{contract.ToolEdit, tools.Write, contract.CardEdit}
	case c.kind == sdk.ToolKindDelete:
		return likeness{"Delete", tools.Write, contract.CardEdit}
	case c.kind == sdk.ToolKindMove:
		return likeness{"Move", tools.Write, contract.CardEdit}
	case c.kind == sdk.ToolKindRead:
		return likeness{contract.ToolRead, tools.Read, contract.CardRead}
	case c.kind == sdk.ToolKindSearch:
		return likeness{"Search", tools.Read, contract.CardSearch}
	case c.kind == sdk.ToolKindFetch:
		return likeness{"WebFetch", tools.Remote, contract.CardFetch}
	case c.isTodo:
		return likeness{tool: builtin.TodoName, card: contract.CardTodo}
	}
	return likeness{tool: fmt.Sprintf("%.64s", brief(cmp.Or(c.name, c.title, "Tool")))}
}

// subject returns what heads the card of the call's ith row.
func (c *call) subject(task tools.Task, i int) string {
	like, subject := c.likeness(), c.command()
	if paths := c.paths(task); i < len(paths) && (like.card == contract.CardEdit || like.card == contract.CardRead) {
		subject = paths[i]
	}
	if subject = cmp.Or(subject, c.argument("url", "pattern"), c.title); subject == like.tool {
		return ""
	}
	return clip(subject, maxOutput)
}

// row returns the call's ith row as it is now, with no result.
func (r *run) row(c *call, i int) contract.Message {
	for len(c.rows) <= i {
		c.rows = append(c.rows, r.turn.NewCall("", nil))
	}
	row := c.rows[i]
	if row.ToolName = c.likeness().tool; len(c.input) <= maxArgs && i == 0 {
		row.ToolArgs = c.input
	}
	return row
}

// rowCount never falls, so that no row is left open.
func (c *call) rowCount() int { return max(1, len(c.rows), len(c.changes)) }

// showCall opens the call's rows, or opens them afresh. Output that has only grown is streamed.
func (r *run) showCall(c *call) {
	for i := range c.rowCount() {
		row, head := r.row(c, i), contract.CardHead{Kind: c.likeness().card, Subject: c.subject(r.task, i)}
		if c.asking == 0 {
			head.Since = contract.TimeOf(c.since)
		}
		tools.Begin(&row, head)
		same := row.ToolName == c.rows[i].ToolName && slices.Equal(row.ToolResult, c.rows[i].ToolResult)
		c.rows[i] = row
		if more, grown := strings.CutPrefix(c.output, c.shown); i == 0 && same && grown {
			r.turn.Text(row.ID, more)
		} else if i == 0 || !same {
			if i == 0 {
				row.Content = c.output
			}
			r.turn.Open(row)
		}
	}
	c.shown = c.output
}

// endCall stores a call's rows. Err is nil if the agent has said how the call ended.
func (r *run) endCall(c *call, err error) {
	unsure := r.session.hidesExit && c.kind == sdk.ToolKindExecute && c.status == sdk.ToolCallStatusCompleted && c.exitCode == nil
	failed := c.status == sdk.ToolCallStatusFailed || valueOf(c.exitCode) != 0
	for i := range c.rowCount() {
		outcome := tools.Outcome{Kind: c.likeness().card, Subject: c.subject(r.task, i), Err: err, Duration: time.Since(c.since)}
		if outcome.Failed = failed; i == 0 {
			outcome.Text, outcome.Stored = c.output, r.storeImages(c.images)
		}
		if outcome.Unsure = unsure; unsure {
			outcome.Summary, outcome.Note = "exit status unknown", "Its exit status is unknown."
		}
		var list builtin.TodoList
		if outcome.Kind == contract.CardTodo && outcome.Code() == "" && json.Unmarshal(c.input, &list) == nil {
			outcome.Subject, outcome.Result = list.Show()
		}
		if c.exitCode != nil {
			outcome.Details = struct {
				ExitCode int64 `json:"exitCode"`
			}{*c.exitCode}
		}
		if i < len(c.changes) {
			if outcome.Proposed = c.changes[i].diff; err == nil && !failed {
				outcome.Text, outcome.Summary = "", fmt.Sprintf("+%d -%d", outcome.Proposed.Additions, outcome.Proposed.Deletions)
			}
		}
		row := r.row(c, i)
		outcome.Record(&row)
		if stopped := r.turn.Stopped(); stopped != "" && row.IsError {
			outcome.Err = tools.Aborted()
			outcome.Record(&row)
			row.Status, row.ToolStatus = stopped, stopped
		}
		r.save(row)
	}
	*c = call{ended: true}
	r.running = slices.DeleteFunc(r.running, func(other *call) bool { return other == c })
}

// storeImages leaves out those that cannot be read or stored.
func (r *run) storeImages(images []*sdk.ContentBlockImage) (stored []contract.Attachment) {
	for _, image := range images {
		data, _ := base64.StdEncoding.DecodeString(image.Data)
		if put, err := r.Tools.Attachments.Put(r.ctx, contract.File{Name: "image", Data: data}); err == nil && put.Attachment.Kind == contract.AttachedImage {
			stored = append(stored, put.Attachment)
		}
	}
	return stored
}

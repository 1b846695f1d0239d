package history

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// A row waits for a later line, such as a call for its result, until this much has come after it.
const (
	maxWaitingRows  = 256
	maxWaitingBytes = 8 << 20
)

// A header is what a format knows of a session before its first message. Only the id is required.
type header struct {
	id, folder, title string
	created           contract.Time
	archived          bool
}

// A row is a message on its way to the store.
type row struct {
	contract.Message
	index int
	at    contract.Time
	// compaction, if not nil, stands for the transcript up to this row.
	compaction *contract.Compaction
	// unanswered marks a call that has no result yet.
	unanswered bool
	// open marks a row at the file's end that lines which are yet to be written may change.
	open bool
}

// size is about how many bytes the row takes. What a later line does to a row never makes it smaller.
func (r *row) size() int {
	size := 256 + len(r.Content) + len(r.Thinking) + len(r.ToolArgs) + len(r.ToolResult) + len(r.Error)
	if r.Status == contract.MessageAborted {
		size++
	}
	if r.compaction != nil {
		size += len(r.compaction.Summary)
	}
	return size
}

// A transcript turns what a format reads into rows. The same lines always give the same rows.
type transcript struct {
	header
	out   *writer
	skips skips
	err   error // the first failure to store a file

	// Where the format is: the line's number, an id that it keeps as the file grows, and its time.
	line int
	key  string
	at   contract.Time
	// model is the one that writes the replies.
	model string

	count   int
	waiting []*row
	reply   *row // nil until the current reply has something in it
	// marks has the id of the first row after each mark, and marking the marks that wait for one.
	marks   map[string]string
	marking []string
}

// begin names the session. Its error may be a reason to leave it out.
func (t *transcript) begin(h header) error {
	t.header, t.at, t.marks = h, cmp.Or(h.created, contract.TimeOf(t.out.file.modified)), map[string]string{}
	return t.out.begin(h)
}

// seek says which line comes next. A line with no time has that of the last.
func (t *transcript) seek(key string, at contract.Time) {
	if t.key = key; at > 0 {
		t.at = at
	}
}

func (t *transcript) skip(why reason) {
	where := t.out.file.path
	if t.line > 0 {
		where = fmt.Sprintf("%s:%d", where, t.line)
	}
	t.skips.add(why, where)
}

func (t *transcript) add(m contract.Message) *row {
	m.ID, m.CreatedAt = fmt.Sprintf("%08x-%d", crc32.ChecksumIEEE([]byte(t.key)), t.count), t.at.String()
	r := &row{Message: m, index: t.count, at: t.at}
	t.waiting, t.count = append(t.waiting, r), t.count+1
	for _, name := range t.marking {
		t.marks[name] = r.ID
	}
	t.marking = nil
	return r
}

// prompt adds what the user sent, unless that is nothing.
func (t *transcript) prompt(text string, files []attached) {
	if stored := t.attach(files); strings.TrimSpace(text) != "" || len(stored) > 0 {
		t.endReply()
		t.add(contract.Message{Role: contract.RoleUser, Content: text, Attachments: stored, Status: contract.MessageComplete})
	}
}

// endReply makes what the model says next a reply of its own.
func (t *transcript) endReply() { t.reply = nil }

func (t *transcript) currentReply() *row {
	if t.reply == nil {
		t.reply = t.add(contract.Message{Role: contract.RoleAssistant, ModelID: t.model, Status: contract.MessageComplete})
	}
	return t.reply
}

func (t *transcript) say(text string) {
	if strings.TrimSpace(text) != "" {
		r := t.currentReply()
		r.Content = joined(r.Content, text)
	}
}

func (t *transcript) think(text string) {
	if strings.TrimSpace(text) != "" {
		r := t.currentReply()
		r.Thinking = joined(r.Thinking, text)
	}
}

// used gives the current reply its count of tokens.
func (t *transcript) used(usage *contract.Usage) {
	if t.reply != nil && usage != nil {
		t.reply.Usage = usage
	}
}

// fail ends the current reply with an error.
func (t *transcript) fail(message string) {
	r := t.currentReply()
	r.Status, r.IsError = contract.MessageError, true
	r.Error = plainjson.Raw(contract.Failure{Code: "IMPORTED", Message: cmp.Or(message, "The reply failed.")})
	t.endReply()
}

// stop says that the user cut the current reply short. One that went on to calls was complete.
func (t *transcript) stop() {
	if t.reply != nil && t.reply.index == t.count-1 {
		t.reply.Status = contract.MessageAborted
	}
	t.endReply()
}

// call adds a tool call to the current reply. Until it is answered, it stands as interrupted.
func (t *transcript) call(id, name string, args jsontext.Value) *row {
	t.currentReply()
	return t.addCall(id, name, args)
}

func (t *transcript) addCall(id, name string, args jsontext.Value) *row {
	r := t.add(contract.Message{
		Role: contract.RoleTool, ToolName: cmp.Or(name, "tool"), ToolArgs: asObject(args),
		Status: contract.MessageInterrupted, ToolStatus: contract.MessageInterrupted,
	})
	r.ToolCallID, r.unanswered = cmp.Or(id, r.ID), true
	tools.Begin(&r.Message, headOf(&r.Message, t.folder))
	return r
}

// asObject returns arguments as a well-formed JSON object. Anything else becomes its member "input".
func asObject(args jsontext.Value) []byte {
	if kind := args.Kind(); kind == 0 || kind == 'n' || args.Format(tolerant()) != nil {
		return []byte("{}")
	} else if kind != '{' {
		return slices.Concat([]byte(`{"input":`), args, []byte("}"))
	}
	return args
}

// answer gives the latest unanswered call with an id its result.
func (t *transcript) answer(id string, res result) {
	for _, r := range slices.Backward(t.waiting) {
		if r.unanswered && r.ToolCallID == id {
			t.finishCall(r, res)
			return
		}
	}
	t.skip(strayResult)
}

func (t *transcript) finishCall(r *row, res result) {
	outcome := outcomeOf(&r.Message, t.folder, res)
	outcome.Stored = t.attach(res.files)
	outcome.Stored = slices.DeleteFunc(outcome.Stored, func(a contract.Attachment) bool { return a.Kind != contract.AttachedImage })
	outcome.Record(&r.Message)
	// No format says how much of the time between call and result was spent on an approval.
	r.ToolCompletedAt, r.ToolDurationMs, r.at, r.unanswered = t.at.String(), nil, max(r.at, t.at), false
}

// shell adds a command that the user ran, and returns it for [transcript.finishCall].
func (t *transcript) shell(command string) *row {
	t.endReply()
	r := t.addCall("", contract.ToolBash, jsontext.Value(plainjson.Raw(struct {
		Command string `json:"command"`
	}{command})))
	r.AgentName = contract.ShellAgent
	return r
}

// mark gives a name to the next row, for [transcript.compact].
func (t *transcript) mark(name string) { t.marking = append(t.marking, name) }

// compact has a summary stand for the rows so far, but for those from a mark on.
func (t *transcript) compact(summary, keepFrom string) {
	if t.endReply(); len(t.waiting) == 0 {
		t.prompt(summary, nil) // it is all that there is of the conversation before it
	} else if last := t.waiting[len(t.waiting)-1]; strings.TrimSpace(summary) != "" {
		last.compaction = &contract.Compaction{
			ID: "after-" + last.ID, Summary: summary, ThroughMessageID: last.ID, FirstKeptMessageID: t.marks[keepFrom], CreatedAt: t.at.String(),
		}
	}
}

func (t *transcript) attach(files []attached) (stored []contract.Attachment) {
	for _, f := range files {
		data, err := base64.StdEncoding.DecodeString(f.data[strings.IndexByte(f.data, ',')+1:])
		if err != nil || len(data) == 0 || len(data) > contract.MaxAttachment {
			t.skip(lostImage)
			continue
		}
		put, err := t.out.attachments.Put(t.out.ctx, contract.File{Name: strings.TrimPrefix(f.name, "input_"), Data: data})
		stored, t.err = append(stored, put.Attachment), cmp.Or(t.err, err)
	}
	return stored
}

// release hands on the rows that no later line can change. The last always waits, for a compaction.
func (t *transcript) release() error {
	size := 0
	for _, r := range t.waiting {
		size += r.size()
	}
	for t.err == nil && len(t.waiting) > 1 {
		r := t.waiting[0]
		if (r.unanswered || r == t.reply) && len(t.waiting) <= maxWaitingRows && size <= maxWaitingBytes {
			break
		} else if r == t.reply {
			t.endReply()
		}
		size -= r.size()
		t.waiting[0], t.waiting = nil, t.waiting[1:]
		t.err = t.out.take(r)
	}
	return t.err
}

// end hands on the remaining rows.
func (t *transcript) end() error {
	err := t.release()
	for _, r := range t.waiting {
		if r.open = true; err == nil {
			err = t.out.take(r)
		}
	}
	return err
}

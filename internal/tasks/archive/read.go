package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/pkg/contract"
)

const (
	// maxLine leaves room for the escapes of the largest message that can be stored.
	maxLine = 2 * contract.MaxFrame
	// maxProblems is how many are reported before reading stops.
	maxProblems = 20
)

// A Sink keeps what [Read] finds. An error of the kind INVALID_PARAMS or TOO_LARGE is a
// problem of the file's, and costs one task. Any other ends the reading.
type Sink interface {
	// Check is asked first, so that a fault in a summary is named by its own line.
	Check(Summary) error
	File(data []byte) error
	Task(*Task) error
}

// Read passes each whole and sound task in r to sink, after its files. It returns a problem
// for each task that it had to leave out, which names the line at fault.
func Read(r io.Reader, sink Sink) (problems []string, err error) { return read(r, sink, upgrades()) }

func read(r io.Reader, sink Sink, upgrades []upgrade) (problems []string, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	lines.Split(splitLinesOnce())
	p := parser{sink: sink, upgrades: upgrades}
	for !p.stopped && lines.Scan() {
		p.line++
		// Files that were joined have a byte order mark at each joint.
		if text := bytes.Trim(lines.Bytes(), "\ufeff \t\r"); len(text) > 0 {
			if err := p.take(text); err != nil {
				return p.problems, err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		p.line++
		p.stop("it is over the limit of %d MiB", maxLine>>20)
	case err != nil:
		return p.problems, err
	case p.task != nil:
		p.refuse("the file is cut short: it ends before the task does")
	case p.format == 0 && !p.stopped:
		p.problems = []string{"the file is empty"}
	}
	return p.problems, nil
}

// splitLinesOnce is [bufio.ScanLines], but looks at each byte once. The decoder delivers 4 KiB at
// a time, and searching a long line from its start after each would take quadratic time.
func splitLinesOnce() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

type parser struct {
	sink     Sink
	problems []string
	line     int
	upgrades []upgrade
	format   int // that the last header gave, or 0 before the first
	stopped  bool
	skipping bool // over the rest of a task that has a problem

	task      *Task
	taskLine  int
	ids       map[string]bool // of the transcript
	branchIDs map[string]bool // of the last revision
	revisions map[string]int  // how many each prompt has
}

// refuse reports a problem, and leaves out the task that it is in.
func (p *parser) refuse(format string, args ...any) {
	problem := fmt.Sprintf("line %d: %.300s", p.line, fmt.Sprintf(format, args...))
	if p.task != nil {
		problem += fmt.Sprintf(" (task %.60q, from line %d, was left out)", p.task.Title, p.taskLine)
	}
	p.problems, p.task, p.skipping = append(p.problems, problem), nil, true
	if len(p.problems) == maxProblems {
		p.problems, p.stopped = append(p.problems, "too many problems: the rest of the file was not read"), true
	}
}

func (p *parser) stop(format string, args ...any) {
	p.refuse(format, args...)
	p.stopped = true
}

func (p *parser) take(text []byte) error {
	l, err := decode(p.upgraded(text))
	switch {
	case l.Format > p.newestFormat():
		p.stop("the export has format %d, and this berth reads only up to %d: upgrade berth", l.Format, p.newestFormat())
	case p.format == 0 && (err != nil || l.Format == 0):
		p.stop("%s", notAnExport(text))
	case err != nil && p.skipping:
	case err != nil:
		p.refuse("%v", err)
	case l.Format > 0:
		p.format = l.Format
	case l.Task != nil:
		if p.task != nil {
			p.refuse(`a task starts here, and the one before has no "end" line`)
		}
		p.task, p.taskLine, p.skipping = &Task{Summary: *l.Task}, p.line, false
		p.ids, p.revisions = map[string]bool{}, map[string]int{}
		if err := p.sink.Check(*l.Task); err != nil {
			p.refuse("%v", err)
		}
	case p.skipping:
		p.skipping = l.End == ""
	case p.task == nil:
		p.refuse(`it belongs to no task: a "task" line must come first`)
	default:
		err := p.add(l)
		if code := contract.CodeOf(err); code != contract.CodeInvalidParams && code != contract.CodeTooLarge {
			return err
		}
		p.refuse("%v", err)
		p.skipping = l.End == ""
	}
	return nil
}

func invalid(format string, args ...any) error {
	return contract.CodeInvalidParams.Errorf(format, args...)
}

// add takes a line of the open task.
func (p *parser) add(l line) error {
	switch t := p.task; {
	case l.Message != nil:
		return addMessage(&t.Messages, p.ids, l.Message)
	case l.Revision != nil:
		root := l.Revision.RootUserID
		if p.revisions[root]++; l.Revision.RevisionIndex != p.revisions[root] {
			return invalid("revisionIndex is %d, and this prompt's next is %d", l.Revision.RevisionIndex, p.revisions[root])
		}
		t.Revisions, p.branchIDs = append(t.Revisions, *l.Revision), map[string]bool{}
	case l.RevisionMessage != nil:
		if len(t.Revisions) == 0 {
			return invalid(`it belongs to no revision: a "revision" line must come first`)
		}
		return addMessage(&t.Revisions[len(t.Revisions)-1].Messages, p.branchIDs, l.RevisionMessage)
	case l.Compaction != nil:
		t.Compactions = append(t.Compactions, *l.Compaction)
	case l.Queued != nil:
		return addMessage(&t.Queue, map[string]bool{}, l.Queued)
	case l.Draft != nil:
		if !t.Draft.IsEmpty() {
			return invalid("the task has a draft already")
		}
		t.Draft = *l.Draft
	case l.File != nil:
		if len(l.File.Data) > contract.MaxAttachment {
			return invalid("the file is over %d MiB, the limit for an attachment", contract.MaxAttachment>>20)
		}
		if l.File.Ref != fmt.Sprintf("sha256-%x", sha256.Sum256(l.File.Data)) {
			return invalid("the file's data has changed: it does not match its ref")
		}
		return p.sink.File(l.File.Data)
	case l.End != t.ID:
		return invalid(`"end" is %.80q, and the task's id is %.80q`, l.End, t.ID)
	default:
		if err := p.sink.Task(t); err != nil {
			return err
		}
		p.task = nil
	}
	return nil
}

func addMessage(list *[]contract.Message, ids map[string]bool, m *contract.Message) error {
	switch {
	case strings.TrimSpace(m.ID) == "":
		return invalid("the message has no id")
	case m.Cut:
		return invalid("the message was cut for display, and is not whole")
	case ids[m.ID]:
		return invalid("an earlier message has the id %.80q too", m.ID)
	}
	*list, ids[m.ID] = append(*list, *m), true
	return nil
}

// decode refuses a member that it does not know, which an import would otherwise lose.
func decode(text []byte) (l line, err error) {
	if !utf8.Valid(text) {
		return l, errors.New("it is not UTF-8: save the file as UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.DisallowUnknownFields()
	if err := d.Decode(&l); err != nil {
		return l, explain(err)
	}
	if d.InputOffset() < int64(len(text)) {
		return l, errors.New("something follows the JSON object: give each a line of its own")
	}
	members := 0
	for _, value := range reflect.ValueOf(l).Fields() {
		if !value.IsZero() {
			members++
		}
	}
	if members != 1 || l.Format < 0 {
		return l, errors.New(`a line must have exactly one member, such as "task" or "message"`)
	}
	return l, nil
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short, or broken over several lines")
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON at byte %d: %w", e.Offset, e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return fmt.Errorf("%s cannot be a JSON %s", e.Field, e.Value)
	} else if ok {
		return errors.New("it is not a JSON object")
	}
	reason := strings.TrimPrefix(err.Error(), "json: ")
	if strings.HasPrefix(reason, "unknown field") {
		reason += ": correct it, or if a newer berth wrote it, upgrade this one"
	}
	return errors.New(reason)
}

// notAnExport says what a file is instead, given its first line.
func notAnExport(first []byte) string {
	switch {
	case bytes.HasPrefix(first, []byte("\x1f\x8b")):
		return "the file is compressed: if it is a backup, use berth restore; if an export, unpack it first"
	case slices.Contains(first, 0):
		return "the file is not UTF-8, nor UTF-16 with a byte order mark: save it as UTF-8"
	case bytes.HasPrefix(first, []byte("# ")):
		return "Markdown cannot be imported: export with --format jsonl"
	case string(first) == "{":
		return "each JSON object must be on one line: jq -c . puts them back"
	}
	return fmt.Sprintf(`the file is not a Berth export, whose first line is {"berthExport":%d}; for another agent's session, name the agent with --from`, format)
}

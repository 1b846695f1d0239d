package changes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

const (
	commandName = "changes"
	// A list whose diffs have more lines or bytes than these has only counts, and opens a file at a time.
	maxListLines, maxListBytes = 400, 128 << 10
	// A file whose diff has more than these is not drawn.
	maxFileLines, maxFileBytes = 10_000, 1 << 20
	maxListed                  = 2000
)

// The buttons, and the dialogs that they open.
const (
	doRevert, doComment, doSend, doTurns = "revert", "comment", "send", "turns"
	doDiscard                            = "discard"
)

// A view is a dialog of diffs: those of the task or of a turn, and of all files or of one.
type view struct {
	Turn string `json:"turn,omitzero"`
	Path string `json:"path,omitzero"`
}

// A place is a dialog's id: a view, and the question that is open above it, if any.
type place struct {
	view
	Ask string `json:"ask,omitzero"`
	// Item and Hunk say what is to be reverted.
	Item string `json:"item,omitzero"`
	Hunk int    `json:"hunk,omitzero"`
	// Line is what is being commented on. The file may change meanwhile.
	Line line `json:"line,omitzero"`
}

func (p place) id() string {
	id, _ := json.Marshal(p) // it holds only text and numbers
	return string(id)
}

// id stands for exactly this diff, so that nothing is reverted unseen.
func (f *file) id() string {
	sum := sha256.Sum256(fmt.Append(nil, f.from, f.before.Version, f.after.Version))
	return fmt.Sprintf("%x %s", sum[:8], f.path)
}

// Command returns /changes.
func (s *Service) Command() commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: commandName, Argument: "[turn]", Help: "Review what this task has changed", NeedsTask: true},
		Run:         s.run,
	}
}

func (s *Service) run(ctx context.Context, call commands.Call) (contract.Outcome, error) {
	t, err := s.task(call.SessionID)
	if err != nil {
		return contract.Outcome{}, err
	} else if t.WorkingFolder() == "" {
		return contract.Outcome{}, contract.CodeConflict.Errorf("this task has no project, so its files are not followed")
	}
	var at place
	if call.Dialog == "" {
		at.Turn, err = t.turnNamed(call.Argument)
	} else if json.Unmarshal([]byte(call.Dialog), &at) != nil {
		err = contract.CodeInvalidParams.Errorf("that is not a dialog of /changes")
	}
	if err != nil {
		return contract.Outcome{}, err
	}
	switch {
	case at.Ask == doRevert:
		err = t.revert(at)
	case at.Ask == doComment:
		err = t.saveComment(comment{at.Line, strings.TrimSpace(call.Values["text"])})
	case at.Ask == doSend && call.Button == doDiscard:
		_, err = t.takeComments()
	case at.Ask == doSend:
		comments, err := t.takeComments()
		return contract.Outcome{Prompt: promptOf(comments)}, err
	case at.Ask == doTurns:
		at.view = view{Turn: strings.TrimPrefix(call.Item, "#")}
	case call.Button != "":
		question, err := t.ask(at.view, call.DialogAnswer)
		return contract.Outcome{Dialog: question}, err
	case call.Item != "":
		_, at.Path, _ = strings.Cut(call.Item, " ")
	}
	if err != nil {
		return contract.Outcome{}, err
	}
	if t, err = s.task(t.ID); err != nil {
		return contract.Outcome{}, err
	}
	dialog, err := t.draw(ctx, at.view)
	return contract.Outcome{Dialog: dialog}, err
}

// turnNamed returns the turn that follows /changes: a number, "last" or nothing.
func (t task) turnNamed(argument string) (string, error) {
	turns := t.turns()
	n, _ := strconv.Atoi(argument)
	if argument == "" || len(turns) == 0 {
		return "", nil
	} else if strings.EqualFold(argument, "last") {
		n = len(turns)
	}
	if n < 1 || n > len(turns) {
		return "", contract.CodeInvalidParams.Errorf(`files were changed in %s: give its number, "last", or nothing for all`, english.Plural(len(turns), "turn", ""))
	}
	return turns[n-1], nil
}

func (t task) draw(ctx context.Context, v view) (*contract.Dialog, error) {
	files, err := t.files(v.Turn)
	if err != nil {
		return nil, err
	}
	comments, err := t.comments()
	if err != nil {
		return nil, err
	}
	work := count(files)
	branch, noGit := t.branch(ctx, rpc.PeerOf(ctx).Env)
	if work.Branch = branch; v.Turn == "" {
		_ = t.show(work) // the heading can wait, as on a full disk
	}
	d := &contract.Dialog{
		Kind: contract.DialogDiffs, ID: place{view: v}.id(), Title: "Changes", Live: true, Empty: "No changes are recorded.",
		HunkButtons: []contract.Button{{ID: doRevert, Label: "Revert hunk", Key: "r"}},
		LineButton:  &contract.Button{ID: doComment, Label: "Comment", Key: "c"},
	}
	turns := t.turns()
	if v.Turn != "" {
		d.Title = fmt.Sprintf("Changes in turn %d: %s", slices.Index(turns, v.Turn)+1, t.describeTurn(v.Turn))
	}
	maxLines, maxBytes := maxListLines, maxListBytes
	if v.Path != "" {
		files = slices.DeleteFunc(files, func(f *file) bool { return f.path != v.Path })
		d.Empty, maxLines, maxBytes = "This file has no changes now.", maxFileLines, maxFileBytes
	} else {
		d.Text = strings.TrimSpace(summarise(work) + " " + t.missed(noGit))
	}
	for _, f := range files {
		lines, bytes := f.size()
		maxLines, maxBytes = maxLines-lines, maxBytes-bytes
	}
	fits := maxLines >= 0 && maxBytes >= 0
	for _, f := range files[:min(len(files), maxListed)] {
		item := f.item(fits, comments)
		item.Diff.Truncated = !fits && v.Path != ""
		d.Items = append(d.Items, item)
	}
	if more := len(files) - maxListed; more > 0 {
		d.Items = append(d.Items, contract.Item{Label: fmt.Sprintf("And %d more, which berth diff prints.", more)})
	}
	if len(comments) > 0 {
		d.Buttons = append(d.Buttons, contract.Button{ID: doSend, Label: "Send " + english.Plural(len(comments), "comment", "") + "…", Key: "s"})
	}
	if len(turns) > 1 && v.Path == "" {
		d.Buttons = append(d.Buttons, contract.Button{ID: doTurns, Label: "Choose a turn…", Key: "t"})
	}
	return d, nil
}

func summarise(w contract.Work) string {
	switch {
	case w.Files == 0:
		return ""
	case w.Branch != "":
		return fmt.Sprintf("%s (%s).", counts(w), w.Branch)
	}
	return counts(w) + "."
}

func (f *file) item(withHunks bool, comments []comment) contract.Item {
	item := contract.Item{
		ID: f.id(), Label: f.path,
		Diff:    &contract.Diff{Additions: f.additions, Deletions: f.deletions, Binary: f.binary(), Hunks: []contract.Hunk{}},
		Buttons: []contract.Button{{ID: doRevert, Label: "Revert file", Key: "r"}},
	}
	var states []string
	state := func(is bool, text string) {
		if is {
			states = append(states, text)
		}
	}
	if f.from != f.path {
		item.Detail = "from " + f.from
	}
	state(!f.before.Exists(), "new")
	state(!f.after.Exists(), "deleted")
	state(f.from != f.path, "renamed")
	state(f.before.Exists() && f.after.Exists() && !f.lost() && f.before.GitMode() != f.after.GitMode(), "mode "+f.after.GitMode())
	state(f.lost(), "no copy was kept")
	state(f.inherited(), "not from this task's turns")
	state(f.shared && !f.inherited(), "also changed by someone else")
	comments = slices.DeleteFunc(slices.Clone(comments), func(c comment) bool { return c.Path != f.path })
	state(len(comments) > 0, english.Plural(len(comments), "comment", ""))
	if item.State = strings.Join(states, ", "); f.shared || f.lost() {
		item.Tone = contract.ToneWarning
	}
	if f.before.Lost {
		item.Buttons = nil
	}
	if withHunks {
		for _, h := range f.hunks {
			item.Diff.Hunks = append(item.Diff.Hunks, h.shown())
		}
		item.Comments = placeComments(comments, item.Diff.Hunks)
	}
	return item
}

// describeTurn returns the start of the prompt or the command that began a turn.
func (t task) describeTurn(id string) string {
	m, found, _ := t.Sessions.Message(t.ID, id)
	switch {
	case !found:
		return "a prompt that is no longer shown"
	case m.AgentName == contract.ShellAgent:
		m.Content = "!" + m.Card().Subject
	case m.Role != contract.RoleUser:
		return "a retry"
	}
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(cmp.Or(m.Content, "attached files")), " "))
}

var errMoved = errors.New("the file has changed since it was drawn: look again")

// find returns the file that an item stood for, if it is still as it was then and has such a hunk.
func (t task) find(v view, item string, hunk int) (*file, error) {
	files, err := t.files(v.Turn)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(files, func(f *file) bool { return f.id() == item })
	if i < 0 || hunk < 0 || hunk > len(files[i].hunks) {
		t.Commands.DialogChanged(commandName, t.ID)
		return nil, errMoved
	}
	return files[i], nil
}

// ask returns the dialog that a button of a view opens.
func (t task) ask(v view, a contract.DialogAnswer) (*contract.Dialog, error) {
	at := place{view: v, Ask: a.Button}
	switch a.Button {
	case doSend:
		return t.askToSend(at)
	case doTurns:
		return t.askWhichTurn(at), nil
	}
	f, err := t.find(v, a.Item, a.Hunk)
	if err != nil {
		return nil, err
	} else if a.Button == doComment {
		return t.askForComment(at, f, a.Hunk, a.Line)
	}
	at.Ask, at.Item, at.Hunk = doRevert, a.Item, a.Hunk
	return t.askToRevert(at, f), nil
}

func (t task) askWhichTurn(at place) *contract.Dialog {
	d := &contract.Dialog{Kind: contract.DialogList, ID: at.id(), Title: "Show the changes of", Search: "Find a turn"}
	d.Items = []contract.Item{{ID: "#", Label: "The whole task", Current: at.Turn == ""}}
	for i, turn := range slices.Backward(t.turns()) {
		paths := map[string]bool{}
		for _, c := range t.history {
			if c.Turn == turn {
				paths[c.Path] = true
			}
		}
		d.Items = append(d.Items, contract.Item{
			ID: "#" + turn, Label: fmt.Sprint("Turn ", i+1), Detail: t.describeTurn(turn), State: english.Plural(len(paths), "path", ""), Current: at.Turn == turn,
		})
	}
	return d
}

// counts returns words such as "3 files, +10 −2".
func counts(w contract.Work) string {
	return fmt.Sprintf("%s, +%d −%d", w.ChangedFiles(), w.Additions, w.Deletions)
}

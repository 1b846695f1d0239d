package changes

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// Comments are stored until they are sent, so that they outlast the dialog and the host.
const commentTable storage.SessionTable[comment] = "changeComments"

const maxComment = 16 << 10

// A line is what a comment is about.
type line struct {
	Path string `json:"path"`
	// Number counts in the old file if the line was deleted, and otherwise in the new.
	Number  int  `json:"number"`
	Deleted bool `json:"deleted,omitzero"`
	// Code is the start of the line.
	Code string `json:"code"`
}

type comment struct {
	line
	Text string `json:"text"`
}

func lineOf(path string, number int, l contract.DiffLine) line {
	return line{path, number, l.Type == contract.LineDeleted, fmt.Sprintf("%.200s", l.Text)}
}

// key sorts lines by file and number.
func (l line) key() string { return fmt.Sprintf("%s\n%09d %v %s", l.Path, l.Number, l.Deleted, l.Code) }

func (t task) comments() ([]comment, error) {
	return storage.Read(t.Store, func(tx *storage.Tx) ([]comment, error) { return commentTable.List(tx, t.ID, "") })
}

// saveComment stores a comment. With no text, it removes the line's.
func (t task) saveComment(c comment) error {
	if len(c.Text) > maxComment {
		return contract.CodeTooLarge.Errorf("a comment takes at most %d KiB: send the rest as a prompt", maxComment>>10)
	}
	defer t.Commands.DialogChanged(commandName, t.ID)
	return t.Store.Update(func(tx *storage.Tx) error {
		if c.Text == "" {
			return commentTable.Delete(tx, t.ID, c.key())
		}
		return commentTable.Put(tx, t.ID, c.key(), c)
	})
}

var errNoComments = errors.New("there are no comments: another window has sent or discarded them")

// takeComments removes the comments, and returns them.
func (t task) takeComments() ([]comment, error) {
	defer t.Commands.DialogChanged(commandName, t.ID)
	return storage.Write(t.Store, func(tx *storage.Tx) ([]comment, error) {
		all, err := commentTable.List(tx, t.ID, "")
		if len(all) == 0 && err == nil {
			return nil, errNoComments
		}
		for _, c := range all {
			err = errors.Join(err, commentTable.Delete(tx, t.ID, c.key()))
		}
		return all, err
	})
}

// locate finds the nearest line that reads as the comment's did. It returns zeros if there is none.
func (c comment) locate(hunks []contract.Hunk) (hunk, at int) {
	nearest := math.MaxInt
	for h, shown := range hunks {
		for l, number := range shown.LineNumbers() {
			if distance := max(number-c.Number, c.Number-number); distance < nearest && lineOf(c.Path, c.Number, shown.Lines[l]) == c.line {
				hunk, at, nearest = h+1, l+1, distance
			}
		}
	}
	return hunk, at
}

func placeComments(comments []comment, hunks []contract.Hunk) (placed []contract.DiffComment) {
	for _, c := range comments {
		if hunk, at := c.locate(hunks); hunk > 0 {
			placed = append(placed, contract.DiffComment{Hunk: hunk, Line: at, Text: c.Text})
		}
	}
	return placed
}

func (t task) askForComment(at place, f *file, hunk, index int) (*contract.Dialog, error) {
	if hunk < 1 || index < 1 || index > len(f.hunks[hunk-1].lines) {
		return nil, contract.CodeInvalidParams.Errorf("choose a line to comment on")
	}
	comments, err := t.comments()
	hunks := f.item(true, nil).Diff.Hunks
	number := hunks[hunk-1].LineNumbers()[index-1]
	at.Line = lineOf(f.path, number, hunks[hunk-1].Lines[index-1])
	field := contract.Field{Name: "text", Label: "Comment", Type: contract.FieldLines}
	for _, c := range comments {
		if h, l := c.locate(hunks); c.Path == f.path && h == hunk && l == index {
			at.Line, field.Value, field.Help = c.line, c.Text, "Empty it to remove the comment."
		}
	}
	return &contract.Dialog{
		Kind: contract.DialogForm, ID: at.id(), Title: fmt.Sprintf("Comment on %s, line %d", f.path, number), Quote: at.Line.Code,
		Fields: []contract.Field{field}, Buttons: []contract.Button{{ID: doComment, Label: "Save"}},
	}, err
}

func (t task) askToSend(at place) (*contract.Dialog, error) {
	comments, err := t.comments()
	if len(comments) == 0 && err == nil {
		err = errNoComments
	}
	return &contract.Dialog{
		Kind: contract.DialogConfirm, ID: at.id(), Title: "Send " + english.Plural(len(comments), "comment", "") + " as one prompt?", Quote: promptOf(comments),
		Buttons: []contract.Button{{ID: doSend, Label: "Send", Key: "y"}, {ID: doDiscard, Label: "Discard the comments", Danger: true}},
	}, err
}

func promptOf(comments []comment) string {
	var prompt strings.Builder
	prompt.WriteString("Please address these comments on your changes.")
	for _, c := range comments {
		fmt.Fprintf(&prompt, "\n\n%s:%d", c.Path, c.Number)
		if c.Deleted {
			prompt.WriteString(" (a line that you deleted)")
		}
		fmt.Fprintf(&prompt, "\n> %s\n\n%s", c.Code, c.Text)
	}
	return prompt.String()
}

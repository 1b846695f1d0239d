package testscripts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// A task is a row or a stored session as a scenario writes it: "GROUP: TITLE [MARK, ...]".
type task struct {
	group, title string
	marks        []string
}

// rowMarks and storedMarks list the marks that a task can have. One that ends in "=" takes any value.

func rowMarks() []string {
	return strings.Fields("idle running waiting selected unselected read unread")
}

func storedMarks() []string {
	marks := strings.Fields("idle running waiting archived unarchived pinned unpinned messages=N model= draft= file=")
	return slices.Concat(marks, marksOf("mode=", contract.Modes()), marksOf("thinking=", contract.ThinkingLevels()),
		marksOf("permissions=", append(contract.PermissionModes(), contract.PermissionInherit)))
}

func marksOf[T ~string](key string, values []T) (marks []string) {
	for _, value := range values {
		marks = append(marks, key+string(value))
	}
	return marks
}

// parseTasks reads tasks, and refuses a mark for which a word would wait in vain.
func parseTasks(known []string, texts ...string) (tasks []task, err error) {
	for _, text := range texts {
		t := parseTask(text)
		for _, mark := range t.marks {
			key, value, _ := strings.Cut(mark, "=")
			_, notNumber := strconv.Atoi(value)
			fits := func(k string) bool {
				return k == mark && value != "N" || k == key+"=" && key != mark || k == key+"=N" && notNumber == nil
			}
			if !slices.ContainsFunc(known, fits) {
				return nil, fmt.Errorf("%q has the mark %q, and those that this word knows are: %s", text, mark, strings.Join(known, ", "))
			}
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// parseTask reads a task. Its group defaults to the scenario's project.
func parseTask(text string) task {
	t := task{group: projectDir, title: text}
	if start, marks, ok := strings.Cut(text, " ["); ok && strings.HasSuffix(marks, "]") {
		t.title, t.marks = start, strings.Split(strings.TrimSuffix(marks, "]"), ", ")
	}
	if group, title, ok := strings.Cut(t.title, ": "); ok {
		t.group, t.title = group, title
	}
	return t
}

func taskOfRow(r Row) task {
	status := contract.StatusIdle
	if r.Waiting {
		status = contract.StatusWaiting
	} else if r.Running {
		status = contract.StatusRunning
	}
	return task{r.Group, r.Title, []string{
		string(status), either(r.Selected, "selected", "unselected"), either(r.Unread, "unread", "read"),
	}}
}

func taskOfSession(s contract.Session, draft contract.Draft) task {
	t := task{group: "Temporary", title: s.Title, marks: []string{
		string(s.Status),
		either(s.Archived, "archived", "unarchived"),
		either(s.Pinned, "pinned", "unpinned"),
		"messages=" + strconv.Itoa(s.MessageCount),
		"model=" + string(s.ModelID),
		"mode=" + string(s.Mode),
		"thinking=" + string(s.ThinkingLevel),
		"permissions=" + string(s.PermissionMode),
		"draft=" + strings.Join(strings.Fields(draft.Text), " "),
	}}
	if s.Group != contract.Temporary {
		t.group = filepath.Base(string(s.Group))
	}
	for _, file := range draft.Attachments {
		t.marks = append(t.marks, "file="+file.Name)
	}
	return t
}

func either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}

func (t task) String() string {
	if len(t.marks) == 0 {
		return t.group + ": " + t.title
	}
	return fmt.Sprintf("%s: %s [%s]", t.group, t.title, strings.Join(t.marks, ", "))
}

// fits reports whether got is this task, with at least its marks.
func (t task) fits(got task) bool {
	lacks := func(mark string) bool { return !slices.Contains(got.marks, mark) }
	return t.group == got.group && t.title == got.title && !slices.ContainsFunc(t.marks, lacks)
}

// compareTasks checks that a place has exactly the wanted tasks, in order within each group.
func compareTasks(place string, got, want []task) error {
	byGroup := func(a, b task) int { return cmp.Compare(a.group, b.group) }
	slices.SortStableFunc(got, byGroup)
	slices.SortStableFunc(want, byGroup)
	if slices.EqualFunc(want, got, task.fits) {
		return nil
	}
	return fmt.Errorf("%s has%s\nand should have%s", place, list(got), list(want))
}

func list[T any](items []T) string {
	if len(items) == 0 {
		return " nothing"
	}
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, "\n\t%v", item)
	}
	return out.String()
}

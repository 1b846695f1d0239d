package changes

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/berth/berth/internal/workdir/checkpoint"
	"github.com/berth/berth/pkg/contract"
)

// A file is the sum of the changes to one path, or to two if it was renamed.
type file struct {
	// from and path differ for a rename.
	from, path    string
	before, after checkpoint.File
	// shared says that someone else has changed it too, or may have.
	shared bool
	// last is the last change that the task made to it.
	last checkpoint.Change

	hunks                []hunk
	additions, deletions int
}

// A hunk is a part of a unified diff. Each line keeps its sign and its line break, if it has one.
type hunk struct {
	header string
	lines  []string
}

// inherited reports whether none of the task's turns has changed the file. In a worktree the user,
// a job, the set-up command or the task that this one was forked from may have.
func (f *file) inherited() bool { return f.last.Turn == "" }

func (f *file) lost() bool { return f.before.Lost || f.after.Lost }

// binary decides as git does.
func (f *file) binary() bool {
	hasNUL := func(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }
	return hasNUL(f.before.Data) || hasNUL(f.after.Data)
}

// compare fills in the hunks and the counts.
func (f *file) compare() {
	if f.lost() || f.binary() {
		return
	}
	for line := range strings.Lines(string(diff.Diff("a", f.before.Data, "b", f.after.Data))) {
		if strings.HasPrefix(line, "@@") {
			f.hunks = append(f.hunks, hunk{header: strings.TrimSpace(line)})
			continue
		} else if len(f.hunks) == 0 { // the names
			continue
		}
		h := &f.hunks[len(f.hunks)-1]
		switch line[0] {
		case '\\': // "\ No newline at end of file"
			h.lines[len(h.lines)-1] = strings.TrimSuffix(h.lines[len(h.lines)-1], "\n")
			continue
		case '+':
			f.additions++
		case '-':
			f.deletions++
		}
		h.lines = append(h.lines, line)
	}
}

// without returns the file's new bytes with one hunk taken back.
func (f *file) without(h hunk) []byte {
	var start, count int
	_, added, _ := strings.Cut(h.header, "+")
	_, _ = fmt.Sscanf(added, "%d,%d", &start, &count) // the header is that of compare
	start = max(start-1, 0)
	var old []string
	for _, line := range h.lines {
		if line[0] != '+' {
			old = append(old, line[1:])
		}
	}
	lines := slices.Collect(strings.Lines(string(f.after.Data)))
	return []byte(strings.Join(slices.Replace(lines, start, start+count, old...), ""))
}

// size returns how many lines and bytes the hunks have.
func (f *file) size() (lines, bytes int) {
	for _, h := range f.hunks {
		lines += len(h.lines)
		for _, line := range h.lines {
			bytes += len(line)
		}
	}
	return lines, bytes
}

// shown returns a hunk for a reader. Where only the end of a line has changed, it marks that end.
func (h hunk) shown() contract.Hunk {
	endings := map[string]string{} // of the deleted and added lines, by their text; "*" if they differ
	split := func(line string) (text, ending string) {
		text = strings.TrimSuffix(strings.TrimSuffix(line[1:], "\n"), "\r")
		return text, line[1+len(text):]
	}
	for _, line := range h.lines {
		if text, ending := split(line); line[0] != ' ' {
			if other, seen := endings[text]; seen && other != ending {
				ending = "*"
			}
			endings[text] = ending
		}
	}
	types := map[byte]string{' ': contract.LineContext, '+': contract.LineAdded, '-': contract.LineDeleted}
	marks := map[string]string{"\r\n": "␍", "\r": "␍"}
	oneSided := strings.Contains(h.header, "-0,0 ") || strings.Contains(h.header, "+0,0 ") // a file is empty
	shown := contract.Hunk{Header: h.header}
	for _, line := range h.lines {
		text, ending := split(line)
		if line[0] != ' ' && endings[text] == "*" {
			text += marks[ending]
		}
		unended := line[0] != ' ' && !strings.HasSuffix(ending, "\n") && !oneSided
		shown.Lines = append(shown.Lines, contract.DiffLine{Type: types[line[0]], Text: strings.ToValidUTF8(text, "\ufffd"), NoNewline: unended})
	}
	return shown
}

// These bound the search for files that were both renamed and changed.
const maxRenamePairs, maxRenameBytes = 2500, 256 << 10

// joinRenames makes one file of each deleted and new file that have over half their lines in common.
func joinRenames(files []*file) []*file {
	var added, deleted []*file
	identical := map[string][]*file{}
	for _, f := range files {
		if !f.before.Exists() && len(f.after.Data) > 0 {
			added = append(added, f)
		} else if !f.after.Exists() && len(f.before.Data) > 0 {
			deleted, identical[f.before.ID] = append(deleted, f), append(identical[f.before.ID], f)
		}
	}
	joined := map[*file]bool{}
	join := func(old, f *file) {
		if !joined[old] && !f.before.Exists() && old.before.Mode.Type() == f.after.Mode.Type() {
			f.from, f.before, f.shared, joined[old] = old.path, old.before, f.shared || old.shared, true
		}
	}
	for _, f := range added {
		if olds := identical[f.after.ID]; len(olds) > 0 {
			join(olds[0], f)
			identical[f.after.ID] = olds[1:]
		}
	}
	added = slices.DeleteFunc(added, func(f *file) bool { return f.before.Exists() || f.binary() })
	deleted = slices.DeleteFunc(deleted, func(f *file) bool { return joined[f] || f.binary() })
	if len(added)*len(deleted) <= maxRenamePairs {
		for _, f := range added {
			var best *file
			most := 0.5
			for _, old := range deleted {
				if alike := likeness(old.before.Data, f.after.Data); alike > most && !joined[old] {
					best, most = old, alike
				}
			}
			if best != nil {
				join(best, f)
			}
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return joined[f] })
}

// likeness returns the share of the larger text that is in lines which the other has too.
func likeness(a, b []byte) float64 {
	if len(a) > 2*len(b) || len(b) > 2*len(a) || len(a) > maxRenameBytes {
		return 0
	}
	left, common := map[string]int{}, 0
	for line := range strings.Lines(string(a)) {
		left[line]++
	}
	for line := range strings.Lines(string(b)) {
		if left[line] > 0 {
			left[line]--
			common += len(line)
		}
	}
	return float64(common) / float64(max(len(a), len(b)))
}

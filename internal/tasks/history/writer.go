package history

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/pkg/contract"
)

const (
	// imported has a record for each session, under its format's name and its id.
	imported storage.Table[record] = "importedSessions"
	// finished has a stamp for each file that was imported to its end, under its format's name and its path.
	finished storage.Table[stamp] = "importedFiles"
)

// batchSize is how many bytes of rows go into one write.
const batchSize = 1 << 20

// A record says how much of a session its task has. It is written with each batch, so an import
// that is cut short goes on from there. It outlives the task, and so holds none of its text.
type record struct {
	Task string `json:"task"`
	// Earlier are the session's other tasks, from before it parted from each.
	Earlier []string `json:"earlier,omitempty"`
	// Count is the number of rows, and Last the id of the last.
	Count int    `json:"count"`
	Last  string `json:"last"`
	// The rows from the index Settled on were open, and had OpenSize bytes.
	Settled  int `json:"settled"`
	OpenSize int `json:"openSize"`
	// Title is a checksum of the title that the import gave. Any other is the user's, and stays.
	Title uint32 `json:"title"`
}

// A stamp spares the reading of a file that has not changed.
type stamp struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Task     string `json:"task"`
}

// passOver reports whether a file is as it was when it was imported. One that the user named is always read.
func (r *run) passOver(f *file) (known bool, err error) {
	if r.named {
		return false, nil
	}
	err = r.store.View(func(tx *storage.Tx) error {
		last, found, err := finished.Get(tx, r.name+" "+f.path)
		if known = found && last.Size == f.size && last.Modified == f.modified.UnixNano(); !known {
			return err
		}
		if exists(tx, last.Task) {
			r.report.Unchanged++
		} else {
			r.skips.add(deletedTask, f.path)
		}
		return nil
	})
	return known, err
}

func exists(tx *storage.Tx, task string) bool {
	_, err := tx.Session(task)
	return contract.CodeOf(err) != contract.CodeNotFound
}

// A writer stores the rows of one file that its task lacks.
type writer struct {
	*run
	file *file
	// apart asks for a new task, because the session and its last one have parted ways.
	apart bool

	header
	// before is the record as it was found, stored as it was last written, and next as the batch will leave it.
	before, stored, next record

	// held are the rows that were open last time. They are written again only if something is new.
	held []*row
	// matched says that the session has the row that the task ended with, and grown that it has more.
	matched, grown bool
	lastID         string
	prompt         string // the title that the first prompt would give
	latest         contract.Time

	batch []*row
	size  int
}

// copy reads the file into its task. It returns [sessions.ErrMovedOn] if the two have parted ways.
func (w *writer) copy() (*transcript, error) {
	t := &transcript{out: w}
	if err := w.read(w.file, t); err != nil {
		return t, err
	}
	if err := t.end(); err != nil {
		return t, err
	}
	switch {
	case t.count == 0:
		return t, noMessages
	case !w.matched && !w.knows(w.lastID):
		return t, sessions.ErrMovedOn
	case !w.matched: // an older copy of the file
		return t, nil
	}
	return t, w.flush(true)
}

// knows reports whether any task of the session has a message.
func (w *writer) knows(id string) (known bool) {
	_ = w.store.View(func(tx *storage.Tx) error { // the write that follows reports a fault
		for _, task := range append(w.before.Earlier, w.before.Task) {
			_, _, err := tx.FindMessage(task, id)
			known = known || err == nil
		}
		return nil
	})
	return known
}

func (w *writer) key() string { return w.name + " " + w.id }

func (w *writer) begin(h header) error {
	w.header = h
	return w.store.View(func(tx *storage.Tx) error {
		rec, found, err := imported.Get(tx, w.key())
		switch gone := found && !exists(tx, rec.Task); {
		case err != nil:
			return err
		case gone && !w.named:
			return deletedTask
		case w.apart:
			rec = record{Earlier: append(rec.Earlier, rec.Task)}
		case gone:
			rec = record{Earlier: rec.Earlier}
		}
		if rec.Task == "" {
			rec, err = w.newRecord(tx, rec.Earlier)
		}
		w.before, w.stored, w.next, w.matched, w.grown = rec, rec, rec, rec.Count == 0, rec.Count == 0
		return err
	})
}

// newRecord makes the task's id from the session's. So a task that came here in an export or a
// backup, with no record, is found, and taken to have been imported as it stands.
func (w *writer) newRecord(tx *storage.Tx, earlier []string) (record, error) {
	rec := record{Earlier: earlier, Task: uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s %d", w.key(), len(earlier))).String()}
	if !exists(tx, rec.Task) {
		return rec, nil
	}
	session, err := tx.Session(rec.Task)
	if err != nil {
		return rec, err
	}
	last, err := tx.Messages(rec.Task, session.MessageCount-1, session.MessageCount)
	if rec.Count = max(session.MessageCount, 1); len(last) > 0 {
		rec.Last = last[0].ID
	}
	rec.Settled = rec.Count
	return rec, err
}

// take receives the session's next row.
func (w *writer) take(r *row) error {
	w.lastID, w.latest, w.created = r.ID, max(w.latest, r.at), cmp.Or(w.created, r.at)
	if w.prompt == "" && r.Role == contract.RoleUser {
		w.prompt = sessions.TitleOf(r.Content)
	}
	if r.index == w.before.Count-1 {
		w.matched = r.ID == w.before.Last
	}
	if r.index < w.before.Settled || r.index >= w.before.Count && !w.matched {
		return nil
	}
	if w.held = append(w.held, r); !w.matched {
		return nil
	}
	size := 0
	for _, r := range w.held {
		size += r.size()
	}
	if w.grown = w.grown || size > w.before.OpenSize; !w.grown {
		return nil
	}
	for _, r := range w.held {
		if err := w.put(r); err != nil {
			return err
		}
	}
	w.held = nil
	return nil
}

func (w *writer) put(r *row) error {
	if w.size >= batchSize {
		if err := w.flush(false); err != nil {
			return err
		}
	}
	w.batch, w.size = append(w.batch, r), w.size+r.size()
	if r.index >= w.next.Count {
		w.next.Count, w.next.Last = r.index+1, r.ID
	}
	switch {
	case !r.open:
		w.next.Settled, w.next.OpenSize = r.index+1, 0
	case r.index == w.next.Settled:
		w.next.OpenSize = r.size()
	default:
		w.next.OpenSize += r.size()
	}
	return nil
}

// flush stores the batch with the record, and with the file's stamp if the batch is the last.
func (w *writer) flush(last bool) error {
	in := sessions.Installment{
		Summary: archive.Summary{ID: w.next.Task, Title: w.taskTitle(), ProjectPath: w.folder, CreatedAt: w.created, UpdatedAt: w.latest, Archived: w.archived},
		Last:    w.stored.Last,
	}
	if w.sessions.CheckSummary(in.Summary) != nil {
		in.Summary.ProjectPath = "" // it cannot be a folder's path
	}
	for _, r := range w.batch {
		in.From, in.Messages = w.batch[0].index, append(in.Messages, r.Message)
		if r.compaction != nil {
			in.Compactions = append(in.Compactions, *r.compaction)
		}
	}
	in.Also = func(tx *storage.Tx) error {
		_, err := tx.UpdateSession(w.next.Task, func(s *contract.Session) {
			if in.Last == "" || checksum(s.Title) == w.next.Title {
				s.Title, w.next.Title = in.Summary.Title, checksum(in.Summary.Title)
			}
			if len(in.Messages) > 0 {
				s.UpdatedAt = max(s.UpdatedAt, min(w.latest, tx.Now()))
			}
		})
		if err == nil && last && !w.named {
			err = finished.Put(tx, w.name+" "+w.file.path, stamp{w.file.size, w.file.modified.UnixNano(), w.next.Task})
		}
		return cmp.Or(err, imported.Put(tx, w.key(), w.next))
	}
	if err := w.sessions.Install(in); err != nil {
		return err
	}
	w.stored, w.batch, w.size = w.next, nil, 0
	return nil
}

func checksum(title string) uint32 { return crc32.ChecksumIEEE([]byte(title)) }

func (w *writer) taskTitle() string {
	title := fmt.Sprintf("%.200s", cmp.Or(strings.Join(strings.Fields(w.title), " "), w.prompt, "From "+w.agent))
	if len(w.next.Earlier) > 0 {
		title += " (continued in " + w.agent + ")"
	}
	return title
}

// count adds what has been stored to a report.
func (w *writer) count(report *contract.HistoryReport) {
	report.Messages += w.stored.Count - w.before.Count
	switch {
	case w.stored.Count == 0:
	case w.before.Count == 0 && w.apart:
		report.Added, report.Diverged = report.Added+1, report.Diverged+1
	case w.before.Count == 0:
		report.Added++
	case w.grown:
		report.Updated++
	default:
		report.Unchanged++
	}
}

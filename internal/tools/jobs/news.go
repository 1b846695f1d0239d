package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/berth/berth/internal/tools"
)

// Each job has a note: a file in this folder of its task's scratch folder, named by its number. It
// holds what the model would have to be told if the host ended now, and is emptied once the model
// has heard of the job's end. So numbers are not used twice, and a job's end outlasts a restart.
const noteFolder = "jobs"

// scratch is a task's scratch folder. Commands can write there, so no link is followed out of it.
type scratch string

func (s scratch) create(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return root.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// putNote may fail, which costs only the news after a restart.
func (s scratch) putNote(id int, note string) {
	if root, err := os.OpenRoot(string(s)); err == nil {
		defer root.Close()
		_ = root.WriteFile(filepath.Join(noteFolder, strconv.Itoa(id)), []byte(note), 0o600)
	}
}

// notes returns the files that are not empty, by number.
func (s scratch) notes() (ids []int, notes map[int]string) {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return nil, nil
	}
	defer root.Close()
	notes = map[int]string{}
	entries, _ := fs.ReadDir(root.FS(), noteFolder) // most tasks have none
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		if info, err := entry.Info(); id > 0 && err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() < 4096 {
			note, _ := root.ReadFile(filepath.Join(noteFolder, entry.Name()))
			ids, notes[id] = append(ids, id), string(note)
		}
	}
	slices.Sort(ids)
	return ids, notes
}

// enlist gives the job the next number that its task has never used, and a file for its output.
func (j *Job) enlist(others []*Job) {
	id := 1
	if len(others) > 0 {
		id = others[len(others)-1].ID() + 1
	}
	for ; ; id++ {
		file, err := j.scratch.create(noteFolder, strconv.Itoa(id))
		if !errors.Is(err, fs.ErrExist) {
			_ = file.Close() // it is nil on a full disk, where the job runs all the same
			break
		}
	}
	j.log.Keep()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.now.ID = id
	j.saveNote()
}

// saveNote brings the job's file up to date. The job is locked.
func (j *Job) saveNote() {
	switch last := j.now; {
	case last.ID == 0:
	case j.heard == ended:
		j.scratch.putNote(last.ID, "")
	default:
		if last.phase != ended {
			last.phase, last.stoppedBy = ended, ByBerth
		}
		j.scratch.putNote(last.ID, fmt.Sprintf("%s Berth has restarted since; %s.", last.sentence(), j.Output()))
	}
}

// News returns what has become of a task's jobs since the model last heard, once.
func (s *Service) News(task tools.Task) (news []tools.Outcome) {
	s.mu.Lock() // so that a file with no job is of an earlier run, and not of a job that is being kept
	defer s.mu.Unlock()
	list, folder := s.tasks[task.Session.ID], scratch(task.Scope.Scratch)
	ids, notes := folder.notes()
	for _, id := range ids {
		if !slices.ContainsFunc(list, func(j *Job) bool { return j.ID() == id }) {
			news = append(news, tools.Outcome{Subject: strconv.Itoa(id), Result: tools.Result{Text: notes[id], Summary: "ended"}})
			folder.putNote(id, "")
		}
	}
	for _, j := range list {
		j.mu.Lock()
		if j.heard < j.now.phase {
			now := j.hear()
			news = append(news, tools.Outcome{Subject: now.Title(), Result: tools.Result{
				Text: now.sentence(), Note: "The Job tool can read its output.", Summary: now.summary(), Failed: now.failed(),
			}})
		}
		j.mu.Unlock()
	}
	return news
}

package tools

import (
	"os"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// A Task is where calls are made, and for whom. [Runner.Task] begins one.
type Task struct {
	Session contract.Session
	// Scope has the working folder, as its Project, and the scratch folder.
	Scope files.Scope
	// Env is the environment of whoever asked for the turn.
	Env []string
	// Sightings, if not nil, returns a new list of what the model has been shown of files.
	Sightings func() []Sighting
	// Unattended says that nobody is there to answer a question.
	Unattended bool
	// Rules allow and deny calls in this turn, beside the project's.
	Rules []contract.Rule
	// ByUser marks the user's own command, which needs no approval or project, and has no timeout.
	ByUser bool
}

// Folder returns the folder that tools work in, or says why there is none.
func (t Task) Folder() (string, error) {
	if t.Scope.Project == "" {
		if t.ByUser {
			return t.Scope.Scratch, nil
		}
		return "", CodeNoProject.Errorf("this task has no project, so it cannot use tools: open a folder and start a task there")
	}
	if info, err := os.Stat(t.Scope.Project); err != nil || !info.IsDir() {
		return "", CodeFailed.Errorf("the project's folder %s is missing: put it back, or relink the project", t.Scope.Project)
	}
	return t.Scope.Project, nil
}

// Resolve finds where a path leads from the working folder.
func (t Task) Resolve(path string) (files.Place, error) {
	if _, err := t.Folder(); err != nil {
		return files.Place{}, err
	}
	place, err := t.Scope.Resolve(path)
	if err != nil {
		return place, CodeInvalid.Errorf("%v", err)
	}
	return place, nil
}

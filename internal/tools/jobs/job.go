package jobs

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// stopGrace is how long a command has to clean up before it is killed.
const stopGrace = time.Second

// A phase is how far a job has got. It only goes forward.
type phase int

const (
	working phase = iota
	// lingering is after the shell's exit, while processes that it started still run.
	lingering
	ended
)

// A Stopper is who stopped a job, in the words that the model reads.
type Stopper string

// The stoppers.
const (
	ByModel Stopper = "you"
	ByUser  Stopper = "the user"
	ByBerth Stopper = "Berth, which was quitting"
)

// A Job is a command that has started, with all that it starts.
type Job struct {
	sessionID string
	scratch   scratch
	process   *shell.Process
	log       *shell.Log
	// settled is closed when it stops working, and done when it has ended.
	settled, done chan struct{}

	mu  sync.Mutex
	now state
	// heard is the last phase that the model has been told of.
	heard phase
}

// state is a job at one instant.
type state struct {
	// Job has no ID until the command is kept.
	contract.Job
	phase     phase
	exitCode  int // -1 for a signal
	stoppedBy Stopper
	took      time.Duration // until its phase began
	onScreen  bool          // it was last seen to draw a screen; only Read finds that out
}

func newJob(task tools.Task, command string, live func(stream, chunk string)) *Job {
	j := &Job{sessionID: task.Session.ID, scratch: scratch(task.Scope.Scratch), settled: make(chan struct{}), done: make(chan struct{})}
	j.now.Job = contract.Job{Command: fmt.Sprintf("%.200s", strings.TrimSpace(command)), Since: contract.TimeOf(time.Now())}
	j.log = shell.NewLog(func() (*os.File, error) {
		return j.scratch.create("tool-output", strings.ToLower(rand.Text()[:10])+".txt")
	}, live)
	return j
}

// follow takes the job through its phases, and calls changed after each.
func (j *Job) follow(changed func()) {
	if j.process.Lingers() && j.state().stoppedBy == "" {
		j.enter(lingering)
		changed()
	}
	<-j.process.Gone()
	j.process.Close()
	j.log.Close()
	j.enter(ended)
	changed()
}

func (j *Job) enter(next phase) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.now.phase == working {
		close(j.settled)
	}
	j.now.phase, j.now.exitCode, j.now.took = next, j.process.ExitCode(), time.Since(j.now.Since.Time())
	if next == ended {
		j.saveNote()
		close(j.done)
	}
}

func (j *Job) state() state {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.now
}

// ID returns the job's number in its task, or 0 if it has not been kept.
func (j *Job) ID() int { return j.state().ID }

// Title names the job on a card.
func (j *Job) Title() string { return j.state().Title() }

// Describe returns a line for the model's list of jobs.
func (j *Job) Describe() string {
	now := j.state()
	return fmt.Sprintf("%s [%s]", now.Title(), now.outcome())
}

// Output returns a phrase that says where the whole output of a kept job is.
func (j *Job) Output() string { return j.log.Keep() }

// Ended reports whether all the job's processes have ended.
func (j *Job) Ended() bool { return j.state().phase == ended }

func (j *Job) forgettable() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.heard == ended
}

// Wait returns when the job has got further than the model knows, or has ended, or at the end of ctx.
func (j *Job) Wait(ctx context.Context) {
	j.mu.Lock()
	next := j.done
	if j.heard == working {
		next = j.settled
	}
	j.mu.Unlock()
	select {
	case <-next:
	case <-ctx.Done():
	}
}

// Stop ends every process of the job, and waits for that.
func (j *Job) Stop(by Stopper) {
	j.mu.Lock()
	if j.now.phase != ended && j.now.stoppedBy == "" {
		j.now.stoppedBy = by
	}
	j.mu.Unlock()
	j.process.Stop(stopGrace)
	<-j.done
}

// Read returns the output since the last Read, and how the job stands, which the model then counts as having heard.
func (j *Job) Read() tools.Result {
	j.mu.Lock()
	now := j.hear()
	j.mu.Unlock()
	now.onScreen = now.phase == working && j.screen() != ""
	result := tools.Result{Summary: now.summary(), Note: now.sentence(), Failed: now.failed()}
	if now.phase != working && now.stoppedBy == "" {
		result.Details = now.details()
	}
	text, where := j.log.Take()
	if result.Text = text; where != "" {
		result.Note = tools.Paragraphs("The middle was left out: "+where+".", result.Note)
	}
	return result
}

// hear notes that the model is being told how the job stands. The job is locked.
func (j *Job) hear() state {
	j.heard = j.now.phase
	j.saveNote()
	return j.now
}

func (s state) failed() bool { return s.phase != working && s.stoppedBy == "" && s.exitCode != 0 }

func (s state) details() any {
	var details struct {
		ExitCode *int `json:"exitCode"`
	}
	if s.exitCode >= 0 {
		details.ExitCode = &s.exitCode
	}
	return details
}

// outcome says in a word or two how the job stands.
func (s state) outcome() string {
	switch {
	case s.phase == working:
		return "running"
	case s.stoppedBy != "":
		return "stopped"
	case s.exitCode < 0:
		return "killed"
	}
	return fmt.Sprint("exit ", s.exitCode)
}

// summary is the outcome for a card, with the time that it took.
func (s state) summary() string {
	switch {
	case s.onScreen:
		return fmt.Sprintf("wants a terminal · goes on as job %d", s.ID)
	case s.phase == working:
		return fmt.Sprintf("goes on as job %d", s.ID)
	case s.phase == lingering:
		return fmt.Sprintf("%s · left job %d", s.outcome(), s.ID)
	case s.took < time.Second:
		return s.outcome()
	}
	return s.outcome() + " · " + s.took.Truncate(time.Second).String()
}

// sentence tells the model how the job stands. It has no times, so that a loop of polls can be recognised.
func (s state) sentence() string {
	exit := fmt.Sprint("Exit code ", s.exitCode)
	if s.exitCode < 0 {
		exit = "The command was ended by a signal."
	}
	switch name := fmt.Sprintf("Job %d (%.60s)", s.ID, contract.PrintableLine(s.Command)); {
	case s.ID == 0:
		return exit
	case s.onScreen:
		return name + " has drawn a full screen, and probably waits for keys that cannot come: stop it, and use a command that needs no terminal."
	case s.phase == working:
		return name + " is still running."
	case s.phase == lingering:
		return name + " has exited, but processes that it started still run, until the job is stopped. " + exit
	case s.stoppedBy != "":
		return fmt.Sprintf("%s was stopped by %s.", name, s.stoppedBy)
	default:
		return name + " has ended. " + exit
	}
}

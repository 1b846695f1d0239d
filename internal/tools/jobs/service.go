// Package jobs runs the agent's commands, and keeps those that go on after their call: the
// ones started in the background, the ones that outlast their wait, and whatever a command
// leaves running. A job ends by itself, when it is stopped, or with its task or the host.
package jobs

import (
	"slices"
	"sync"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxRunning is how many jobs a task may have before it can start no more in the background.
	maxRunning = 16
	// maxEnded is how many of a task's jobs are kept once the model has heard of their end.
	maxEnded = 16
)

// A Service has the jobs of every task. The zero value is ready for use.
type Service struct {
	// Changed, if not nil, is given a task's running jobs whenever one of its jobs starts or
	// ends. Calls come one at a time, in order, and must not call the service.
	Changed func(sessionID string, running []contract.Job)

	publishing sync.Mutex // taken before mu

	mu     sync.Mutex
	tasks  map[string][]*Job // oldest first
	closed bool
}

// Start starts a command in a task. It is not yet one of the task's jobs: the caller either sees
// it to its end, or calls [Service.Keep]. Unless it is nil, live gets the output until then.
func (s *Service) Start(task tools.Task, command shell.Command, live func(stream, chunk string)) (*Job, error) {
	command, err := command.WithScratch(task.Scope.Scratch)
	if err != nil {
		return nil, err
	}
	j := newJob(task, command.Script, live)
	command.Stdout, command.Stderr = j.log, nil
	if j.process, err = command.Start(); err != nil {
		return nil, err
	}
	go j.follow(func() { s.publish(j) })
	return j, nil
}

// CheckRoom refuses another background job to a task that has too many.
func (s *Service) CheckRoom(sessionID string) error {
	if len(running(s.List(sessionID))) >= maxRunning {
		return tools.CodeFailed.Errorf("this task has %d jobs running: stop one, or wait for one to end", maxRunning)
	}
	return nil
}

// Keep makes a started command one of its task's jobs, and gives it its number.
func (s *Service) Keep(j *Job) error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		j.Stop(ByBerth)
		return contract.CodeShuttingDown.Errorf("Berth is quitting, so the command was stopped")
	}
	if s.tasks == nil {
		s.tasks = map[string][]*Job{}
	}
	j.enlist(s.tasks[j.sessionID])
	s.tasks[j.sessionID] = append(pruned(s.tasks[j.sessionID]), j)
	s.mu.Unlock()
	s.publish(j)
	return nil
}

// pruned drops the oldest of the jobs that nobody is waiting to hear of.
func pruned(list []*Job) []*Job {
	extra := len(list) - len(running(list)) - maxEnded
	return slices.DeleteFunc(list, func(j *Job) bool {
		if extra <= 0 || !j.forgettable() {
			return false
		}
		extra--
		return true
	})
}

func (s *Service) publish(j *Job) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if list := s.List(j.sessionID); s.Changed != nil && slices.Contains(list, j) {
		s.Changed(j.sessionID, running(list))
	}
}

// List returns a task's jobs, oldest first.
func (s *Service) List(sessionID string) []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tasks[sessionID])
}

// Find returns a task's job by its number.
func (s *Service) Find(sessionID string, id int) (*Job, error) {
	for _, j := range s.List(sessionID) {
		if j.ID() == id {
			return j, nil
		}
	}
	return nil, tools.CodeInvalid.Errorf("this task has no job %d: leave id out to list them. Jobs end when Berth quits", id)
}

// Running returns the running jobs of each task that has some.
func (s *Service) Running() map[string][]contract.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string][]contract.Job{}
	for id, list := range s.tasks {
		if jobs := running(list); len(jobs) > 0 {
			all[id] = jobs
		}
	}
	return all
}

func running(list []*Job) (jobs []contract.Job) {
	for _, j := range list {
		if state := j.state(); state.phase != ended {
			jobs = append(jobs, state.Job)
		}
	}
	return jobs
}

// Forget stops the jobs of a task that has been deleted.
func (s *Service) Forget(sessionID string) {
	s.mu.Lock()
	list := s.tasks[sessionID]
	delete(s.tasks, sessionID)
	s.mu.Unlock()
	stopAll(list)
}

// Close stops every job, and waits for them.
func (s *Service) Close() error {
	s.mu.Lock()
	var all []*Job
	for _, list := range s.tasks {
		all = append(all, list...)
	}
	s.tasks, s.closed = nil, true
	s.mu.Unlock()
	stopAll(all)
	s.publishing.Lock() // a call of Changed may be under way
	defer s.publishing.Unlock()
	return nil
}

func stopAll(list []*Job) {
	var stopping sync.WaitGroup
	for _, j := range list {
		stopping.Go(func() { j.Stop(ByBerth) })
	}
	stopping.Wait()
}

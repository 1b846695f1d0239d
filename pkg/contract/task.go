package contract

// A task is the workbench's view of one session.
type task struct {
	// Session is the host's newest summary. Its version is 0 until there is one.
	Session
	creating bool // this process is creating it
	gone     bool // it was deleted, or could not be created

	submitted      []*submission // prompts not yet acknowledged
	sending        []*Message    // those of them that are drawn
	aheadOfSummary bool          // an agent event came that the summary does not reflect yet
	leaving        int           // archive and delete requests not yet answered

	chosen   Choices // toolbar choices not yet confirmed
	choosing int
	refusal  *error // is given the error if one of them is refused, for the prompts behind them

	draft draft

	jobs      []job
	draining  bool
	verifyJob reload
}

// A job is one write to a session. It is told which, because a task that was revealed
// before the list was in may turn out to be the group's slot.
type job func(t *task)

// enqueue runs j after the task's earlier jobs, so that its writes go out in order.
func (b *Workbench) enqueue(t *task, j job) {
	t.jobs = append(t.jobs, j)
	if t.draining {
		return
	}
	t.draining = true
	b.spawn(func() {
		for len(t.jobs) > 0 {
			next := t.jobs[0]
			t.jobs = t.jobs[1:]
			next(t)
		}
		t.draining = false
	})
}

// known says whether the host has described the task.
func (t *task) known() bool { return t.Version > 0 }

// waits says whether the task waits for the user. Such a task is always listed.
func (t *task) waits() bool { return t.Status == StatusWaiting }

// active says whether the host may have something to show for the task.
func (t *task) active() bool { return t.aheadOfSummary || t.Status != StatusIdle }

func (t *task) candidate() Candidate {
	return Candidate{
		ID:           t.ID,
		UpdatedAt:    t.UpdatedAt,
		MessageCount: t.MessageCount,
		Archived:     t.Archived,
		Leaving:      t.leaving > 0,
		Busy:         len(t.submitted) > 0 || t.active(),
		Creating:     t.creating,
	}
}

// showing lists the windows that have t selected.
func (b *Workbench) showing(t *task) []*Window {
	var windows []*Window
	for _, w := range b.windows {
		if w.task == t {
			windows = append(windows, w)
		}
	}
	return windows
}

// touch wakes the windows that show t, for a change that no sidebar shows.
func (b *Workbench) touch(t *task) {
	for _, w := range b.showing(t) {
		w.wake()
	}
}

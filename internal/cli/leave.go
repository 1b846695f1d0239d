package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// A quitState is what an owner that is quitting does about the turns that it runs.
type quitState int

const (
	asking      quitState = iota // it lets them run, while the user chooses
	stoppingOwn                  // it stops those that it began, and waits for the others
	waiting                      // it waits for all
	stoppingAll                  // it stops all, and waits for none
	calledOff                    // it does not quit after all
)

// A quitEvent can change a quitState.
type quitEvent int

const (
	turnsChanged quitEvent = iota
	choseWait
	choseStop
	choseBack
	userGone // a SIGTERM or a hang-up: nobody is there to answer
	secondSignal
)

// after is the whole state machine.
func (s quitState) after(e quitEvent) quitState {
	switch {
	case e == secondSignal, s == asking && e == choseStop:
		return stoppingAll
	case s == asking && e == choseWait:
		return waiting
	case s == asking && e == choseBack:
		return calledOff
	case s == asking && e == userGone:
		return stoppingOwn
	}
	return s
}

// beginQuitting returns the quit that is under way, or starts one. It asks the user what to do
// about running work if ask is set and there is a terminal to ask on.
func (m *member) beginQuitting(ask bool) *quitting {
	if m.quit == nil {
		m.app.signals.finishing.Store(true)
		m.quit = &quitting{
			member: m, state: stoppingOwn, firstSignal: m.app.signals.quit.Done(),
			named: map[string]bool{}, unsaved: map[string]bool{}, namedJobs: map[host.Job]bool{},
		}
		if ask && !m.app.signals.unattended() && terminal.Is(m.app.stdin) {
			m.quit.state = asking
		}
	}
	return m.quit
}

// staysAfterAll asks a user who has quit the renderer about the work that would end, while
// nothing has been given up yet, and reports whether they called the quitting off.
func (m *member) staysAfterAll() bool {
	q := m.beginQuitting(true)
	q.canGoBack = true
	for q.state == asking && q.step() {
	}
	if q.canGoBack = false; q.state != calledOff {
		return false
	}
	m.quit = nil
	m.app.signals.finishing.Store(false)
	return true
}

// leave ends this process's part. An owner first sees its turns to their end.
func (m *member) leave(ask bool) error {
	defer m.unguardSuspend()
	defer m.stopWatching()
	q := m.beginQuitting(ask)
	m.node.Retire()
	for {
		for q.step() {
		}
		if jobs := q.unnamedJobs(); jobs != "" {
			m.app.warn("stopping %s", jobs)
		}
		m.awaitTransfers()
		displaced := m.displaced()
		if released, err := m.node.Release(func() bool { awaited, _ := q.awaited(); return len(awaited) > 0 }); released {
			return cmp.Or(displaced, err)
		}
	}
}

// awaitTransfers lets other processes' exports and imports finish, which no next owner could.
func (m *member) awaitTransfers() {
	h := m.host.Load()
	if h == nil {
		return
	}
	slow := time.AfterFunc(time.Second, func() { m.app.warn("waiting for another berth's export, backup or import; Ctrl+C stops it") })
	defer slow.Stop()
	h.AwaitTransfers(m.app.signals.stopNow)
}

// A quitting runs the state machine for one member.
type quitting struct {
	*member
	state       quitState
	named       map[string]bool  // the turns that the user has been told of
	unsaved     map[string]bool  // those that the user has been told could not be saved
	answers     <-chan quitEvent // set while the question is on the screen
	firstSignal <-chan struct{}  // nil once it has come
	namedJobs   map[host.Job]bool
	canGoBack   bool // the renderer can still be opened again
}

// step waits for the next event. It returns false at once if there is no turn to wait for, and
// no job to ask about.
func (q *quitting) step() bool {
	awaited, changed := q.awaited()
	if len(awaited) == 0 && (q.state != asking || len(q.jobs()) == 0) {
		if q.answers != nil && q.state == asking {
			q.app.warn("they have finished")
			q.state = waiting
		}
		return false
	}
	q.announce(awaited)
	before := q.state
	if q.state = q.state.after(q.nextEvent(changed)); before == asking && q.state == waiting && len(awaited) > 0 {
		q.app.warn("waiting; Ctrl+C stops them")
	}
	return true
}

func (q *quitting) stops(turn host.Turn) bool {
	return q.state == stoppingAll || q.state == stoppingOwn && q.began(turn)
}

// awaited stops the turns that the state says to, and returns those that must end before the
// host closes. A stopped turn whose text cannot be saved is not among them: it would wait
// for as long as the disk is full.
func (q *quitting) awaited() (awaited []host.Turn, changed <-chan struct{}) {
	turns, changed := q.turns()
	for _, turn := range turns {
		if q.stops(turn) {
			q.host.Load().StopTurn(turn.ID)
		}
		switch unsaved := q.stops(turn) && turn.Unsaved != ""; {
		case unsaved && !q.unsaved[turn.ID]:
			q.unsaved[turn.ID] = true
			q.app.warn("stopped %q, whose latest text is not stored (%s)", turn.Title, turn.Unsaved)
		case !unsaved && q.state != stoppingAll:
			awaited = append(awaited, turn)
		}
	}
	return awaited, changed
}

// announce names the work that runs on and has not been named, and asks about it if need be.
func (q *quitting) announce(turns []host.Turn) {
	anyTurns := len(turns) > 0
	turns = slices.DeleteFunc(turns, func(turn host.Turn) bool { return q.stops(turn) || q.named[turn.ID] })
	for _, turn := range turns {
		q.named[turn.ID] = true
	}
	if q.state != asking {
		if len(turns) > 0 {
			q.app.warn("waiting for %s\nPress Ctrl+C, or send a second signal, to stop them.", q.describe(turns))
		}
		return
	}
	if jobs := q.unnamedJobs(); jobs != "" {
		q.app.warn("quitting stops %s", jobs)
	}
	if len(turns) > 0 {
		q.app.warn("quitting would end %s", q.describe(turns))
	}
	switch {
	case q.answers != nil:
	case anyTurns || q.canGoBack:
		q.answers = q.ask(anyTurns, q.canGoBack)
	default: // jobs are never waited for, so there is nothing to choose
		q.state = waiting
	}
}

func (m *member) jobs() []host.Job {
	if h := m.host.Load(); h != nil {
		return h.Jobs()
	}
	return nil
}

// unnamedJobs describes the running jobs that the user has not been told of, or returns "".
func (q *quitting) unnamedJobs() (text string) {
	for _, job := range q.jobs() {
		if !q.namedJobs[job] {
			q.namedJobs[job] = true
			text = cmp.Or(text, "the jobs that run in this process:") + fmt.Sprintf("\n  %s (%s, in %s)",
				contract.PrintableLine(job.Command), job.Since.Elapsed(time.Now()), contract.PrintableLine(job.Task))
		}
	}
	return text
}

func (q *quitting) nextEvent(changed <-chan struct{}) quitEvent {
	select {
	case <-changed:
	case <-time.After(250 * time.Millisecond): // nothing says when a turn finds the disk full
	case answer := <-q.answers:
		q.answers = nil
		return answer
	case <-q.firstSignal:
		if q.firstSignal = nil; q.app.signals.unattended() {
			return userGone
		}
	case <-q.app.signals.stopNow.Done():
		return secondSignal
	}
	return turnsChanged
}

func (m *member) began(turn host.Turn) bool {
	return turn.Peer != nil && turn.Peer.Label == m.app.label
}

func (m *member) describe(turns []host.Turn) string {
	var b strings.Builder
	b.WriteString("the turns that run in this process:")
	for _, turn := range turns {
		fmt.Fprintf(&b, "\n  %s", contract.PrintableLine(turn.Title))
		if turn.Peer != nil && turn.Peer.Label != "" && !m.began(turn) {
			fmt.Fprintf(&b, ", from %s", turn.Peer.Label)
		}
		if turn.Unsaved != "" {
			fmt.Fprintf(&b, " (%s)", turn.Unsaved)
		}
		if turn.Waiting {
			b.WriteString(" (waits for an approval, which only another berth window can give now)")
		}
	}
	return b.String()
}

// ask asks until it has an answer. Only a typed "stop" stops a turn, and only one that was asked about.
func (m *member) ask(aboutTurns, canGoBack bool) <-chan quitEvent {
	question := "Wait for them, or stop them? [W/s] "
	words := map[string]quitEvent{"": choseWait, "w": choseWait, "wait": choseWait, "s": choseStop, "stop": choseStop}
	if !aboutTurns {
		question = "Stop them, or go back? [S/b] "
		words = map[string]quitEvent{"": choseWait, "s": choseWait, "stop": choseWait}
	} else if canGoBack {
		question = "Wait for them, or stop them? Or go back? [W/s/b] "
	}
	if canGoBack {
		for _, word := range []string{"b", "back", "c", "cancel"} {
			words[word] = choseBack
		}
	}
	answer := make(chan quitEvent, 1)
	go func() {
		for lines := bufio.NewScanner(m.app.stdin); ; {
			fmt.Fprint(m.app.stderr, question)
			if !lines.Scan() {
				answer <- choseWait
				return
			}
			if event, ok := words[strings.ToLower(strings.TrimSpace(lines.Text()))]; ok {
				answer <- event
				return
			}
		}
	}()
	return answer
}

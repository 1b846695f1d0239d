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
)

// A quitEvent can change a quitState.
type quitEvent int

const (
	turnsChanged quitEvent = iota
	choseWait
	choseStop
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
	case s == asking && e == userGone:
		return stoppingOwn
	}
	return s
}

// leave ends this process's part. An owner first sees its turns to their end: as the user
// chooses, if ask is set and there is a terminal to ask on.
func (m *member) leave(ask bool) error {
	defer m.unguardSuspend()
	defer m.stopWatching()
	m.app.signals.finishing.Store(true)
	m.node.Retire()
	q := &quitting{member: m, state: stoppingOwn, named: map[string]bool{}, unsaved: map[string]bool{}, firstSignal: m.app.signals.quit.Done()}
	if ask && !m.app.signals.unattended() && terminal.Is(m.app.stdin) {
		q.state = asking
	}
	for {
		q.settle()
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
}

// settle returns once there is no turn to wait for.
func (q *quitting) settle() {
	for {
		awaited, changed := q.awaited()
		if len(awaited) == 0 {
			if q.answers != nil && q.state == asking {
				q.app.warn("they have finished")
			}
			return
		}
		q.announce(awaited)
		before := q.state
		if q.state = q.state.after(q.nextEvent(changed)); before == asking && q.state == waiting {
			q.app.warn("waiting; Ctrl+C stops them")
		}
	}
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

// announce names the turns that run on and have not been named, and asks about them if need be.
func (q *quitting) announce(turns []host.Turn) {
	turns = slices.DeleteFunc(turns, func(turn host.Turn) bool { return q.stops(turn) || q.named[turn.ID] })
	for _, turn := range turns {
		q.named[turn.ID] = true
	}
	switch {
	case len(turns) == 0:
	case q.state != asking:
		q.app.warn("waiting for %s\nPress Ctrl+C, or send a second signal, to stop them.", q.describe(turns))
	default:
		q.app.warn("quitting would end %s", q.describe(turns))
		if q.answers == nil {
			q.answers = q.askWaitOrStop()
		}
	}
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

// askWaitOrStop asks until it has an answer. Only a typed "stop" stops anything.
func (m *member) askWaitOrStop() <-chan quitEvent {
	answer := make(chan quitEvent, 1)
	go func() {
		for lines := bufio.NewScanner(m.app.stdin); ; {
			fmt.Fprint(m.app.stderr, "Wait for them, or stop them? [W/s] ")
			if !lines.Scan() {
				answer <- choseWait
				return
			}
			switch strings.ToLower(strings.TrimSpace(lines.Text())) {
			case "", "w", "wait":
				answer <- choseWait
				return
			case "s", "stop":
				answer <- choseStop
				return
			}
		}
	}()
	return answer
}

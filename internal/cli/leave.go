package cli

import (
	"bufio"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/internal/host"
	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// A farewell is what becomes of the turns that run in an owner when it quits.
type farewell int

const (
	undecided farewell = iota
	stopOwn            // and wait for those that other processes began
	waitForAll
	stopAll
)

// leave ends this process's part. An owner first sees its turns to their end: as the user
// chooses, if ask is set and there is a terminal to ask on.
func (m *member) leave(ask bool) error {
	defer m.unguard()
	m.app.signals.finishing.Store(true)
	m.node.Retire()
	choice := stopOwn
	if ask && !m.app.signals.unattended() && terminal.Is(m.app.stdin) {
		choice = undecided
	}
	for {
		choice = m.settle(choice)
		m.awaitTransfers()
		released, err := m.node.Release(func() bool {
			turns, _ := m.turns()
			return choice != stopAll && len(turns) > 0
		})
		if released {
			return err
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
	h.AwaitTransfers(m.app.signals.insisted)
}

// settle returns once no turn runs or all have been told to stop, with the choice that holds then.
func (m *member) settle(choice farewell) farewell {
	named := map[string]bool{}
	var answers <-chan farewell
	hangUp := m.app.signals.quit.Done()
	for {
		turns, changed := m.turns()
		var fresh []host.Turn
		for _, turn := range turns {
			if choice == stopAll || choice == stopOwn && m.began(turn) {
				m.host.Load().StopTurn(turn.ID)
			} else if !named[turn.ID] {
				named[turn.ID], fresh = true, append(fresh, turn)
			}
		}
		if len(turns) == 0 || choice == stopAll {
			if answers != nil {
				m.app.warn("they have finished")
			}
			return choice
		}
		switch {
		case len(fresh) > 0 && choice != undecided:
			m.app.warn("waiting for %s\nPress Ctrl+C, or send a second signal, to stop them.", m.describe(fresh))
		case len(fresh) > 0:
			m.app.warn("quitting would end %s", m.describe(fresh))
			if answers == nil {
				answers = m.askWaitOrStop()
			}
		}

		select {
		case <-changed:
		case choice = <-answers:
			answers = nil
			if choice != stopAll {
				m.app.warn("waiting; Ctrl+C stops them")
			}
		case <-hangUp:
			hangUp = nil
			if choice == undecided && m.app.signals.unattended() {
				choice, answers = stopOwn, nil
			}
		case <-m.app.signals.insisted.Done():
			choice, answers = stopAll, nil
		}
	}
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
		if turn.Waiting {
			b.WriteString(" (waits for an approval, which only another berth window can give now)")
		}
	}
	return b.String()
}

// askWaitOrStop asks until it has an answer. Only a typed "stop" stops anything.
func (m *member) askWaitOrStop() <-chan farewell {
	answer := make(chan farewell, 1)
	go func() {
		for lines := bufio.NewScanner(m.app.stdin); ; {
			fmt.Fprint(m.app.stderr, "Wait for them, or stop them? [W/s] ")
			if !lines.Scan() {
				answer <- waitForAll
				return
			}
			switch strings.ToLower(strings.TrimSpace(lines.Text())) {
			case "", "w", "wait":
				answer <- waitForAll
				return
			case "s", "stop":
				answer <- stopAll
				return
			}
		}
	}()
	return answer
}

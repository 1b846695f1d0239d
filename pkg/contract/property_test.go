package contract_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

var seeds = flag.Uint64("seeds", 100, "how many games TestRuleUnderChaos plays")

// TestRuleUnderChaos plays random actions in three windows, against a host that delays,
// reorders and refuses. Each seed is a subtest: -run 'Chaos/17$' plays one again.
func TestRuleUnderChaos(t *testing.T) {
	const steps = 120
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGame(t, seed)
				for range steps {
					g.step()
					synctest.Wait()
				}
				g.finish()
			})
		})
	}
}

// A badLine holds every request, reply and event until the game delivers it. Only events
// keep their order.
type badLine struct {
	contract.Conn
	toClient chan []byte

	mu                        sync.Mutex
	requests, replies, events [][]byte
}

type wireFrame struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Error  *contract.Error `json:"error,omitempty"`
}

func headOf(frame []byte) (head wireFrame) {
	_ = json.Unmarshal(frame, &head) // both ends write JSON
	return head
}

func (l *badLine) hold(queue *[][]byte, frame []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*queue = append(*queue, frame)
}

func (l *badLine) take(queue *[][]byte, index func(n int) int) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(*queue) == 0 {
		return nil
	}
	i := index(len(*queue))
	frame := (*queue)[i]
	*queue = slices.Delete(*queue, i, i+1)
	return frame
}

func (l *badLine) WriteFrame(frame []byte) error {
	l.hold(&l.requests, frame)
	return nil
}

func (l *badLine) ReadFrame() ([]byte, error) {
	if frame, ok := <-l.toClient; ok {
		return frame, nil
	}
	return nil, contract.ErrClosed
}

func (l *badLine) listen() {
	defer close(l.toClient)
	for {
		frame, err := l.Conn.ReadFrame()
		if err != nil {
			return
		}
		if headOf(frame).Method == "" {
			l.hold(&l.replies, frame)
		} else {
			l.hold(&l.events, frame)
		}
	}
}

// A game types numbered words, so that it can tell where each one ends up.
type game struct {
	*desk
	rand    *rand.Rand
	line    *badLine
	windows []*contract.Window

	words    int
	sentTo   map[string]map[string]bool // the sessions that a word was sent to
	typedIn  map[string]map[string]bool // the sessions whose composer has held it
	deleted  map[string]bool
	asked    map[string]bool           // the sessions that a press or a send on the home revealed
	early    map[string]bool           // those revealed before the first list was in
	lastSlot map[contract.Group]string // what the last press revealed, while nothing has disturbed it
}

func newGame(t *testing.T, seed uint64) *game {
	g := &game{
		desk: &desk{T: t, host: contracttest.NewHost(t)}, rand: rand.New(rand.NewPCG(seed, 0)),
		sentTo: map[string]map[string]bool{}, typedIn: map[string]map[string]bool{},
		deleted: map[string]bool{}, asked: map[string]bool{}, early: map[string]bool{}, lastSlot: map[contract.Group]string{},
	}
	for range g.rand.IntN(4) {
		g.createOutside()
	}
	g.line = &badLine{Conn: g.host.Dial(), toClient: make(chan []byte)}
	go g.line.listen()
	g.bench = contract.Open(t.Context(), contract.NewClient(g.line))
	for range 3 {
		g.windows = append(g.windows, g.bench.NewWindow(project))
	}
	if seed%4 != 0 {
		g.drain()
	}
	return g
}

func oneOf[T any](g *game, options ...T) T { return options[g.rand.IntN(len(options))] }

func (g *game) step() {
	g.win = oneOf(g, g.windows...)
	switch n := g.rand.IntN(100); {
	case n < 12:
		g.press(oneOf(g, project, project, contract.Temporary))
	case n < 24:
		g.words++
		text := g.win.Frame().Composer.Text
		g.win.EditDraft(text, fmt.Sprintf("%s w%d.", text, g.words))
	case n < 32:
		g.pressSend()
	case n < 42:
		g.useSidebar()
	case n < 48:
		g.changeOutside()
	case n < 52:
		<-time.After(oneOf(g, 150*time.Millisecond, 3*time.Second))
	case n < 54:
		g.drain()
	default:
		for range 1 + g.rand.IntN(4) {
			g.deliver(g.rand.IntN(3), g.rand.IntN(8) == 0)
		}
	}
	for _, win := range g.windows {
		frame := win.Frame()
		note(g.typedIn, frame.Composer.Text, selectedIn(frame))
	}
}

func note(places map[string]map[string]bool, text, id string) {
	for _, word := range strings.Fields(text) {
		if places[word] == nil {
			places[word] = map[string]bool{}
		}
		places[word][id] = true
	}
}

func (g *game) press(group contract.Group) {
	before := g.win.Frame()
	g.win.NewTask(group)
	frame := g.win.Frame()
	if frame.View != before.View {
		expect(g, "the transcript after New Task", *frame.Transcript, contract.Transcript{})
	}
	expect(g, "the destination", []any{frame.Group, frame.Task.MessageCount, frame.Task.Archived}, []any{group, 0, false})
	if slot := g.lastSlot[group]; slot != "" {
		expect(g, "the destination of a second press", frame.Task.ID, slot)
	}
	if rows := groupIn(before, group).Rows; len(rows) > 0 && before.Ready && frame.Task.Pending && !g.asked[frame.Task.ID] {
		if latest := rows[0]; latest.MessageCount == 0 && latest.Status == contract.StatusIdle && !g.disturbed(latest.ID, group) {
			g.Fatalf("New Task created a session although %s was the slot", latest.ID)
		}
	}
	if g.asked[frame.Task.ID] = true; frame.Ready {
		g.lastSlot[group] = frame.Task.ID
	} else {
		g.early[frame.Task.ID] = true
	}
}

// disturbed says whether something may be on its way that a row does not show yet.
func (g *game) disturbed(id string, group contract.Group) bool {
	for _, ids := range g.sentTo {
		for sent := range ids {
			if sent == id || !slices.Contains(rowsIn(g.win.Frame(), group), sent) {
				return true
			}
		}
	}
	detail := g.detail(id)
	return detail == nil || detail.Live.Seq > 0
}

func (g *game) pressSend() {
	before := g.win.Frame()
	g.win.Send()
	if frame := g.win.Frame(); strings.TrimSpace(before.Composer.Text) != "" {
		expect(g, "the composer after Send", frame.Composer.Text, "")
		note(g.sentTo, before.Composer.Text, frame.Task.ID)
		note(g.typedIn, before.Composer.Text, frame.Task.ID)
		g.asked[frame.Task.ID] = g.asked[frame.Task.ID] || before.Task == nil
		clear(g.lastSlot)
	}
}

func (g *game) useSidebar() {
	frame := g.win.Frame()
	ids := append(rowsIn(frame, project), rowsIn(frame, contract.Temporary)...)
	if frame.Task != nil {
		ids = append(ids, frame.Task.ID)
	}
	if len(ids) == 0 {
		return
	}
	switch id := oneOf(g, ids...); g.rand.IntN(7) {
	case 0:
		g.win.Home(project)
	case 1:
		g.win.Rename(id, oneOf(g, "New task", "renamed"))
	case 2:
		g.win.Archive(id, true)
		clear(g.lastSlot)
	case 3:
		g.deleted[id] = true
		g.win.Delete(id)
		clear(g.lastSlot)
	default:
		g.win.Select(id)
	}
}

func (g *game) createOutside() {
	id := g.stored(oneOf(g, project, contract.Temporary), oneOf(g, nil, []string{"outside"})...)
	g.asked[id] = true
}

func (g *game) changeOutside() {
	sessions := g.sessions()
	if len(sessions) == 0 {
		g.createOutside()
		return
	}
	id := oneOf(g, sessions...).ID
	change := oneOf(g,
		g.createOutside,
		func() { g.say(id, "outside") },
		func() { g.host.Stream(id, " outside") },
		func() { g.host.Finish(id) },
		func() {
			outside(g.desk, contract.SessionUpdate, contract.UpdateParams{ID: id, Archived: new(g.rand.IntN(2) == 0)})
		},
		func() { g.deleted[id] = true; outside(g.desk, contract.SessionDelete, contract.ByID{ID: id}) },
	)
	if g.rand.IntN(6) == 0 {
		g.host.Lose(change)
	} else {
		change()
	}
}

// deliver moves one request, reply or event, and reports whether there was one.
func (g *game) deliver(kind int, refuse bool) bool {
	l := g.line
	var frame []byte
	switch kind {
	case 0:
		if frame = l.take(&l.requests, g.rand.IntN); frame == nil {
			return false
		}
		if head := headOf(frame); refuse && !strings.HasPrefix(head.Method, "app.") && !strings.HasPrefix(head.Method, "events.") {
			refusal, _ := json.Marshal(wireFrame{ID: head.ID, Error: diskFull()})
			l.hold(&l.replies, refusal)
		} else if err := l.Conn.WriteFrame(frame); err != nil {
			g.Fatal(err)
		}
		synctest.Wait()
		return true
	case 1:
		frame = l.take(&l.replies, g.rand.IntN)
	case 2:
		frame = l.take(&l.events, func(int) int { return 0 })
	}
	if frame != nil {
		l.toClient <- frame
		clear(g.lastSlot) // it may tell of a change
	}
	synctest.Wait()
	return frame != nil
}

func (g *game) drain() {
	synctest.Wait()
	for g.deliver(0, false) || g.deliver(1, false) || g.deliver(2, false) {
	}
}

func (g *game) finish() {
	for range 4 {
		g.drain()
		g.pause()
	}
	g.drain()
	found := map[string]bool{}
	for _, s := range g.sessions() {
		g.checkSession(g.detail(s.ID), found)
	}
	for _, g.win = range g.windows {
		g.checkWindow()
		g.win.Home(project)
		for _, word := range strings.Fields(g.win.Frame().Composer.Text) {
			found[word] = true
		}
	}
	for n := 1; n <= g.words; n++ {
		word := fmt.Sprintf("w%d.", n)
		for id := range g.typedIn[word] {
			// Deleting a session deletes its text. An early one may have become any session.
			found[word] = found[word] || g.deleted[id] || g.early[id] && len(g.deleted) > 0
		}
		if !found[word] {
			g.Errorf("%s was typed in %v, and is lost", word, g.typedIn[word])
		}
	}
}

func (g *game) checkSession(s *contract.SessionDetail, found map[string]bool) {
	if !g.asked[s.ID] {
		g.Errorf("nobody asked for session %s", s.ID)
	}
	for _, m := range append(s.Messages, s.Live.Queue...) {
		for _, word := range strings.Fields(m.Content) {
			right := word == "outside"
			for id := range g.sentTo[word] {
				right = right || id == s.ID || g.early[id]
			}
			if found[word] = true; !right {
				g.Errorf("%s was sent to %v, and is in %s", word, g.sentTo[word], s.ID)
			}
		}
	}
	for _, word := range strings.Fields(s.Draft.Text) {
		found[word] = true
	}
}

// checkWindow compares a window with the host, once all has been delivered.
func (g *game) checkWindow() {
	frame := g.win.Frame()
	for _, group := range []contract.Group{project, contract.Temporary} {
		var shown []contract.Session
		for _, row := range groupIn(frame, group).Rows {
			shown = append(shown, row.Session)
		}
		stored := outside(g.desk, contract.SessionList, contract.ListParams{Group: new(string(group)), Archived: new(false)}).Sessions
		expect(g, "the sidebar", shown, append([]contract.Session(nil), stored...))
	}
	if frame.Task == nil {
		return
	}
	s := g.detail(frame.Task.ID)
	var want []string
	for _, m := range append(s.Messages, s.Live.Rows...) {
		want = append(want, m.Content)
	}
	expect(g, "the transcript", textsIn(frame), want)
	expect(g, "running", frame.Transcript.Running, s.Live.TurnID != "")
	expect(g, "the composer", frame.Composer.Text, s.Draft.Text)
}

package durability

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

// A history is the text of each task's prompts, by the task's title.
type history map[string][]string

func (h history) equal(other history) bool { return maps.EqualFunc(h, other, slices.Equal) }

// A writer makes random changes until its host is killed.
type writer struct {
	rng  *rand.Rand
	step int
	ids  map[string]string // by title
	// The store must hold acknowledged, or else attempted, which has the call that was cut off.
	acknowledged, attempted history
}

const replyPieces = 40

func slowReply(ctx context.Context, send func(string)) {
	for range replyPieces {
		select {
		case <-time.After(15 * time.Millisecond):
			send("more ")
		case <-ctx.Done():
			return
		}
	}
}

// messages returns a few, or now and then too many for one transaction.
func (w *writer) messages() (messages []contract.Message, texts []string) {
	for i := range []int{0, 1, 2, 3, 5, 8, 13, 600}[w.rng.IntN(8)] {
		text := fmt.Sprintf("step %d, part %d.", w.step, i)
		messages, texts = append(messages, said(text, text)), append(texts, text)
	}
	return messages, texts
}

// change makes one call, and notes what it does in attempted.
func (w *writer) change(p *process) (err error) {
	w.step++
	ctx, next := p.Context(), w.attempted
	title, other, text := fmt.Sprint("t", w.rng.IntN(4)), fmt.Sprint("t", w.rng.IntN(4)), fmt.Sprintf("step %d, part 0.", w.step)
	_, exists := next[title]
	_, taken := next[other]
	id := w.ids[title]
	switch choice := w.rng.IntN(8); {
	case !exists:
		params := contract.ImportParams{Messages: []contract.Message{}}
		messages, texts := w.messages()
		params.Session = contract.ImportedSession{ID: fmt.Sprint("s", w.step), Title: title, CreatedAt: 1, UpdatedAt: 1}
		params.Messages, next[title], w.ids[title] = append(params.Messages, messages...), texts, params.Session.ID
		_, err = contract.SessionImport.Call(ctx, p.Client, params)
	case choice == 0:
		delete(next, title)
		_, err = contract.SessionDelete.Call(ctx, p.Client, contract.ByID{ID: id})
	case choice == 1:
		messages, texts := w.messages()
		next[title] = texts
		_, err = contract.SessionReplaceMessages.Call(ctx, p.Client, contract.ReplaceParams{SessionID: id, Messages: append([]contract.Message{}, messages...)})
	case choice <= 4 && !taken:
		next[other] = next[title]
		var fork contract.DetailResult
		if fork, err = contract.SessionFork.Call(ctx, p.Client, contract.ForkParams{SessionID: id, Title: other, MessageLimit: 1}); err == nil {
			w.ids[other] = fork.Session.ID
		}
	case choice == 5:
		var talk contract.DetailResult
		talk, err = contract.SessionGet.Call(ctx, p.Client, contract.GetParams{ID: "talk", MessageLimit: 1})
		if err == nil && talk.Session.Status == contract.StatusIdle {
			next["talk"] = append(slices.Clip(next["talk"]), text)
			_, err = contract.AgentPrompt.Call(ctx, p.Client, contract.PromptParams{SessionID: "talk", Content: text})
		}
	default:
		next[title] = append(slices.Clip(next[title]), text)
		_, err = contract.SessionAppendMessage.Call(ctx, p.Client, contract.AppendParams{SessionID: id, Message: said(text, text)})
	}
	return err
}

// writeUntilKilled writes to p, which it kills after delay.
func (w *writer) writeUntilKilled(p *process, delay time.Duration) {
	killing := time.AfterFunc(delay, func() { _ = p.cmd.Process.Kill() })
	var err error
	for err == nil {
		w.acknowledged = maps.Clone(w.attempted)
		err = w.change(p)
	}
	refusal, _ := errors.AsType[*contract.Error](err)
	if killing.Stop() || refusal != nil && contract.CodeOf(err) == contract.CodeInternal {
		p.Errorf("step %d failed by itself: %v", w.step, err)
	}
	p.kill()
}

// verify checks what a host that has just started holds, and goes on from there.
func (w *writer) verify(p *process) {
	stored, whole := history{}, strings.Repeat("more ", replyPieces)
	for _, s := range call(p, contract.SessionList, contract.ListParams{}).Sessions {
		messages := p.task(s.ID).Messages
		if s.MessageCount != len(messages) || s.Status != contract.StatusIdle {
			p.Errorf("%+v has %d messages", s, len(messages))
		}
		w.ids[s.Title], stored[s.Title] = s.ID, nil
		for _, m := range messages {
			if m.Role == contract.RoleUser {
				stored[s.Title] = append(stored[s.Title], m.Content)
			} else if m.Content != whole && (m.Status != contract.MessageInterrupted || !strings.HasPrefix(whole, m.Content)) {
				p.Errorf("a reply is %s, with %q", m.Status, m.Content)
			}
		}
	}
	if !stored.equal(w.acknowledged) && !stored.equal(w.attempted) {
		p.Fatalf("after step %d the store holds\n%.3000s\nand this was acknowledged:\n%.3000s", w.step, fmt.Sprint(stored), fmt.Sprint(w.acknowledged))
	}
	w.attempted = stored

	texts := slices.Concat(slices.Collect(maps.Values(stored))...)
	for step := max(w.step-30, 0); step <= w.step; step++ {
		query, want := fmt.Sprintf("step %d, part 0.", step), 0
		for _, text := range texts {
			want += strings.Count(text, query)
		}
		if hits := call(p, contract.SearchQuery, contract.SearchParams{Query: query}).Hits; len(hits) != want {
			p.Errorf("%q has %d hits, and %d are stored", query, len(hits), want)
		}
	}
}

// TestKillHosts kills a host while it starts, recovers, streams a reply, indexes, and
// answers appends, rewrites, imports, forks and deletes. BERTH_KILLS says how often.
func TestKillHosts(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("BERTH_KILLS"))
	dir := t.TempDir()
	w := &writer{rng: rand.New(rand.NewPCG(1, 2)), ids: map[string]string{}, attempted: history{"talk": nil}}
	began := time.Now()
	p := start(t, dir)
	startUp := time.Since(began)
	p.addTalk(serveModel(t, slowReply))
	for range max(kills/2, 3) {
		w.writeUntilKilled(p, rand.N(600*time.Millisecond))
		p = spawn(t, dir)
		<-time.After(rand.N(startUp))
		p.kill()
		p = start(t, dir)
		w.verify(p)
	}
	p.quit()
	expectSound(t, dir)
}

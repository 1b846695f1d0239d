package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/internal/view"
)

const (
	// maxRecords is how many tabs are remembered.
	maxRecords = 64
	// recoveryTime is how long a returning tab waits for the host before it carries on.
	recoveryTime = 10 * time.Second
)

// Records has a [Record] for each recent tab, by its id.
type Records map[string]Record

// A Record is how far a tab had got, for a server that takes over after a crash.
type Record struct {
	// Applied is the number of the last intent that was carried out.
	Applied int               `json:"applied"`
	Place   contract.Bookmark `json:"place"`
	// Prompts were sent, and the host may not have them yet.
	Prompts []contract.PromptParams `json:"prompts,omitempty"`
	At      time.Time               `json:"at"`
}

// A journal keeps the records, and saves them in the order of their changes.
type journal struct {
	mu      sync.Mutex
	records Records
	save    func(Records)
}

func (j *journal) get(id string) Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.records[id]
}

func (j *journal) put(id string, r Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.records == nil {
		j.records = Records{}
	}
	j.records[id] = r
	if len(j.records) > maxRecords {
		byAge := func(a, b string) int { return j.records[a].At.Compare(j.records[b].At) }
		delete(j.records, slices.MinFunc(slices.Collect(maps.Keys(j.records)), byAge))
	}
	j.save(j.records)
}

func (t *tab) remember() {
	t.record.Place, t.record.At = t.win.Bookmark(), time.Now()
	t.record.Place.HomeText = "" // the page has it
	t.server.journal.put(t.id, t.record)
}

// send sends the composer, to steer a running turn unless it is to be queued. A prompt is
// noted first, until the host is known to have it.
func (t *tab) send(seq int, queued bool) {
	id := t.messageID(seq)
	// A server that takes over must not run a /command or a !command on its own.
	if f := t.win.Frame(); strings.TrimSpace(f.Composer.Text) != "" && !contract.IsCommand(f.Composer.Text) {
		prompt := contract.PromptParams{SessionID: id, MessageID: id, Content: f.Composer.Text, ClearDraft: true, Steer: !queued}
		if f.Task != nil {
			prompt.SessionID = f.Task.ID
		}
		prompt.Attachments = f.Composer.Attachments
		t.record.Prompts = append(t.record.Prompts, prompt)
	}
	t.remember()
	if queued {
		t.act(t.win.SendAs(id))
	} else {
		t.act(t.win.SteerAs(id))
	}
}

// begin puts a new window where its page is. The page may be new, or may have outlived
// its last window or the whole of Berth, with text and prompts that the host never got.
func (t *tab) begin(h hello) {
	defer t.remember() // from now on, this launch knows the tab
	last := t.server.journal.get(t.id)
	t.record.Applied = max(last.Applied, h.Ack)
	if h.Ack == 0 && h.Group == "" { // a new page has been in no group
		h.Group = t.server.config.Group
	}
	place := t.placeOf(h.URL, h.Group)
	if last.Applied > h.Ack {
		place = last.Place
	}
	if t.record.Applied == 0 {
		t.win.Restore(place)
		return
	}

	ctx, cancel := context.WithTimeout(t.server.ctx, recoveryTime)
	defer cancel()
	_ = t.server.config.Bench.Flush(ctx) // the handshake comes first
	var unsent []string                  // for the composer, newest first
	for _, prompt := range slices.Backward(t.repeat(ctx, last.Prompts)) {
		if !slices.ContainsFunc(h.Unsaved, func(u unsaved) bool { return u.MessageID == prompt.MessageID }) {
			unsent = append(unsent, prompt.Content)
		}
	}
	for _, words := range slices.Backward(h.Unsaved) {
		here := words.SessionID == place.SessionID
		if here && words.Draft || t.hostHas(ctx, words) {
			continue
		}
		if err := t.returnToDraft(ctx, words); err != nil || here {
			unsent = append(unsent, words.Text)
		}
	}
	place.HomeText = h.Home
	t.win.Restore(place)
	_ = t.server.config.Bench.Flush(ctx) // the stored draft comes in, or will be put before the page's

	text := h.Text
	next := slices.IndexFunc(h.Outbox, func(in intent) bool { return in.Seq > t.record.Applied })
	if next >= 0 {
		text = h.Outbox[next].Before
	}
	// With all its intents saved, the page knows no more of a task's draft than the host.
	if stored := t.win.Frame(); stored.Task != nil && !slices.ContainsFunc(h.Outbox, isEdit) {
		text = stored.Composer.Text
	} else if stored.Task == nil {
		text = prepend(h.Home, text)
	}
	for _, words := range unsent {
		text = prepend(words, text)
	}
	t.win.SetDraft(text)

	if last.At.IsZero() && next >= 0 {
		for _, in := range h.Outbox[next:] {
			t.salvage(ctx, in)
		}
	}
}

// repeat sends the prompts that this launch had accepted when its renderer crashed, and
// returns those that it could not. The host takes a message id once, so none is sent twice.
func (t *tab) repeat(ctx context.Context, prompts []contract.PromptParams) (failed []contract.PromptParams) {
	for _, prompt := range prompts {
		if len(storedFiles(prompt.Attachments)) < len(prompt.Attachments) {
			failed = append(failed, prompt)
		} else if _, err := contract.AgentPrompt.Call(ctx, t.server.config.Host, prompt); err != nil {
			failed = append(failed, prompt)
		}
	}
	return failed
}

// salvage handles an intent that was meant for an earlier launch of Berth, which may or may
// not have carried it out. Its words and its moves are kept. It is never acted on, or a
// /quit would stop the Berth that came after.
func (t *tab) salvage(ctx context.Context, in intent) {
	t.record.Applied = in.Seq
	if t.applyHarmless(in) || t.move(in) {
		return
	}
	words, ok := t.wordsOf(in)
	switch draft := t.win.Frame().Composer.Text; {
	case in.Do == "send" && (!ok || t.hostHas(ctx, words)):
		t.win.EditDraft(in.Before, "")
	case ok && !t.hostHas(ctx, words):
		t.win.SetDraft(prepend(words.Text, draft))
	}
}

func isEdit(in intent) bool { return in.Do == "edit" }

// placeOf reads one of the page's addresses. The group is used until a task's own is known.
func (t *tab) placeOf(address string, group contract.Group) contract.Bookmark {
	place, ok := view.PlaceAt(address)
	if !ok {
		place.Group = t.server.config.Group
	} else if place.SessionID != "" {
		place.Group = group
	}
	return place
}

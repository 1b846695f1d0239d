package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/pkg/contract"
)

// recentMessages is how far back in a task [tab.hostHas] looks.
const recentMessages = 500

// An unsaved is text that has left the page's composer, and that the host may not have yet: a
// prompt, or the draft of a task that the tab has left. The page holds a copy until the host
// has it, because only the page outlives Berth.
type unsaved struct {
	// Seq is the intent that took it off the page.
	Seq       int    `json:"seq"`
	SessionID string `json:"sessionId"`
	// MessageID is the id that the host stores it under, if that is known.
	MessageID   string                `json:"messageId,omitempty"`
	Text        string                `json:"text"`
	Attachments []contract.Attachment `json:"attachments,omitempty"`
	// Draft says that it was not sent.
	Draft bool `json:"draft,omitempty"`
}

// messageID is the same each time for one intent, so that the host takes its prompt only once.
func (t *tab) messageID(seq int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s/%d", t.id, seq)).String()
}

// wordsOf returns the text that an intent is about to take off the page, if there is any.
func (t *tab) wordsOf(in intent) (words unsaved, ok bool) {
	f := t.win.Frame()
	words = unsaved{Seq: in.Seq, Text: f.Composer.Text, Attachments: storedFiles(f.Composer.Attachments)}
	if f.Task != nil {
		words.SessionID = f.Task.ID
	}
	switch in.Do {
	case "send":
		if isBareCommand(words.Text) {
			return words, false
		}
		if words.MessageID = t.messageID(in.Seq); f.Task == nil {
			words.SessionID = words.MessageID
		}
	case "resend", "requeue":
		words.Text, words.Attachments = in.Form.Text, nil
	case "new", "new-here", "go", "fork", "open-project":
		if words.Draft = true; f.Task == nil || t.edited <= t.saved {
			return words, false
		}
	default:
		return words, false
	}
	return words, strings.TrimSpace(words.Text) != "" || len(words.Attachments) > 0
}

// keep notes the text that an intent is about to take off the page.
func (t *tab) keep(in intent) {
	if isEdit(in) {
		t.edited = in.Seq
	} else if words, ok := t.wordsOf(in); ok {
		outdated := func(u unsaved) bool { return u.Draft && u.SessionID == words.SessionID }
		t.unsaved = append(slices.DeleteFunc(slices.Clone(t.unsaved), outdated), words) // an update may be reading the old list
	}
}

// hostHas says whether a prompt arrived.
func (t *tab) hostHas(ctx context.Context, words unsaved) bool {
	if words.Draft {
		return false
	}
	got, err := contract.SessionGet.Call(ctx, t.server.config.Host, contract.GetParams{ID: words.SessionID, MessageLimit: recentMessages})
	if err != nil || got.Session == nil {
		return false
	}
	task := got.Session
	return slices.ContainsFunc(slices.Concat(task.Messages, task.Live.Rows, task.Live.Queue), func(m contract.Message) bool {
		return m.ID == words.MessageID || words.MessageID == "" && m.Content == words.Text
	})
}

// returnToDraft adds words to the stored draft of their task. It fails if there is no such task.
func (t *tab) returnToDraft(ctx context.Context, words unsaved) error {
	stored, err := contract.DraftsGet.Call(ctx, t.server.config.Host, contract.BySession{SessionID: words.SessionID})
	if err != nil {
		return err
	}
	draft := contract.Draft{SessionID: words.SessionID, Text: words.Text, Attachments: stored.Draft.Attachments}
	if !strings.HasPrefix(words.Text, stored.Draft.Text) { // or it is these words, saved while they were typed
		draft.Text = prepend(words.Text, stored.Draft.Text)
	}
	for _, file := range words.Attachments {
		if !slices.ContainsFunc(draft.Attachments, func(a contract.Attachment) bool { return a.Ref == file.Ref }) {
			draft.Attachments = append(draft.Attachments, file)
		}
	}
	_, err = contract.DraftsSet.Call(ctx, t.server.config.Host, draft)
	return err
}

// prepend puts words on a line before text. It adds nothing that is there already.
func prepend(words, text string) string {
	switch {
	case words == "", strings.Contains("\n"+text+"\n", "\n"+words+"\n"):
		return text
	case text == "":
		return words
	}
	return words + "\n" + text
}

// isBareCommand reports whether text is a /command with no argument, and so has no words to lose.
func isBareCommand(text string) bool {
	return contract.IsCommand(text) && strings.HasPrefix(text, "/") && len(strings.Fields(text)) == 1
}

// storedFiles leaves out the files that are still on their way to the host.
func storedFiles(files []contract.Attachment) []contract.Attachment {
	return slices.DeleteFunc(slices.Clone(files), func(a contract.Attachment) bool { return a.Ref == "" })
}

package editor

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/pkg/contract"
)

// These keep every update well under [maxLine].
const (
	maxChunk      = 512 << 10
	maxImage      = 5 << 20
	maxLiveOutput = 8 << 10
)

// A row is a message that is still being written.
type row struct {
	contract.Message
	// text and thought are what the editor has been sent of a reply.
	text, thought strings.Builder
	// announced says that the editor knows of the call.
	announced bool
}

// show sends what the editor lacks of a message, which is a live row or stored.
func (t *thread) show(m *contract.Message, live bool) {
	r := t.rows[m.ID]
	if r == nil {
		r = &row{announced: t.seen[m.ID] > 0}
		t.rows[m.ID] = r
	}
	if r.Message = *m; live {
		r.Status = contract.MessageRunning
	}
	switch {
	case m.ParentToolCallID != "" && !r.announced: // a subagent's work is summed up on its call's card
	case m.Role == contract.RoleUser:
		t.showPrompt(m)
	case m.Role == contract.RoleTool:
		t.showCall(r)
	case m.Role == contract.RoleAssistant:
		t.showReply(r, live)
	}
}

// grow adds streamed text to a live row, and reports whether there is one.
func (t *thread) grow(change contract.Change) bool {
	r := t.rows[change.MessageID]
	switch {
	case r == nil:
		return false
	case r.Role == contract.RoleTool:
		r.Content += change.Text
		if r.Content = strings.ToValidUTF8(r.Content[max(0, len(r.Content)-maxLiveOutput):], ""); r.announced {
			t.send(acp.UpdateToolCall(acp.ToolCallId(r.ID), acp.WithUpdateContent(t.callOf(&r.Message).Content)))
		}
	case r.ParentToolCallID != "":
	case change.Type == contract.ChangeThinking:
		t.say(r.ID, &r.thought, change.Text, thoughtChunk)
	default:
		t.say(r.ID, &r.text, change.Text, replyChunk)
	}
	return true
}

const takenBack = "The text above was taken back."

func (t *thread) dropRow(id string) {
	switch r := t.rows[id]; {
	case r == nil:
	case r.announced:
		t.send(acp.UpdateToolCall(acp.ToolCallId(id), acp.WithUpdateStatus(acp.ToolCallStatusFailed)))
	case r.text.Len() > 0:
		t.note(takenBack)
	}
	delete(t.rows, id)
}

func (t *thread) showReply(r *row, live bool) {
	// A stored reply may lack the end of what was streamed: white space, or what a crash cost.
	if !strings.HasPrefix(r.Content, r.text.String()) && (live || !strings.HasPrefix(r.text.String(), r.Content)) {
		t.note(takenBack)
		r.text.Reset()
	}
	if live && !strings.HasPrefix(r.Thinking, r.thought.String()) {
		r.thought.Reset()
	}
	if rest, ok := strings.CutPrefix(r.Thinking, r.thought.String()); ok {
		t.say(r.ID, &r.thought, rest, thoughtChunk)
	}
	if rest, ok := strings.CutPrefix(r.Content, r.text.String()); ok {
		t.say(r.ID, &r.text, rest, replyChunk)
	}
	if live {
		return
	}
	for _, notice := range r.Notices {
		t.note(notice)
	}
	// The answer to the editor's own prompt says how that turn ended.
	if trouble := r.Trouble(); trouble != "" && !t.own.running() {
		t.note(trouble)
	}
}

func (t *thread) showPrompt(m *contract.Message) {
	t.say(m.ID, new(strings.Builder), m.Content, promptChunk)
	for _, file := range m.Attachments {
		block := acp.TextBlock("\n\nAttached: " + plain(file.Name))
		if file.Kind == contract.AttachedImage && valueOf(file.Size) <= maxImage {
			if image, err := contract.AttachmentsGet.Call(t.ctx, t.host, contract.AttachmentRef{Ref: file.Ref}); err == nil && len(image.Data) <= maxImage {
				block = acp.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), cmp.Or(image.MimeType, file.MimeType))
			}
		}
		t.send(promptChunk(acp.MessageId(m.ID), block))
	}
}

// say sends text as part of a message, and adds it to what was said.
func (t *thread) say(id string, said *strings.Builder, text string, chunk func(acp.MessageId, acp.ContentBlock) acp.SessionUpdate) {
	said.WriteString(text)
	for text != "" {
		n := min(len(text), maxChunk)
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		t.send(chunk(acp.MessageId(id), acp.TextBlock(text[:n])))
		text = text[n:]
	}
}

func promptChunk(id acp.MessageId, content acp.ContentBlock) acp.SessionUpdate {
	return acp.SessionUpdate{UserMessageChunk: &acp.SessionUpdateUserMessageChunk{MessageId: &id, Content: content}}
}

func replyChunk(id acp.MessageId, content acp.ContentBlock) acp.SessionUpdate {
	return acp.SessionUpdate{AgentMessageChunk: &acp.SessionUpdateAgentMessageChunk{MessageId: &id, Content: content}}
}

func thoughtChunk(id acp.MessageId, content acp.ContentBlock) acp.SessionUpdate {
	return acp.SessionUpdate{AgentThoughtChunk: &acp.SessionUpdateAgentThoughtChunk{MessageId: &id, Content: content}}
}

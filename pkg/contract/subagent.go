package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
)

// CardAgent is the kind of a call that hands work to a subagent. While it runs, its output lists the
// subagent's calls, and then it is the report. See [Window.Unfold].
const CardAgent CardKind = "agent"

// SubagentPrompt returns what a call of the kind [CardAgent] told its subagent to do.
func (m *Message) SubagentPrompt() string {
	var args struct{ Prompt, Task string }
	_ = json.Unmarshal(m.ToolArgs, &args) // fields of other types stay empty
	return cmp.Or(args.Prompt, args.Task)
}

// subagents is what a window's transcript knows of the calls that hand work to one.
type subagents struct {
	// unfolded has the user's choices, and agentCalls which calls are of that kind, both by id.
	unfolded, agentCalls map[string]bool
}

// Unfold shows or hides the transcript of the subagent whose call has this id. Its messages then
// follow the call's in the frame, each with that id as its ParentToolCallID.
func (w *Window) Unfold(callID string, on bool) {
	defer w.bench.lock()()
	w.unfold(callID, on)
}

func (w *Window) unfold(callID string, on bool) {
	l := w.log
	if l.unfolded == nil {
		l.unfolded = map[string]bool{}
	}
	l.unfolded[callID], l.drawn = on, nil
	// A subagent's messages are stored before its call, so they may be on an earlier page.
	if on && l.start > 0 && !l.reading && len(l.messages) > 0 && l.messages[0].ParentToolCallID != "" {
		l.read(w, GetParams{MessageLimit: 10 * messagePage, MessageBefore: new(l.start)}, true)
	}
	w.wake()
}

func runSubagent(w *Window, _ string) error {
	f := w.log.frame(w.task)
	for _, m := range slices.Backward(f.Messages) {
		if m.Role == RoleTool && w.log.isAgentCall(m) {
			w.unfold(m.ID, !slices.Contains(f.Unfolded, m.ID))
			return nil
		}
	}
	return errors.New("no subagent is in view")
}

// nest moves the messages of each subagent behind its call, where they are shown if that is
// unfolded. A call that waits for approval is shown in any case.
func (l *transcript) nest(f *Transcript) {
	var inner map[string][]*Message
	for _, m := range f.Messages {
		if id := m.ParentToolCallID; id != "" {
			if inner == nil {
				inner = map[string][]*Message{}
			}
			inner[id] = append(inner[id], m)
		}
	}
	if inner == nil && l.unfolded == nil {
		return
	}
	calls := map[string]bool{}
	for _, m := range f.Messages {
		if m.Role == RoleTool && (inner[m.ID] != nil || l.unfolded[m.ID]) && l.isAgentCall(m) {
			calls[m.ID] = true
		}
	}
	nested := make([]*Message, 0, len(f.Messages))
	for _, m := range f.Messages {
		if calls[m.ParentToolCallID] {
			continue
		}
		if nested = append(nested, m); !calls[m.ID] {
			continue
		}
		on, chosen := l.unfolded[m.ID]
		if on = on || !chosen && slices.ContainsFunc(inner[m.ID], func(row *Message) bool { return row.ID == l.focus }); on {
			f.Unfolded = append(f.Unfolded, m.ID)
		}
		for _, row := range inner[m.ID] {
			if on || f.Waits(row) {
				nested = append(nested, row)
			}
		}
	}
	f.Messages = nested
}

// isAgentCall remembers its answer, because a frame is made for each piece of a streaming reply.
func (l *transcript) isAgentCall(m *Message) bool {
	is, known := l.agentCalls[m.ID]
	if !known {
		if l.agentCalls == nil {
			l.agentCalls = map[string]bool{}
		}
		is = m.ParentToolCallID == "" && m.Card().Kind == CardAgent
		l.agentCalls[m.ID] = is
	}
	return is
}

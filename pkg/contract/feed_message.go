package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A toldMessage is how much of a message a [Feed] has told.
type toldMessage struct {
	*Message
	index int // in the last frame
	// parts has the text so far, by kind.
	parts map[FeedKind]string
}

func (f *Feed) tellMessages(log *Transcript) {
	before := f.messages
	f.messages = make(map[string]*toldMessage, len(log.Messages))
	for _, m := range log.Messages {
		if told := before[m.ID]; told != nil {
			f.messages[m.ID] = told
			delete(before, m.ID)
		}
	}
	// What stands before the first message that both frames have was only paged in or out.
	first := slices.IndexFunc(log.Messages, func(m *Message) bool { return f.messages[m.ID] != nil })
	byIndex := func(a, b *toldMessage) int { return cmp.Compare(a.index, b.index) }
	for _, told := range slices.SortedFunc(maps.Values(before), byIndex) {
		pagedOut := log.HasOlder && (first < 0 || told.index < f.messages[log.Messages[first].ID].index)
		if joined := f.continuation(log, told); joined != nil {
			f.messages[joined.ID] = told
		} else if !pagedOut && told.ParentToolCallID == "" { // a subagent's are only folded away
			f.withdraw(told)
		}
	}
	for i, m := range log.Messages {
		told := f.messages[m.ID]
		if m.Status == MessageSending || told == nil && i < first {
			continue
		}
		if told == nil {
			told = &toldMessage{parts: map[FeedKind]string{}}
			f.messages[m.ID] = told
		}
		if told.index = i; told.Message != m {
			told.Message = m
			f.tellMessage(told)
		}
		// It is unknown again for the instant in which the next turn runs and has no message yet.
		if spent := log.TurnSpent(i).Describe(); spent != "" {
			f.tellWhole(told, FeedSpent, spent)
		}
	}
}

// continuation returns the new reply that a told one has been joined to, or nil.
func (f *Feed) continuation(log *Transcript, told *toldMessage) *Message {
	for _, m := range log.Messages {
		if f.messages[m.ID] == nil && m.Continues(told.Message) &&
			strings.HasPrefix(m.Content, told.Content) && strings.HasPrefix(m.Thinking, told.Thinking) {
			return m
		}
	}
	return nil
}

func (t *toldMessage) entry(kind FeedKind) FeedEntry {
	return FeedEntry{Kind: kind, ID: t.ID, Message: t.Message}
}

func (f *Feed) withdraw(told *toldMessage) {
	if len(told.parts) == 0 {
		return
	}
	clear(told.parts)
	kind, what := FeedReply, told.Content
	switch told.Role {
	case RoleUser:
		kind = FeedPrompt
	case RoleTool:
		kind, what = FeedCall, told.Card().title()
	}
	gone := told.entry(kind)
	gone.Gone = true
	if start := []rune(PrintableLine(what)); len(start) > 40 {
		what = string(start[:40]) + "…"
	}
	f.addLines(gone, joinPrintable(": ", "Withdrawn", PrintableLine(what)))
}

func (f *Feed) tellMessage(told *toldMessage) {
	switch m := told.Message; m.Role {
	case RoleUser:
		lines := []string{m.Content}
		for _, file := range m.Attachments {
			lines = append(lines, "Attached: "+file.Name)
		}
		f.tellWhole(told, FeedPrompt, hang("> ", joinPrintable("\n", lines...)))
	case RoleTool:
		f.tellCall(told)
	default:
		f.tellReply(told)
	}
}

func (f *Feed) tellWhole(told *toldMessage, kind FeedKind, text string) {
	if text != told.parts[kind] {
		if told.parts[kind] = text; text != "" {
			f.addLines(told.entry(kind), text)
		}
	}
}

func (f *Feed) tellReply(told *toldMessage) {
	m, running := told.Message, told.Status == MessageRunning
	// A reply that was cut for display has not been taken back, but one that starts again has.
	if said := told.parts[FeedReply]; !m.Cut && !strings.HasPrefix(m.Content, strings.TrimRight(said, " \r\n")) {
		f.withdraw(&toldMessage{Message: &Message{ID: m.ID, Role: m.Role, Content: said}, parts: told.parts})
	}
	f.tellRest(told, FeedThinking, m.Thinking)
	f.tellRest(told, FeedReply, m.Content)
	if running {
		return
	}
	if f.open != nil && f.open.ID == m.ID {
		f.endLine()
	}
	f.tellWhole(told, FeedResult, joinPrintable("\n", append(slices.Clone(m.Notices), m.Trouble())...))
}

// tellRest tells the end of a text that grows.
func (f *Feed) tellRest(told *toldMessage, kind FeedKind, text string) {
	if told.Status == MessageRunning {
		text = strings.TrimSuffix(text, "\r") // a line feed may follow
	}
	rest, grown := strings.CutPrefix(text, told.parts[kind])
	if !grown && kind == FeedThinking && told.Status == MessageRunning && !told.Cut {
		told.parts[kind], rest, grown = "", text, true // another attempt thinks afresh
	}
	if grown && rest != "" {
		told.parts[kind] = text
		f.add(told.entry(kind), rest)
	}
}

func (f *Feed) tellCall(told *toldMessage) {
	card, output := told.Card(), ""
	running := card.Status == MessageRunning
	switch {
	case card.Review != nil:
		output = card.Review.PlainText()
	case card.Proposed != nil && card.Status == MessageComplete:
		output = card.Proposed.PlainText()
	case running && (card.StartsOpen() || card.Kind == CardAgent):
		output = card.Output[:strings.LastIndexByte(card.Output, '\n')+1] // a progress bar rewrites the last line
	case card.StartsOpen():
		output = card.Output
	}
	if running && card.Subject != "" || output != "" {
		f.tellWhole(told, FeedCall, card.title())
	}
	if lines := newLines(told.parts[FeedOutput], output); lines != "" {
		told.parts[FeedOutput] = output
		f.addLines(told.entry(FeedOutput), lines)
	}
	if !running {
		f.tellWhole(told, FeedResult, joinPrintable(": ", card.title(), card.Summary))
	}
}

func (c Card) title() string { return joinPrintable(" ", PrintableLine(c.Tool), c.Heading()) }

// newLines returns the lines of now that were not in before. Output mostly grows at its end, but a
// long one loses its start, and a stored one has stderr after stdout where the live one mixed them.
func newLines(before, now string) string {
	if rest, grown := strings.CutPrefix(now, before); grown {
		return rest
	}
	told := map[string]int{}
	for line := range strings.Lines(before) {
		told[strings.TrimSuffix(line, "\n")]++
	}
	var rest strings.Builder
	for line := range strings.Lines(now) {
		key := strings.TrimSuffix(line, "\n")
		if told[key]--; told[key] < 0 {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

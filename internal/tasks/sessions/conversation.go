package sessions

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// LastMessage returns the end of a session's transcript, uncut, and whether it has any.
func (s *Service) LastMessage(id string) (m contract.Message, found bool, err error) {
	err = s.store.View(func(tx *storage.Tx) error {
		session, err := tx.Session(id)
		if err != nil {
			return err
		}
		last, err := tx.Messages(id, session.MessageCount-1, session.MessageCount)
		if found = len(last) > 0; found {
			m = last[0]
		}
		return err
	})
	return m, found, err
}

// FromPrompt returns the end of a transcript, from the prompt that a message is or answers.
func (s *Service) FromPrompt(id, messageID string) ([]contract.Message, error) {
	return s.from(id, messageID, isPrompt)
}

// FromPromptOrCommand is FromPrompt, but where no prompt comes before the message, one of the
// user's own commands serves as well.
func (s *Service) FromPromptOrCommand(id, messageID string) ([]contract.Message, error) {
	return s.from(id, messageID, isPrompt, func(m contract.Message) bool { return m.AgentName == contract.ShellAgent })
}

// from looks back from a message for each kind of start in turn.
func (s *Service) from(id, messageID string, starts ...func(contract.Message) bool) ([]contract.Message, error) {
	return storage.Read(s.store, func(tx *storage.Tx) ([]contract.Message, error) {
		session, err := tx.Session(id)
		if err != nil {
			return nil, err
		}
		_, named, err := tx.FindMessage(id, messageID)
		if err != nil {
			return nil, err
		}
		for _, isStart := range starts {
			if start, err := walkBack(tx, id, 0, named+1, isStart); err != nil {
				return nil, err
			} else if start >= 0 {
				return tx.Messages(id, start, session.MessageCount)
			}
		}
		return nil, contract.CodeInvalidParams.Errorf("no prompt comes before that message: choose a prompt, or a reply to one")
	})
}

// walkBack visits the messages in [from, to), newest first and a page at a time, and returns
// the index of the one at which stop reports true, or -1.
func walkBack(tx *storage.Tx, id string, from, to int, stop func(contract.Message) bool) (int, error) {
	const page = 64
	for ; to > from; to -= page {
		start := max(from, to-page)
		messages, err := tx.Messages(id, start, to)
		if err != nil {
			return -1, err
		}
		for i, m := range slices.Backward(messages) {
			if stop(m) {
				return start + i, nil
			}
		}
	}
	return -1, nil
}

// A Conversation is the part of a transcript that an agent needs in order to carry on. Its
// Compactions has only the last that holds, and its Messages are those that this one leaves.
type Conversation struct {
	contract.SessionDetail
	// Before is the last message that the compaction stands for, if there is one.
	Before contract.Message
}

const (
	// opening is how many messages are kept from the start of a conversation that is too long.
	opening = 8
	// messageOverhead is about what a message takes in memory besides its text.
	messageOverhead = 512
)

// Conversation reads a session from its last compaction on. If that part takes more than
// about limit bytes of memory, its middle is not read, and a prompt there says so, with a notice
// for the user.
func (s *Service) Conversation(id string, limit int) (c Conversation, err error) {
	err = s.store.View(func(tx *storage.Tx) error {
		if c.Session, err = tx.Session(id); err != nil {
			return err
		}
		covered, err := c.findStart(tx)
		if err != nil {
			return err
		}
		middle := min(covered+opening, c.MessageCount)
		var recent []contract.Message
		skipped, err := walkBack(tx, id, middle, c.MessageCount, func(m contract.Message) bool {
			if limit < 0 && len(recent) >= opening {
				return true
			}
			if m.ParentToolCallID != "" { // a subagent's work is no part of the conversation
				return false
			}
			limit -= messageOverhead + len(m.Content) + len(m.Thinking) + len(m.ToolArgs) + len(m.ToolResult)
			recent = append(recent, m)
			return false
		})
		if err != nil {
			return err
		}
		if c.Messages, err = tx.Messages(id, c.MessageStart, middle); err == nil && skipped >= 0 {
			last := c.Messages[len(c.Messages)-1]
			text := fmt.Sprintf("[%d messages are left out here, because the conversation is too long.]", skipped+1-middle)
			gap := Aside(last, text)
			gap.Notices = []string{"The middle of this conversation was not sent, because it is too long."}
			c.Messages = append(c.Messages, gap)
		}
		slices.Reverse(recent)
		c.Messages = slices.Concat(c.Messages, recent)
		return err
	})
	return c, err
}

// Aside returns a prompt that is for the agent's eyes only, and is never stored. It borrows the
// id of the message that it follows, so that a compaction that ends with it has an anchor.
func Aside(after contract.Message, text string) contract.Message {
	return contract.Message{ID: after.ID, Role: contract.RoleUser, Content: text, CreatedAt: after.CreatedAt}
}

// findStart finds the last compaction whose anchor is in the transcript, and what it leaves.
// It returns how many messages the transcript had when that compaction was made.
func (c *Conversation) findStart(tx *storage.Tx) (covered int, err error) {
	compactions, err := tx.Compactions(c.ID)
	if err != nil {
		return 0, err
	}
	for _, compaction := range slices.Backward(compactions) {
		_, through, err := tx.FindMessage(c.ID, compaction.ThroughMessageID)
		if contract.CodeOf(err) == contract.CodeNotFound {
			continue
		} else if err != nil {
			return 0, err
		}
		c.Compactions, c.MessageStart = []contract.Compaction{compaction}, through+1
		if _, kept, err := tx.FindMessage(c.ID, compaction.FirstKeptMessageID); err == nil {
			c.MessageStart = min(c.MessageStart, kept)
		}
		before, err := tx.Messages(c.ID, c.MessageStart-1, c.MessageStart)
		if len(before) > 0 {
			c.Before = before[0]
		}
		return through + 1, err
	}
	return 0, nil
}

package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/pkg/contract"
)

// maxConversation is about how many bytes of a transcript are read for a turn.
const maxConversation = 4 << 20

// A memory is what the engine keeps of a task, with the id of the last row that the agent knows.
// That row leaves the transcript with any rewind or edit that the agent would have to forget.
type memory struct {
	Session sdk.SessionId `json:"session"`
	// Cost is the session's so far, in US dollars.
	Cost float64 `json:"cost,omitempty"`
	// Sure is false while a turn runs, and so after a crash. The row is then the prompt, which the
	// agent has heard only if some of its answer follows.
	Sure bool `json:"sure,omitempty"`
}

// news is a conversation, and how much of it the agent has yet to hear.
type news struct {
	// memory has no session if there is none to carry on.
	memory  memory
	heardID string
	// lastID is that of the conversation's last row that is not blank.
	lastID string
	// summary stands for what came before messages.
	summary  string
	messages []contract.Message
	// heard is how many of messages the agent's session has.
	heard    int
	commands []contract.CommandInfo
}

func readNews(turn *engine.Turn) (n news, err error) {
	conversation, err := turn.Conversation(maxConversation)
	if err != nil {
		return n, err
	}
	for _, compaction := range conversation.Compactions {
		n.summary = compaction.Summary
	}
	n.messages = slices.DeleteFunc(conversation.Messages, func(m contract.Message) bool { return isBlank(m) || m.ParentToolCallID != "" })
	if len(n.messages) > 0 {
		n.lastID = n.messages[len(n.messages)-1].ID
	}
	if n.heardID, err = turn.Recall(&n.memory); err != nil {
		return n, err
	}
	n.heard = 1 + slices.IndexFunc(n.messages, func(m contract.Message) bool { return m.ID == n.heardID })
	known := n.heard > 0
	if known && !n.memory.Sure {
		prompt := n.heard
		for n.heard < len(n.messages) && isWorkOf(turn.Session.Agent, n.messages[n.heard]) {
			n.heard++
		}
		known = n.heard > prompt
	}
	if !known {
		n.forget("")
	}
	return n, nil
}

// isWorkOf reports whether a row that follows an agent's prompt or work is that agent's too.
func isWorkOf(agent string, m contract.Message) bool {
	return m.ProviderID == contract.OutsideProviderID(agent) || m.Role == contract.RoleTool && m.AgentName == ""
}

// forget makes all of the conversation news, for a session that has just begun.
func (n *news) forget(session sdk.SessionId) {
	n.memory, n.heardID, n.heard = memory{Session: session}, "", 0
}

// unheard splits what the agent has not heard into earlier rows, the prompts that it is to answer,
// and the asides that follow those, such as that a worktree has been made.
func (n news) unheard() (earlier, prompts, asides []contract.Message) {
	rows := n.messages[n.heard:]
	end := len(rows)
	for end > 0 && isAside(rows[end-1]) {
		end--
	}
	start := end
	for ; start > 0 && rows[start-1].Role == contract.RoleUser; start-- {
		// A command that never reached the agent would run now, with the next prompt as its argument.
		if start < end && n.isCommand(rows[start-1].Content) {
			break
		}
	}
	if start == end {
		return rows, nil, nil
	}
	return rows[:start], rows[start:end], rows[end:]
}

// isAside reports whether a row is a call that no agent made: the user's own command, or word from the host.
func isAside(m contract.Message) bool {
	return m.Role == contract.RoleTool && (m.AgentName == contract.ShellAgent || m.AgentName == contract.JobAgent)
}

package sessions

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Every list carries a session's id, title and choices, so each has a limit in bytes.
const (
	maxID     = 128
	maxTitle  = 16 << 10
	maxChoice = 1 << 10
)

// checkID holds an id to what is safe as the name of a folder.
func checkID(id string) error {
	unsafe := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if id == "" || len(id) > maxID || strings.ContainsFunc(id, unsafe) {
		return contract.CodeInvalidParams.Errorf("%.80q is not a task id: use 1 to %d of A-Z, a-z, 0-9, _ and -", id, maxID)
	}
	return nil
}

func checkTitle(title string) error {
	if len(title) > maxTitle {
		return contract.CodeTooLarge.Errorf("a title may take %d KiB: shorten it", maxTitle>>10)
	}
	return nil
}

// modeOf returns the mode that name stands for, or agent and false.
func modeOf(name contract.Mode) (contract.Mode, bool) {
	if name == "chat" {
		return contract.ModePlan, true
	}
	if slices.Contains(contract.Modes(), name) {
		return name, true
	}
	return contract.ModeAgent, false
}

// checkChoices checks all but the mode, about which methods differ.
func checkChoices(c contract.Choices) error {
	if max(len(c.ProviderID), len(c.ModelID), len(c.Agent), len(c.AgentModel), len(c.AgentMode)) > maxChoice {
		return contract.CodeTooLarge.Errorf("providerId, modelId, agent, agentModel and agentMode may take %d bytes each", maxChoice)
	}
	return cmp.Or(
		checkOneOf("thinkingLevel", c.ThinkingLevel, contract.ThinkingLevels()),
		checkOneOf("permissionMode", c.PermissionMode, append(contract.PermissionModes(), contract.PermissionInherit)),
		checkOneOf("workplace", c.Workplace, []contract.Workplace{contract.WorkplaceProject, contract.WorkplaceWorktree}),
	)
}

func checkOneOf[T ~string](name string, value T, allowed []T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return contract.CodeInvalidParams.Errorf("%s is %.40q, and must be one of %s", name, value, allowed)
}

// choose sets the choices that c has.
func choose(session *contract.Session, c contract.Choices) {
	session.ProviderID = cmp.Or(contract.Nullable(c.ProviderID), session.ProviderID)
	session.ModelID = cmp.Or(contract.Nullable(c.ModelID), session.ModelID)
	session.Mode = cmp.Or(c.Mode, session.Mode)
	session.ThinkingLevel = cmp.Or(c.ThinkingLevel, session.ThinkingLevel, contract.ThinkingOff)
	session.PermissionMode = cmp.Or(c.PermissionMode, session.PermissionMode, contract.PermissionInherit)
	session.Workplace = cmp.Or(c.Workplace, session.Workplace)
	if c.Agent != "" && c.Agent != session.Agent {
		session.Agent, session.AgentModel, session.AgentMode = c.Agent, "", ""
	}
	session.AgentModel, session.AgentMode = agentOption(c.AgentModel, session.AgentModel), agentOption(c.AgentMode, session.AgentMode)
}

func agentOption(chosen, old string) string {
	if chosen == contract.InheritFromAgent {
		return ""
	}
	return cmp.Or(chosen, old)
}

// storable returns m without the fields that its role does not have.
func storable(m contract.Message) (contract.Message, error) {
	if strings.TrimSpace(m.ID) == "" {
		return m, contract.CodeInvalidParams.Errorf("a message needs an id")
	}
	if m.Cut {
		return m, contract.CodeInvalidParams.Errorf(
			"message %.80q was cut for display, and storing it would lose the rest: read it without messageLimit", m.ID)
	}
	if m.Role == contract.RoleTool {
		m.Attachments = nil
	} else {
		m.ToolName, m.ToolCallID, m.ToolStatus, m.ToolCompletedAt = "", "", "", ""
		m.ToolDurationMs, m.ToolArgs, m.ToolResult = nil, nil, nil
	}
	omitNulls(&m.Error, &m.ToolArgs, &m.ToolResult, &m.ProviderState)
	return m, nil
}

// allStorable applies [storable] to messages, in place.
func allStorable(messages []contract.Message) (_ []contract.Message, err error) {
	for i, m := range messages {
		if messages[i], err = storable(m); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func omitNulls(values ...*json.RawMessage) {
	for _, value := range values {
		if string(*value) == "null" {
			*value = nil
		}
	}
}

func isMissing(err error) bool { return contract.CodeOf(err) == contract.CodeNotFound }

func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

package engine

import (
	"encoding/json"

	"github.com/berth/berth/internal/storage"
)

// A memory is what an engine keeps of a task between turns. It is no part of the summary, so
// no fork or export has it.
type memory struct {
	Folder   string          `json:"folder"`
	PromptID string          `json:"promptId"`
	State    json.RawMessage `json:"state"`
}

// memories has a record for each agent that has worked on a task, under the agent's name.
const memories storage.SessionTable[memory] = "engineMemories"

// Remember stores the engine's own state, such as the id of an outside agent's session, with
// the id of the last prompt that this state has heard. It returns once that is on disk.
func (turn *Turn) Remember(promptID string, state any) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	m := memory{Folder: turn.Session.WorkingFolder(), PromptID: promptID, State: encoded}
	return turn.scheduler.Store.Update(func(tx *storage.Tx) error { return memories.Put(tx, turn.Session.ID, turn.Session.Agent, m) })
}

// Recall decodes into state what [Turn.Remember] last stored for the task's agent, and returns
// its prompt's id. It returns "" if there is nothing, or if that no longer holds: the prompt has
// left the transcript, or the task works in another folder. Other agents may have worked since.
func (turn *Turn) Recall(state any) (promptID string, err error) {
	m, err := storage.Read(turn.scheduler.Store, func(tx *storage.Tx) (memory, error) {
		m, _, err := memories.Get(tx, turn.Session.ID, turn.Session.Agent)
		return m, err
	})
	if err != nil || m.PromptID == "" || m.Folder != turn.Session.WorkingFolder() {
		return "", err
	}
	if _, stands, err := turn.scheduler.Sessions.Message(turn.Session.ID, m.PromptID); !stands || err != nil {
		return "", err
	}
	return m.PromptID, json.Unmarshal(m.State, state)
}

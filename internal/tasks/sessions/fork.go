package sessions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// forkTitleLength is how many characters of a fork's given title are kept.
const forkTitleLength = 100

// Fork implements [contract.SessionFork].
func (s *Service) Fork(ctx context.Context, p contract.ForkParams) (contract.DetailResult, error) {
	if p.MessageLimit < 0 {
		return contract.DetailResult{}, contract.CodeInvalidParams.Errorf("messageLimit must not be negative")
	}
	fork, err := s.Transcript(p.SessionID)
	if err != nil {
		return contract.DetailResult{}, err
	}
	if fork.Live.TurnID != "" {
		return contract.DetailResult{}, contract.CodeConflict.Errorf("the task is running: fork it when the turn ends, or stop it")
	}
	if p.ThroughMessageID != "" {
		last := slices.IndexFunc(fork.Messages, func(m contract.Message) bool { return m.ID == p.ThroughMessageID })
		if last < 0 {
			return contract.DetailResult{}, contract.CodeNotFound.Errorf("the task has no message %.80q", p.ThroughMessageID)
		}
		if mark := FirstApproval(fork.Messages[last+1:]); mark != nil { // the fork has no approved plan
			fork.Mode, fork.PermissionMode = mark.Kind, mark.PermissionMode
		}
		fork.Messages = fork.Messages[:last+1]
	}
	if p.MessageLimit == 0 { // or the fork would be made, and its caller told that it failed
		err := s.store.View(func(tx *storage.Tx) error { return tx.CheckLength(p.SessionID, len(fork.Messages)) })
		if err != nil {
			return contract.DetailResult{}, askForWindow(err)
		}
	}
	fork.ID = uuid.NewString()
	fork.Title = cmp.Or(fmt.Sprintf("%.*s", forkTitleLength, strings.TrimSpace(p.Title)), fork.Title+" (branch)")
	fork.CreatedAt, fork.UpdatedAt, fork.Archived, fork.Pinned = 0, 0, false, false
	fork.Traits = carried(fork.Traits, inFork)
	renumber(&fork)
	if err := s.addFork(fork); err != nil {
		return contract.DetailResult{}, err
	}
	return s.Get(ctx, contract.GetParams{ID: fork.ID, MessageLimit: p.MessageLimit})
}

func (s *Service) addFork(fork contract.SessionDetail) error {
	t := s.lock(fork.ID)
	defer t.unlock()
	err := s.store.Update(func(tx *storage.Tx) error {
		_, err := tx.CreateSession(fork.Session, fork.Messages...)
		for _, c := range fork.Compactions {
			if err == nil {
				err = tx.AddCompaction(fork.ID, c)
			}
		}
		return err
	})
	if err == nil {
		_, err = t.changed()
	}
	return err
}

// renumber gives a copy of a session ids of its own. Messages and calls share one mapping,
// so that a tool message whose id was its call's stays so.
func renumber(fork *contract.SessionDetail) {
	ids := map[string]string{}
	for _, m := range fork.Messages {
		ids[m.ID] = uuid.NewString()
		if m.ToolCallID != "" && ids[m.ToolCallID] == "" {
			ids[m.ToolCallID] = uuid.NewString()
		}
	}
	for i := range fork.Messages {
		m := &fork.Messages[i]
		m.ID, m.ToolCallID = ids[m.ID], ids[m.ToolCallID]
		m.ParentToolCallID = cmp.Or(ids[m.ParentToolCallID], m.ParentToolCallID)
		stamp(m, "", 0, 0)
		withdrawWaiting(m)
		if bytes.Contains(m.ToolResult, []byte(`"review"`)) {
			m.ToolResult = mapTokens(m.ToolResult, irreversible)
		}
	}
	fork.Compactions = slices.DeleteFunc(fork.Compactions, func(c contract.Compaction) bool { return ids[c.ThroughMessageID] == "" })
	for i := range fork.Compactions {
		c := &fork.Compactions[i]
		c.ID, c.ThroughMessageID, c.FirstKeptMessageID = uuid.NewString(), ids[c.ThroughMessageID], ids[c.FirstKeptMessageID]
		c.RetainedTail = mapTokens(c.RetainedTail, func(at func() jsontext.Pointer, token jsontext.Token) jsontext.Token {
			if id := ids[token.String()]; id != "" && token.Kind() == '"' {
				if name := at().LastToken(); name == "id" || strings.HasSuffix(name, "Id") {
					return jsontext.String(id)
				}
			}
			return token
		})
	}
}

// irreversible marks a tool result's edit as one that cannot be undone: its snapshot stays with the source.
func irreversible(at func() jsontext.Pointer, token jsontext.Token) jsontext.Token {
	if token.Kind() == 't' && at() == "/details/review/reversible" {
		return jsontext.False
	}
	return token
}

// mapTokens returns a JSON value with each token that is not a member's name put through change.
func mapTokens(value json.RawMessage, change func(at func() jsontext.Pointer, token jsontext.Token) jsontext.Token) json.RawMessage {
	var out bytes.Buffer
	for d, e := newDecoder(value), newEncoder(&out); ; {
		container, length := d.StackIndex(d.StackDepth())
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes())
		}
		if err == nil && (container != '{' || length%2 == 1) {
			token = change(d.StackPointer, token)
		}
		if err != nil || e.WriteToken(token) != nil {
			return value
		}
	}
}

package sessions

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// maxListedDrafts is how many bytes of drafts a list carries, so that a few huge ones
// cannot keep a renderer from starting. session.get has the others.
const maxListedDrafts = 8 << 20

// List implements [contract.SessionList].
func (s *Service) List(_ context.Context, p contract.ListParams) (contract.ListResult, error) {
	list, err := s.list(p)
	if err != nil {
		return contract.ListResult{}, err
	}
	return list.Decoded()
}

func (s *Service) list(p contract.ListParams) (list storage.Listing, err error) {
	if p.Group != nil {
		group, err := s.projects.Find(*p.Group)
		if err != nil {
			return list, err
		}
		p.Group = new(string(group))
	}
	s.instant.Lock()
	taken := sync.OnceFunc(s.instant.Unlock)
	defer taken()
	s.mu.Lock()
	statuses := maps.Clone(s.statuses)
	s.mu.Unlock()
	list, err = storage.Read(s.store, func(tx *storage.Tx) (storage.Listing, error) {
		taken()
		return tx.List(p, busyAmong(statuses)...)
	})
	list.Adjust = func(session *contract.Session) { statuses[session.ID].applyTo(session) }
	room := maxListedDrafts
	list.Rest.Drafts = slices.DeleteFunc(list.Rest.Drafts, func(d contract.Draft) bool {
		if len(d.Text) > room {
			return true
		}
		room -= len(d.Text)
		return false
	})
	return list, err
}

// ListJSON is [Service.List] for [rpc.HandleJSON].
func (s *Service) ListJSON(_ context.Context, p contract.ListParams, reply []byte) ([]byte, error) {
	list, err := s.list(p)
	if err != nil {
		return nil, err
	}
	const typicalSummary = 420
	reply = append(slices.Grow(reply, typicalSummary*list.Len()), `{"sessions":`...)
	return appendMembers(list.AppendSessionsJSON(reply), struct {
		contract.ListResult
		Sessions struct{} `json:"sessions,omitzero"`
	}{ListResult: list.Rest})
}

// appendMembers ends an open JSON object with the members of rest.
func appendMembers(object []byte, rest any) ([]byte, error) {
	brace := len(object)
	object, err := plainjson.Append(object, rest)
	if err == nil {
		object[brace] = ','
	}
	return object, err
}

// Get implements [contract.SessionGet].
func (s *Service) Get(_ context.Context, p contract.GetParams) (contract.DetailResult, error) {
	detail, err := s.detail(p)
	if err != nil {
		return contract.DetailResult{}, unlessMissing(err)
	}
	return contract.DetailResult{Session: &detail}, nil
}

// Transcript returns a session with all its messages, uncut.
func (s *Service) Transcript(id string) (contract.SessionDetail, error) {
	return s.detail(contract.GetParams{ID: id})
}

// GetJSON is [Service.Get] for [rpc.HandleJSON]. Messages go from the store to the reply
// without being decoded, unless a window has to cut them.
func (s *Service) GetJSON(_ context.Context, p contract.GetParams, reply []byte) ([]byte, error) {
	t := s.lock(p.ID)
	defer t.unlock()
	return storage.Read(s.store, func(tx *storage.Tx) ([]byte, error) {
		detail, end, err := t.outline(tx, p)
		if err != nil {
			return append(reply, `{"session":null}`...), unlessMissing(err)
		}
		reply = append(reply, `{"session":{"messages":`...)
		if isWindow(p) {
			reply, err = tx.AppendWindowJSON(reply, p.ID, detail.MessageStart, end, shownString, displayFor(p))
		} else {
			reply, err = tx.AppendTranscriptJSON(reply, p.ID)
		}
		if err != nil {
			return nil, askForWindow(err)
		}
		reply, err = appendMembers(reply, struct {
			contract.SessionDetail
			Messages struct{} `json:"messages,omitzero"`
		}{SessionDetail: detail})
		return append(reply, '}'), err
	})
}

func askForWindow(err error) error {
	if errors.Is(err, storage.ErrTooLong) {
		return rpc.ErrReplyTooLarge()
	}
	return err
}

func isWindow(p contract.GetParams) bool { return p.MessageLimit != 0 || p.MessageBefore != nil }

// displayFor returns what makes a message ready for the window that p asks for.
func displayFor(p contract.GetParams) func(contract.Message) contract.Message {
	if !p.Uncut {
		return func(m contract.Message) contract.Message { return displayFinding(m, p.Find) }
	}
	return func(m contract.Message) contract.Message {
		m.ProviderState = nil
		return m
	}
}

func (s *Service) detail(p contract.GetParams) (contract.SessionDetail, error) {
	t := s.lock(p.ID)
	defer t.unlock()
	detail, err := storage.Read(s.store, func(tx *storage.Tx) (contract.SessionDetail, error) {
		detail, end, err := t.outline(tx, p)
		if err == nil {
			detail.Messages, err = tx.Messages(p.ID, detail.MessageStart, end)
		}
		return detail, err
	})
	if isWindow(p) {
		for i, m := range detail.Messages {
			detail.Messages[i] = displayFor(p)(m)
		}
	}
	return detail, err
}

// outline returns all of a detail but its messages, and the index at which they end.
func (t *task) outline(tx *storage.Tx, p contract.GetParams) (detail contract.SessionDetail, end int, err error) {
	if p.MessageLimit < 0 || p.MessageBefore != nil && *p.MessageBefore < 0 {
		return detail, 0, contract.CodeInvalidParams.Errorf("messageLimit and messageBefore must not be negative")
	}
	if detail.Session, err = t.summaryIn(tx); err != nil {
		return detail, 0, err
	}
	end = detail.MessageCount
	if p.MessageBefore != nil {
		end = min(end, *p.MessageBefore)
	}
	if p.Around != "" && p.MessageLimit > 0 {
		_, index, err := tx.FindMessage(t.id, p.Around)
		if err == nil {
			end = index + min(max(p.MessageLimit/2, 1), detail.MessageCount-index)
		} else if unlessMissing(err) != nil {
			return detail, 0, err
		}
	}
	if p.MessageLimit > 0 && end > p.MessageLimit {
		detail.MessageStart, detail.HasMoreBefore = end-p.MessageLimit, true
	}
	if detail.Compactions, err = tx.Compactions(t.id); err != nil {
		return detail, 0, err
	}
	for i, c := range detail.Compactions {
		detail.Compaction = &detail.Compactions[i]
		if isWindow(p) {
			*detail.Compaction = displayCompaction(c)
		}
	}
	draft, err := tx.Draft(t.id)
	if draft.Version != 0 {
		detail.Draft = &draft
	}
	detail.Live = t.snapshot()
	return detail, end, err
}

// Message returns a session's message, uncut, and whether it has one with that id.
func (s *Service) Message(id, messageID string) (m contract.Message, found bool, err error) {
	err = s.store.View(func(tx *storage.Tx) (err error) {
		if _, err := tx.Session(id); err != nil {
			return err
		}
		m, _, err = tx.FindMessage(id, messageID)
		found = err == nil
		return unlessMissing(err)
	})
	return m, found, err
}

package sessions

import (
	"cmp"
	"errors"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

// Queues holds the prompts that wait for the agent: one record a session, named "". The
// session's activity has the copy that is read.
const Queues storage.SessionTable[[]contract.Message] = "queues"

// Pack returns all that is stored of a session, as it was at one instant.
func (s *Service) Pack(id string) (*archive.Task, error) {
	return storage.Read(s.store, func(tx *storage.Tx) (*archive.Task, error) {
		session, err := tx.Session(id)
		if err != nil {
			return nil, err
		}
		messages, err1 := tx.Transcript(id)
		revisions, err2 := packRevisions(tx, id)
		compactions, err3 := tx.Compactions(id)
		queue, _, err4 := Queues.Get(tx, id, "")
		draft, err5 := tx.Draft(id)
		chosen, found, err6 := chosenTitles.Get(tx, id, "")
		return &archive.Task{
			Summary: archive.Summary{
				ID: id, Title: session.Title, TitleChosen: found && chosen == session.Title, ProjectPath: string(session.Group),
				ProviderID: string(session.ProviderID), ModelID: string(session.ModelID),
				Mode: session.Mode, ThinkingLevel: session.ThinkingLevel, PermissionMode: session.PermissionMode,
				CreatedAt: session.CreatedAt, UpdatedAt: session.UpdatedAt, Archived: session.Archived, Pinned: session.Pinned,
				Traits: carried(session.Traits, inExport),
			},
			Messages: messages, Revisions: revisions, Compactions: compactions, Queue: queue,
			Draft: archive.Draft{Text: draft.Text, Attachments: draft.Attachments},
		}, errors.Join(err1, err2, err3, err4, err5, err6)
	})
}

func packRevisions(tx *storage.Tx, id string) (packed []archive.Revision, err error) {
	roots, err := tx.RevisionRoots(id)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		versions, err := versionsOf(tx, id, root)
		if err != nil {
			return nil, err
		}
		packed = append(packed, versions...)
	}
	return packed, nil
}

// versionsOf returns the stored versions of a prompt, with their messages.
func versionsOf(tx *storage.Tx, id, root string) (versions []archive.Revision, err error) {
	revisions, err := tx.Revisions(id, root)
	if err != nil {
		return nil, err
	}
	for _, r := range revisions {
		messages, err := tx.RevisionMessages(id, root, r.RevisionIndex)
		if err != nil {
			return nil, err
		}
		versions = append(versions, archive.Revision{
			RootUserID: root, RevisionIndex: r.RevisionIndex, IsActive: r.IsActive, CreatedAt: r.CreatedAt, Messages: messages,
		})
	}
	return versions, nil
}

// Unpack stores a task of any size in one write, unless its id is taken.
func (s *Service) Unpack(in *archive.Task) (added bool, err error) {
	session, err := s.checkPacked(in)
	if err != nil {
		return false, err
	}
	t := s.lock(in.ID)
	defer t.unlock()
	var newProject bool
	var draft contract.Draft
	err = s.store.Update(func(tx *storage.Tx) (err error) {
		if _, err := tx.CreateSession(session, in.Messages...); err != nil {
			return err
		}
		if !in.Draft.IsEmpty() {
			if draft, err = tx.SetDraft(contract.Draft{SessionID: in.ID, Text: in.Draft.Text, Attachments: in.Draft.Attachments}); err != nil {
				return err
			}
		}
		if newProject, err = s.projects.Add(tx, session.Group); err != nil {
			return err
		}
		return unpackRows(tx, in)
	})
	if contract.CodeOf(err) == contract.CodeConflict {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if newProject {
		s.projects.Publish()
	}
	_, err = t.changed()
	if !in.Draft.IsEmpty() {
		s.draftChanged(draft)
	}
	t.setActivity(func(activity *contract.Activity) {
		for _, prompt := range in.Queue {
			prompt.Paused = true // as after a restart
			activity.Queue = append(activity.Queue, prompt)
		}
	})
	return true, err
}

// CheckSummary returns what [Service.Unpack] would say of a task's summary.
func (s *Service) CheckSummary(summary archive.Summary) error {
	_, err := s.checkPacked(&archive.Task{Summary: summary})
	return err
}

// checkPacked holds a task to the rules of the methods that would have made it, and returns its summary.
func (s *Service) checkPacked(in *archive.Task) (session contract.Session, err error) {
	choices := contract.Choices{
		ProviderID: in.ProviderID, ModelID: in.ModelID,
		Mode: cmp.Or(in.Mode, contract.ModeAgent), ThinkingLevel: in.ThinkingLevel, PermissionMode: in.PermissionMode,
	}
	if err := cmp.Or(checkID(in.ID), checkTitle(in.Title), checkChoices(choices), checkOneOf("mode", in.Mode, contract.Modes())); err != nil {
		return session, err
	}
	for _, list := range in.Lists() {
		for i := range list {
			if list[i], err = storable(list[i]); err != nil {
				return session, err
			}
			withdrawWaiting(&list[i])
		}
	}
	session = contract.Session{
		ID: in.ID, Title: in.Title, CreatedAt: in.CreatedAt, UpdatedAt: in.UpdatedAt, Archived: in.Archived, Pinned: in.Pinned,
		Traits: carried(in.Traits, inExport),
	}
	choose(&session, choices)
	session.Group, err = s.projects.ImportedGroup(in.ProjectPath)
	return session, err
}

func unpackRows(tx *storage.Tx, in *archive.Task) error {
	for _, r := range in.Revisions {
		revision := contract.Revision{RevisionIndex: r.RevisionIndex, IsActive: r.IsActive, CreatedAt: r.CreatedAt}
		if err := tx.PutRevision(in.ID, r.RootUserID, revision, r.Messages); err != nil {
			return err
		}
	}
	for _, c := range in.Compactions {
		if err := tx.AddCompaction(in.ID, c); err != nil {
			return err
		}
	}
	if in.TitleChosen {
		if err := chosenTitles.Put(tx, in.ID, "", in.Title); err != nil {
			return err
		}
	}
	if len(in.Queue) > 0 {
		return Queues.Put(tx, in.ID, "", in.Queue)
	}
	return nil
}

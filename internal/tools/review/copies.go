package review

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/berth/berth/internal/tools/files"
)

// A change is undone only while the file is as that change left it, so what is kept of the old
// bytes is a patch to the new ones: a small edit of a large file takes little room. Earlier
// releases kept the whole old file, under its digest, and those copies still serve.

func (snap snapshot) patchName() string { return string(snap.Before + "-from-" + snap.After) }

// Forget removes the copies that were kept for a deleted session.
func (s *Service) Forget(sessionID string) error { return os.RemoveAll(s.folder(sessionID)) }

func (s *Service) folder(sessionID string) string {
	return filepath.Join(s.Store.Dir(), "snapshots", sessionID)
}

func (s *Service) copyAt(sessionID, name string) (files.Place, error) {
	folder, err := filepath.Abs(s.folder(sessionID))
	if err != nil {
		return files.Place{}, err
	}
	return files.Scope{Project: folder}.Resolve(name)
}

// keep stores the patch that takes a change back.
func (s *Service) keep(sessionID string, snap snapshot, c Change) error {
	var patch bytes.Buffer
	if err := gob.NewEncoder(&patch).Encode(patchBetween(string(c.After), string(c.Before))); err != nil {
		return err
	}
	if err := os.MkdirAll(s.folder(sessionID), 0o700); err != nil {
		return err
	}
	place, err := s.copyAt(sessionID, snap.patchName())
	if err != nil {
		return err
	}
	return place.Write(patch.Bytes())
}

// patchBetween returns the edits that turn from into to: those of the lines that differ, each cut
// down to the bytes that do, because one line may be the whole file.
func patchBetween(from, to string) []udiff.Edit {
	edits := udiff.Lines(from, to)
	if patched, err := udiff.Apply(from, edits); err != nil || patched != to {
		edits = []udiff.Edit{{End: len(from), New: to}}
	}
	for i := range edits {
		e := &edits[i]
		for e.Start < e.End && e.New != "" && from[e.Start] == e.New[0] {
			e.Start, e.New = e.Start+1, e.New[1:]
		}
		for e.Start < e.End && e.New != "" && from[e.End-1] == e.New[len(e.New)-1] {
			e.End, e.New = e.End-1, e.New[:len(e.New)-1]
		}
	}
	return edits
}

// original returns a file's bytes before the chain's changes, which are newest first and have left
// it as current. It reports whether what was kept is sound.
func (s *Service) original(sessionID string, chain []snapshot, current []byte) ([]byte, bool) {
	read := func(name string) ([]byte, error) {
		place, err := s.copyAt(sessionID, name)
		if err != nil {
			return nil, err
		}
		return place.Read(16 * MaxSnapshot) // a patch of many short lines outgrows them
	}
	text, state := string(current), chain[0].After
	for _, snap := range chain {
		if snap.After != state { // it was discarded by hand
			continue
		}
		state = snap.Before
		var edits []udiff.Edit
		if whole, err := read(string(snap.Before)); err == nil {
			text = string(whole)
		} else if patch, err := read(snap.patchName()); err == nil && gob.NewDecoder(bytes.NewReader(patch)).Decode(&edits) == nil {
			text, _ = udiff.Apply(text, edits) // the digest below finds any fault
		}
	}
	return []byte(text), digestOf([]byte(text)) == chain[len(chain)-1].Before
}

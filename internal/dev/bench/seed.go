//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/projects"
	"github.com/berth/berth/internal/tasks/search"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

const (
	projectCount = 20
	shortSession = 20 // messages
	dataFolder   = "data"
)

// A store is a seeded data folder with its projects. Its short sessions are numbered from
// 0, and the long one follows them, as the latest of project 0.
type store struct {
	dir       string
	TextBytes int64
}

func (s store) data() string { return filepath.Join(s.dir, dataFolder) }

func (s store) project(n int) string {
	return filepath.Join(s.dir, fmt.Sprintf("project-%02d", n%projectCount))
}

// seeded returns the store of a size, which it makes unless an earlier run finished doing so.
func seeded(ctx context.Context, dir string, size, long int) (s store, err error) {
	dir = filepath.Join(dir, fmt.Sprint("store-", size))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return s, err
	}
	if s.dir, err = filepath.EvalSymlinks(dir); err != nil { // as the host spells a project's path
		return s, err
	}
	receipt := filepath.Join(s.dir, "seeded.json")
	if saved, err := os.ReadFile(receipt); err == nil && json.Unmarshal(saved, &s) == nil {
		return s, nil
	}
	log.Printf("%d sessions: seeding", size)
	err = os.RemoveAll(s.data())
	for n := range projectCount {
		err = errors.Join(err, os.MkdirAll(s.project(n), 0o700))
	}
	if err != nil {
		return s, err
	}
	if err := s.fill(ctx, size, long); err != nil {
		return s, err
	}
	if err := s.settle(size); err != nil {
		return s, err
	}
	saved, err := json.Marshal(s)
	if err != nil {
		return s, err
	}
	return s, os.WriteFile(receipt, saved, 0o600)
}

// session returns the session numbered n in a store of a size.
func (s store) session(text *corpus, n, size, long int) contract.ImportParams {
	project, count := s.project(n), shortSession
	if n == size {
		project, count = s.project(0), long
	}
	p := text.session(n, project, count)
	if step := size / rareHits; n%step == 0 && n/step < rareHits {
		p.Messages[0].Content += " " + rareWord
	}
	return p
}

// fill stores what session.import would, but many sessions to a sync, and then indexes them.
func (s *store) fill(ctx context.Context, size, long int) (err error) {
	const batch = 25
	db, err := storage.Open(s.data(), storage.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	text, known := newCorpus(0), projects.New(db, &events.Bus{})
	add := func(tx *storage.Tx, n int) error {
		p := s.session(text, n, size, long)
		session := contract.Session{
			ID: p.Session.ID, Title: p.Session.Title, Group: contract.Group(p.Session.ProjectPath),
			CreatedAt: p.Session.CreatedAt, UpdatedAt: p.Session.UpdatedAt,
			Mode: p.Session.Mode, ThinkingLevel: contract.ThinkingOff, PermissionMode: contract.PermissionInherit,
		}
		if _, err := tx.CreateSession(session, p.Messages...); err != nil {
			return err
		}
		_, err := known.Add(tx, session.Group)
		return err
	}
	for first := 0; first <= size; first += batch {
		err := db.Update(func(tx *storage.Tx) error {
			err := ctx.Err()
			for n := first; n < first+batch && n <= size && err == nil; n++ {
				err = add(tx, n)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	s.TextBytes = text.bytes
	index := search.Open(db, hclog.NewNullLogger())
	return errors.Join(index.Rebuild(ctx), index.Close())
}

// settle lets Badger merge what closing left, as it would have in a store that grew slowly.
// Otherwise each copy would do that in the background of whatever is measured first.
func (s store) settle(size int) error {
	if size < targetSize/10 {
		return nil // it fits in one table
	}
	db, err := storage.Open(s.data(), storage.Options{})
	if err != nil {
		return err
	}
	var last []string
	for range time.Tick(3 * time.Second) {
		tables, _ := filepath.Glob(filepath.Join(s.data(), "*", "*.sst")) // the pattern is well formed
		if slices.Equal(tables, last) {
			break
		}
		last = tables
	}
	return db.Close()
}

// disk counts allocated blocks, since Badger's files may be sparse.
func (t *trial) disk(context.Context) error {
	var bytes int64
	err := filepath.Walk(t.store.data(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return err
	})
	t.record(rowText, float64(t.store.TextBytes)/1e6)
	t.record(rowDisk, float64(bytes)/1e6)
	t.record(rowDiskPer90, 90*float64(bytes)/float64(t.store.TextBytes))
	return err
}

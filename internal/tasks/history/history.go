// Package history imports the sessions of other coding agents as tasks. docs/import.md has the rules.
//
// Each format is one file. It reads a session into a [transcript], which pairs calls with their
// results and hands each finished row to a [writer], which stores those that are new. No part
// holds a whole session in memory.
package history

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tasks/attachments"
	"github.com/berth/berth/internal/tasks/sessions"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// A format is one agent's way to keep sessions.
type format struct {
	// name is what --from takes, and agent what the user reads.
	name, agent string
	// root is the agent's folder under the home, unless the variable rootVariable names another.
	// An agent whose sessions must be exported first has none, and howToExport instead.
	root, rootVariable, howToExport string
	// folders are those in the root that hold sessions.
	folders []string
	// endings are those of a session's file. Of two files that differ only in them, the first is read.
	endings []string
	// isSubagent, if not nil, tells a subagent's file by its path.
	isSubagent func(path string) bool
	// newReader returns the function that reads each file of one import.
	newReader func() reader
}

// A reader writes the session in a file to a transcript, beginning with [transcript.begin].
type reader func(*file, *transcript) error

func formats() []format { return []format{claude(), codex(), pi(), opencode()} }

// Names lists the formats.
func Names() (names []string) {
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// formatNamed also takes an agent's own name, such as "Claude Code" or "claude-code".
func formatNamed(name string) (format, error) {
	typed := strings.ReplaceAll(strings.TrimSpace(name), "-", " ")
	for _, f := range formats() {
		if strings.EqualFold(typed, f.name) || strings.EqualFold(typed, f.agent) {
			return f, nil
		}
	}
	return format{}, contract.CodeInvalidParams.Errorf("%.40q is no agent that berth imports from: name one of %s", name, strings.Join(Names(), ", "))
}

// CheckName returns an error unless name is that of a format.
func CheckName(name string) error {
	_, err := formatNamed(name)
	return err
}

// A Service imports into one store. It is safe for concurrent use.
type Service struct {
	store       *storage.Store
	sessions    *sessions.Service
	attachments *attachments.Store
	// running has room for one import, since two would each add what the other is adding.
	running chan struct{}
}

// New returns the service of a store.
func New(store *storage.Store, sessions *sessions.Service, attachments *attachments.Store) *Service {
	return &Service{store: store, sessions: sessions, attachments: attachments, running: make(chan struct{}, 1)}
}

// Import implements [contract.HistoryImport].
func (s *Service) Import(ctx context.Context, p contract.HistoryParams) (contract.HistoryReport, error) {
	f, err := formatNamed(p.From)
	if err != nil {
		return contract.HistoryReport{}, err
	}
	peer := rpc.PeerOf(ctx)
	found, err := f.locate(ctx, p.Path, peer.Getenv)
	if err != nil {
		return contract.HistoryReport{}, err
	}
	return s.importAll(ctx, found, func(done contract.ImportProgress) { rpc.Notify(peer, contract.HistoryProgress, done) })
}

// progressEvery is the least time between two reports of progress.
const progressEvery = 200 * time.Millisecond

func (s *Service) importAll(ctx context.Context, found *finding, progress func(contract.ImportProgress)) (contract.HistoryReport, error) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return contract.HistoryReport{}, ctx.Err()
	}
	r := &run{Service: s, ctx: ctx, finding: found, read: found.newReader(), report: contract.HistoryReport{Agent: found.agent}}
	var done int64
	var reported time.Time
	for _, f := range found.files {
		f.onRead = func(bytes int64) error {
			if time.Since(reported) >= progressEvery {
				reported = time.Now()
				progress(contract.ImportProgress{Done: done + bytes, Total: found.size})
			}
			return ctx.Err()
		}
		if err := cmp.Or(f.onRead(0), r.importFile(&f)); err != nil {
			return r.finish(), err
		}
		done += f.size
	}
	return r.finish(), nil
}

// A run is one import.
type run struct {
	*Service
	*finding
	ctx    context.Context
	read   reader
	report contract.HistoryReport
}

func (r *run) finish() contract.HistoryReport {
	r.report.Skipped = r.skips.list()
	return r.report
}

// importFile returns only the errors that end the import, such as a full disk.
func (r *run) importFile(f *file) error {
	if known, err := r.passOver(f); known || err != nil {
		return err
	}
	w := &writer{run: r, file: f}
	t, err := w.copy()
	if errors.Is(err, sessions.ErrMovedOn) {
		w = &writer{run: r, file: f, apart: true}
		t, err = w.copy()
	}
	w.count(&r.report)
	why, skipped := errors.AsType[reason](err)
	fault, unread := errors.AsType[readError](err)
	switch {
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case why == notASession && r.named:
		return contract.CodeInvalidParams.Errorf("%s is not a session of %s: check --from and the path", f.path, r.agent)
	case skipped:
		r.skips.add(why, f.path)
	case unread:
		r.skips.add(unreadable, f.path+": "+fault.Error())
	case contract.CodeOf(err) == contract.CodeTooLarge:
		r.skips.add(unreadable, f.path+": "+err.Error())
	case errors.Is(err, sessions.ErrMovedOn), contract.CodeOf(err) == contract.CodeNotFound:
		r.skips.add(changedMeanwhile, f.path)
	case err != nil:
		return err
	}
	if !skipped || why == noMessages {
		r.skips.merge(t.skips)
	}
	return nil
}

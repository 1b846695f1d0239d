//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/berth/berth/pkg/contract"
)

func (t *trial) anySession() string { return sessionID(rand.IntN(t.size)) }

func (t *trial) starts(ctx context.Context) error {
	return t.sample(rowHandshake, t.few(), func() (time.Duration, error) { return t.start(ctx) })
}

func (t *trial) start(ctx context.Context) (took time.Duration, err error) {
	began := time.Now()
	err = t.withHost(ctx, func(c *client) error { took = c.answered.Sub(began); return nil })
	return took, err
}

// calling makes a group of some calls, which get a host of their own.
func calling(calls func(*trial, context.Context, *client) error) func(*trial, context.Context) error {
	return func(t *trial, ctx context.Context) error {
		return t.withHost(ctx, func(c *client) error { return calls(t, ctx, c) })
	}
}

func (t *trial) reads(ctx context.Context, c *client) error {
	get := func(params func() contract.GetParams, messages int) func() (time.Duration, error) {
		return attempt(ctx, c, contract.SessionGet, params,
			func(r contract.DetailResult) bool { return r.Session != nil && len(r.Session.Messages) == messages })
	}
	long := sessionID(t.size)
	return errors.Join(
		t.sample(rowList, t.few(), attempt(ctx, c, contract.SessionList, always(contract.ListParams{}),
			func(r contract.ListResult) bool { return len(r.Sessions) == t.size+1 })),
		t.sample(rowGetShort, t.samples, get(func() contract.GetParams { return contract.GetParams{ID: t.anySession()} }, shortSession)),
		t.sample(rowGetLong, t.few(), get(always(contract.GetParams{ID: long}), t.long)),
		t.sample(rowGetWindow, t.samples, get(always(contract.GetParams{ID: long, MessageLimit: 50}), 50)),
	)
}

func (t *trial) searches(ctx context.Context, c *client) error {
	const page = 20
	search := func(row, query string, hits int) error {
		return t.sample(row, t.samples, attempt(ctx, c, contract.SearchQuery, always(contract.SearchParams{Query: query}),
			func(r contract.SearchResult) bool { return len(r.Hits) == hits }))
	}
	return errors.Join(
		search(rowCommon, commonWord, page), search(rowRare, rareWord, rareHits),
		search(rowAbsent, absentWord, 0), search(rowTwoLetters, commonWord[:2], page),
	)
}

func (t *trial) writes(ctx context.Context, c *client) error {
	text, number := newCorpus(1), t.size
	create := func() contract.CreateParams {
		return contract.CreateParams{Title: text.title(), ProjectPath: t.store.project(rand.Int())}
	}
	add := func() contract.AppendParams {
		return contract.AppendParams{SessionID: t.anySession(), Message: text.message(1)}
	}
	bring := func() contract.ImportParams {
		number++
		return text.session(number, t.store.project(number), shortSession)
	}
	return errors.Join(
		t.syncs(),
		t.sample(rowCreate, t.samples, attempt(ctx, c, contract.SessionCreate, create,
			func(r contract.SessionResult) bool { return r.Session.ID != "" })),
		t.sample(rowAppend, t.samples, attempt(ctx, c, contract.SessionAppendMessage, add,
			func(r contract.OK) bool { return r.OK })),
		t.sample(rowImport, t.samples, attempt(ctx, c, contract.SessionImport, bring,
			func(r contract.ImportResult) bool { return r.Imported })),
	)
}

// syncs times the least that a durable write can cost: a message's worth of bytes, appended and synced.
func (t *trial) syncs() error {
	file, err := os.Create(filepath.Join(t.scratch, "synced"))
	if err != nil {
		return err
	}
	defer file.Close()
	message := make([]byte, 500)
	return t.sample(rowSync, t.samples, func() (time.Duration, error) {
		began := time.Now()
		_, err := file.Write(message)
		err = errors.Join(err, syscall.Fdatasync(int(file.Fd())))
		return time.Since(began), err
	})
}

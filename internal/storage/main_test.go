package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth/berth/pkg/contract"
)

const notes SessionTable[string] = "notes"

func open(t testing.TB, dir string, opts Options) *Store {
	t.Helper()
	s, err := Open(dir, opts)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	check(t, s.Close())
	return open(t, s.Dir(), Options{})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result. A panic within a transaction fails the test with its stack.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func update(t testing.TB, s *Store, fn func(*Tx)) {
	t.Helper()
	check(t, s.Update(func(tx *Tx) error { fn(tx); return nil }))
}

func view(t testing.TB, s *Store, fn func(*Tx)) {
	t.Helper()
	check(t, s.View(func(tx *Tx) error { fn(tx); return nil }))
}

func message(id, content string) contract.Message {
	return contract.Message{ID: id, Role: contract.RoleUser, Content: content, CreatedAt: "2026-01-02T03:04:05.678Z"}
}

// transcript returns n messages whose ids start with prefix.
func transcript(prefix string, n int) []contract.Message {
	messages := make([]contract.Message, n)
	for i := range messages {
		id := fmt.Sprint(prefix, i)
		messages[i] = message(id, strings.Repeat(id+" ", 5))
	}
	return messages
}

func add(tx *Tx, sessionID string, m contract.Message) int {
	index, _, err := tx.Append(sessionID, m)
	return must(index, err)
}

// Package secrets keeps keys in the OS keyring, or in a file that only the user can read
// where there is no keyring.
//
// That file also records which secrets exist and where each is kept, so the keyring is
// asked only when a value is set, needed or deleted. It records the server that a key is for as
// well, so that no crash, and no restored backup of other data, can pair a key with another.
package secrets

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/natefinch/atomic"

	"github.com/berth/berth/pkg/contract"
)

// FileName is the name of the file in the data folder.
const FileName = "secrets.json"

// The sizes in bytes of the longest ref and the largest secret.
const (
	MaxRef   = 512
	MaxValue = 64 << 10
)

// The places where a secret is kept.
const (
	InKeyring = "keyring"
	InFile    = "file"
)

// A Store holds the secrets of one data folder. No error of its quotes a value.
type Store struct {
	path    string
	service string // names this folder's entries in the keyring
	keyring Keyring

	writing sync.Mutex // held across a whole change, so that readers never wait for the keyring

	mu      sync.Mutex
	entries map[string]entry  // nil until read; replaced, never changed
	fetched map[string]string // values that the keyring has given or taken
}

// An entry has a value, or names the keyring service that has it. The name is recorded so
// that a data folder that was moved still finds its keys.
type entry struct {
	Value   string `json:"value,omitempty"`
	Service string `json:"keyring,omitempty"`
	// Address names the only server that may be sent the value. If it is empty, any may.
	Address string `json:"address,omitempty"`
}

// unknownAddress marks a key that may or may not have been replaced. It is shown to the user.
const unknownAddress = "an unknown address"

// New returns the store of the data folder dir. It reads nothing yet. With a nil keyring,
// secrets go to the file.
func New(dir string, keyring Keyring) *Store {
	sum := sha256.Sum256([]byte(dir))
	return &Store{
		path:    filepath.Join(dir, FileName),
		service: fmt.Sprintf("berth-%x", sum[:8]),
		keyring: keyring,
		fetched: map[string]string{},
	}
}

// Backend says where a secret is kept, or returns "" if there is none.
func (s *Store) Backend(ref string) (string, error) {
	entries, err := s.load()
	e, ok := entries[ref]
	if !ok {
		return "", err
	}
	return e.backend(), nil
}

func (e entry) backend() string {
	if e.Service != "" {
		return InKeyring
	}
	return InFile
}

// Address names the server that a secret is for, or returns "" if none is recorded.
func (s *Store) Address(ref string) (string, error) {
	entries, err := s.load()
	return entries[ref].Address, err
}

// Get returns a secret, or "" if there is none.
func (s *Store) Get(ref string) (string, error) {
	e, err := s.resolve(ref)
	return e.Value, err
}

// GetFor is Get for a secret that will be sent to a server. It returns "" if the secret is for another.
func (s *Store) GetFor(ref, address string) (string, error) {
	e, err := s.resolve(ref)
	if e.Address != "" && e.Address != address {
		return "", err
	}
	return e.Value, err
}

// resolve returns an entry with its value, wherever that is kept.
func (s *Store) resolve(ref string) (entry, error) {
	if _, err := s.load(); err != nil {
		return entry{}, err
	}
	if e, ok := s.cached(ref); ok {
		return e, nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	e, ok := s.cached(ref) // it may have changed meanwhile
	if ok {
		return e, nil
	}
	value, err := s.fetch(e.Service, ref)
	if err != nil {
		return entry{}, contract.CodeInternal.Errorf("cannot read the key from the system keyring (%v): unlock the keyring, or enter the key again", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetched[ref], e.Value = value, value
	return e, nil
}

// cached returns an entry, and reports whether its value was at hand.
func (s *Store) cached(ref string) (e entry, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e, ok = s.entries[ref], true; e.Service != "" {
		e.Value, ok = s.fetched[ref]
	}
	return e, ok
}

// Set stores a secret, and says where.
func (s *Store) Set(ref, value string) (backend string, err error) { return s.SetFor(ref, value, "") }

// SetFor is Set for a secret that may be sent to one server only.
func (s *Store) SetFor(ref, value, address string) (backend string, err error) {
	if ref == "" || len(ref) > MaxRef {
		return "", contract.CodeInvalidParams.Errorf("secretRef must take 1 to %d bytes", MaxRef)
	}
	if len(value) > MaxValue {
		return "", contract.CodeTooLarge.Errorf("a secret may take %d KiB: check what was pasted", MaxValue>>10)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	entries, err := s.load()
	if err != nil {
		return "", err
	}
	old, e := entries[ref], entry{Service: s.service, Address: address}
	// The keyring's value changes before the file does, and must not pass for the old server's meanwhile.
	if old.Service == s.service && old.Address != address {
		if err := s.mark(entries, ref, unknownAddress); err != nil {
			return "", err
		}
	}
	if s.deposit(ref, value) != nil {
		e = entry{Value: value, Address: address}
	}
	entries = maps.Clone(entries)
	entries[ref] = e
	// If the file says this already, the new value is in force whether or not it can be written again.
	if err := s.write(entries); err != nil && e != old {
		return "", err
	}
	s.keep(entries, ref, value)
	if e.Service == "" {
		s.discard(old, ref)
	}
	return e.backend(), nil
}

// Bind records the server that a secret is for, if there is a secret and none is recorded yet.
func (s *Store) Bind(ref, address string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	entries, err := s.load()
	if e, ok := entries[ref]; !ok || e.Address != "" {
		return err
	}
	return s.mark(entries, ref, address)
}

func (s *Store) mark(entries map[string]entry, ref, address string) error {
	e := entries[ref]
	e.Address, entries = address, maps.Clone(entries)
	entries[ref] = e
	if err := s.write(entries); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = entries
	return nil
}

// Delete removes a secret, if there is one.
func (s *Store) Delete(ref string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	entries, err := s.load()
	old, ok := entries[ref]
	if !ok {
		return err
	}
	entries = maps.Clone(entries)
	delete(entries, ref)
	if err := s.write(entries); err != nil {
		return err
	}
	s.keep(entries, ref, "")
	s.discard(old, ref)
	return nil
}

func (s *Store) load() (map[string]entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries != nil {
		return s.entries, nil
	}
	data, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the keys: %w", err)
	}
	entries := map[string]entry{}
	if err == nil && (json.Unmarshal(data, &entries) != nil || entries == nil) {
		return nil, contract.CodeInternal.Errorf("%s is damaged: repair it, or remove it and enter the keys again", s.path)
	}
	s.entries = entries
	return entries, nil
}

func (s *Store) write(entries map[string]entry) error {
	data, err := json.MarshalIndent(entries, "", "\t")
	if err != nil {
		return err
	}
	// The new file takes the old one's mode, which a copy or an archive may have widened.
	_ = os.Chmod(s.path, 0o600)
	if err := atomic.WriteFile(s.path, bytes.NewReader(data)); err != nil {
		return fmt.Errorf("save the keys: %w", err)
	}
	return nil
}

// keep gives readers entries, in which ref has changed to value.
func (s *Store) keep(entries map[string]entry, ref, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = entries
	delete(s.fetched, ref)
	if entries[ref].Service != "" {
		s.fetched[ref] = value
	}
}

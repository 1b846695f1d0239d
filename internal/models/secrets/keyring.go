package secrets

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"
)

// patience is how long a keyring may take. It allows for a user who is asked to unlock it.
const patience = 20 * time.Second

var (
	errNoKeyring = errors.New("there is none in this session")
	errSilent    = errors.New("it did not answer")
)

// A Keyring is the part of an OS keyring that a [Store] uses.
type Keyring interface {
	Set(service, ref, value string) error
	Get(service, ref string) (string, error)
	Delete(service, ref string) error
}

// System returns the OS keyring, or nil if there is none. It does not contact it.
func System() Keyring {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != "" {
		return system{}
	}
	// With no session bus to find, the D-Bus library would start one, which outlives Berth.
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "bus")); err == nil {
			return system{}
		}
	}
	return nil
}

type system struct{}

func (system) Set(service, ref, value string) error    { return keyring.Set(service, ref, value) }
func (system) Get(service, ref string) (string, error) { return keyring.Get(service, ref) }
func (system) Delete(service, ref string) error        { return keyring.Delete(service, ref) }

func (s *Store) fetch(service, ref string) (string, error) {
	return s.ask(func() (string, error) { return s.keyring.Get(service, ref) })
}

func (s *Store) deposit(ref, value string) error {
	_, err := s.ask(func() (string, error) { return "", s.keyring.Set(s.service, ref, value) })
	return err
}

// discard removes e from the keyring if this folder put it there. A copy of a data folder
// reads the original's entries, and must never remove them.
func (s *Store) discard(e entry, ref string) {
	if e.Service == s.service {
		_, _ = s.ask(func() (string, error) { return "", s.keyring.Delete(s.service, ref) }) // nothing refers to it now
	}
}

// ask gives up on a keyring that hangs, because its calls cannot be cancelled.
func (s *Store) ask(call func() (string, error)) (string, error) {
	if s.keyring == nil {
		return "", errNoKeyring
	}
	type answer struct {
		value string
		err   error
	}
	answers := make(chan answer, 1)
	go func() {
		value, err := call()
		answers <- answer{value, err}
	}()
	select {
	case a := <-answers:
		return a.value, a.err
	case <-time.After(patience):
		return "", errSilent
	}
}

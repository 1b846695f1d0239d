// Package settings keeps the user's preferences. Keys that Berth does not know are kept
// as they were given, for the clients that do.
package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

// Values are settings by key, as they are on the wire.
type Values map[string]json.RawMessage

// The wire's methods and event, typed so that unknown keys and nulls pass through.
const (
	MethodGet = contract.Method[contract.None, Values](contract.SettingsGet)
	MethodSet = contract.Method[Values, contract.OK](contract.SettingsSet)
	changed   = contract.Event[Values](contract.SettingsChanged)
)

// table has one record, with no name: the keys that were ever set.
const table storage.Table[Values] = "settings"

// maxSize is how many bytes all the settings may take. Every renderer reads them at start.
const maxSize = 1 << 20

func defaults() contract.Settings {
	return contract.Settings{
		DefaultMode:         contract.ModeAgent,
		DefaultCommandShell: shell.DefaultID,
		Theme:               "dark",
		EnterToSend:         new(true),
		ContextCompaction:   &contract.ContextCompaction{Enabled: true, ReserveTokens: 16384, KeepRecentTokens: 20000},
		OnboardingDismissed: new(false),
	}
}

// A Service is the settings of one store. It is safe for concurrent use.
type Service struct {
	store *storage.Store
	bus   *events.Bus
	busy  func() bool

	writing sync.Mutex
	stored  atomic.Pointer[Values] // replaced, never changed
}

// Open reads the settings of store. The shell cannot be changed while busy reports true.
func Open(store *storage.Store, bus *events.Bus, busy func() bool) (*Service, error) {
	s := &Service{store: store, bus: bus, busy: busy}
	return s, store.View(func(tx *storage.Tx) error {
		stored, _, err := table.Get(tx, "")
		s.stored.Store(&stored)
		return err
	})
}

// Get returns the settings that Berth knows. One that is unset or null has its default.
func (s *Service) Get() contract.Settings {
	settings, _ := typed(*s.stored.Load()) // Set let in nothing mistyped
	return settings
}

func typed(values Values) (contract.Settings, error) {
	settings := defaults()
	for key, value := range values {
		if string(value) == "null" {
			continue
		}
		one, err := json.Marshal(Values{key: value})
		if err != nil || jsonv2.Unmarshal(one, &settings, jsontext.AllowInvalidUTF8(true)) != nil {
			return settings, contract.CodeInvalidParams.Errorf("the setting %.80q cannot be %.80s", key, value)
		}
	}
	return settings, nil
}

// All implements [contract.SettingsGet].
func (s *Service) All(context.Context, contract.None) (Values, error) {
	var all Values
	text, err := json.Marshal(defaults())
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		return nil, fmt.Errorf("encode the defaults: %w", err)
	}
	maps.Copy(all, *s.stored.Load())
	return all, nil
}

// Set implements [contract.SettingsSet].
func (s *Service) Set(ctx context.Context, patch Values) (contract.OK, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := Values{}
	maps.Copy(next, *s.stored.Load())
	maps.Copy(next, patch)
	delete(next, "planApprovalPermissionMode")
	if string(next["defaultMode"]) == `"chat"` {
		next["defaultMode"] = json.RawMessage(`"plan"`)
	}
	if err := s.check(patch, next); err != nil {
		return contract.OK{}, err
	}
	if err := s.store.Update(func(tx *storage.Tx) error { return table.Put(tx, "", next) }); err != nil {
		return contract.OK{}, err
	}
	s.stored.Store(&next)
	all, err := s.All(ctx, contract.None{})
	if err == nil {
		events.Publish(s.bus, changed, all)
	}
	return contract.OK{OK: true}, err
}

func (s *Service) check(patch, next Values) error {
	size := 0
	for key, value := range next {
		size += len(key) + len(value)
	}
	if size > maxSize {
		return contract.CodeTooLarge.Errorf("the settings may take %d MiB in all: keep large values elsewhere", maxSize>>20)
	}
	if value := patch["defaultCommandShell"]; value != nil {
		if err := s.checkShell(value); err != nil {
			return err
		}
	}
	_, err := typed(patch)
	return err
}

func (s *Service) checkShell(value json.RawMessage) error {
	id := shell.DefaultID // which null leaves
	if json.Unmarshal(value, &id) != nil || !shell.Available(id) {
		return contract.ErrorCode("COMMAND_SHELL_INVALID").Errorf("%.80s is not a shell that is installed: commandShells.list has the choices", value)
	}
	if id != s.Get().DefaultCommandShell && s.busy() {
		refusal := contract.CodeConflict.Errorf("a task is running or has a plan under way: change the shell when that ends")
		refusal.Data.ErrorCode = "PLAN_CONFIGURATION_BLOCKED"
		return refusal
	}
	return nil
}

// Shells implements [contract.CommandShellsList].
func (s *Service) Shells(context.Context, contract.None) (contract.CommandShells, error) {
	return shell.List(s.Get().DefaultCommandShell), nil
}

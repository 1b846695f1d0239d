// Package settings works out the user's preferences from what is stored and from config.toml,
// and keeps track of what the user trusts in each project. Stored keys that Berth does not
// know are kept as they were given, for the clients that do.
package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/settings/config"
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

// Options are what a [Service] needs from the host.
type Options struct {
	// UserFile is the user's config.toml, or "" to read none.
	UserFile string
	// Busy reports whether a task is at work, which keeps the shell from being changed.
	Busy func() bool
	// ProjectsChanged is called when [Service.Describe] may give another result.
	ProjectsChanged func()
}

// A Service is the settings of one store. It is safe for concurrent use.
type Service struct {
	Options
	store *storage.Store
	bus   *events.Bus

	schema       config.Schema
	trustSources []TrustSource
	watcher      watcher

	writing  sync.Mutex
	onChange []func()
	// These are replaced, never changed.
	stored atomic.Pointer[Values]
	models atomic.Pointer[map[modelName]Model]
}

// Open reads the settings of store. Until ctx ends, it tells the renderers of changes to the files.
func Open(ctx context.Context, store *storage.Store, bus *events.Bus, options Options) (*Service, error) {
	s := &Service{Options: options, store: store, bus: bus, watcher: watcher{seen: map[string]stamp{}}}
	s.Declare(general{})
	go s.watcher.run(ctx, s.filesChanged)
	return s, store.View(func(tx *storage.Tx) error {
		stored, _, err := table.Get(tx, "")
		models, _, modelsErr := modelTable.Get(tx, "")
		s.stored.Store(&stored)
		s.models.Store(&models)
		return errors.Join(err, modelsErr)
	})
}

// storedSettings returns the stored settings that Berth knows. One that is unset or null has its default.
func (s *Service) storedSettings() contract.Settings {
	settings, _ := typed(*s.stored.Load()) // an earlier Berth took any value for a key that it did not know
	return settings
}

func (s *Service) filesChanged() {
	s.writing.Lock()
	s.publish()
	s.writing.Unlock()
	s.ProjectsChanged()
	events.Publish(s.bus, contract.ProvidersChanged, contract.None{}) // for the models' limits
}

// publish needs s.writing, so that the last event sent is the newest.
func (s *Service) publish() {
	events.Publish(s.bus, changed, s.all())
	s.refreshDialogs()
	for _, hook := range s.onChange {
		hook()
	}
}

// OnChange has hook called after a setting, a file or the user's trust has changed. It must not wait.
func (s *Service) OnChange(hook func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.onChange = append(s.onChange, hook)
}

// typed returns values over the defaults. One of the wrong type is left out, and named in the error.
func typed(values Values) (contract.Settings, error) {
	settings := defaults()
	for key, value := range values {
		if string(value) == "null" {
			continue
		}
		one, err := json.Marshal(Values{key: value})
		if err != nil || jsonv2.Unmarshal(one, &settings, jsontext.AllowInvalidUTF8(true)) != nil {
			rest := maps.Clone(values)
			delete(rest, key)
			settings, _ = typed(rest)
			return settings, contract.CodeInvalidParams.Errorf("the setting %.80q cannot be %.80s", key, value)
		}
	}
	return settings, nil
}

// All implements [contract.SettingsGet].
func (s *Service) All(context.Context, contract.None) (Values, error) { return s.all(), nil }

// all returns the stored keys exactly as they were given, but for those that the user's file changes.
func (s *Service) all() Values {
	in := s.For(contract.Temporary)
	in.Settings.Notice = notice(in.user, contract.Temporary)
	all, stored := valuesOf(defaults()), valuesOf(s.storedSettings())
	maps.Copy(all, *s.stored.Load())
	for key, value := range valuesOf(in.Settings) {
		if !bytes.Equal(value, stored[key]) {
			all[key] = value
		}
	}
	return all
}

func valuesOf(settings contract.Settings) (values Values) {
	_ = json.Unmarshal(plainjson.Raw(settings), &values) // an object always fits
	return values
}

// Set implements [contract.SettingsSet].
func (s *Service) Set(_ context.Context, patch Values) (contract.OK, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.save(patch)
	return contract.OK{OK: err == nil}, err
}

// save needs s.writing.
func (s *Service) save(patch Values) error {
	next := Values{}
	maps.Copy(next, *s.stored.Load())
	maps.Copy(next, patch)
	delete(next, "planApprovalPermissionMode")
	delete(next, "configNotice")
	if string(next["defaultMode"]) == `"chat"` {
		next["defaultMode"] = json.RawMessage(`"plan"`)
	}
	if err := s.check(patch, next); err != nil {
		return err
	}
	if err := s.store.Update(func(tx *storage.Tx) error { return table.Put(tx, "", next) }); err != nil {
		return err
	}
	s.stored.Store(&next)
	s.publish()
	return nil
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
	patched, err := typed(patch)
	// A switch that seemed to work and did not would mislead.
	if in := s.For(contract.Temporary); err == nil && patched.Alerts != nil && *patched.Alerts != in.Settings.AlertsOn() {
		if place := placeOf(in.Values, "alerts"); place != "" {
			return contract.CodeConflict.Errorf("alerts are set in %s: change them there", place)
		}
	}
	return err
}

func (s *Service) checkShell(value json.RawMessage) error {
	id := shell.DefaultID // which null leaves
	if json.Unmarshal(value, &id) != nil || !shell.Available(id) {
		return contract.ErrorCode("COMMAND_SHELL_INVALID").Errorf("%.80s is not a shell that is installed: commandShells.list has the choices", value)
	}
	if id != s.Get().DefaultCommandShell && s.Busy() {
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

// Package catalog keeps the model providers that the user has set up, with their keys and
// the models that they listed. It decides which model a prompt goes to, and is the one place
// that says what is known of a model: see [Service.Resolve].
package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/models/secrets"
	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// providers are stored by id, without the fields that derive fills in.
const providers storage.Table[contract.Provider] = "providers"

// A Service is the providers of one store. It is safe for concurrent use.
type Service struct {
	store    *storage.Store
	secrets  *secrets.Store
	bus      *events.Bus
	settings func(contract.Group) settings.InForce
	servers  provider.Client
	// vendors loads catwalk's data when it is first needed.
	vendors func() vendors
	// asked has the cache names of the providers that were asked for their models unbidden.
	asked sync.Map

	writing sync.Mutex // keeps a provider and its key in step
}

// New returns the providers of store.
func New(store *storage.Store, secrets *secrets.Store, bus *events.Bus, inForce func(contract.Group) settings.InForce) *Service {
	return &Service{store: store, secrets: secrets, bus: bus, settings: inForce, vendors: sync.OnceValue(loadVendors)}
}

func keyRef(id string) string   { return "secret:provider:" + id + ":api_key" }
func oauthRef(id string) string { return "secret:provider:" + id + ":oauth" }

func (s *Service) changed() { events.Publish(s.bus, contract.ProvidersChanged, contract.None{}) }

// An entry is a provider that is stored, or that an environment defines.
type entry struct {
	contract.Provider
	// baseURL and key come from the environment, and may not be shown.
	baseURL, key string
}

func (s *Service) storedProviders() ([]contract.Provider, error) {
	return storage.Read(s.store, func(tx *storage.Tx) ([]contract.Provider, error) { return providers.List(tx, "") })
}

// entries returns the stored providers, oldest first, and then those of peer's environment.
func (s *Service) entries(peer *rpc.Peer) ([]entry, error) {
	stored, err := s.storedProviders()
	slices.SortFunc(stored, func(a, b contract.Provider) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	var entries []entry
	for _, p := range stored {
		entries = append(entries, entry{Provider: s.derive(p), baseURL: string(p.BaseURL)})
	}
	return append(entries, fromEnvironment(peer)...), err
}

// byID returns the provider with an id, or nil.
func (s *Service) byID(ctx context.Context, id string) (*entry, error) {
	entries, err := s.entries(rpc.PeerOf(ctx))
	return find(entries, func(e entry) bool { return e.ID == id }), err
}

func find(entries []entry, match func(entry) bool) *entry {
	if i := slices.IndexFunc(entries, match); i >= 0 {
		return &entries[i]
	}
	return nil
}

func (s *Service) mustFind(ctx context.Context, id string) (*entry, error) {
	e, err := s.byID(ctx, id)
	if e == nil && err == nil {
		err = contract.CodeNotFound.Errorf("there is no provider %.80q", id)
	}
	return e, err
}

// derive fills in what follows from a stored provider's other fields and its secrets.
func (s *Service) derive(p contract.Provider) contract.Provider {
	if len(p.Models) == 0 {
		p.Models = cleanBindings([]contract.Binding{{ID: string(p.DefaultModelID)}})
	}
	p.DefaultModelID = ""
	if len(p.Models) > 0 {
		p.DefaultModelID = contract.Nullable(p.Models[0].ID)
	}
	// With the keys' file unreadable, providers still list; using or saving a key reports it.
	p.SecretBackend, _ = s.secrets.Backend(keyRef(p.ID))
	if p.KeyAddress, _ = s.secrets.Address(keyRef(p.ID)); p.KeyAddress == origin(p) {
		p.KeyAddress = ""
	}
	oauth, _ := s.secrets.Backend(oauthRef(p.ID))
	p.HasOauth, p.HasSecret = oauth != "", oauth != "" || p.SecretBackend != ""
	return p
}

// List implements [contract.ProvidersList].
func (s *Service) List(ctx context.Context, q contract.ProviderQuery) (contract.ProviderList, error) {
	entries, err := s.entries(rpc.PeerOf(ctx))
	list := contract.ProviderList{Providers: []contract.Provider{}}
	for _, e := range entries {
		if (q.IncludeEnvironment || !e.FromEnvironment) && (e.Enabled || q.IncludeDisabled == nil || *q.IncludeDisabled) {
			list.Providers = append(list.Providers, e.Provider)
		}
	}
	return list, err
}

// Get implements [contract.ProvidersGet].
func (s *Service) Get(ctx context.Context, p contract.ByID) (contract.ProviderResult, error) {
	e, err := s.byID(ctx, p.ID)
	if e == nil {
		return contract.ProviderResult{}, err
	}
	return contract.ProviderResult{Provider: &e.Provider}, err
}

// TestConnection implements [contract.ProvidersTestConnection].
func (s *Service) TestConnection(ctx context.Context, p contract.ByID) (contract.ConnectionResult, error) {
	e, err := s.mustFind(ctx, p.ID)
	if err != nil {
		return contract.ConnectionResult{}, err
	}
	return contract.ConnectionResult{OK: e.HasSecret || e.AuthKind == authNone, Provider: e.Provider}, nil
}

// Create implements [contract.ProvidersCreate].
func (s *Service) Create(_ context.Context, params contract.ProviderParams) (contract.ProviderResult, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	p := blank()
	p.ID, p.CreatedAt, params.Enabled = uuid.NewString(), s.store.Now(), nil
	p.UpdatedAt = p.CreatedAt
	apply(&p, params)
	return s.save(p, params, func(tx *storage.Tx) error { return providers.Delete(tx, p.ID) })
}

// Update implements [contract.ProvidersUpdate].
func (s *Service) Update(ctx context.Context, params contract.ProviderParams) (contract.ProviderResult, error) {
	if params.ID == "" {
		return contract.ProviderResult{}, contract.CodeInvalidParams.Errorf("params.id is required")
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	old, found, err := s.stored(ctx, params.ID)
	if !found {
		return contract.ProviderResult{}, err
	}
	p := old
	// A key with no address on record, as the first release stored them, stays with the old server.
	if apply(&p, params); origin(p) != origin(old) {
		if err := s.secrets.Bind(keyRef(p.ID), origin(old)); err != nil {
			return contract.ProviderResult{}, err
		}
	}
	p.UpdatedAt = s.store.Now()
	return s.save(p, params, func(tx *storage.Tx) error { return providers.Put(tx, old.ID, old) })
}

// stored returns a provider's record, in order to change it.
func (s *Service) stored(ctx context.Context, id string) (p contract.Provider, found bool, err error) {
	if find(fromEnvironment(rpc.PeerOf(ctx)), func(e entry) bool { return e.ID == id }) != nil {
		return p, false, contract.CodeInvalidParams.Errorf("the provider %s comes from environment variables: change those, or add a provider", id)
	}
	err = s.store.View(func(tx *storage.Tx) (err error) {
		p, found, err = providers.Get(tx, id)
		return err
	})
	return p, found && err == nil, err
}

// save stores p, and then the key that params give it. If the key is refused, it calls undo.
func (s *Service) save(p contract.Provider, params contract.ProviderParams, undo func(*storage.Tx) error) (contract.ProviderResult, error) {
	if err := check(p); err != nil {
		return contract.ProviderResult{}, err
	}
	if err := s.store.Update(func(tx *storage.Tx) error { return providers.Put(tx, p.ID, p) }); err != nil {
		return contract.ProviderResult{}, err
	}
	if key := clean(params.SecretValue); key != "" || params.ClearSecret {
		if err := s.replaceKey(p, key); err != nil {
			return contract.ProviderResult{}, errors.Join(err, s.store.Update(undo))
		}
	}
	s.changed()
	return contract.ProviderResult{Provider: new(s.derive(p))}, nil
}

// Delete implements [contract.ProvidersDelete].
func (s *Service) Delete(ctx context.Context, p contract.ByID) (contract.OK, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, found, err := s.stored(ctx, p.ID); !found {
		return contract.OK{}, err
	}
	// The keys go first: a crash in between must not leave one that nothing names.
	if err := cmp.Or(s.secrets.Delete(keyRef(p.ID)), s.secrets.Delete(oauthRef(p.ID))); err != nil {
		return contract.OK{}, err
	}
	defer s.changed()
	return contract.OK{OK: true}, s.store.Update(func(tx *storage.Tx) error {
		return errors.Join(providers.Delete(tx, p.ID), modelLists.Delete(tx, p.ID))
	})
}

package catalog

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// optionalPatience is how long a prompt waits for a list of models that it can do without.
const optionalPatience = 2 * time.Second

// DiscoverModels implements [contract.ProvidersDiscoverModels].
func (s *Service) DiscoverModels(ctx context.Context, p contract.ProviderParams) (contract.ModelList, error) {
	target, err := s.Endpoint(rpc.PeerOf(ctx), p)
	if err != nil {
		return contract.ModelList{}, err
	}
	target.Name = cmp.Or(target.Name, "The server")
	models, err := s.servers.Models(ctx, target.Endpoint())
	if e, ok := errors.AsType[*provider.Error](err); ok {
		err = contract.ErrorCode(e.Kind).Errorf("%s", e.Message)
	}
	if err != nil || p.ID == "" {
		return contract.ModelList{Models: models}, err
	}
	for i := range models {
		models[i].ProviderID = p.ID
	}
	// An address or a protocol that is only being tried in a form says nothing of the saved provider.
	saved, err := s.mustFind(ctx, p.ID)
	if err == nil && saved.baseURL == target.BaseURL && saved.Protocol == target.Protocol {
		_, err = s.changeModels(ctx, p.ID, func(old []contract.Model) []contract.Model {
			listed := slices.Clone(models)
			for i, m := range listed {
				if saved.isOllama() { // It lists no windows, so keep those that were measured.
					listed[i].ContextWindow = cmp.Or(m.ContextWindow, findModel(old, m.ModelID).ContextWindow)
				}
			}
			return listed
		})
	}
	return contract.ModelList{Models: models}, err
}

// Pick is [Service.Resolve], but asks the server for its models if they are needed, and
// returns a target with a model or NO_PROVIDER. It may wait for the network, so call it with
// no lock held.
func (s *Service) Pick(ctx context.Context, peer *rpc.Peer, ref contract.ModelRef) (Target, error) {
	ctx = rpc.WithPeer(ctx, peer)
	m, err := s.lookUp(peer, ref)
	if err != nil {
		return Target{}, err
	}
	discover := contract.ProviderParams{ID: m.provider.ID}
	if m.id == "" {
		listed, err := s.DiscoverModels(ctx, discover)
		if err != nil {
			return Target{}, contract.CodeNoProvider.Errorf("No model is chosen, and none could be listed. %v", err)
		}
		target, err := s.Resolve(peer, ref)
		if err == nil && target.Model == "" {
			err = askForModel(m.provider.Name, listed.Models)
		}
		return target, err
	}
	// A provider from the environment has not been through the form, which lists its models.
	if m.provider.FromEnvironment && m.provider.baseURL != "" && len(m.listing) == 0 {
		if _, before := s.asked.LoadOrStore(m.provider.cacheName(), true); !before {
			briefly, cancel := context.WithTimeout(ctx, optionalPatience)
			defer cancel()
			_, _ = s.DiscoverModels(briefly, discover) // If the server is at fault, the request will say so.
		}
	}
	return s.Resolve(peer, ref)
}

func askForModel(name string, listed []contract.Model) error {
	const shown = 5
	var ids []string
	for _, m := range listed[:min(len(listed), shown)] {
		ids = append(ids, m.ModelID)
	}
	if len(listed) > shown {
		ids = append(ids, "…")
	}
	return contract.CodeNoProvider.Errorf("No model is chosen, and %s lists %d%.300s. Choose one with /model, or with -m %s/MODEL.",
		name, len(listed), strings.TrimSuffix(": "+strings.Join(ids, ", "), ": "), name)
}

// MeasureWindow asks a server that [Target.CutsSilently] for the context window that is in
// force, which may mean loading the model, and returns the target with it. The user's own
// setting still wins. If the server does not say, the target's window is unknown.
func (s *Service) MeasureWindow(ctx context.Context, peer *rpc.Peer, group contract.Group, target Target) (Target, error) {
	ref := contract.ModelRef{ProviderID: target.ProviderID, ModelID: target.Model, Group: group}
	measured := contract.Model{ModelID: target.Model, ContextWindow: s.servers.OllamaWindow(ctx, target.Endpoint(), target.Model)}
	if measured.ContextWindow > 0 {
		if _, err := s.CacheModels(rpc.WithPeer(ctx, peer), contract.CacheModelsParams{ProviderID: target.ProviderID, Models: []contract.Model{measured}}); err != nil {
			return target, err
		}
	}
	return s.Resolve(peer, ref)
}

// isOllama goes by the provider's name or by Ollama's port.
func (e *entry) isOllama() bool {
	address := origin(e.Provider)
	return strings.HasSuffix(address, ":11434") || strings.Contains(strings.ToLower(e.Name), "ollama") && !strings.HasSuffix(address, "ollama.com")
}

// isLocal reports whether the server is on this machine or its network, and so is no vendor's.
func (e *entry) isLocal() bool {
	address, err := url.Parse(origin(e.Provider))
	return err == nil && (!strings.Contains(address.Hostname(), ".") || net.ParseIP(address.Hostname()) != nil)
}

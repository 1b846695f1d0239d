package agent

import (
	"context"
	"time"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// maxUnchosen is how many models a server may have for the agent to pick one. Among more,
// the pick would be a blind one, at the user's expense.
const maxUnchosen = 20

func endpointOf(target catalog.Target, peer *rpc.Peer) provider.Endpoint {
	e := provider.Endpoint{Name: target.Name, Protocol: target.Protocol, Style: target.APIStyle, BaseURL: target.BaseURL, Key: target.Key}
	if patience, err := time.ParseDuration(peer.Getenv("BERTH_STREAM_TIMEOUT")); err == nil && patience > 0 {
		e.Patience = patience
	}
	return e
}

// resolve returns the model that a session's next turn is to use, or NO_PROVIDER.
func (a *Agent) resolve(ctx context.Context, session contract.Session, peer *rpc.Peer) (catalog.Target, error) {
	target, err := a.Catalog.Resolve(peer, string(session.ProviderID), string(session.ModelID))
	if err != nil || target.Model != "" {
		return target, err
	}
	choose := "Choose one with /model, or with -m " + target.Name + "/MODEL."
	models, err := a.Models.Models(ctx, endpointOf(target, new(rpc.Peer)))
	switch {
	case err != nil:
		return target, contract.CodeNoProvider.Errorf("No model is chosen, and none could be listed. %v", err)
	case len(models) == 0 || len(models) > maxUnchosen:
		return target, contract.CodeNoProvider.Errorf("No model is chosen, and %s lists %d. %s", target.Name, len(models), choose)
	}
	if _, err := a.Catalog.CacheModels(rpc.WithPeer(ctx, peer), contract.CacheModelsParams{ProviderID: target.ProviderID, Models: models}); err != nil {
		return target, err
	}
	return a.Catalog.Resolve(peer, target.ProviderID, "")
}

// DiscoverModels implements [contract.ProvidersDiscoverModels].
func (a *Agent) DiscoverModels(ctx context.Context, p contract.ProviderParams) (contract.ModelList, error) {
	target, err := a.Catalog.Endpoint(rpc.PeerOf(ctx), p)
	if err != nil {
		return contract.ModelList{}, err
	}
	if target.Name == "" {
		target.Name = "The server"
	}
	models, err := a.Models.Models(ctx, endpointOf(target, new(rpc.Peer)))
	if err == nil && p.ID != "" {
		for i := range models {
			models[i].ProviderID = target.ProviderID
		}
		_, err = a.Catalog.CacheModels(ctx, contract.CacheModelsParams{ProviderID: p.ID, Models: models})
	}
	return contract.ModelList{Models: models}, coded(err)
}

package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// modelLists has each provider's cached models, in the order that they are listed.
const modelLists storage.Table[[]contract.Model] = "models"

// cacheName keeps apart the lists of two servers that two environments call by one name.
func (e *entry) cacheName() string {
	if e.FromEnvironment {
		return fmt.Sprintf("%s@%x", e.ID, sha256.Sum256([]byte(e.BaseURL)))
	}
	return e.ID
}

func (s *Service) models(e *entry) ([]contract.Model, error) {
	return storage.Read(s.store, func(tx *storage.Tx) ([]contract.Model, error) {
		models, _, err := modelLists.Get(tx, e.cacheName())
		return models, err
	})
}

// ListModels implements [contract.ProvidersListModels].
func (s *Service) ListModels(ctx context.Context, q contract.ModelQuery) (contract.ModelList, error) {
	entries, err := s.entries(rpc.PeerOf(ctx))
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.ID, b.ID) })
	list := contract.ModelList{Models: []contract.Model{}}
	for _, e := range entries {
		if err == nil && (q.ProviderID == "" || q.ProviderID == e.ID) {
			var models []contract.Model
			models, err = s.models(&e)
			list.Models = append(list.Models, models...)
		}
	}
	return list, err
}

// CacheModels implements [contract.ProvidersCacheModels]. It takes a provider of the caller's environment too.
func (s *Service) CacheModels(ctx context.Context, p contract.CacheModelsParams) (result contract.CacheModelsResult, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	e, err := s.mustFind(ctx, p.ProviderID)
	if err != nil {
		return result, err
	}
	old, err := s.models(e)
	if err != nil {
		return result, err
	}
	byID := map[string]contract.Model{}
	for _, m := range old {
		byID[m.ModelID] = m
	}
	for _, m := range p.Models {
		if m.ModelID = clean(m.ModelID); m.ModelID == "" {
			continue
		}
		m.ProviderID, m.Source, m.DisplayName = e.ID, "discovered", cmp.Or(clean(m.DisplayName), m.ModelID)
		m.Capabilities, m.ContextWindow = append([]string{}, m.Capabilities...), max(m.ContextWindow, 0)
		byID[m.ModelID] = m
		result.Cached++
	}
	result.Models = slices.AppendSeq([]contract.Model{}, maps.Values(byID))
	slices.SortFunc(result.Models, func(a, b contract.Model) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.DisplayName), strings.ToLower(b.DisplayName)), cmp.Compare(a.ModelID, b.ModelID))
	})
	if err := checkSize(result.Models); err != nil {
		return result, err
	}
	if err = s.store.Update(func(tx *storage.Tx) error { return modelLists.Put(tx, e.cacheName(), result.Models) }); err == nil {
		s.changed()
	}
	return result, err
}

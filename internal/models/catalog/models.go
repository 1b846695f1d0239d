package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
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
	added := slices.DeleteFunc(p.Models, func(m contract.Model) bool { return clean(m.ModelID) == "" })
	result.Cached = len(added)
	result.Models, err = s.changeModels(ctx, p.ProviderID, func(old []contract.Model) []contract.Model { return slices.Concat(old, added) })
	return result, err
}

// changeModels caches the models that change makes of a provider's. Of two with one id, the later counts.
func (s *Service) changeModels(ctx context.Context, providerID string, change func(old []contract.Model) []contract.Model) ([]contract.Model, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	e, err := s.mustFind(ctx, providerID)
	if err != nil {
		return nil, err
	}
	old, err := s.models(e)
	if err != nil {
		return nil, err
	}
	byID := map[string]contract.Model{}
	for _, m := range change(old) {
		m.ProviderID, m.ModelID, m.Source = e.ID, clean(m.ModelID), "discovered"
		m.DisplayName, m.Capabilities = cmp.Or(clean(m.DisplayName), m.ModelID), append([]string{}, m.Capabilities...)
		m.ContextWindow, m.MaxOutputTokens = max(m.ContextWindow, 0), max(m.MaxOutputTokens, 0)
		byID[m.ModelID] = m
	}
	models := slices.AppendSeq([]contract.Model{}, maps.Values(byID))
	slices.SortFunc(models, func(a, b contract.Model) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.DisplayName), strings.ToLower(b.DisplayName)), cmp.Compare(a.ModelID, b.ModelID))
	})
	if err := checkSize(models); err != nil || bytes.Equal(plainjson.Raw(models), plainjson.Raw(old)) {
		return models, err
	}
	if err = s.store.Update(func(tx *storage.Tx) error { return modelLists.Put(tx, e.cacheName(), models) }); err == nil {
		s.changed()
	}
	return models, err
}

// findModel returns the model with that id, or the zero Model.
func findModel(models []contract.Model, id string) contract.Model {
	if i := slices.IndexFunc(models, func(m contract.Model) bool { return m.ModelID == id }); i >= 0 {
		return models[i]
	}
	return contract.Model{}
}

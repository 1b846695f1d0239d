package catalog

import (
	"context"
	"slices"

	"github.com/berth/berth/internal/models/provider"
	"github.com/berth/berth/pkg/contract"
)

// origin names the server that p's requests go to, and so the one that its key is for.
func origin(p contract.Provider) string {
	return provider.Endpoint{Protocol: p.Protocol, BaseURL: string(p.BaseURL)}.Origin()
}

// replaceKey stores a provider's key, or removes it if key is empty.
func (s *Service) replaceKey(p contract.Provider, key string) error {
	if key == "" {
		return s.secrets.Delete(keyRef(p.ID))
	}
	_, err := s.secrets.SetFor(keyRef(p.ID), key, origin(p))
	return err
}

// GetKey implements [contract.ProvidersGetSecret]. A key from the environment is not given out.
func (s *Service) GetKey(ctx context.Context, p contract.ByID) (contract.SecretValue, error) {
	return s.GetSecret(ctx, contract.SecretRef{SecretRef: keyRef(p.ID)})
}

// GetSecret implements [contract.SecretsGetForRuntime].
func (s *Service) GetSecret(_ context.Context, p contract.SecretRef) (contract.SecretValue, error) {
	value, err := s.secrets.Get(p.SecretRef)
	return contract.SecretValue{Value: contract.Nullable(value)}, err
}

// HasSecret implements [contract.SecretsHas].
func (s *Service) HasSecret(_ context.Context, p contract.SecretRef) (contract.SecretPresence, error) {
	backend, err := s.secrets.Backend(p.SecretRef)
	return contract.SecretPresence{Has: backend != ""}, err
}

// SetSecret implements [contract.SecretsSet].
func (s *Service) SetSecret(_ context.Context, p contract.SecretParams) (contract.SecretStored, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	stored, err := s.storedProviders()
	if err != nil {
		return contract.SecretStored{}, err
	}
	var address string
	if i := slices.IndexFunc(stored, func(owner contract.Provider) bool { return keyRef(owner.ID) == p.SecretRef }); i >= 0 {
		address = origin(stored[i])
	}
	backend, err := s.secrets.SetFor(p.SecretRef, p.Value, address)
	if err != nil {
		return contract.SecretStored{}, err
	}
	s.changed() // it may be a provider's
	return contract.SecretStored{OK: true, Backend: backend}, nil
}

// DeleteSecret implements [contract.SecretsDelete].
func (s *Service) DeleteSecret(_ context.Context, p contract.SecretRef) (contract.OK, error) {
	err := s.secrets.Delete(p.SecretRef)
	if err == nil {
		s.changed()
	}
	return contract.OK{OK: true}, err
}

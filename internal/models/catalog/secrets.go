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
func (s *Service) replaceKey(id, key string) error {
	if key == "" {
		return s.secrets.Delete(keyRef(id))
	}
	_, err := s.secrets.Set(keyRef(id), key)
	return err
}

// adoptKey records that the key just stored is for p's present address.
func (s *Service) adoptKey(p *contract.Provider) error {
	if p.KeyAddress == "" {
		return nil
	}
	p.KeyAddress = ""
	return s.put(*p)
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
	backend, err := s.secrets.Set(p.SecretRef, p.Value)
	if err != nil {
		return contract.SecretStored{}, err
	}
	defer s.changed() // it may be a provider's
	stored, err := s.storedProviders()
	if i := slices.IndexFunc(stored, func(owner contract.Provider) bool { return keyRef(owner.ID) == p.SecretRef }); i >= 0 {
		err = s.adoptKey(&stored[i])
	}
	return contract.SecretStored{OK: true, Backend: backend}, err
}

// DeleteSecret implements [contract.SecretsDelete].
func (s *Service) DeleteSecret(_ context.Context, p contract.SecretRef) (contract.OK, error) {
	err := s.secrets.Delete(p.SecretRef)
	if err == nil {
		s.changed()
	}
	return contract.OK{OK: true}, err
}

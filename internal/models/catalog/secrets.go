package catalog

import (
	"context"

	"github.com/berth/berth/pkg/contract"
)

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
	backend, err := s.secrets.Set(p.SecretRef, p.Value)
	if err == nil {
		s.changed() // it may be a provider's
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

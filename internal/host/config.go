package host

import (
	"context"

	"github.com/berth/berth/internal/settings"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) getConfig(ctx context.Context, p contract.ByPath) (contract.Config, error) {
	project, err := h.projects.Find(p.Path)
	if err != nil {
		return contract.Config{}, err
	}
	providers, err := settings.Providers(ctx, h.catalog)
	return h.settings.Report(project, providers), err
}

func (h *Host) trust(_ context.Context, p contract.TrustParams) (contract.OK, error) {
	project, err := h.projects.Find(p.Path)
	if err == nil {
		err = h.settings.Trust(project, p.Digest)
	}
	return contract.OK{OK: err == nil}, err
}

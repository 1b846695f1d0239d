package host

import (
	"github.com/berth/berth/internal/rpc"
	"github.com/berth/berth/internal/search"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireSearch() error {
	h.index = search.Open(h.store, h.log.Named("search"))
	h.onClose(h.index.Close)
	h.capabilities = append(h.capabilities, "search")
	rpc.Handle(h.table, contract.SearchQuery, h.index.Query)
	return nil
}

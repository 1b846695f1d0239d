package host

import (
	"github.com/berth/berth/internal/rpc"
	"github.com/berth/berth/internal/search"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireSearch() error {
	index := search.Open(h.store, h.log.Named("search"))
	h.onClose(index.Close)
	h.capabilities = append(h.capabilities, "search")
	rpc.Handle(h.table, contract.SearchQuery, index.Query)
	return nil
}

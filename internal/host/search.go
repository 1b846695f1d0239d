package host

import (
	"github.com/berth/berth/internal/tasks/search"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

func (h *Host) wireSearch() error {
	h.index = search.Open(h.store, h.log.Named("search"))
	h.onClose(h.index.Close)
	h.capabilities = append(h.capabilities, "search", "finding")
	rpc.Handle(h.table, contract.SearchQuery, h.index.Query)
	return nil
}

package contracttest

import (
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// AddFiles gives every project these paths to complete. A path matches a query that it contains.
func (h *Host) AddFiles(paths ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.files = append(h.files, paths...)
}

func (h *Host) completeFiles(p contract.CompleteParams) contract.FileList {
	found := []string{}
	for _, path := range h.files {
		if strings.Contains(path, p.Query) {
			found = append(found, path)
		}
	}
	return contract.FileList{Paths: found}
}

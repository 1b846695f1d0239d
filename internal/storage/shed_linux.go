package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Shed asks the system to take back the pages of the store's files that this process has mapped.
// Whatever Badger reads stays resident until memory runs short, so a writer of gigabytes calls
// this now and then. It changes no data, and does nothing before Linux 5.4.
func (s *Store) Shed() {
	folder, err := filepath.EvalSymlinks(filepath.Join(s.Dir(), storeFolder))
	if err != nil {
		return
	}
	// Badger does not say where its files are mapped. If one has been unmapped by the time of the
	// call, the advice is harmless to whatever has taken its place, which MADV_DONTNEED would not be.
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		var start, end uintptr
		if !strings.Contains(line, folder+"/") {
			continue
		}
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_PAGEOUT)
		}
	}
}

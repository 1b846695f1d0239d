package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A mapping is where one of Badger's files lies in this process's memory.
type mapping struct {
	name       string
	start, end uintptr
}

// mappings returns those of the files in dir. Badger does not say where they are, and may unmap
// one at any time.
func mappings(dir string) (all []mapping) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	lines, _ := os.ReadFile("/proc/self/maps") // without it, the pages only stay
	for line := range strings.Lines(string(lines)) {
		_, name, found := strings.Cut(line, " "+dir+"/")
		if !found {
			continue
		}
		m := mapping{name: strings.TrimSpace(name)}
		if _, err := fmt.Sscanf(line, "%x-%x", &m.start, &m.end); err == nil {
			all = append(all, m)
		}
	}
	return all
}

// release takes m's pages from the process, and leaves them in the system's cache. The caller must
// know that the file is still mapped: any other memory at that address would be erased.
func (m mapping) release() { m.advise(unix.MADV_DONTNEED) }

// evict takes m's pages from the system's cache too, and is harmless to any other memory.
func (m mapping) evict() { m.advise(unix.MADV_PAGEOUT) }

// stopReadingAhead has the system cache m in single pages.
func (m mapping) stopReadingAhead() { m.advise(unix.MADV_RANDOM) }

// advise makes a raw call, which keeps the goroutine's processor. After an ordinary one it would
// queue behind a merge's goroutines, for each of hundreds of tables, while they map ever more.
func (m mapping) advise(advice uintptr) {
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, m.start, m.end-m.start, advice)
}

// residentFiles returns how many bytes of files, its program included, the process has in memory.
func residentFiles() int64 {
	statm, _ := os.ReadFile("/proc/self/statm")
	var size, resident, files int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &files)
	return files * int64(os.Getpagesize())
}

package join

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/internal/transport/socket"
)

// The files that this package keeps in the data folder.
const (
	lockFile   = "owner.lock"
	recordFile = "owner.json"
	socketDir  = "run"
)

// A record says who holds the lock. It is stale whenever the lock is free.
type record struct {
	PID   int    `json:"pid"`
	Label string `json:"label"`
	// Socket is empty for a holder that cannot be joined.
	Socket string `json:"socket,omitempty"`
}

func (r record) String() string {
	if r.PID == 0 {
		return "another process"
	}
	return r.Label
}

// spareDir names the temporary folder that takes the files which a full or read-only data
// folder cannot. Every process of one user finds the same.
func spareDir(dataDir string) string {
	if resolved, err := filepath.EvalSymlinks(dataDir); err == nil {
		dataDir = resolved
	}
	sum := sha256.Sum256([]byte(dataDir))
	return filepath.Join(os.TempDir(), fmt.Sprintf("berth-%d-%x", os.Getuid(), sum[:8]))
}

func makeSpareDir(dataDir string) (string, error) {
	dir := spareDir(dataDir)
	return dir, errors.Join(os.MkdirAll(dir, 0o700), socket.CheckPrivate(dir))
}

// readRecord returns the zero record if there is none, or if it is just being written.
func readRecord(dataDir string) record {
	dirs := []string{dataDir}
	if spare := spareDir(dataDir); socket.CheckPrivate(spare) == nil {
		dirs = []string{spare, dataDir} // a read-only folder may have an old record
	}
	for _, dir := range dirs {
		var r record
		if data, err := os.ReadFile(filepath.Join(dir, recordFile)); err == nil && json.Unmarshal(data, &r) == nil {
			return r
		}
	}
	return record{}
}

func writeRecord(dataDir string, r record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	removeRecord(dataDir)
	if os.WriteFile(filepath.Join(dataDir, recordFile), data, 0o600) == nil {
		return nil
	}
	spare, err := makeSpareDir(dataDir)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(spare, recordFile), data, 0o600)
}

// removeRecord ignores errors, because a stale record does no harm.
func removeRecord(dataDir string) {
	_ = os.Remove(filepath.Join(dataDir, recordFile))
	if spare := spareDir(dataDir); socket.CheckPrivate(spare) == nil {
		_, _ = os.Remove(filepath.Join(spare, recordFile)), os.Remove(spare)
	}
}

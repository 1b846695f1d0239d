package join

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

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

// readRecord returns the zero record if there is none, or if it is just being written.
func readRecord(dataDir string) record {
	var r record
	data, err := os.ReadFile(filepath.Join(dataDir, recordFile))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return record{}
	}
	return r
}

func (r record) String() string {
	if r.PID == 0 {
		return "another process"
	}
	return r.Label
}

// A claim is the lock on a data folder. The system releases it when its process dies.
type claim struct {
	dataDir string
	label   string
	lock    *flock.Flock
}

// tryClaim returns nil if another process holds the lock.
func tryClaim(dataDir, label string) (*claim, error) {
	lock := flock.New(filepath.Join(dataDir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, nil
	}
	socket.Remove(readRecord(dataDir).Socket) // left by an owner that was killed
	c := &claim{dataDir, label, lock}
	if err := c.publish(""); err != nil {
		return nil, errors.Join(err, c.release())
	}
	return c, nil
}

func (c *claim) publish(socket string) error {
	data, err := json.Marshal(record{os.Getpid(), c.label, socket})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.dataDir, recordFile), data, 0o600)
}

func (c *claim) release() error {
	_ = os.Remove(filepath.Join(c.dataDir, recordFile)) // a stale record does no harm
	return c.lock.Unlock()
}

// Exclusive takes the data folder for work that no other process may join, and fails at
// once, naming the owner, if it has one. Processes that start meanwhile wait for release.
func Exclusive(dataDir, label string) (release func() error, err error) {
	c, err := tryClaim(dataDir, label)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, fmt.Errorf("%w by %s: quit every berth that uses it, and try again", ErrInUse, readRecord(dataDir))
	}
	return c.release, nil
}

// ErrInUse is wrapped by the error of [Exclusive] when another process has the data folder.
var ErrInUse = errors.New("the data folder is in use")

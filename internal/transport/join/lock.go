package join

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/berth/berth/internal/kit/pin"
	"github.com/berth/berth/internal/transport/socket"
)

// ErrInUse is wrapped by the error of [Exclusive] when another process has the data folder.
var ErrInUse = errors.New("the data folder is in use")

// An ownerLock is the lock on a data folder. The system releases it when its process dies.
type ownerLock struct {
	dataDir string
	label   string
	lock    *flock.Flock
	// file is displaced once the paths in dataDir may be another owner's.
	file *pin.Pin
}

// tryLock returns nil if another process holds the lock.
func tryLock(dataDir, label string) (*ownerLock, error) {
	lock := flock.New(filepath.Join(dataDir, lockFile))
	locked, err := lock.TryLock()
	if _, missing := os.Stat(lock.Path()); err != nil && missing != nil && !errors.Is(err, fs.ErrNotExist) {
		// The folder has no lock file, and cannot take one.
		if spare, spareErr := makeSpareDir(dataDir); spareErr == nil {
			lock = flock.New(filepath.Join(spare, lockFile))
			locked, err = lock.TryLock()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, nil
	}
	file, err := pin.Open(lock.Path())
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	socket.Remove(readRecord(dataDir).Socket) // left by an owner that was killed
	l := &ownerLock{dataDir, label, lock, file}
	_ = l.publish("") // without a record, the others only lack this process's name
	return l, nil
}

// publish tells the other processes who holds the lock, and where to join it.
func (l *ownerLock) publish(socket string) error {
	return writeRecord(l.dataDir, record{os.Getpid(), l.label, socket})
}

func (l *ownerLock) release() error {
	if !l.file.Displaced() {
		removeRecord(l.dataDir)
	}
	l.file.Close()
	return l.lock.Unlock()
}

// Exclusive takes the data folder for work that no other process may join, and fails at
// once, naming the owner, if it has one. Processes that start meanwhile wait for release.
func Exclusive(dataDir, label string) (release func() error, err error) {
	l, err := tryLock(dataDir, label)
	if err != nil {
		return nil, err
	}
	if l == nil {
		return nil, fmt.Errorf("%w by %s: quit every berth that uses it, and try again", ErrInUse, readRecord(dataDir))
	}
	return l.release, nil
}

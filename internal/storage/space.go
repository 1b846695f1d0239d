package storage

import "github.com/berth/berth/pkg/contract"

// Badger writes through mapped files, where a full disk is a fatal signal and not an
// error. So the store stops writing while there is still room.
const (
	// saveFloor is the free space that a write must leave.
	saveFloor = 64 << 20
	// freeFloor is the same for a write that only removes things.
	freeFloor = 24 << 20
)

// checkSpace refuses a write of size bytes that would leave less than floor.
func (s *Store) checkSpace(size, floor int64) error {
	// A value is written to a log, and later to a table.
	if free, need := s.freeSpace(), floor+2*size; free < need {
		return contract.CodeDiskFull.Errorf("not saved: the disk that holds %s is full; free %d MiB, and saving resumes",
			s.dir, (need-free)>>20+1)
	}
	return nil
}

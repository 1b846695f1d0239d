package storage

import "golang.org/x/sys/unix"

// makeRoomForFiles grows the process's table of open files to hold n more, in one step. Badger
// keeps each of its tables open, and Linux pauses for about 10 ms each time that it doubles the table.
func makeRoomForFiles(n int) {
	const others = 32 // what a host has open besides
	if copied, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, n+others); err == nil {
		_ = unix.Close(copied)
	}
}

//go:build !linux

package storage

// makeRoomForFiles is needed only on Linux.
func makeRoomForFiles(int) {}

//go:build !linux

package storage

// Shed gives back the mapped pages of the store's files, on Linux only.
func (s *Store) Shed() {}

//go:build !linux

package storage

// Only Linux says where a file is mapped. Elsewhere the system decides which pages stay.

type mapping struct{ name string }

func mappings(string) []mapping { return nil }

func (mapping) release()          {}
func (mapping) evict()            {}
func (mapping) stopReadingAhead() {}

func residentFiles() int64 { return 0 }

//go:build !linux

package storage

import "errors"

func reserve(string, int64) error { return errors.ErrUnsupported }

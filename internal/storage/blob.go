package storage

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/berth/berth/pkg/contract"
)

const refPrefix = "sha256-"

func blobKey(ref string) key { return key{kindBlob}.name(ref) }

// PutBlob stores the bytes of an attachment or a file, once however often it is called,
// and returns their ref: "sha256-" and their digest in hex. [Vacuum] keeps a blob for
// as long as its ref appears in a message or in a record of any table.
func (tx *Tx) PutBlob(data []byte) (ref string, err error) {
	sum := sha256.Sum256(data)
	ref = refPrefix + hex.EncodeToString(sum[:])
	if found, err := tx.HasBlob(ref); found || err != nil {
		return ref, err
	}
	return ref, tx.put(blobKey(ref), data)
}

// HasBlob reports whether the blob ref is stored, and whole.
func (tx *Tx) HasBlob(ref string) (bool, error) {
	found, err := tx.get(blobKey(ref), func([]byte) error { return nil })
	if errors.Is(err, ErrDamaged) {
		return false, nil
	}
	return found, err
}

// Blob returns the bytes that ref names, or NOT_FOUND.
func (tx *Tx) Blob(ref string) (data []byte, err error) {
	found, err := tx.get(blobKey(ref), func(payload []byte) error { data = bytes.Clone(payload); return nil })
	if err != nil {
		return nil, fmt.Errorf("reading the stored file %.80q: %w", ref, err)
	} else if !found {
		return nil, contract.CodeNotFound.Errorf("there is no stored file %.80q", ref)
	}
	return data, nil
}

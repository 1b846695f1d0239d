package storage

import (
	"crypto/sha256"
	"encoding/binary"
)

// The first byte of a key says what it holds. docs/storage.md gives the rest of each.
const (
	kindMeta    = 'a'
	kindBlob    = 'b'
	kindChunk   = 'c'
	kindGlobal  = 'g'
	kindID      = 'i'
	kindJournal = 'j'
	kindList    = 'l'
	kindMessage = 'm'
	kindOwner   = 'o'
	kindGroup   = 'p'
	kindPath    = 'q'
	kindSession = 's'
	kindRow     = 't'
	kindGarbage = 'z'
)

// A key is built from a kind by appending parts. Its methods never modify their receiver.
type key []byte

func (k key) bytes(b ...byte) key { return append(k[:len(k):len(k)], b...) }

func (k key) text(s string) key { return append(k[:len(k):len(k)], s...) }

// number appends n so that keys sort by it.
func (k key) number(n int64) key { return binary.BigEndian.AppendUint64(k[:len(k):len(k)], uint64(n)) }

// hash appends a stand-in of fixed length for s.
func (k key) hash(s string) key {
	sum := sha256.Sum256([]byte(s))
	return k.bytes(sum[:12]...)
}

// name appends a caller's s, which may be longer than Badger allows a key to be.
func (k key) name(s string) key {
	if len(s) < maxName {
		return k.text(s)
	}
	return k.text(s[:maxName]).hash(s)
}

// maxName bounds a session's id, and the part of a row's key that decides its order.
const maxName = 256

// numberAt returns the number that starts at offset, or 0 if k is too short.
func (k key) numberAt(offset int) int64 {
	if offset < 0 || len(k) < offset+8 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(k[offset:]))
}

// last returns the number that k ends with.
func (k key) last() int64 { return k.numberAt(len(k) - 8) }

func sessionKey(id string) key            { return key{kindSession}.name(id) }
func ownerKey(number int64) key           { return key{kindOwner}.number(number) }
func messagesKey(gen int64) key           { return key{kindMessage}.number(gen) }
func messageKey(gen int64, index int) key { return messagesKey(gen).number(int64(index)) }
func idsKey(gen int64) key                { return key{kindID}.number(gen) }
func garbageKey(prefix key) key           { return key{kindGarbage}.bytes(prefix...) }

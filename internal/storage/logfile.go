package storage

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"

	"github.com/dgraph-io/badger/v4/y"
)

// Badger has two kinds of log: a write-ahead log of the commits that are not in a table yet,
// and a value log of large values. Both are a header and then entries, and are longer than
// their entries while they are in use. Badger exports no way to read one without changing it.
const (
	writeAheadExt = ".mem"
	valueLogExt   = ".vlog"
	logHeaderSize = 20

	// An entry is two bytes of flags, three varints, a key, a value and a checksum.
	maxEntryHeader = 2 + 3*binary.MaxVarintLen64
	flagInTxn      = 1 << 6
	flagEndsTxn    = 1 << 7
)

// parseEntryHeader returns where an entry's key lies, and the size of the whole entry. The
// size is 0 if b does not start one.
func parseEntryHeader(b []byte) (keyStart, keyEnd, size int64) {
	var lengths [3]uint64 // of the key and the value, and then an expiry time
	at := 2
	for i := range lengths {
		n, read := binary.Uvarint(b[min(at, len(b)):])
		if read <= 0 {
			return 0, 0, 0
		}
		lengths[i], at = n, at+read
	}
	if lengths[0] == 0 || lengths[0] > 1<<16 || lengths[1] > headerSize+maxPayload {
		return 0, 0, 0
	}
	keyEnd = int64(at) + int64(lengths[0])
	return int64(at), keyEnd, keyEnd + int64(lengths[1]) + crc32.Size
}

// A writeAheadLog is what Badger would recover from such a log.
type writeAheadLog struct {
	end int64 // of its last whole commit
	// firstSave and lastSave are 0 if it has no save. See [saveOf].
	firstSave, lastSave uint64
}

func readWriteAheadLog(path string) (log writeAheadLog, err error) {
	f, err := os.Open(path)
	if err != nil {
		return log, err
	}
	defer f.Close()
	in := bufio.NewReaderSize(f, 64<<10)
	_, _ = in.Discard(logHeaderSize) // a shorter file has no entry either
	var entry []byte
	var save uint64
	for offset := int64(logHeaderSize); ; {
		header, _ := in.Peek(maxEntryHeader) // the last entry may be shorter
		keyStart, keyEnd, size := parseEntryHeader(header)
		if size == 0 {
			return log, nil
		}
		entry = append(entry[:0], make([]byte, size)...)
		_, err := io.ReadFull(in, entry)
		body, sum := entry[:size-crc32.Size], entry[size-crc32.Size:]
		if err != nil || crc32.Checksum(body, y.CastagnoliCrcTable) != binary.BigEndian.Uint32(sum) {
			return log, nil
		}
		offset, save = offset+size, max(save, saveOf(entry[keyStart:keyEnd]))
		if flags := entry[0]; flags&flagEndsTxn != 0 || flags&flagInTxn == 0 {
			log.end, log.lastSave = offset, save
			if log.firstSave == 0 {
				log.firstSave = save
			}
		}
	}
}

// valueLogEnd returns where a value log's entries end, given where they ended before.
func valueLogEnd(path string, known int64) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	end := max(min(known, info.Size()), logHeaderSize)
	for header := make([]byte, maxEntryHeader); ; {
		n, _ := f.ReadAt(header, end) // the last entry may be shorter
		_, _, size := parseEntryHeader(header[:n])
		if size == 0 || end+size > info.Size() {
			return end, nil
		}
		end += size
	}
}

// saveOf returns Badger's version of a key as it has it on disk, if that is the key of the
// counters, and otherwise 0. Every acknowledged write saves the counters, and they are never
// deleted, so their version says how far a set of files goes.
func saveOf(versioned []byte) uint64 {
	if len(versioned) != 1+8 || versioned[0] != kindMeta {
		return 0
	}
	return y.ParseTs(versioned)
}

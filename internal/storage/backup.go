package storage

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A backup is gzip around this line and then records: the lengths of a key and a value,
// as two big-endian uint32, and their bytes. gzip's trailer tells a file that is cut short.
const backupHeader = "berth backup, schema %d\n"

// ErrNotEmpty means that a restore was refused because the data folder has a store.
var ErrNotEmpty = errors.New("the data folder already has a store; restore into an empty folder")

// Backup writes one snapshot of the store to w, while the store stays in use. It holds
// neither deleted text nor anything outside the store, such as keys.
func (s *Store) Backup(ctx context.Context, w io.Writer, progress Progress) (Copied, error) {
	zw, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	out := bufio.NewWriterSize(zw, 64<<10)
	fmt.Fprintf(out, backupHeader, s.history.newest())
	copied, err := Read(s, func(tx *Tx) (Copied, error) {
		return tx.copyLive(ctx, progress, func(w write) error {
			lengths := binary.BigEndian.AppendUint32(out.AvailableBuffer(), uint32(len(w.key)))
			_, _ = out.Write(binary.BigEndian.AppendUint32(lengths, uint32(len(w.value))))
			_, _ = out.Write(w.key)
			_, err := out.Write(w.value) // a bufio.Writer repeats its first error
			return err
		})
	})
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return copied, err // without its trailer, what was written cannot pass for a backup
	}
	return copied, zw.Close()
}

// Restore makes the backup in r the store of the data folder dir, all or nothing. It
// returns [ErrNotEmpty] if dir has a store, and [ErrLocked] if one is open there; r is then unread.
func Restore(ctx context.Context, dir string, r io.Reader, opts Options) error {
	s, err := newStore(dir, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := os.Stat(filepath.Join(dir, storeFolder)); !errors.Is(err, fs.ErrNotExist) {
		return ErrNotEmpty
	}
	backup, err := openBackup(r, s.history)
	if err != nil {
		return err
	}
	if err := s.buildNext(func(sink func(write) error) error { return backup.read(ctx, sink) }); err != nil {
		return err
	}
	return finishSwap(dir)
}

// A backupReader is a backup whose first line has been read.
type backupReader struct {
	in      *bufio.Reader
	schema  int
	history history
}

func openBackup(r io.Reader, h history) (*backupReader, error) {
	var in *bufio.Reader
	var schema int
	zr, err := gzip.NewReader(r)
	if err == nil {
		in = bufio.NewReaderSize(zr, 64<<10)
		line, _ := in.ReadSlice('\n') // a fault shows as a line that does not scan
		_, err = fmt.Sscanf(string(line), backupHeader, &schema)
	}
	if err != nil || schema < oldestSchema {
		return nil, errors.New("the file is not a Berth backup; give one that berth backup wrote, as it wrote it, or use berth import for an export")
	}
	if schema > h.newest() {
		return nil, fmt.Errorf("the backup has schema %d, and this berth reads only up to %d; upgrade berth", schema, h.newest())
	}
	return &backupReader{in, schema, h}, nil
}

// read passes on the backup's records, migrated to the newest schema.
func (b *backupReader) read(ctx context.Context, sink func(write) error) error {
	sink = b.history.upgrading(b.schema, sink)
	for ctx.Err() == nil {
		w, err := readRecord(b.in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the backup is damaged or cut short, and nothing was restored: %w", err)
		}
		if err := sink(w); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func readRecord(in io.Reader) (write, error) {
	const maxKey = 4 << 10
	var lengths [8]byte
	if _, err := io.ReadFull(in, lengths[:]); err != nil {
		return write{}, err
	}
	keySize, valueSize := binary.BigEndian.Uint32(lengths[:]), binary.BigEndian.Uint32(lengths[4:])
	if keySize == 0 || keySize > maxKey || valueSize < headerSize || valueSize > headerSize+maxPayload {
		return write{}, errors.New("a record has an impossible length")
	}
	data := make([]byte, keySize+valueSize)
	if _, err := io.ReadFull(in, data); errors.Is(err, io.EOF) {
		return write{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return write{}, err
	}
	return write{data[:keySize:keySize], data[keySize:]}, nil
}

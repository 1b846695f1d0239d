package storage

import (
	"os"
	"path/filepath"
)

// receiptFile lies among Badger's files.
const receiptFile = "RECEIPT"

// A receipt says how much Badger's files must hold. Badger takes a log that is short or
// missing for one that a crash cut off, and would carry on without what it held.
//
// The receipt is written after the commit that it describes, so it may be behind the files
// and is never ahead. That is why it needs no sync, and why a store opens without one.
type receipt struct {
	lastSave  uint64           // see [saveOf]
	valueLogs map[string]int64 // the size in use of each that has any value, by name
}

// readReceipt returns an empty receipt if dir has none that is whole.
func readReceipt(dir string) receipt {
	data, _ := os.ReadFile(filepath.Join(dir, receiptFile))
	framed := fieldReader{data: data}
	payload, err := unseal(key(receiptFile), framed.bytes(), new([]byte))
	if err != nil {
		return receipt{}
	}
	in := fieldReader{data: payload}
	r := receipt{lastSave: uint64(in.number()), valueLogs: map[string]int64{}}
	for len(in.rest()) > 0 {
		name := in.text()
		r.valueLogs[name] = in.number()
	}
	return r
}

// writeTo overwrites the start of f, which needs no room on the disk.
func (r receipt) writeTo(f *os.File) error {
	payload := fields{}.number(int64(r.lastSave))
	for name, size := range r.valueLogs {
		payload = payload.text(name).number(size)
	}
	_, err := f.WriteAt(fields{}.text(string(seal(key(receiptFile), payload))), 0)
	return err
}

// measureValueLogs brings the receipt up to date with the value logs in dir.
func (r *receipt) measureValueLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == valueLogExt {
			end, err := valueLogEnd(filepath.Join(dir, name), r.valueLogs[name])
			if err != nil {
				return err
			}
			if end > logHeaderSize {
				sizes[name] = end
			}
		}
	}
	r.valueLogs = sizes
	return nil
}

package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
)

// replace renames a new file over name. Old describes the file that is there, if any. It works
// inside an [os.Root], which the library that replaces Berth's own files cannot.
func replace(dir *os.Root, name string, data []byte, old fs.FileInfo) error {
	temp, mode := ".berth-"+rand.Text(), fs.FileMode(0o666) // a name made from name could be too long
	if old != nil {
		mode = old.Mode().Perm()
	}
	if err := create(dir, temp, data, mode); err != nil {
		return err
	}
	if old != nil {
		inherit(dir, temp, old)
	}
	err := dir.Rename(temp, name)
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// overwrite changes a file in place, so that its other hard links change too. What makes the file
// longer is written first, so a full disk leaves it as it was.
func overwrite(dir *os.Root, name string, data []byte, size int64) error {
	f, err := dir.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	kept := min(size, int64(len(data)))
	if _, err := f.WriteAt(data[kept:], kept); err != nil {
		return errors.Join(err, f.Truncate(size), f.Close())
	}
	_, err = f.WriteAt(data[:kept], 0)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Sync(), f.Close())
}

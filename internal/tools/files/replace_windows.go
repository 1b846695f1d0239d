package files

import (
	"crypto/rand"
	"io/fs"
	"os"
)

// replace renames a new file over name. It takes its access rights from the folder.
func replace(dir *os.Root, name string, data []byte, _ fs.FileInfo) error {
	temp := ".berth-" + rand.Text()
	if err := create(dir, temp, data); err != nil {
		return err
	}
	err := dir.Rename(temp, name)
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

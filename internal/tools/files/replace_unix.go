//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/google/renameio/v2"
)

// replace renames a new file over name. Old describes the file that is there, if any.
func replace(dir *os.Root, name string, data []byte, old fs.FileInfo) error {
	f, err := renameio.NewPendingFile(name, renameio.WithRoot(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = f.Cleanup() }()
	if _, err := f.Write(data); err != nil {
		return err
	}
	if old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = f.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		_ = f.Chmod(old.Mode())                     // for the set-id bits, which a write clears
	}
	return f.CloseAtomicallyReplace()
}

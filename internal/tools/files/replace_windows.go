package files

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit does nothing: a new file takes its access rights from its folder.
func inherit(*os.Root, string, fs.FileInfo) {}

// linked reports whether a file has other hard links.
func linked(dir *os.Root, name string, _ fs.FileInfo) bool {
	f, err := dir.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

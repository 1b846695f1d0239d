// Package socket makes Unix sockets that only this user can reach, within the short limit
// that systems put on a socket's path.
package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

const (
	name = "socket"
	// longestTemp leaves room, within macOS's 104 bytes, for the 55 that may follow it.
	longestTemp = 48
)

// TempDir makes a private folder with a path short enough for sockets. The caller removes it.
func TempDir() (string, error) {
	dir, err := "", errors.ErrUnsupported
	if temp := os.TempDir(); runtime.GOOS == "windows" || filepath.IsAbs(temp) && len(temp) <= longestTemp {
		dir, err = os.MkdirTemp(temp, "berth")
	}
	if err != nil && runtime.GOOS != "windows" {
		dir, err = os.MkdirTemp("/tmp", "berth")
	}
	if err != nil {
		return "", fmt.Errorf("make a folder for a socket (set TMPDIR to a short, writable path): %w", err)
	}
	return dir, nil
}

// Listen listens in dir, which it makes private and which must be for this alone. If dir
// cannot hold a socket, it uses a [TempDir]. [Remove] cleans up either.
func Listen(dir string) (*net.UnixListener, error) {
	if listener, err := listenIn(dir); err == nil {
		return listener, nil
	}
	Remove(filepath.Join(dir, name))
	dir, err := TempDir()
	if err != nil {
		return nil, err
	}
	return listenIn(dir)
}

func listenIn(dir string) (*net.UnixListener, error) {
	path := filepath.Join(dir, name)
	Remove(path)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700), CheckPrivate(dir)); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(path, 0o600) // the folder is the guard; not every system honours this
	return listener, nil
}

// Dial connects to a socket that [Listen] made, and refuses one that someone else could have.
func Dial(path string) (*net.UnixConn, error) {
	if err := CheckPrivate(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: path})
}

// Remove removes a socket that [Listen] made, and its folder if that is then empty.
func Remove(path string) {
	if filepath.Base(path) != name {
		return
	}
	if err := os.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(filepath.Dir(path))
	}
}

package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/berth/berth/internal/storage"
)

// resolveDataDir returns the absolute data folder, given the value of --data-dir.
func resolveDataDir(flag string) (string, error) {
	dir := cmp.Or(flag, strings.TrimSpace(os.Getenv("BERTH_DATA_DIR")))
	if dir != "" {
		return absolute(dir)
	}
	base, err := dataHome()
	if err != nil {
		return "", fmt.Errorf("there is no place for the data folder (%w): name one with --data-dir", err)
	}
	return filepath.Join(base, "berth"), nil
}

func dataHome() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%: a store must not roam
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	return absolute("~/.local/share")
}

// absolute resolves a path as the user typed it. A shell leaves the ~ in --flag=~/x alone.
func absolute(path string) (string, error) {
	if path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, path[1:])
	}
	return filepath.Abs(path)
}

func (a *app) makeDataDir() error {
	if _, err := os.ReadDir(a.dataDir); err == nil {
		if err := storage.CheckFolder(a.dataDir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(a.dataDir, 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w; name another with --data-dir", err)
	}
	return nil
}

// needStore refuses a data folder that was never used. An empty backup of a mistyped one
// would pass for a good one.
func (a *app) needStore() error {
	if !storage.Exists(a.dataDir) {
		return fmt.Errorf("there is no store in %s: check --data-dir", a.dataDir)
	}
	return nil
}

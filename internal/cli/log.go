package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"
)

const (
	logFile = "berth.log"
	// maxLog is the size at which the log becomes berth.log.1, in place of the one before.
	maxLog = 4 << 20
)

func logLevels() []string { return []string{"trace", "debug", "info", "warn", "error", "off"} }

func newLog(dataDir, level string) (hclog.Logger, error) {
	parsed := hclog.LevelFromString(level)
	if parsed == hclog.NoLevel {
		return nil, usagef("--log-level is %q, and must be one of %s", level, strings.Join(logLevels(), ", "))
	}
	return hclog.New(&hclog.LoggerOptions{
		Name:   fmt.Sprint(os.Getpid()),
		Level:  parsed,
		Output: sharedLog(filepath.Join(dataDir, logFile)),
	}), nil
}

// A sharedLog is the path of a log that every berth process appends to. It is opened for
// each entry, because any of them may have moved it aside since the last.
type sharedLog string

func (path sharedLog) Write(entry []byte) (int, error) {
	if info, err := os.Stat(string(path)); err == nil && info.Size()+int64(len(entry)) > maxLog {
		if err := os.Rename(string(path), string(path)+".1"); err != nil {
			return 0, err
		}
	}
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(entry)
}

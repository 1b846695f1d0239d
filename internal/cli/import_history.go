package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/internal/tasks/history"
	"github.com/berth/berth/pkg/contract"
)

// importHistory has the host read another agent's sessions, at a path or in their usual folder.
func (a *app) importHistory(ctx context.Context, from, given string, asJSON bool) error {
	path, remove, err := a.pathForHost(ctx, given)
	if err != nil {
		return err
	}
	defer remove()
	var report contract.HistoryReport
	err = a.withClient(ctx, func(client *contract.Client) (err error) {
		progress := a.newMeter("importing")
		defer progress.erase()
		defer client.Listen(func(event contract.RawEvent) {
			if p, ok := contract.HistoryProgress.Decode(event); ok {
				progress.step(int(p.Done), int(p.Total))
			}
		})()
		// If the berth that has the data folder ends, the one that takes over goes on from there.
		for range 5 {
			report, err = contract.HistoryImport.Call(ctx, client, contract.HistoryParams{From: from, Path: path})
			if code := contract.CodeOf(err); code != contract.CodeShuttingDown && code != contract.CodeHostChanged {
				break
			}
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case asJSON:
		err = printJSON(a.stdout, report)
	default:
		_, err = io.WriteString(a.stdout, contract.Printable(describeImport(report)))
	}
	if slices.ContainsFunc(report.Skipped, func(skip contract.HistorySkip) bool { return skip.Failed }) {
		return cmp.Or(err, errors.New("some sessions were not imported"))
	}
	return err
}

// pathForHost returns a path that the host can read, though it may be another process. What comes
// through a pipe is copied to a file, until remove is called.
func (a *app) pathForHost(ctx context.Context, given string) (path string, remove func(), err error) {
	if given == "" {
		return "", func() {}, nil
	}
	if given != "-" {
		if path, err = absolute(given); err != nil {
			return "", nil, err
		}
		if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/") {
			return path, func() {}, nil // the host says what is wrong with it
		}
	}
	in, err := a.openSource(ctx, given, "reading")
	if err != nil {
		return "", nil, err
	}
	defer in.close()
	copied, err := os.CreateTemp("", "berth-input-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.Remove(copied.Name()) }
	_, err = io.Copy(copied, in)
	if err = errors.Join(err, copied.Close()); err != nil {
		remove()
	}
	return copied.Name(), remove, err
}

// describeImport names every place that failed, and the first few of the others.
func describeImport(report contract.HistoryReport) string {
	const examples = 3
	text := history.Summary(report) + "\n"
	for _, skip := range report.Skipped {
		text += "Skipped " + skip.What + ":\n"
		for i, where := range skip.Where {
			if i == examples && !skip.Failed {
				text += fmt.Sprintf("  and %d more\n", skip.Count-examples)
				break
			}
			text += "  " + where + "\n"
		}
	}
	return text
}

package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

var errEmptyID = usagef("an id is empty: berth tasks lists the ids")

// taskID returns the id of the task that has this one, or else of the only task whose id starts so.
func taskID(ctx context.Context, host contract.Caller, start string) (string, error) {
	if strings.TrimSpace(start) == "" { // every id starts with the empty text of an unset variable
		return "", errEmptyID
	}
	got, err := contract.SessionGet.Call(ctx, host, contract.GetParams{ID: start, MessageLimit: 1})
	if got.Session != nil || err != nil {
		return start, nil // whoever reads a damaged task says what is wrong with it
	}
	tasks, err := listTasks(ctx, host, contract.ListParams{IDPrefix: start}, 0)
	// An older berth may own the store, and it lists every task.
	tasks = slices.DeleteFunc(tasks, func(t contract.Session) bool { return !strings.HasPrefix(t.ID, start) })
	switch {
	case err != nil:
		return "", err
	case len(tasks) == 0:
		return "", noTask(start)
	case len(tasks) == 1:
		return tasks[0].ID, nil
	}
	var some strings.Builder
	for _, t := range tasks[:min(len(tasks), 5)] {
		fmt.Fprintf(&some, "\n  %s  %.60s", t.ID, contract.PrintableLine(t.Title))
	}
	return "", fmt.Errorf("the ids of %d tasks start with %q: give more of it%s", len(tasks), start, &some)
}

// taskIDs is [taskID] for a list, in which a task that is named twice counts once.
func taskIDs(ctx context.Context, host contract.Caller, starts []string) (ids []string, err error) {
	for _, start := range starts {
		id, err := taskID(ctx, host, start)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func noTask(id string) error { return fmt.Errorf("there is no task %q: berth tasks lists the ids", id) }

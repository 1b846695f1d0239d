package testscripts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

// This file has the words for what a user does in a window.

// needs skips a scenario before it looks for something that a renderer need not show.
func (sc *scene) needs(_ context.Context, names []string) error {
	abilities := map[string]func(*scene){
		"Composer": need[Composer], "Sidebar": need[Sidebar], "Stopper": need[Stopper], "Steerer": need[Steerer], "Paster": need[Paster],
		"Approver": need[Approver], "Chooser": need[Chooser], "Planner": need[Planner], "Confirmer": need[Confirmer],
		"Searcher": need[Searcher], "ProviderAdder": need[ProviderAdder], "Quitter": need[Quitter], "FormFiller": need[FormFiller],
		"Detailer": need[Detailer], "Appender": need[Appender],
	}
	for _, name := range names {
		if abilities[name] == nil {
			return fmt.Errorf("%q is none of %v", name, slices.Sorted(maps.Keys(abilities)))
		}
	}
	for _, name := range names {
		abilities[name](sc)
	}
	return nil
}

func need[T any](sc *scene) { ability[T](sc) }

func (sc *scene) newTask(ctx context.Context, args []string) error {
	switch {
	case slices.Equal(args, []string{"task"}):
		return ability[Driver](sc).NewTask(ctx)
	case len(args) == 3 && args[0] == "task" && args[1] == "in":
		return ability[Sidebar](sc).NewTaskIn(ctx, args[2])
	}
	return errUsage
}

func (sc *scene) typeText(ctx context.Context, args []string) error {
	return ability[Driver](sc).Type(ctx, args[0])
}

func (sc *scene) send(ctx context.Context, args []string) error {
	if len(args) > 0 {
		if err := sc.typeText(ctx, args); err != nil {
			return err
		}
	}
	return ability[Driver](sc).Send(ctx)
}

// sendsBy makes a word that types its text, and sends it in one of a [Steerer]'s ways.
func sendsBy(send func(Steerer, context.Context) error) func(*scene, context.Context, []string) error {
	return func(sc *scene, ctx context.Context, args []string) error {
		steerer := ability[Steerer](sc)
		if err := sc.typeText(ctx, args); err != nil {
			return err
		}
		return send(steerer, ctx)
	}
}

func (sc *scene) paste(ctx context.Context, args []string) error {
	switch args[0] {
	case "text":
		return ability[Paster](sc).PasteText(ctx, sc.ts.ReadFile(args[1]))
	case "file":
		return ability[Paster](sc).PasteFile(ctx, sc.ts.MkAbs(args[1]))
	}
	return errUsage
}

func (sc *scene) selectTask(ctx context.Context, args []string) error {
	wanted, err := parseTasks(rowMarks(), args[0])
	if err != nil {
		return err
	}
	sidebar, want := ability[Sidebar](sc), wanted[0]
	var index int
	err = poll(ctx, func() error {
		rows, err := sidebar.Rows(ctx)
		if index = slices.IndexFunc(rows, func(r Row) bool { return want.fits(taskOfRow(r)) }); index < 0 {
			return cmp.Or(err, fmt.Errorf("no row is %s", want))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sidebar.Select(ctx, index)
}

func (sc *scene) press(ctx context.Context, args []string) error {
	switch args[0] {
	case "stop":
		return ability[Stopper](sc).Stop(ctx)
	case "quit":
		return sc.pressQuit(ctx)
	}
	return errUsage
}

func (sc *scene) answer(ctx context.Context, args []string) error {
	decision, ok := map[string]contract.Decision{
		"once": contract.AllowOnce, "task": contract.AllowSession, "always": contract.AllowAlways, "deny": contract.Deny,
		"pattern": contract.AllowPatterns, "edits": contract.AcceptEdits,
	}[args[0]]
	if !ok {
		return errUsage
	}
	return ability[Approver](sc).Answer(ctx, decision)
}

func (sc *scene) plan(ctx context.Context, args []string) error {
	mode := cmp.Or(contract.PermissionMode(optional(args, 1)), contract.PermissionAsk)
	switch {
	case args[0] == "approve" && slices.Contains(contract.PermissionModes(), mode):
		return ability[Planner](sc).ApprovePlan(ctx, mode)
	case args[0] == "reject" && len(args) == 1:
		return ability[Planner](sc).RejectPlan(ctx)
	}
	return errUsage
}

func (sc *scene) choose(ctx context.Context, args []string) error {
	return ability[Chooser](sc).Choose(ctx, args[0])
}

func (sc *scene) enter(ctx context.Context, args []string) error {
	return ability[FormFiller](sc).EnterField(ctx, args[0], args[1])
}

func (sc *scene) confirm(ctx context.Context, _ []string) error {
	return ability[Confirmer](sc).Confirm(ctx)
}

func (sc *scene) jump(ctx context.Context, _ []string) error {
	return ability[Searcher](sc).OpenHit(ctx)
}

func (sc *scene) addProvider(ctx context.Context, args []string) error {
	if args[0] != "provider" {
		return errUsage
	}
	// With a key, the scenario would leave an entry in the user's keyring.
	return ability[ProviderAdder](sc).AddProvider(ctx, sc.model.URL, "", modeltest.Model)
}

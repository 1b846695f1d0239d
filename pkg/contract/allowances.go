package contract

import "strings"

// An Allowance is something that runs without asking, because the user once said so.
type Allowance struct {
	// Label says what it allows, and where.
	Label string
	// rule is a command of a project. Without one, it is all that a task was granted.
	rule RuleRef
	task string
}

// RefreshAllowances fills the frame's Allowances. Call it when a permission picker opens.
// The frame is Refreshing until they are in.
func (w *Window) RefreshAllowances() {
	defer w.bench.lock()()
	w.loadAllowances()
}

// Revoke takes an allowance back.
func (w *Window) Revoke(a Allowance) {
	defer w.bench.lock()()
	w.bench.spawn(func() {
		var err error
		if a.task != "" {
			_, err = ask(w.bench, PermissionsClearSessionGrants, BySession{a.task})
		} else {
			_, err = ask(w.bench, PermissionsDeleteRule, a.rule)
		}
		w.conclude("No longer allowed: "+a.Label, "It is still allowed", err)
		w.loadAllowances()
	})
}

func (w *Window) loadAllowances() {
	b, view, t, group := w.bench, w.view, w.task, w.currentGroup()
	b.spawnRefresh(func() {
		// What cannot be listed is not offered, and the picker still works.
		var found []Allowance
		if t != nil {
			if got, _ := ask(b, PermissionsListSessionGrants, BySession{t.ID}); len(got.Grants) > 0 {
				found = append(found, Allowance{Label: "every " + strings.Join(got.Grants, " and ") + " call in this task", task: t.ID})
			}
		}
		rules, _ := ask(b, PermissionsListRules, ByPath{string(group)})
		for _, command := range rules.Commands {
			found = append(found, Allowance{Label: command + ", in this project", rule: RuleRef{Path: string(group), Command: command}})
		}
		if w.view == view {
			w.allowances, w.rules = found, rules.Rules
			w.wake()
		}
	})
}

// askAgain ends a task's grants, for a user who has chosen to be asked.
func (w *Window) askAgain(t *task) {
	w.bench.enqueue(t, func(t *task) {
		if _, err := ask(w.bench, PermissionsClearSessionGrants, BySession{t.ID}); CodeOf(err) != CodeNotFound {
			w.report("What this task was allowed is still allowed", err)
		}
	})
}

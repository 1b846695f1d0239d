package contract

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// The commands and dialogs about approvals: /permissions and /deny.

// runPermissions takes a mode, or "allow" or "deny" and a rule.
func runPermissions(w *Window, argument string) error {
	verb, pattern, _ := strings.Cut(argument, " ")
	if verb = strings.ToLower(verb); verb != "allow" && verb != "deny" {
		return chooser(PermissionModes(), permissionModeOf)(w, argument)
	}
	if pattern == "" {
		return errors.New("name what to " + verb + ", as in /permissions " + verb + " go test *")
	}
	rule := RuleRef{Path: string(w.currentGroup()), Command: strings.TrimSpace(pattern), Deny: verb == "deny"}
	w.bench.spawn(func() {
		_, err := ask(w.bench, PermissionsAddRule, rule)
		w.conclude(rule.added(), "The rule was not added", err)
	})
	return nil
}

func (r RuleRef) added() string {
	return either(r.Deny, "Always denied", "Always allowed") + " in this project: " + r.Command
}

// permissionsPage lists the modes, and then the grants and the rules, to be taken back.
func permissionsPage(w *Window, _ *task) *page {
	const revoke, lift = "revoke:", "lift:"
	modes := choicePage(w, "Permissions", PermissionModes(), PermissionMode.Describe, permissionModeOf)
	return &page{
		opened: w.RefreshAllowances,
		draw: func(f Frame) *Dialog {
			d := modes.draw(f)
			if f.Toolbar.unasked() {
				d.Text = f.Toolbar.Outside.Label + either(f.Toolbar.Outside.MayNotAsk, " may act without asking, whatever is chosen here.", " may act without asking in this mode. Choosing to be asked leaves the mode.")
			}
			list := func(section string, items []Item) {
				if len(items) > 0 {
					items[0].Section = section
					d.Items = append(d.Items, items...)
				}
			}
			var allowed, denied, filed []Item
			for _, a := range f.Allowances {
				allowed = append(allowed, Item{ID: revoke + a.Label, Icon: "close", Label: "Stop allowing", Detail: a.Label})
			}
			for _, rule := range w.rules {
				switch {
				case rule.Source != "":
					filed = append(filed, Item{Label: rule.Pattern, Detail: rule.Source, State: either(rule.Deny, "denied", "allowed")})
				case rule.Deny:
					denied = append(denied, Item{ID: lift + rule.Pattern, Icon: "close", Label: "Stop denying", Detail: rule.Pattern + ", in this project"})
				}
			}
			list("Already allowed", allowed)
			list("Always denied", denied)
			list("From config.toml", filed)
			if f.Group != Temporary {
				d.Buttons = []Button{{ID: "allow", Label: "Always allow…", Key: "a"}, {ID: "deny", Label: "Always deny…", Key: "d"}}
			}
			return d
		},
		answer: func(a DialogAnswer) reply {
			f := w.Frame()
			if a.Button != "" {
				return reply{open: rulePage(w, f, a.Button == "deny")}
			}
			if pattern, lifted := strings.CutPrefix(a.Item, lift); lifted {
				return changeRule(w, PermissionsDeleteRule, RuleRef{string(f.Group), pattern, true}, "No longer denied: "+pattern)
			}
			label, revoked := strings.CutPrefix(a.Item, revoke)
			if !revoked {
				return modes.answer(a)
			}
			if i := slices.IndexFunc(f.Allowances, func(a Allowance) bool { return a.Label == label }); i >= 0 {
				w.Revoke(f.Allowances[i])
			}
			return reply{}
		},
	}
}

// rulePage adds a rule. It starts from the request that waits, if there is one.
func rulePage(w *Window, f Frame, deny bool) *page {
	title := either(deny, "Always deny", "Always allow")
	var suggested string
	if open := f.Transcript.Approvals; len(open) > 0 {
		suggested = cmp.Or(cmp.Or(open[0].Patterns...), open[0].Rule)
	}
	return &page{
		draw: fixed(Dialog{
			Kind: DialogForm, Title: title + " in this project",
			Fields: []Field{{
				Name: "pattern", Label: "Rule", Value: suggested, Placeholder: either(deny, "git push *", "go test *"), Required: true,
				Help: "A command, with * for any arguments. Or a tool: Edit(docs/**), WebFetch(go.dev), mcp__docs__*.",
			}},
			Buttons: []Button{{ID: "add", Label: title}},
		}),
		answer: func(a DialogAnswer) reply {
			rule := RuleRef{string(f.Group), strings.TrimSpace(a.Values["pattern"]), deny}
			return changeRule(w, PermissionsAddRule, rule, rule.added())
		},
	}
}

func changeRule(w *Window, method Method[RuleRef, OK], rule RuleRef, note string) reply {
	return reply{wait: func() reply {
		_, err := method.Call(w.bench.ctx, w.bench.host, rule)
		return reply{Outcome: Outcome{Note: note}, err: err}
	}}
}

// waiting returns the selected task's oldest open request.
func (w *Window) waiting() (PermissionRequest, bool) {
	if open := w.log.frame(w.task).Approvals; len(open) > 0 {
		return open[0], true
	}
	return PermissionRequest{}, false
}

var errNothingWaits = errors.New("no request waits in this task")

func runDeny(w *Window, words string) error {
	request, ok := w.waiting()
	if !ok {
		return errNothingWaits
	}
	w.sendText(words, func(string) error {
		_, err := ask(w.bench, PermissionsResolve, ResolveParams{RequestID: request.RequestID, Decision: Deny, Message: words})
		return err
	})
	return nil
}

// denyPage asks for the words that go with a denial. It stays if another window answers first, so they are not lost.
func denyPage(w *Window, _ *task) *page {
	request, ok := w.waiting()
	if !ok {
		w.report("/deny", errNothingWaits)
		return &page{draw: func(Frame) *Dialog { return nil }}
	}
	subject, _, _ := strings.Cut(cmp.Or(request.Command, request.Path, request.Host), "\n")
	return &page{
		draw: fixed(Dialog{
			Kind: DialogForm, Title: "Deny this " + request.ToolName + " call", Quote: subject,
			Fields:  []Field{{Name: "words", Label: "Tell the model", Placeholder: "Why not, or what to do instead"}},
			Buttons: []Button{{ID: "deny", Label: "Deny"}},
		}),
		answer: func(a DialogAnswer) reply {
			return reply{wait: func() reply {
				_, err := PermissionsResolve.Call(w.bench.ctx, w.bench.host, ResolveParams{RequestID: request.RequestID, Decision: Deny, Message: a.Values["words"]})
				return reply{err: err}
			}}
		},
	}
}

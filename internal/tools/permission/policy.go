package permission

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/script"
	"github.com/berth/berth/pkg/contract"
)

// A ruling is what can be said of a call without the user.
type ruling struct {
	// settled says that the user need not be asked. The call then runs, unless there is a denial.
	settled bool
	denial  error
	// doubt, if not empty, says why the user is asked when the permission mode would not ask.
	doubt string
	// patterns are rules that would allow the call.
	patterns []string
}

// A policy is all that a call is judged by.
type policy struct {
	ruleSet
	mode   contract.PermissionMode
	grants []string
	// unread says why the deny rules are not all known, if they are not.
	unread error
	// byProtocol has accept-edits cover every file of the project, as protocol v9 says.
	byProtocol bool
}

func (s *Service) policyFor(r tools.Request) policy {
	config := s.Config(r.Session.Group)
	p := policy{mode: r.Session.PermissionMode, grants: s.Grants(r.Session.ID), unread: config.Unread}
	if !slices.Contains(contract.PermissionModes(), p.mode) {
		p.mode = config.DefaultMode
	}
	if r.Session.Folder != "" {
		p.project = filepath.FromSlash(string(r.Session.Group))
	}
	stored, err := s.storedRules(r.Session.Group)
	if err != nil {
		p.unread = err
	}
	for _, rule := range slices.Concat(stored, config.Rules) {
		if rule.Deny || !onlyPlans(r) {
			p.add(rule)
		}
	}
	for _, rule := range r.Rules {
		p.add(rule)
	}
	return p
}

// onlyPlans reports whether a call would run a program in a task that is meant to change nothing.
// Neither the permission mode nor a standing rule allows that.
func onlyPlans(r tools.Request) bool {
	return r.Effect == tools.Exec && (r.Session.Mode == contract.ModePlan || r.Session.Mode == contract.ModeGoal)
}

// judge applies, in order: the deny rules, the permission mode, the task's grants, the allow
// rules, and what a command would do.
func (p policy) judge(ctx context.Context, r tools.Request) ruling {
	switch rule, found := p.forbid(r); {
	case found == script.Present:
		return ruling{settled: true, denial: fmt.Errorf("the user's rule %s denies this call: do not look for another way to do the same", rule.name())}
	case found == script.Possible:
		return ruling{doubt: fmt.Sprintf("Berth cannot tell whether this runs what the rule %s denies.", rule.name())}
	case p.unread != nil && r.Effect.Risk() != contract.RiskLow:
		return ruling{doubt: fmt.Sprintf("Your deny rules cannot be read, so Berth asks: %v.", p.unread)}
	case r.Doubt != "":
		return ruling{doubt: r.Doubt}
	case p.lets(r) || p.granted(r):
		return ruling{settled: true}
	}
	var result ruling
	switch {
	case isBash(r):
		verdict := p.review(ctx, r, func(place files.Place) bool {
			write := tools.Request{Session: r.Session, Tool: contract.ToolWrite, Effect: tools.Write, Access: tools.Access{Place: place}}
			written := p.judge(ctx, write)
			return written.settled && written.denial == nil && !onlyPlans(r)
		})
		result.settled = verdict.Free
		for _, pattern := range verdict.Wanted {
			result.patterns = append(result.patterns, commandRule(pattern))
		}
	case r.Host != "":
		result.patterns = []string{r.Tool + "(" + r.Host + ")"}
	case r.Command == "" && r.Place.Path == "" && toolName.MatchString(r.Tool):
		result.patterns = []string{r.Tool}
	case r.Command == "" && r.Place.Path == "":
		result.patterns = []string{r.Tool + "(*)"}
	}
	switch {
	case onlyPlans(r):
		result.patterns = nil
		result.doubt = fmt.Sprintf("In the %s mode Berth asks about whatever may do more than read in the project.", r.Session.Mode)
	case guarded(r) && p.mode == contract.PermissionAcceptEdits:
		result.doubt = "This file decides what runs unasked."
	}
	return result
}

// lets reports whether the permission mode or an allow rule lets a call run, whatever its command.
func (p policy) lets(r tools.Request) bool {
	switch {
	case slices.ContainsFunc(p.allow, func(rule rule) bool { return rule.allows(r) }):
		return true
	case p.mode == contract.PermissionAuto:
		return !onlyPlans(r)
	case r.Place.Root == files.External:
		return false
	case r.Effect == tools.Write:
		return r.Place.Root == files.Scratch || p.mode == contract.PermissionAcceptEdits && r.Place.Root == files.Workspace && (p.byProtocol || !guarded(r))
	}
	return r.Effect.Risk() == contract.RiskLow
}

func (p policy) granted(r tools.Request) bool {
	return slices.Contains(p.grants, grantName(r.Tool, r.Host))
}

// grantName is what "allow for this task" allows: a tool, or one host for a tool that reaches hosts.
func grantName(tool, host string) string {
	if host != "" {
		return tool + " " + host
	}
	return tool
}

var guardedPath = regexp.MustCompile(`(?i)(^|/)\.git(/|$)|(^|/)\.?berth/config\.toml$`)

// guarded reports whether a call would change a file through which an edit could become a command
// that nobody is asked about: git's own files, and the project's rules.
func guarded(r tools.Request) bool {
	return r.Effect == tools.Write && r.Place.Root == files.Workspace && guardedPath.MatchString(r.Place.String())
}

func (rule rule) name() string {
	if rule.Source == "" {
		return fmt.Sprintf("%q", rule.Pattern)
	}
	return fmt.Sprintf("%q (%s)", rule.Pattern, rule.Source)
}

// DeniedReads returns a test of whether a deny rule keeps a file from a task's model.
func (s *Service) DeniedReads(task tools.Task) func(files.Place) bool {
	p := s.policyFor(tools.Request{Session: task.Session, Rules: task.Rules})
	return func(place files.Place) bool {
		_, found := p.forbid(tools.Request{Tool: contract.ToolRead, Effect: tools.Read, Access: tools.Access{Place: place}})
		return found == script.Present
	}
}

// Evaluate returns what protocol v9 decides about a call, or "" if the user must be asked. There the
// permission mode counts in Plan and Goal too, no command is free for only reading, and an allow
// rule covers a command only if that is one program with fixed arguments.
func (s *Service) Evaluate(ctx context.Context, r tools.Request) contract.Decision {
	r.Session.Mode, r.Scope = contract.ModeAgent, files.Scope{}
	p := s.policyFor(r)
	p.byProtocol = true
	switch result := p.judge(ctx, r); {
	case result.denial != nil:
		return contract.Deny
	case !result.settled:
		return ""
	case p.lets(r):
		return contract.AllowOnce
	case p.granted(r):
		return contract.AllowSession
	case script.Exact(r.Command) != "":
		return contract.AllowOnce
	}
	return ""
}

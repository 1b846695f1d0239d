package permission

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/script"
	"github.com/berth/berth/internal/tools/shell"
	"github.com/berth/berth/pkg/contract"
)

// A rule describes calls, to allow or deny them. It is written in one of three ways:
//
//	go test *               commands, as a [script.Pattern]
//	Edit, mcp__docs__*      every call of the tools with such a name
//	WebFetch(*.go.dev)      their calls that reach such a host, or touch such a path
type rule struct {
	contract.Rule
	command *script.Pattern
	// tool and subject are patterns with wildcards. An empty subject stands for any.
	tool, subject string
	// project is the task's project, if the task works in another folder.
	project string
}

var (
	// toolName tells a tool from a command of one word.
	toolName     = regexp.MustCompile(`^([A-Z]|mcp_)[\w*-]*$`)
	toolWithWhat = regexp.MustCompile(`^([\w*-]+)\((.*)\)$`)
)

func parseRule(written contract.Rule) (rule, error) {
	r, text := rule{Rule: written}, strings.TrimSpace(written.Pattern)
	if parts := toolWithWhat.FindStringSubmatch(text); parts != nil && len(text) <= script.MaxPattern {
		if text = strings.TrimSpace(parts[2]); parts[1] != contract.ToolBash {
			r.tool, r.subject = parts[1], strings.TrimPrefix(strings.TrimPrefix(text, "domain:"), "./")
			if strings.Contains(text, "://") || r.subject == "" || !doublestar.ValidatePattern(r.subject) {
				return r, errors.New("put a host such as go.dev, or a path such as docs/**, between the brackets")
			}
			return r, nil
		}
		if start, ok := strings.CutSuffix(text, ":*"); ok { // as other agents write it
			text = start + " *"
		}
	} else if toolName.MatchString(text) {
		r.tool = text
	}
	pattern, err := script.ParsePattern(text)
	r.command = &pattern
	return r, err
}

// CheckRule returns what is wrong with the text of a rule, or nil.
func CheckRule(pattern string) error {
	if _, err := parseRule(contract.Rule{Pattern: pattern}); err != nil {
		return contract.CodeInvalidParams.Errorf("%.100q is no rule: %v", pattern, err)
	}
	return nil
}

// commandRule spells a command's pattern so that it cannot be read as a tool's name.
func commandRule(pattern string) string {
	if toolName.MatchString(pattern) {
		return "'" + pattern + "'"
	}
	return pattern
}

func isBash(r tools.Request) bool {
	return r.Command != "" && r.Shell != nil && r.Shell.Dialect == shell.Posix
}

// forbids says whether a call is one that the rule describes, in whole or in part.
func (rule rule) forbids(r tools.Request) script.Finding {
	switch {
	case rule.names(r.Tool) && (rule.subject == "" || rule.subject == "*" || rule.hasHost(r.Host) || rule.hasAnyName(r.Place)),
		rule.protects(r.Place, r.Effect),
		r.Tool == contract.ToolEdit && rule.protects(r.Place, tools.Read): // an edit that fails quotes the file
		return script.Present
	case rule.command == nil || r.Command == "":
		return script.Absent
	case isBash(r):
		return rule.command.Find(r.Command)
	}
	// Other shells are close enough to bash for what is found, but not for what is not.
	return max(rule.command.Find(r.Command), rule.command.Mentioned(r.Command))
}

// protects reports whether a deny rule keeps a file from being read or changed. Whoever writes
// Edit(go.sum) means the file, so the rule binds every tool with that effect.
func (rule rule) protects(place files.Place, effect tools.Effect) bool {
	sameEffect := effect == tools.Read && rule.tool == contract.ToolRead ||
		effect == tools.Write && (rule.tool == contract.ToolEdit || rule.tool == contract.ToolWrite)
	return sameEffect && rule.subject != "" && rule.hasAnyName(place)
}

// hasAnyName is hasPath for a deny rule, which also holds if it names a link on the way to the place.
// For a task in a worktree it binds a file there and the same file in the project's own checkout.
func (rule rule) hasAnyName(place files.Place) bool {
	written := place.AsWritten()
	return rule.hasPath(place) || rule.hasPath(written) || rule.hasPath(place.In(rule.project)) || rule.hasPath(written.In(rule.project))
}

// allows reports whether the rule allows a call by its tool. Only a rule with a path reaches
// outside the project, or a file that decides what runs.
func (rule rule) allows(r tools.Request) bool {
	if rule.subject == "" || rule.subject == "*" {
		return rule.names(r.Tool) && r.Place.Root != files.External && !guarded(r)
	}
	return rule.names(r.Tool) && (rule.hasHost(r.Host) || rule.hasPath(r.Place))
}

func (rule rule) names(tool string) bool {
	matches, _ := path.Match(rule.tool, tool)
	return matches && rule.tool != ""
}

// hasHost takes a host with no port to mean the usual ports when it allows, and all when it denies.
func (rule rule) hasHost(host string) bool {
	matches := func(name string) bool {
		pattern, name := strings.ToLower(rule.subject), strings.ToLower(strings.TrimSuffix(name, "."))
		ok, _ := path.Match(pattern, name)
		return name != "" && (ok || pattern == name)
	}
	name, _, _ := net.SplitHostPort(host)
	return matches(host) || rule.Deny && matches(name)
}

// hasPath reads a subject as .gitignore would: from the project's root if it has a slash, and otherwise
// as a name anywhere in it. Only one that starts with / or ~/ can lead outside.
func (rule rule) hasPath(place files.Place) bool {
	pattern, name := rule.pathPattern(), filepath.ToSlash(place.Path)
	switch {
	case place.Path == "":
		return false
	case filepath.IsAbs(pattern):
	case place.Root != files.Workspace:
		return false
	case strings.Contains(pattern, "/"):
		name = place.String()
	default:
		pattern, name = "**/"+pattern, place.String()
	}
	if rule.Deny { // the file system may ignore case
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

func (rule rule) pathPattern() string {
	pattern := strings.TrimSuffix(rule.subject, "/")
	if below, inHome := strings.CutPrefix(pattern, "~/"); inHome {
		home, _ := os.UserHomeDir()
		return path.Join(string(contract.GroupOf(home)), below)
	}
	return pattern
}

// mayHideFileIn reports whether a deny rule can keep some file of a project or its scratch folder
// from being read. One such as Read(~/.ssh) seldom can.
func (rule rule) mayHideFileIn(scope files.Scope) bool {
	pattern := rule.pathPattern()
	if rule.tool != contract.ToolRead || pattern == "" {
		return false
	}
	// What comes before the first wildcard must lead into a folder, or be on the way to it.
	start := strings.ToLower(pattern[:strings.IndexAny(pattern+"*", `*?[{\`)])
	return !filepath.IsAbs(pattern) || slices.ContainsFunc([]string{scope.Project, scope.Scratch, cmp.Or(rule.project, scope.Project)}, func(dir string) bool {
		place, _ := scope.Resolve(dir)
		return slices.ContainsFunc([]string{place.Path, dir}, func(name string) bool {
			name = strings.ToLower(filepath.ToSlash(name))
			return strings.HasPrefix(start, name+"/") || strings.HasPrefix(name+"/", start)
		})
	})
}

// A ruleSet is the rules that apply to one call.
type ruleSet struct {
	allow, deny []rule
	// project is given to the deny rules.
	project string
}

func (set *ruleSet) add(written contract.Rule) {
	switch rule, err := parseRule(written); {
	case err != nil: // it was checked when it was given
	case rule.Deny:
		rule.project = set.project
		set.deny = append(set.deny, rule)
	default:
		set.allow = append(set.allow, rule)
	}
}

// forbid returns the deny rule that comes closest to a call.
func (set ruleSet) forbid(r tools.Request) (closest rule, found script.Finding) {
	for _, rule := range set.deny {
		if finding := rule.forbids(r); finding > found {
			closest, found = rule, finding
		}
	}
	return closest, found
}

// review judges a call's command by the allow rules, and by what it would do.
func (set ruleSet) review(ctx context.Context, r tools.Request, mayWrite func(files.Place) bool) script.Verdict {
	judge := script.Judge{Scope: r.Scope, Dir: r.Place.Path, MayWrite: mayWrite}
	if slices.ContainsFunc(set.deny, func(rule rule) bool { return rule.mayHideFileIn(r.Scope) }) {
		judge.Protected = func(place files.Place) bool {
			return slices.ContainsFunc(set.deny, func(rule rule) bool { return rule.protects(place, tools.Read) })
		}
	}
	for _, rule := range set.allow {
		if rule.command != nil {
			judge.Allow = append(judge.Allow, *rule.command)
		}
	}
	return judge.Review(ctx, r.Command)
}

package script

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// summaries replace a diff's lines with names and counts.
	summaries = " -s --compact-summary --name-only --name-status --no-patch --numstat --quiet --raw --shortstat --stat --summary"
	// quietDiffSwitches and quietLogSwitches bring no line of a file into a summary or a log.
	quietDiffSwitches = summaries + ` -abMCRwz --cached --color --diff-filter --exit-code --find-renames --ignore-all-space --ignore-blank-lines
		--ignore-space-change --merge-base --no-color --no-ext-diff --no-renames --no-textconv --relative --staged`
	// Not --show-signature or --remerge-diff.
	quietLogSwitches = quietDiffSwitches + ` -iEFP --abbrev --abbrev-commit --all --branches --count --date-order --decorate --first-parent
		--follow --format --graph --left-right --merges --no-decorate --no-merges --oneline --parents --pretty --remotes --reverse --tags --topo-order`
	// Not --output, --ext-diff, --textconv, --no-index or -O.
	patchSwitches = ` -puW --binary --check --color-words --full-index --function-context --histogram --minimal --no-prefix --patch
		--patience --unified --word-diff -U0123456789`
	logValues = "-nL --max-count --skip --since --until --after --before --date"
	logTexts  = "-SG --author --committer --grep"
	// Not -d, -m, -c, -f, -u or any other that changes a ref.
	refSwitches = " -l --list --color --no-color --contains --no-contains --merged --no-merged --points-at --sort --format"
)

// A gitCommand is a subcommand that can be used to only read.
type gitCommand struct {
	usage
	// namesOnly says that it shows no file's content, so its repository may be larger than the project.
	namesOnly bool
}

var (
	gitLog  = usage{switches: quietLogSwitches + patchSwitches, values: logValues, texts: logTexts, counts: true, also: showsLinesOnRequest}
	gitShow = usage{switches: gitLog.switches, values: logValues, texts: logTexts, counts: true, also: showsLines}
)

var gitCommands = map[string]gitCommand{
	"log": {usage: gitLog}, "rev-list": {usage: gitLog}, "show": {usage: gitShow},
	"diff":       {usage: usage{switches: quietDiffSwitches + patchSwitches, texts: "-SG", also: showsLinesUnlessSummed}},
	"shortlog":   {usage: usage{switches: "-ens --all --email --no-merges --numbered --summary", values: "--since --until", counts: true}},
	"blame":      {usage: usage{switches: "-ceflMnpstw --date --line-porcelain --porcelain", values: "-L"}},
	"cat-file":   {usage: usage{switches: "-epst", also: showsLines}},
	"ls-tree":    {usage: usage{switches: "-dlrtz --name-only --full-tree --long"}},
	"merge-base": {usage: usage{switches: "--all --is-ancestor"}, namesOnly: true},
	// Not -O, -f, --no-index, --untracked or --textconv.
	"grep": {usage: usage{switches: "-cEFhHiIlLnoPqvwW --cached --count --ignore-case --line-number --name-only", values: "-ABC", texts: "-e",
		script: anyText, also: showsLines}},
	// Not -v, which shows a diff.
	"status":    {usage: usage{switches: "-bsuzalno --branch --ignored --long --porcelain --short --show-stash --untracked-files"}, namesOnly: true},
	"ls-files":  {usage: usage{switches: "-cdimostuz --cached --deleted --error-unmatch --exclude-standard --ignored --modified --others --stage"}, namesOnly: true},
	"describe":  {usage: usage{switches: "--abbrev --all --always --dirty --exact-match --long --tags"}, namesOnly: true},
	"rev-parse": {usage: usage{switches: "-q --abbrev-ref --git-dir --is-inside-work-tree --quiet --short --show-prefix --show-toplevel --symbolic-full-name --verify"}, namesOnly: true},
	"branch":    {usage: usage{switches: "-arv --all --remotes --show-current --verbose" + refSwitches, also: listsRefs}, namesOnly: true},
	"tag":       {usage: usage{switches: "-n" + refSwitches, also: listsRefs}, namesOnly: true},
	"remote":    {usage: usage{switches: "-v --verbose", also: func(_ site, given invocation) bool { return len(given.paths) == 0 }}, namesOnly: true},
	"stash":     {usage: usage{also: listsStashes}, namesOnly: true},
}

// showsLines is for a command that can show any file. Its operands do not settle which, because
// each can be a pattern, a folder that is gone, or an object such as HEAD:.env.
func showsLines(s site, _ invocation) bool { return s.mayShowAnyFile() }

// showsLinesOnRequest counts -S and -G too, which tell whether a file has a text.
func showsLinesOnRequest(s site, given invocation) bool {
	return !given.has(patchSwitches+" -LSG") || s.mayShowAnyFile()
}

func showsLinesUnlessSummed(s site, given invocation) bool {
	return given.has(summaries) && showsLinesOnRequest(s, given) || s.mayShowAnyFile()
}

// listsRefs tells "git branch --list x" from "git branch x", which makes one. Options such as
// --sort and --format can take the next word as their value, so the one that lists must come first.
func listsRefs(_ site, given invocation) bool {
	first := slices.IndexFunc(given.options, func(option string) bool { return !lists("-arv --all --remotes", option) })
	return len(given.paths) == 0 || first >= 0 && lists("--list --contains --no-contains --merged --no-merged -l", given.options[first])
}

func listsStashes(_ site, given invocation) bool {
	return len(given.options) == 0 && slices.Equal(given.paths, []string{"list"})
}

// signature matches the parts of a format that have gpg run.
var signature = regexp.MustCompile(`%[-+ ]?G|%\(\*?signature`)

func checkGit(s site, args []word) bool {
	for len(args) > 1 && args[0].isOption() {
		switch {
		case args[0].text == "--no-pager" || args[0].text == "-P" || args[0].text == "--no-optional-locks":
			args = args[1:]
		case args[0].text == "-C" && args[1].kind == fixed && s.inside(args[1].text):
			s.dir, args = s.join(args[1].text), args[2:]
		default:
			return false
		}
	}
	if len(args) == 0 || args[0].kind != fixed || slices.ContainsFunc(args, func(w word) bool { return signature.MatchString(w.text) }) {
		return false
	}
	command, known := gitCommands[args[0].text]
	if !known || !command.check(s, args[1:]) {
		return false
	}
	found, known := s.repositories[s.dir]
	if !known {
		ctx, cancel := context.WithTimeout(s.ctx, inspectTime)
		defer cancel()
		found = inspect(ctx, s.dir)
		s.repositories[s.dir] = found
	}
	return found.inert && (command.namesOnly || found.top == "" || s.inside(found.top))
}

const inspectTime = 5 * time.Second

// A repository is what git would find from a folder.
type repository struct {
	// top is the root of its files, or "" if there is no repository.
	top string
	// inert says that reading it starts no program of the repository's choosing.
	inert bool
}

// startsProgram matches the settings with which a git command that reads runs a program or fetches.
var startsProgram = regexp.MustCompile(`(?s)^(core\.fsmonitor\n|diff\.external\n|diff\..*\.(command|textconv)\n|filter\.|merge\..*\.driver\n|` +
	`gpg\.(.*\.)?program\n|hook\.|extensions\.partialclone|remote\..*\.promisor)`)

var builtInMonitor = regexp.MustCompile(`^core\.fsmonitor\n(true|false)$`)

// inspect asks git about the repository's own settings, hook and submodules. A folder that was
// unpacked or cloned can bring them along, and even "git status" obeys them.
func inspect(ctx context.Context, dir string) (found repository) {
	git := func(args ...string) (string, bool) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = dir
		out, err := cmd.Output()
		return string(out), err == nil
	}
	settings, ok := git("config", "--list", "--show-scope", "-z")
	if !ok {
		return found
	}
	own := false
	for pair := range slices.Chunk(strings.Split(settings, "\x00"), 2) {
		if len(pair) == 2 && (pair[0] == "local" || pair[0] == "worktree") {
			if own = true; startsProgram.MatchString(pair[1]) && !builtInMonitor.MatchString(pair[1]) {
				return found
			}
		}
	}
	places, ok := git("rev-parse", "--show-toplevel", "--git-path", "hooks/post-index-change")
	if !ok {
		return repository{inert: !own && ctx.Err() == nil}
	}
	top, hook, _ := strings.Cut(strings.TrimSuffix(places, "\n"), "\n")
	if _, err := os.Lstat(site{dir: dir}.join(hook)); err == nil || strings.Contains(hook, "\n") {
		return found
	}
	dir = top
	index, ok := git("ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(index, "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); ok && strings.HasPrefix(entry, "160000 ") {
			if _, err := os.Lstat(top + "/" + name + "/.git"); err == nil {
				ok = inspect(ctx, top+"/"+name).inert
			}
		}
	}
	return repository{top, ok}
}

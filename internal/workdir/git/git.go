// Package git runs the user's own git. A value is never taken for a flag or a pattern, git never
// prompts, and no program that a repository names is run unless the caller asks for that.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/tools/shell"
)

// The errors of Open.
var (
	ErrNotInstalled = errors.New("git is not installed, or is not on the PATH")
	ErrNoRepository = errors.New("the folder is not in a git repository")
)

// A Repo is a checkout, and the way in which git is run there. Its methods return changed copies.
type Repo struct {
	// Top is the root of the checkout, where commands run.
	Top string
	// Prefix is the opened folder relative to Top, with a slash at its end, or "" for Top itself.
	Prefix string
	// GitDir holds the checkout's HEAD and index. CommonDir holds the objects and branches, and
	// differs from GitDir in a linked worktree.
	GitDir, CommonDir string

	env      []string
	filters  []string // the config keys of the repository's own filters
	programs bool
	input    []byte
}

// Open finds the checkout that holds dir. Git gets env, or this process's if that is empty, but no
// provider's key, and no variable that points it at another repository or changes its output.
func Open(ctx context.Context, dir string, env []string) (Repo, error) {
	if len(env) == 0 {
		env = os.Environ()
	}
	r := Repo{Top: dir, env: slices.DeleteFunc(shell.WithoutKeys(env), redirectsGit)}
	out, err := r.Run(ctx, "rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir --show-prefix")
	if errors.Is(err, exec.ErrNotFound) {
		return Repo{}, ErrNotInstalled
	} else if ExitCode(err) > 0 {
		return Repo{}, fmt.Errorf("%w: %w", ErrNoRepository, err)
	} else if err != nil {
		return Repo{}, err
	}
	places := strings.Split(out, "\n")
	if len(places) != 4 || !filepath.IsAbs(places[0]) {
		return Repo{}, errors.New("git must be version 2.31 or later, and the repository's path must have no line break")
	}
	r.Top, r.GitDir, r.CommonDir, r.Prefix = filepath.Clean(places[0]), filepath.Clean(places[1]), filepath.Clean(places[2]), places[3]
	out, err = r.Run(ctx, `config --show-scope --name-only --get-regexp ^filter\.`)
	if err != nil && ExitCode(err) != 1 { // 1 means that there are none
		return Repo{}, err
	}
	for line := range strings.SplitSeq(out, "\n") {
		if scope, key, found := strings.Cut(line, "\t"); found && scope != "global" && scope != "system" {
			r.filters = append(r.filters, key)
		}
	}
	return r, nil
}

// redirectsGit reports whether an entry of the environment is one of git's, other than those that
// say who the user is and where their configuration and git itself are.
func redirectsGit(entry string) bool {
	name, isGit := strings.CutPrefix(strings.ToUpper(entry), "GIT_")
	kept := []string{"AUTHOR_", "COMMITTER_", "CONFIG_GLOBAL=", "CONFIG_SYSTEM=", "CONFIG_NOSYSTEM=", "EXEC_PATH=", "CEILING_DIRECTORIES=", "SSH", "SSL_", "LFS_"}
	return isGit && !slices.ContainsFunc(kept, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// WithPrograms lets git run the repository's hooks, filters and file monitor, and fetch what a
// partial clone lacks. It is for what the user has asked for, such as a commit.
func (r Repo) WithPrograms() Repo {
	r.programs = true
	return r
}

// WithFilters lets git run the repository's own filters, and none of its other programs.
func (r Repo) WithFilters() Repo {
	r.filters = nil
	return r
}

// SkippedFilter returns the name of a filter that a tracked file needs and that is turned off, or "".
func (r Repo) SkippedFilter(ctx context.Context) (string, error) {
	for _, key := range r.filters {
		name := strings.TrimPrefix(key[:strings.LastIndexByte(key, '.')], "filter.")
		if files, err := r.Run(ctx, "ls-files :(attr:filter=?)", name); err != nil || files != "" {
			return name, err
		}
	}
	return "", nil
}

// WithEnv adds entries such as GIT_INDEX_FILE=path to git's environment.
func (r Repo) WithEnv(entries ...string) Repo {
	r.env = slices.Concat(r.env, entries)
	return r
}

// WithInput gives git a standard input.
func (r Repo) WithInput(input []byte) Repo {
	r.input = input
	return r
}

// A command is git's arguments, separated by spaces. The type is unexported so that only a constant can be one.
type command string

// Run runs git at Top and returns its output, less one final line break. Each "?" in the command
// takes the next value, and the values that remain follow the command:
//
//	repo.Run(ctx, "diff --stat=? ? --", width, commit, path1, path2)
//
// A value that would begin with a dash before "--" is refused. Paths are literal, never patterns.
// Give status --ignore-submodules=dirty, and diff --no-ext-diff --no-textconv: configuration cannot turn those off.
// When git fails, the error is an *Error, and the output is returned too.
func (r Repo) Run(ctx context.Context, c command, values ...string) (string, error) {
	var out strings.Builder
	err := r.Stream(ctx, &out, c, values...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Stream is Run for output that is large or must stay exact.
func (r Repo) Stream(ctx context.Context, out io.Writer, c command, values ...string) error {
	args, err := c.fill(values)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.Top, r.environment()
	cmd.Stdout, cmd.Stderr = out, &stderr
	if r.input != nil {
		cmd.Stdin = bytes.NewReader(r.input)
	}
	cmd.WaitDelay = time.Second
	detach(cmd)
	err = cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a hook may leave a process behind
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Command: c.name(), Code: exit.ExitCode(), Words: strings.TrimSpace(stderr.String())}
	}
	return fmt.Errorf("git %s: %w", c.name(), err)
}

func (r Repo) environment() []string {
	env := slices.Concat(r.env, []string{"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:", "GIT_OPTIONAL_LOCKS=0"})
	if r.programs {
		return env
	}
	// No hook can be below a file. The transports are off for a git that predates GIT_NO_LAZY_FETCH.
	settings := [][2]string{{"core.hooksPath", "/dev/null"}, {"core.fsmonitor", ""}, {"log.showSignature", "false"}, {"submodule.recurse", "false"}}
	for _, key := range r.filters {
		settings = append(settings, [2]string{key, ""})
	}
	env = append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return env
}

// name returns the subcommand.
func (c command) name() string {
	words := strings.Fields(string(c))
	for len(words) > 2 && strings.EqualFold(words[0], "-c") {
		words = words[2:]
	}
	return words[0]
}

// fill returns git's arguments.
func (c command) fill(values []string) ([]string, error) {
	words := strings.Fields(string(c))
	for range len(values) - strings.Count(string(c), "?") {
		words = append(words, "?")
	}
	var args []string
	if slices.Contains(words, "--") {
		args = append(args, "--literal-pathspecs") // hooks inherit this, so it is not given needlessly
	}
	flagsEnded := false
	for _, word := range words {
		parts := strings.Split(word, "?")
		arg := parts[0]
		for _, part := range parts[1:] {
			arg, values = arg+values[0]+part, values[1:]
		}
		if word[0] == '?' && !flagsEnded && strings.HasPrefix(arg, "-") {
			return nil, fmt.Errorf("git would take %q for a flag: use a name that does not begin with a dash", arg)
		}
		args, flagsEnded = append(args, arg), flagsEnded || word == "--"
	}
	return args, nil
}

// An Error is a failure that git reported.
type Error struct {
	Command string
	Code    int
	// Words is what git, or a hook, wrote to its standard error.
	Words string
}

func (e *Error) Error() string {
	if e.Words == "" {
		return fmt.Sprintf("git %s ended with status %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, strings.TrimPrefix(e.Words, "fatal: "))
}

// ExitCode returns the status with which git failed, or 0 if err is not such a failure.
func ExitCode(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return 0
}

// Branch returns the branch that is checked out, which may have no commit yet, or "" if HEAD is detached.
func (r Repo) Branch(ctx context.Context) (string, error) {
	return r.Run(ctx, "branch --show-current")
}

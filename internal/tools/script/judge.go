package script

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/internal/tools/files"
)

// A Judge decides whether a command may run unasked.
type Judge struct {
	// Scope has the folders that may be read. Without a project, nothing may.
	Scope files.Scope
	// Dir is where the command starts, if that is not the project's folder.
	Dir string
	// Allow describes the commands that may run whatever they do.
	Allow []Pattern
	// MayWrite, if not nil, says whether an allowed command may send its output to a file.
	MayWrite func(files.Place) bool
	// Protected says which files count as outside, though they are in the scope. Leave it nil if
	// there can be none: otherwise no command is free that may show any file of a folder or a commit.
	Protected func(files.Place) bool
}

// A Verdict is what a [Judge] says of a command.
type Verdict struct {
	// Free says that every part only reads inside the project or is allowed, and so is every redirection.
	Free bool
	// Wanted are patterns with which the command would be free, if there are any.
	Wanted []string
}

// Review judges a bash command by the files as they are now.
func (j Judge) Review(ctx context.Context, command string) Verdict {
	file, err := parse(command)
	if err != nil {
		return Verdict{}
	}
	r := &review{Judge: j, ctx: ctx, source: command, repositories: map[string]repository{}}
	start := lost
	if place, err := j.Scope.Resolve(j.Dir); err == nil && j.Scope.Project != "" {
		start = place.Path
	}
	r.list(file.Stmts, folders{start})
	if r.doubt {
		return Verdict{}
	}
	return Verdict{Free: len(r.wanted) == 0, Wanted: r.wanted}
}

// A review walks one script.
type review struct {
	Judge
	ctx    context.Context
	source string
	// substitutions counts the $(...) around the part that is being walked.
	substitutions int
	repositories  map[string]repository // by the folder that git would start in
	listed        int                   // names read for wildcards

	doubt  bool
	wanted []string
}

// folders are the working folders that the shell may be in at some point of a script.
type folders []string

const (
	// lost stands for a folder that is not known. No command is taken to only read there.
	lost       = ""
	maxFolders = 8
)

func (f folders) or(other folders) folders {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f, other))))
	if len(all) > maxFolders {
		return folders{lost}
	}
	return all
}

// An exit is where the shell may be after a part has succeeded, and after it has failed.
type exit struct{ success, failure folders }

func (r *review) list(statements []*syntax.Stmt, in folders) exit {
	out := exit{in, in}
	for _, statement := range statements {
		out = r.statement(statement, out.success.or(out.failure))
	}
	return out
}

func (r *review) statement(s *syntax.Stmt, in folders) exit {
	out, allowed := exit{in, in}, false
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out, allowed = r.call(cmd, in)
	case *syntax.BinaryCmd:
		out = r.binary(cmd, in)
	case *syntax.Block:
		out = r.list(cmd.Stmts, in)
	case *syntax.Subshell:
		r.list(cmd.Stmts, in)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			out = r.statement(cmd.Stmt, in)
		}
	default: // loops, functions, arithmetic and declarations can change what later words mean
		r.doubt = true
	}
	for _, redirect := range s.Redirs {
		r.doubt = !r.redirection(redirect, in, allowed) || r.doubt
	}
	switch {
	case s.Background:
		return exit{in, in}
	case s.Negated:
		return exit{out.failure, out.success}
	}
	return out
}

func (r *review) binary(cmd *syntax.BinaryCmd, in folders) exit {
	left := r.statement(cmd.X, in)
	switch cmd.Op {
	case syntax.AndStmt:
		right := r.statement(cmd.Y, left.success)
		return exit{right.success, left.failure.or(right.failure)}
	case syntax.OrStmt:
		right := r.statement(cmd.Y, left.failure)
		return exit{left.success.or(right.success), right.failure}
	}
	r.statement(cmd.Y, in) // each part of a pipeline has a shell of its own
	return exit{in, in}
}

// stateful are the builtins that can change the folder, or what a later command's name means.
var stateful = strings.Fields(`cd pushd popd source . eval exec command builtin alias set shopt hash enable trap
	read readarray mapfile getopts unset printf wait`)

// call judges a simple command, and reports whether a pattern allows it.
func (r *review) call(expr *syntax.CallExpr, in folders) (out exit, allowed bool) {
	for _, assign := range expr.Assigns {
		if assign.Value != nil {
			r.expansions(assign.Value.Parts, in)
		}
	}
	for _, arg := range expr.Args {
		r.expansions(arg.Parts, in)
	}
	c := callOf(r.source, expr)
	if len(c.words) == 0 {
		r.doubt = true
		return exit{in, in}, false
	}
	allowed = slices.ContainsFunc(r.Allow, func(p Pattern) bool { return p.allows(c) })
	if there, ok := r.changeFolder(c, in); ok {
		return exit{there, in}, allowed
	}
	changesState := c.words[0].kind != fixed || slices.Contains(stateful, c.words[0].text)
	if (!allowed || changesState) && len(c.settings) == 0 && r.everywhere(in, func(s site) bool { return s.onlyReads(c.words) }) {
		return exit{in, in}, allowed
	}
	if !allowed {
		r.want(suggest(c))
	}
	if changesState {
		in = folders{lost}
	}
	return exit{in, in}, allowed
}

func (r *review) want(pattern string) {
	if r.doubt = r.doubt || pattern == ""; !slices.Contains(r.wanted, pattern) {
		r.wanted = append(r.wanted, pattern)
	}
}

// everywhere reports whether ok holds in each folder that the shell may be in.
func (r *review) everywhere(in folders, ok func(site) bool) bool {
	return !slices.ContainsFunc(in, func(dir string) bool { return dir == lost || !ok(site{r, dir}) })
}

// changeFolder follows a cd that stays inside.
func (r *review) changeFolder(c call, in folders) (there folders, ok bool) {
	if len(c.settings) > 0 || len(c.words) != 2 || c.words[0] != (word{"cd", fixed}) || c.words[1].kind != fixed || strings.HasPrefix(c.words[1].text, "-") {
		return nil, false
	}
	ok = r.everywhere(in, func(s site) bool {
		// The shell takes ".." off the path as it was written, while the system follows links first.
		written := filepath.Clean(s.join(c.words[1].text))
		byShell, inside := s.resolve(written)
		bySystem, _ := s.resolve(c.words[1].text)
		there = there.or(folders{written})
		return inside && byShell.Path == bySystem.Path
	})
	return there, ok
}

var plainVariable = regexp.MustCompile(`^\$([\w?]+|\{\w+\})$`)

// expansions judges the commands inside a word. Anything but those and plain variables is in
// doubt, because arithmetic, subscripts and the like can set variables and run commands.
func (r *review) expansions(parts []syntax.WordPart, in folders) {
	substitute := func(statements []*syntax.Stmt) {
		r.substitutions++
		r.list(statements, in)
		r.substitutions--
	}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			r.expansions(part.Parts, in)
		case *syntax.ParamExp:
			r.doubt = r.doubt || !plainVariable.MatchString(r.source[part.Pos().Offset():part.End().Offset()])
		case *syntax.CmdSubst:
			r.doubt = r.doubt || part.Backquotes || part.TempFile || part.ReplyVar
			substitute(part.Stmts)
		case *syntax.ProcSubst:
			substitute(part.Stmts)
		default:
			r.doubt = true
		}
	}
}

var descriptor = regexp.MustCompile(`^(\d+|-)$`)

// redirection reports whether a redirection may be made. Only an allowed command may write a file.
func (r *review) redirection(redirect *syntax.Redirect, in folders, allowed bool) bool {
	r.expansions(redirect.Word.Parts, in)
	target := wordOf(r.source, redirect.Word)
	switch op := redirect.Op; {
	case redirect.N != nil && !descriptor.MatchString(redirect.N.Value):
		return false
	case op == syntax.WordHdoc:
		return target.kind != unknown || allowed
	case target.kind != fixed:
		return false
	case op == syntax.Hdoc || op == syntax.DashHdoc:
		return r.document(redirect.Hdoc, target.text, in, allowed)
	case op == syntax.DplIn || op == syntax.DplOut:
		return descriptor.MatchString(target.text)
	case target.text == nullDevice:
		return true
	}
	return r.everywhere(in, func(s site) bool {
		place, inside := s.resolve(target.text)
		return inside && (redirect.Op == syntax.RdrIn || allowed && r.MayWrite != nil && r.MayWrite(place))
	})
}

// document judges a here-document. Versions of bash differ on where one ends if a line starts
// with its delimiter, or if it has a bracket or a backquote inside $(...).
func (r *review) document(body *syntax.Word, delimiter string, in folders, allowed bool) bool {
	if body == nil {
		return true
	}
	r.expansions(body.Parts, in)
	for _, part := range body.Parts {
		text, plain := part.(*syntax.Lit)
		if !plain && !allowed {
			return false
		}
		if plain && (strings.Contains(text.Value, delimiter) || r.substitutions > 0 && strings.ContainsAny(text.Value, ")`")) {
			return false
		}
	}
	return !strings.Contains(r.source[body.Pos().Offset():], "\\\n")
}

package script

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Finding says whether a script runs a command.
type Finding int

// The findings, in rising order.
const (
	Absent Finding = iota
	// Possible means that it depends on what is known only when the script runs.
	Possible
	Present
)

// maxNesting bounds scripts inside scripts, such as bash -c "eval '...'".
const maxNesting = 4

// Find looks for the pattern in every command of a bash script, however deeply nested, and behind
// programs that run their arguments. It takes a program by its name wherever that is kept, and
// options in any order. It cannot see what a script file or another program goes on to run.
func (p Pattern) Find(source string) Finding { return p.findIn(source, 0) }

// Mentioned is all that can be said of a script that cannot be parsed: whether it has the program's name.
func (p Pattern) Mentioned(source string) Finding {
	name, _, _ := strings.Cut(path.Base(p.terms[0].text), "*")
	if strings.Contains(strings.ToLower(unquoter.Replace(source)), strings.ToLower(name)) {
		return Possible
	}
	return Absent
}

var unquoter = strings.NewReplacer("\\\n", "", `\`, "", `'`, "", `"`, "")

func (p Pattern) findIn(source string, depth int) (found Finding) {
	file, err := parse(source)
	if err != nil || depth > maxNesting {
		return p.Mentioned(source)
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			found = max(found, p.findBehind(callOf(source, node).words, depth))
		case *syntax.DeclClause:
			found = max(found, p.match([]word{{node.Variant.Value, fixed}, {"", unknown}}))
		}
	}
	return found
}

// launchers run one of their arguments as a program, with those after it.
var launchers = strings.Fields(`sudo doas env command builtin exec nohup time timeout gtimeout nice ionice stdbuf
	setsid chroot flock watch xargs parallel busybox strace unbuffer caffeinate npx bunx uvx`)

// shells run an argument or their input as a script.
var shells = strings.Fields("bash sh dash zsh ksh fish su")

// evaluators read their arguments as a script.
var evaluators = strings.Fields("eval trap watch flock parallel")

// findBehind looks at a command, and at those that it would start.
func (p Pattern) findBehind(words []word, depth int) Finding {
	if len(words) == 0 {
		return Absent
	}
	name, _ := words[0].program()
	found, args := max(p.match(words), p.findInArguments(name, words[1:], depth)), words[1:]
	switch {
	case name == "command" && len(args) > 0 && strings.EqualFold(args[0].text, "-v"):
		return found
	case name == "find":
		at := slices.IndexFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "-exec") || strings.HasPrefix(w.text, "-ok") })
		if at < 0 {
			return found
		}
		args = args[at:]
	case !slices.Contains(launchers, name):
		return found
	}
	// Which argument is the program depends on the launcher's options, so each is tried. Once
	// one has looked like a program, those whose name is unknown are taken to be its arguments.
	if slices.ContainsFunc(words, func(w word) bool { return w.text == "xargs" || w.text == "parallel" }) {
		args = append(slices.Clone(args), word{"", unknown})
	}
	started := false
	for i, arg := range args[:min(len(args), maxLauncherArguments)] {
		name, known := arg.program()
		if known || !started {
			found = max(found, p.match(args[i:]), p.findInArguments(name, args[i+1:], depth))
		}
		started = started || known && programLike.MatchString(name)
	}
	return found
}

const maxLauncherArguments = 100

var programLike = regexp.MustCompile(`^[a-z][\w.-]*$`)

// findInArguments looks in the script that a shell or the like is given.
func (p Pattern) findInArguments(name string, args []word, depth int) (found Finding) {
	var scripts []word
	operands := slices.DeleteFunc(slices.Clone(args), word.isOption)
	hasOption := func(letter string) bool {
		return slices.ContainsFunc(args, func(w word) bool { return w.isOption() && strings.Contains(w.text, letter) })
	}
	switch shell := slices.Contains(shells, name); {
	case shell && hasOption("c"), name == "env" && hasOption("S"), slices.Contains(evaluators, name):
		scripts = operands
	case shell && (len(operands) == 0 || operands[0].text == "-" || hasOption("s")) && !hasOption("version"):
		return Possible // it runs its input
	}
	var texts []string
	for _, w := range scripts {
		if w.kind == unknown {
			found = Possible
		}
		found, texts = max(found, p.findIn(w.text, depth+1)), append(texts, w.text)
	}
	if name == "eval" && len(texts) > 1 {
		found = max(found, p.findIn(strings.Join(texts, " "), depth+1))
	}
	return found
}

// program returns the name of the program that w would start, without its folder.
func (w word) program() (name string, known bool) {
	if w.kind == fixed {
		return path.Base(w.text), true
	}
	at := strings.LastIndexByte(w.text, '/')
	name = strings.TrimSuffix(w.text[at+1:], `"`)
	return name, at >= 0 && programLike.MatchString(name)
}

func (w word) isOption() bool { return w.kind != unknown && len(w.text) > 1 && w.text[0] == '-' }

// match compares one command with the pattern.
func (p Pattern) match(words []word) Finding {
	name, known := words[0].program()
	first, terms := p.terms[0], p.terms[1:]
	if last := p.terms[len(p.terms)-1]; last.kind == wild && strings.HasSuffix(last.text, "*") {
		terms = append(slices.Clone(terms), term{word: word{"*", wild}}) // "git push*" also forbids what follows
	}
	switch {
	case first.isAny():
		terms = append([]term{first}, terms...)
	case !known:
		return Possible
	// Names differ only in case where the file system ignores it.
	case first.shape.MatchString(words[0].text) || first.shape.MatchString(name) || strings.EqualFold(path.Base(first.text), name):
		words = words[1:]
	default:
		return Absent
	}
	switch {
	case matchArguments(terms, words, false):
		return Present
	case matchArguments(terms, words, true):
		return Possible
	}
	return Absent
}

// matchArguments wants each option of terms somewhere in args, and the other terms in order. Options
// of args may come between, each with or without a value. With guess, the words that the shell has
// yet to expand become whatever fits.
func matchArguments(terms []term, args []word, guess bool) bool {
	isUnknown := func(w word) bool { return guess && w.kind == unknown }
	var operands []term
	for _, t := range terms {
		if !t.isOption() {
			operands = append(operands, t)
		} else if !t.among(args) && !slices.ContainsFunc(args, isUnknown) {
			return false
		}
	}
	reached := begin(operands)
	var beforeValue progress
	for _, w := range args {
		next := reached.after(operands, func(t term) bool {
			fits, _ := path.Match(w.text, t.text)
			return t.shape.MatchString(w.text) || guess && w.kind == wild && fits
		})
		next.add(beforeValue)
		if beforeValue = nil; w.isOption() {
			next.add(reached)
			beforeValue = reached
		}
		if first := slices.Index(reached, true); first >= 0 && isUnknown(w) {
			next.add(append(make(progress, first), slices.Repeat(progress{true}, len(next)-first)...))
		}
		reached = next
	}
	return reached[len(operands)]
}

// letters matches a few one-letter options written as one word.
var letters = regexp.MustCompile(`^-[a-zA-Z]{1,3}$`)

// among reports whether args have the option t. They have -rf as -fr, or as -r and -f.
func (t term) among(args []word) bool {
	var given string
	for _, w := range args {
		if name, _, _ := strings.Cut(w.text, "="); t.shape.MatchString(w.text) || t.shape.MatchString(name) {
			return true
		}
		if w.isOption() && w.text[1] != '-' {
			given += w.text
		}
	}
	return letters.MatchString(t.text) && strings.Trim(t.text, given) == ""
}

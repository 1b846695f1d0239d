package script

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// A usage lists the options with which a program only reads. Any other needs asking, an
// abbreviation too. Each list is written as "-abc --long", for -a, -b, -c and --long.
type usage struct {
	// switches take no value from the next word. A long one may have one after "=".
	switches string
	// values take a value. It is checked like a path, whatever it is, so that no system on which
	// the option is a switch can be made to read outside.
	values string
	// texts take a value that is never a path, on any system.
	texts string
	// counts says that -5 is an option.
	counts bool
	// script, if not nil, checks the first operand, which is then no path. The option -e takes its place.
	script func(string) bool
	// also, if not nil, has the last word.
	also func(site, invocation) bool
}

// An invocation is a command line, sorted by its program's usage.
type invocation struct {
	options []string
	paths   []string
}

// has reports whether any option of a list is given. The list is written as those of a usage are.
func (i invocation) has(list string) bool {
	return slices.ContainsFunc(i.options, func(option string) bool { return lists(list, option) })
}

var number = regexp.MustCompile(`^-\d+$`)

func (u usage) check(s site, args []word) bool {
	var given invocation
	var operands []word
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg.text == "--":
			given.options, operands, args = append(given.options, arg.text), append(operands, args...), nil
		case !arg.isOption():
			operands = append(operands, arg)
		case u.counts && number.MatchString(arg.text):
		default:
			names, value, wantsNext, ok := u.split(arg.text)
			if !ok || wantsNext && (len(args) == 0 || args[0].kind != fixed || args[0].isOption() && !number.MatchString(args[0].text)) {
				return false
			}
			if wantsNext {
				value, args = args[0].text, args[1:]
			}
			given.options = append(given.options, names...)
			// Some systems take all that follows an operand as operands.
			isText := lists(u.texts, names[len(names)-1]) && (len(operands) == 0 || !wantsNext)
			if !isText && !s.inside(value) {
				return false
			}
		}
	}
	return u.checkOperands(s, given, operands)
}

// checkOperands stays safe on a system where an option takes a value that the usage does not
// expect, or the reverse: no path may read as an option, and no script as a file outside.
func (u usage) checkOperands(s site, given invocation, operands []word) bool {
	scriptIsOption := lists(u.texts, "-e") && given.has("-e --regexp --files")
	if u.script != nil && len(operands) > 0 && !scriptIsOption {
		script := operands[0]
		if _, err := os.Lstat(s.join(script.text)); script.kind != fixed || !u.script(script.text) || err == nil && !s.inside(script.text) {
			return false
		}
		operands = operands[1:]
	}
	for _, operand := range operands {
		if operand.isOption() || !s.inside(operand.text) {
			return false
		}
		given.paths = append(given.paths, operand.text)
	}
	return u.also == nil || u.also(s, given)
}

// split reads one word of options. A value belongs to the last of them.
func (u usage) split(text string) (names []string, value string, wantsNext, ok bool) {
	takesValue := func(name string) bool { return lists(u.values, name) || lists(u.texts, name) }
	if strings.HasPrefix(text, "--") {
		name, value, attached := strings.Cut(text, "=")
		return []string{name}, value, takesValue(name) && !attached, takesValue(name) || lists(u.switches, name)
	}
	for i := 1; i < len(text); i++ {
		name := "-" + text[i:i+1]
		if names = append(names, name); takesValue(name) {
			return names, text[i+1:], i+1 == len(text), true
		}
		if !lists(u.switches, name) {
			return nil, "", false, false
		}
	}
	return names, "", false, true
}

// lists reports whether one of a usage's lists has an option.
func lists(list, option string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == option || len(option) == 2 && entry[1] != '-' && strings.Contains(entry[1:], option[1:]) {
			return true
		}
	}
	return false
}

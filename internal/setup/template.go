package setup

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/tools"
)

const skillDirVariable = "${CLAUDE_SKILL_DIR}"

// A template is the text of a command or a skill.
type template struct {
	text string
	// fromZero numbers the arguments as Claude does: $0 is the first, and a number that has no
	// argument stays as it is. Otherwise $1 is the first, and the highest number takes the rest.
	fromZero bool
	// dir is the folder of its file.
	dir string
}

// An expansion is a template with its arguments in.
type expansion struct {
	prompt string
	shell  []string
}

var (
	embedded    = regexp.MustCompile("(?m)(^|[\\s(:>\"'])!`([^`\n]+)`|^```!\n((?s:.+?))\n```")
	placeholder = regexp.MustCompile(`\\?\$(?:ARGUMENTS\[(\d+)\]|ARGUMENTS\b|(\d)\b|\{CLAUDE_SKILL_DIR\})`)
	word        = regexp.MustCompile(`"([^"]*)"|'([^']*)'|“([^”]*)”|(\S+)`)
	plainWord   = regexp.MustCompile(`^[\w@%+=:,./^-][\w@%+=:,./^~-]*$`)
)

// expand fills in the arguments, or adds them at the end if the template has no place for them.
// What they hold is never taken for a placeholder or for shell.
func (t template) expand(argument string) (e expansion) {
	f := filler{template: t, argument: argument}
	for _, match := range word.FindAllStringSubmatch(argument, -1) {
		f.words = append(f.words, strings.Join(match[1:], ""))
	}
	for _, match := range placeholder.FindAllStringSubmatch(t.text, -1) {
		if n, _ := strconv.Atoi(match[2]); match[0][0] != '\\' {
			f.highest = max(f.highest, n)
		}
	}
	var prompt strings.Builder
	done := 0
	for _, at := range embedded.FindAllStringSubmatchIndex(t.text, -1) {
		start, script := max(at[0], at[3]), embedded.ExpandString(nil, "$2$3", t.text, at)
		command := f.fill(string(script), true)
		prompt.WriteString(f.fill(t.text[done:start], false) + "(the output of `" + command + "`)")
		e.shell, done = append(e.shell, command), at[1]
	}
	if e.prompt = prompt.String() + f.fill(t.text[done:], false); !f.used {
		e.prompt = tools.Paragraphs(e.prompt, argument)
	}
	e.prompt = strings.TrimSpace(e.prompt)
	return e
}

type filler struct {
	template
	argument string
	words    []string
	highest  int
	used     bool // some placeholder took an argument
}

func (f *filler) fill(text string, inShell bool) string {
	var out strings.Builder
	done := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[0]:at[1]]
		out.WriteString(text[done:at[0]])
		done = at[1]
		switch words, ok := f.valueOf(name); {
		case !ok && inShell:
			out.WriteString(name)
		case !ok:
			out.WriteString(strings.TrimPrefix(name, `\`))
		case inShell:
			out.WriteString(quote(words, openQuote(text[:at[0]])))
		case name == "$ARGUMENTS":
			out.WriteString(f.argument)
		default:
			out.WriteString(strings.Join(words, " "))
		}
	}
	return out.String() + text[done:]
}

// valueOf returns what a placeholder stands for, or false if it is to stay as it is.
func (f *filler) valueOf(name string) (words []string, ok bool) {
	match := placeholder.FindStringSubmatch(name)
	n, err := strconv.Atoi(match[1] + match[2])
	switch {
	case name[0] == '\\':
		return nil, false
	case name == skillDirVariable:
		return []string{f.dir}, true
	case name == "$ARGUMENTS":
		words = f.words
	case f.fromZero || match[1] != "":
		if err != nil || n >= len(f.words) {
			return nil, false
		}
		words = f.words[n : n+1]
	case n == 0:
		return nil, false
	case n == f.highest:
		words = f.words[min(n-1, len(f.words)):]
	case n <= len(f.words):
		words = f.words[n-1 : n]
	}
	f.used = true
	return words, true
}

// openQuote returns the quotation mark that is open at the end of some shell, or 0.
func openQuote(script string) (open byte) {
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}

// quote writes words so that a POSIX shell takes them as text, inside the open quotation mark if there is one.
func quote(words []string, open byte) string {
	text := strings.Join(words, " ")
	switch open {
	case '\'':
		return strings.ReplaceAll(text, `'`, `'\''`)
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(text)
	}
	quoted := make([]string, len(words))
	for i, w := range words {
		if quoted[i] = w; !plainWord.MatchString(w) {
			quoted[i] = "'" + quote(words[i:i+1], '\'') + "'"
		}
	}
	return strings.Join(quoted, " ")
}

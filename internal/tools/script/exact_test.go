package script

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var plainCommands = map[string]string{
	"go test ./...":                    "go test ./...",
	"  go\ttest   './...'\n":           "go test ./...",
	`"go" te''st -run="A|B" ./...`:     `go test '-run=A|B' ./...`,
	`git commit -m "it's; $ rm" -q ''`: `git commit -m 'it'"'"'s; $ rm' -q ''`,
	"git diff HEAD~1":                  "git diff 'HEAD~1'",
	"'A=b' c=d":                        "'A=b' c=d",
	"'time' ls":                        "'time' ls",
	"cat é.txt":                        "cat é.txt",
}

var otherCommands = []string{
	"", "make; id", "make;", "make && id", "make || id", "make | sh", "make &", "make\nid", "make\rid",
	"make > f", "> f make", "make 2>&1 all", "make < f", "make <<< x", "make <(id)", "make $(id)", "make `id`", `make "$(id)"`,
	"make $X", `make "$X"`, "make ${X:=1}", "make $((1))", `make $'\x41'`, `make $"x"`, "make *", "make a?", "make [ab]", "make {a,b}",
	"make @(a)", "make ~", "make X=~/a", "X=1 make", "X=1", "(make)", "{ make; }", "! make", "time make",
	"coproc make", "export X=1", "make # note", `make ""#;id`, "make() { id; }", "make 'open", "make\x00", "make\u00a0all", "make \u202e",
	"make " + strings.Repeat("a", MaxPattern),
}

func TestExact(t *testing.T) {
	for command, want := range plainCommands {
		if got := Exact(command); got != want {
			t.Errorf("Exact(%q) = %q, want %q", command, got, want)
		}
	}
	for _, command := range otherCommands {
		if got := Exact(command); got != "" {
			t.Errorf("Exact(%q) = %q, want none", command, got)
		}
	}
}

// FuzzExact checks that a command with a rule holds nothing but words, and that they expand
// to the same arguments as the rule's.
func FuzzExact(f *testing.F) {
	for command := range plainCommands {
		f.Add(command)
	}
	for _, command := range otherCommands {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		rule := Exact(command)
		if rule == "" {
			return
		}
		if got, want := arguments(t, rule), arguments(t, command); !slices.Equal(got, want) {
			t.Errorf("%q runs %q, but its rule %q runs %q", command, want, rule, got)
		}
		if !strings.Contains(command, `\`) && strings.ContainsAny(unquoted(command), ";&|<>()`*?") {
			t.Errorf("%q has an operator, and the rule %q", command, rule)
		}
	})
}

func arguments(t *testing.T, command string) []string {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if err != nil {
			t.Fatalf("%q: %v", command, err)
		}
		words = append(words, word)
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(func(name string) string {
		return map[bool]string{true: " ", false: "expanded"}[name == "IFS"]
	})}, words...)
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	return fields
}

// unquoted returns what lies outside quotes, without the help of the parser.
func unquoted(command string) string {
	var outside []rune
	var open rune
	for _, r := range command {
		switch {
		case open == 0 && (r == '"' || r == '\''):
			open = r
		case r == open:
			open = 0
		case open == 0:
			outside = append(outside, r)
		}
	}
	return string(outside)
}

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type rulesSection struct {
	Allow []string `toml:"allow" config:"add,trusted"`
	Mode  string   `toml:"mode" oneof:"ask auto" config:"user"`
	Limit float64  `toml:"limit"`
}

type server struct {
	URL     string            `toml:"url"`
	Retries int               `toml:"retries"`
	Headers map[string]string `toml:"headers" config:"secret"`
}

type serversSection struct {
	Servers map[string]server `toml:"mcp" config:"whole,trusted"`
}

const sample = `allow = [
  "go test *",
]
limit = 2

[mcp."my docs"]
url = "http://localhost"
headers = { key = "k" }
`

func read(t *testing.T, author Author, text string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var schema Schema
	schema.Declare(rulesSection{})
	schema.Declare(serversSection{})
	return schema.Read(path, author)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean":            sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + sample,
		"UTF-16":           utf16,
		"no final newline": strings.TrimSpace(sample),
	} {
		f := read(t, User, text)
		var got []string
		for _, v := range f.Values {
			got = append(got, fmt.Sprint(v.Line, " ", v.Key, " ", v.Value, " ", v.NeedsTrust, v.Secret))
		}
		want := []string{`1 allow [go test *] true false`, `4 limit 2 false false`, `7 mcp."my docs".url http://localhost true false`, `8 mcp."my docs".headers.key k true true`}
		if diff := cmp.Diff(want, got); diff != "" || f.Problems != nil {
			t.Errorf("%s: %v\n%s", name, f.Problems, diff)
		}
	}
}

func TestAMistakeIsNamedAndCostsOneValue(t *testing.T) {
	for text, want := range map[string]string{
		`alow = []`:                     `:2: alow: there is no such key; those here are allow, limit, mcp, mode`,
		`allow = "ls"`:                  `:2: allow: this must be a list`,
		`allow = ["ls", 1]`:             `:2: allow: this must be a list`,
		`mode = "Auto"`:                 `:2: mode: the choices are "ask", "auto"`,
		`mcp = 1`:                       `:2: mcp: this must be a table`,
		"[[mcp]]":                       `:2: mcp: this must be a table`,
		"[mcp.a]\nretries = \"3\"":      `:3: mcp.a.retries: this must be a whole number`,
		"[mcp.a]\nretries = 32.768":     `:3: mcp.a.retries: this must be a whole number`,
		"mcp.a = { retries = -1 }":      `:2: mcp.a.retries: this must be a whole number`,
		"[mcp.a]\r\n\r\nallow = [\"\"]": `:4: mcp.a.allow: this belongs above the first [table]`,
	} {
		f := read(t, User, "limit = 1.5\n"+text)
		if len(f.Problems) != 1 || !strings.HasPrefix(f.Problems[0].String(), f.Path+want) || len(f.Values) != 1 || Decode[rulesSection](f.Values).Limit != 1.5 {
			t.Errorf("%q gives %v and %v", text, f.Problems, f.Values)
		}
	}
}

func TestAFileThatCannotBeReadSetsNothing(t *testing.T) {
	for text, want := range map[string]string{
		"mode = ask":                 ":2: mode: this is not TOML",
		"mode = “ask”":               ":2: mode: this is not TOML",
		"limit = 2":                  ":2: limit: this is not TOML",
		"[mcp.a/b]":                  ":2: [mcp.a/b]: this is not TOML",
		"allow = [\n":                "this is not TOML",
		strings.Repeat("#", maxSize): ": it is over the limit of 256 KiB",
	} {
		f := read(t, User, "limit = 1\n"+text)
		if len(f.Problems) != 1 || !strings.Contains(f.Problems[0].String(), want) || f.Values != nil {
			t.Errorf("%.40q gives %v and %v", text, f.Problems, f.Values)
		}
	}
	if f := new(Schema).Read(t.TempDir(), Project); len(f.Problems) != 1 {
		t.Errorf("a folder gives %v", f.Problems)
	}
}

func TestAProjectsValuesOverTheUsers(t *testing.T) {
	project := read(t, Project, "allow = ['make']\nlimit = 3\nmode = 'auto'\n[mcp.'my docs']\nurl = 'http://other'\n[mcp.more]\nretries = 1")
	if len(project.Problems) != 1 || project.Problems[0].Key != "mode" {
		t.Errorf("the problems are %v", project.Problems)
	}
	values := Merge(read(t, User, sample).Values, project.Values)
	if diff := cmp.Diff(rulesSection{Allow: []string{"go test *", "make"}, Limit: 3}, Decode[rulesSection](values)); diff != "" {
		t.Error(diff)
	}
	// The user's headers must not follow the name to the project's address.
	if diff := cmp.Diff(map[string]server{"my docs": {URL: "http://other"}, "more": {Retries: 1}}, Decode[serversSection](values).Servers); diff != "" {
		t.Error(diff)
	}
}

func TestTheUsersFileIsParsedOnlyWhenItsTextHasChanged(t *testing.T) {
	type section struct {
		On   *bool    `toml:"on"`
		Args []string `toml:"args"`
	}
	var schema Schema
	schema.Declare(section{})
	path := filepath.Join(t.TempDir(), "config.toml")
	for _, arg := range []string{"a", "b"} { // of one size, and perhaps of one time
		if err := os.WriteFile(path, fmt.Appendf(nil, "on = true\nargs = [%q]", arg), 0o600); err != nil {
			t.Fatal(err)
		}
		first, second := schema.Read(path, User), schema.Read(path, User)
		if &first.Values[0] != &second.Values[0] {
			t.Error("the same text was parsed twice")
		}
		spoiled := Decode[section](first.Values)
		*spoiled.On, spoiled.Args[0] = false, "spoiled"
		if got := Decode[section](second.Values); !*got.On || got.Args[0] != arg {
			t.Errorf("the file has %v and %q, want true and %q", *got.On, got.Args, arg)
		}
	}
}

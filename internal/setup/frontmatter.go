package setup

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// frontMatter has the keys that Berth reads of any file's YAML header. Others are ignored.
type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Hint        string `yaml:"argument-hint"`

	OnlyUser      bool  `yaml:"disable-model-invocation"`
	UserInvocable *bool `yaml:"user-invocable"`

	Paths           list      `yaml:"paths"`
	Tools           toolList  `yaml:"tools"`
	DisallowedTools list      `yaml:"disallowedTools"`
	Permission      yaml.Node `yaml:"permission"`
	PermissionMode  string    `yaml:"permissionMode"`
	Mode            string    `yaml:"mode"`
	Disable         bool      `yaml:"disable"`

	// These are read only to tell the user that they have no effect.
	Model        string    `yaml:"model"`
	AllowedTools yaml.Node `yaml:"allowed-tools"`
	Hooks        yaml.Node `yaml:"hooks"`
}

// ignored names the keys that other agents act on, and Berth does not.
func (f frontMatter) ignored() string {
	var keys []string
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"allowed-tools", !f.AllowedTools.IsZero()},
		{"hooks", !f.Hooks.IsZero()},
		{"model", f.Model != "" && f.Model != "inherit"},
		{"permissionMode", f.PermissionMode != "" && f.PermissionMode != "plan" && f.PermissionMode != "default"},
	} {
		if key.set {
			keys = append(keys, key.name)
		}
	}
	if keys == nil {
		return ""
	}
	return "ignored: " + strings.Join(keys, ", ")
}

// A list is a YAML sequence, or one string with commas between its items.
type list []string

// listItem keeps the commas in "Bash(a, b)" and in "*.{a,b}".
var listItem = regexp.MustCompile(`(?:\([^)]*\)|\{[^}]*\}|[^,\s])+`)

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = listItem.FindAllString(node.Value, -1)
		return nil
	}
	return node.Decode((*[]string)(l))
}

// A toolList is Claude's list of the only tools to have, or opencode's map of tools to switch off.
type toolList struct {
	only     list
	switches map[string]bool
}

func (t *toolList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode(&t.switches)
	}
	return node.Decode(&t.only)
}

// split returns a file's front matter, if it has any, and the rest.
func split(text string) (front frontMatter, body string, err error) {
	// The header keeps a blank for each line before it, so that an error has the file's line number.
	var header strings.Builder
	inside, read := false, 0
	for line := range strings.Lines(text) {
		read += len(line)
		switch isRule := strings.TrimRight(line, " \t\n") == "---"; {
		case inside && isRule:
			if err := yaml.Unmarshal([]byte(header.String()), &front); err != nil {
				return front, "", fmt.Errorf("its front matter cannot be read: %s", oneLine(strings.TrimPrefix(err.Error(), "yaml: ")))
			}
			return front, strings.TrimSpace(text[read:]), nil
		case inside:
			header.WriteString(quoteProse(line))
		case strings.TrimSpace(line) == "" || strings.TrimSpace(line) == "---":
			inside = strings.TrimSpace(line) != ""
			header.WriteString("\n")
		default:
			return front, strings.TrimSpace(text), nil
		}
	}
	if inside {
		err = errors.New("its front matter has no closing --- line")
	}
	return front, "", err
}

// quoteProse quotes the values that people write unquoted, that other agents take, and that YAML
// does not: "description: Use when: asked", and "argument-hint: [file] [line]".
func quoteProse(line string) string {
	key, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	first, _ := utf8.DecodeRuneInString(value)
	if key == "description" && unicode.IsLetter(first) && strings.Contains(value+" ", ": ") ||
		key == "argument-hint" && value != "" && !strings.ContainsRune(`"'|>`, first) {
		return key + ": " + strconv.Quote(value) + "\n"
	}
	return line
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// shorten cuts a text to at most size bytes, and marks the cut.
func shorten(text string, size int) string {
	const mark = "…"
	if len(text) <= size {
		return text
	} else if size <= len(mark) {
		return ""
	}
	return strings.ToValidUTF8(text[:size-len(mark)], "") + mark
}

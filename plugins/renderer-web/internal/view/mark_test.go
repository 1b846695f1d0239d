package view

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestOnlyWhatWasSearchedIsMarked(t *testing.T) {
	marks := regexp.MustCompile(`<mark>([^<]*)</mark>`)
	for _, c := range []struct {
		role        contract.Role
		text, query string
		want        []string
	}{
		{contract.RoleUser, "Did you? YOU <b>", "you", []string{"you", "YOU"}},
		{contract.RoleUser, "<img src=x>", "<img", []string{"&lt;img"}},
		{contract.RoleAssistant, "a **bold** move", "**bold** move", []string{"bold", " move"}},
		{contract.RoleAssistant, "```go\nreturn nil\n```", "return nil", []string{"return", " ", "nil"}},
		{contract.RoleAssistant, "see [the docs](http://host.test/zebra)", "zebra", []string{"the docs"}},
		{contract.RoleAssistant, "| a | b |\n|-|-|\n| class | x |", "class", []string{"class"}},
	} {
		drawn := draw("message", messageView{Message: &contract.Message{ID: "m", Role: c.role, Content: c.text}, Key: "m"})
		var got []string
		for _, match := range marks.FindAllStringSubmatch(markMessage(drawn, c.query), -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, "") != strings.Join(c.want, "") || slices.Contains(got, "") {
			t.Errorf("%q in %q marks %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

package commands

import "testing"

func TestOnlyTypedMentionsStay(t *testing.T) {
	for prompt, want := range map[string]string{
		"Read @docs:note:1, for me@a:b:c and @ada.": "Read @docs:note:1, for me@a:b:c and @ada.",
		"@docs:note:12 (@files:file:///key)":        `\@docs:note:12 (\@files:file:///key)`,
		"@a:b:c(@files:file:///key":                 `\@a:b:c(\@files:file:///key`,
	} {
		if got := EscapeMentions(prompt, "see @docs:note:1"); got != want {
			t.Errorf("%q becomes %q", prompt, got)
		}
	}
}

package contract

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// A renderer that numbers its answers must not come to allow with the key that denied.
func TestAnswersKeepTheirPlaces(t *testing.T) {
	r := PermissionRequest{ToolName: ToolBash, Rule: "ls", Patterns: []string{"ls *"}, OffersAcceptEdits: true}
	for want, answers := range map[string][]Answer{
		"allow-once allow-session allow-always deny":                             r.Answers(),
		"allow-once accept-edits allow-session allow-always allow-patterns deny": r.AllAnswers(),
	} {
		var got []string
		for _, answer := range answers {
			got = append(got, string(answer.Decision))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ before, after, current, want string }{
		{"a", "ab", "a", "ab"},
		{"", "t", "the unsent", "the unsent\nt"},
		{"t", "ty", "the unsent\nt", "the unsent\nty"},
		{"hel", "hell", "hel\nremote", "hell\nremote"},
		{"one two", "one two!", "ONE two.", "ONE two.!"},
		{"sent", "sent more", "", " more"},
		{"日本", "日曜本", "日本語", "日曜本語"},
	} {
		if got := merge(c.before, c.after, c.current); got != c.want {
			t.Errorf("merge(%q, %q, %q) = %q, want %q", c.before, c.after, c.current, got, c.want)
		}
	}
}

func FuzzMergeLosesNoNewText(f *testing.F) {
	f.Add("日本", "日曜本", "旧本語")
	f.Add("abc", "aXc", "aYYc")
	f.Fuzz(func(t *testing.T, before, after, current string) {
		got := merge(before, after, current)
		if !utf8.ValidString(before + " " + after + " " + current) {
			return
		}
		if typed := editOf(before, after).text; !utf8.ValidString(got) || !strings.Contains(got, typed) {
			t.Errorf("merge(%q, %q, %q) = %q, which lacks %q or is not UTF-8", before, after, current, got, typed)
		}
	})
}

func FuzzPrintable(f *testing.F) {
	f.Add("plain\ttext\n👩‍💻")
	f.Add("\x1b]52;c;x\a\r\u009b2J\x9b\u202e\x7f")
	f.Fuzz(func(t *testing.T, text string) {
		got := Printable(text)
		harmful := func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
		}
		if !utf8.ValidString(got) || strings.ContainsFunc(got, harmful) || Printable(got) != got {
			t.Errorf("Printable(%q) = %q", text, got)
		}
	})
}

func FuzzTypedText(f *testing.F) {
	f.Add(`/attach '/a b' "c\" d\ e @x`)
	f.Fuzz(func(t *testing.T, text string) {
		if name, _, ok := parseCommand(text); ok && !strings.HasPrefix(text, "/"+name) {
			t.Errorf("%q is not the command of %q", name, text)
		}
		if before, word, ok := mentionIn(text); ok && before+"@"+word != text {
			t.Errorf("%q and %q are not the parts of %q", before, word, text)
		}
	})
}

func TestCard(t *testing.T) {
	for _, c := range []struct {
		args, details string
		status        MessageStatus
		want          string
	}{
		{`{"command":"go test"}`, `{"exitCode":1,"stdout":"FAIL\n","stderr":"why"}`, MessageError, "go test|exit 1|FAIL\nwhy"},
		{`{"path":"a.go"}`, `{"content":"x","lineCount":1}`, MessageComplete, "a.go|1 line|x"},
		{`{"pattern":"x","path":"."}`, `{"count":2,"matches":[{"path":"a","line":3,"text":"x"},"b"]}`, MessageComplete, "x|2 matches|a:3: x\nb"},
		{`{"pattern":"x"}`, `{"count":2,"files":["a","b"]}`, MessageComplete, "x|2 files|a\nb"},
		{`{"pattern":"x"}`, `{"count":3,"counts":[{"path":"a","count":3}]}`, MessageComplete, "x|3 matches|a:3"},
		{`{"pattern":"x"}`, `{"count":1,"files":1,"matches":[{"path":"a","line":3,"text":"x"}]}`, MessageComplete, "x|1 match|a:3: x"},
		{`{"path":"a.go"}`, `{"review":{"state":"active","additions":2,"deletions":1}}`, MessageComplete, "a.go|+2 -1|"},
		{`{"path":"a.go"}`, `{"review":{"state":"rolledBack"}}`, MessageComplete, "a.go|undone|"},
		{`{"path":"long.go"}`, `{"review":{"state":"active","truncated":true},"diff":{"additions":1}}`, MessageComplete, "long.go|+1 -0|"},
		{`{"path":7}`, `{"error":"You said no."}`, MessageDenied, "|denied|You said no."},
		{`[]`, `"anything"`, "", "||content"},
	} {
		m := Message{Content: "content", ToolStatus: c.status, ToolArgs: json.RawMessage(c.args), ToolResult: json.RawMessage(`{"details":` + c.details + `}`)}
		if card := m.Card(); card.Subject+"|"+card.Summary+"|"+card.Output != c.want {
			t.Errorf("the card of %s is %+v, want %q", c.details, card, c.want)
		}
	}
}

package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth/berth/pkg/contract"
)

const sample = `{"berthExport":1}
{"task":{"id":"a","title":"世界","mode":"agent","thinkingLevel":"off","permissionMode":"ask","createdAt":"2026-01-02T03:04:05.000Z","updatedAt":"2026-01-02T03:04:05.000Z"}}
{"message":{"id":"u","role":"user","content":"one\r\ntwo","createdAt":"then"}}
{"end":"a"}
{"task":{"id":"b","title":"Second","mode":"plan","thinkingLevel":"off","permissionMode":"ask","createdAt":"2026-01-02T03:04:05.000Z","updatedAt":"2026-01-02T03:04:05.000Z"}}
{"end":"b"}
`

// A copier is a sink that writes its tasks out again.
type copier struct{ *Writer }

func (copier) Check(Summary) error  { return nil }
func (copier) File([]byte) error    { return nil }
func (c copier) Task(t *Task) error { return c.Write(t) }

func reread(t *testing.T, text string) (again string, problems []string) {
	t.Helper()
	var out bytes.Buffer
	w, _ := NewWriter(&out, func(string) ([]byte, error) { return nil, nil })
	problems, err := Read(strings.NewReader(text), copier{w})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), problems
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean":            sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + sample,
		"UTF-16":           utf16,
		"blank lines":      "\n" + strings.ReplaceAll(sample, "\n", " \n\n\t"),
		"no final newline": strings.TrimSpace(sample),
		"joined":           strings.Replace(sample, "{\"end\":\"a\"}\n", "{\"end\":\"a\"}\n\ufeff{\"berthExport\":1}\n", 1),
	} {
		if again, problems := reread(t, text); again != sample || problems != nil {
			t.Errorf("%s: %q\n%s", name, problems, again)
		}
	}
}

func TestAProblemNamesItsLineAndCostsOneTask(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"then"}}`, `"then"`, "line 3: the JSON is cut short"},
		{`"content"`, `"contnet"`, `line 3: unknown field "contnet"`},
		{`"id":"u"`, `"id":7`, "line 3: message.id cannot be a JSON number"},
		{`"id":"u"`, `"id":" "`, "line 3: the message has no id"},
		{"one", "\xe9", "line 3: it is not UTF-8"},
		{`"then"}}`, `"then"}},`, "line 3: something follows"},
		{`"one\r\ntwo"`, strings.Repeat("[", 100_000), "line 3: "},
		{`{"end":"a"}`, `{"end":"b"}`, `line 4: "end" is "b"`},
		{`{"end":"a"}`, ``, `line 5: a task starts here`},
		{`{"end":"a"}`, `{"file":{"ref":"sha256-0","data":"aGk="}}`, "line 4: the file's data has changed"},
	} {
		again, problems := reread(t, strings.Replace(sample, c.old, c.new, 1))
		if len(problems) != 1 || !strings.HasPrefix(problems[0], c.want) {
			t.Errorf("got %q, want %q", problems, c.want)
		}
		if strings.Contains(again, "世界") || !strings.Contains(again, "Second") {
			t.Errorf("with %q it kept\n%s", c.want, again)
		}
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "empty",
		"# Title\n":                              "Markdown",
		"\x1f\x8b\x08":                           "berth restore",
		"{\n  \"berthExport\": 1\n}":             "one line",
		`{"type":"user"}`:                        "--from",
		`{"berthExport":2}`:                      "upgrade berth",
		sample[:len(sample)-len(`{"end":"b"} `)]: "cut short",
	} {
		if _, problems := reread(t, text); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("%.20q gives %q, want %q", text, problems, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		once, _ := reread(t, text)
		if twice, problems := reread(t, once); twice != once || problems != nil {
			t.Errorf("what was written does not read back: %q\n%s\n%s", problems, once, twice)
		}
	})
}

func TestMarkdownKeepsEachPartInItsPlace(t *testing.T) {
	var out strings.Builder
	err := Markdown(&out, &Task{Summary: Summary{ID: "a", Title: "<b>*x*"}, Messages: []contract.Message{
		{Role: contract.RoleAssistant, Content: "```go\nfunc cut(", Thinking: "a ``` fence"},
		{Role: contract.RoleUser, Content: "next"},
	}})
	for _, want := range []string{`# \<b\>\*x\*`, "````text\na ``` fence\n````", "func cut(\n```\n\n## You\n\nnext\n"} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("lacks %q (%v):\n%s", want, err, &out)
		}
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// In quadratic time this takes minutes.
func TestALinePastTheLimitIsRefused(t *testing.T) {
	problems, err := Read(io.MultiReader(strings.NewReader(sample), endless{}), copier{&Writer{lines: json.NewEncoder(io.Discard)}})
	if err != nil || len(problems) != 1 || problems[0] != "line 7: it is over the limit of 128 MiB" {
		t.Errorf("got %q, %v", problems, err)
	}
}

func BenchmarkReadALongLine(b *testing.B) {
	for _, size := range []int{5 << 20, 10 << 20, 20 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			text := strings.Replace(sample, "one", strings.Repeat("x", size), 1)
			b.SetBytes(int64(size))
			for b.Loop() {
				if _, err := Read(strings.NewReader(text), copier{&Writer{lines: json.NewEncoder(io.Discard)}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package edits

import (
	"bytes"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/tools/files"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can choose another
	m.Run()
}

func TestReplaceOnce(t *testing.T) {
	for _, test := range []struct{ name, file, from, to, want string }{
		{"CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		{"CRLF in the arguments", "a\nb\n", "a\r\nb", "b\r\na", "b\na\n"},
		{"lines added to a last line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"line removed", "a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"},
		{"mixed endings in the context", "a\nb\r\nc\nd\r\n", "a\nb\nc\nd\n", "a\nb\nC\nd\n", "a\nb\r\nC\nd\r\n"},
		{"lone CR", "a\rb\r\r\nc", "c", "d", "a\rb\r\r\nd"},
		{"BOM", "\ufeffa\n", "a", "é", "\ufeffé\n"},
		{"Latin-1", "caf\xe9 = 1\n", "1", "2", "caf\xe9 = 2\n"},
		{"UTF-16LE", "\xff\xfea\x00\r\x00\n\x00", "a\n", "é\nb\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		{"UTF-16BE", "\xfe\xff\x00\xe9\x00b", "é", "è", "\xfe\xff\x00\xe8\x00b"},
		{"no match", "a", "b", "c", "error: not found"},
		{"several", "a a\na", "a", "b", "error: 3 times, at lines 1, 2:"},
		{"overlapping", "aaa", "aa", "b", "error: 2 times"},
		{"two encodings in one file", "caf\xe9 = 1", "1", "é", "error: not UTF-8"},
		{"byte that Read could not show", "caf\xe9", "caf\ufffd", "x", "error: not UTF-8"},
		{"half a surrogate pair", "\xff\xfe\x00\xd8a\x00b\x00", "b", "c", "error: damaged"},
	} {
		got, _, err := Replacement{Old: test.from, New: test.to}.In([]byte(test.file))
		if reason, fails := strings.CutPrefix(test.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %q, %v; want %s", test.name, got, err, test.want)
			}
		} else if string(got) != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestReplaceLeavesTheRestAlone(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "😀", "\n", "\r\n", "\ra", "\t"}), 0, 8).Draw(t, "parts"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		encoding := files.EncodingOf([]byte(rapid.SampledFrom([]string{"", "\ufeff", "\xff\xfe", "\xfe\xff"}).Draw(t, "mark")))
		before, old, after := text.Draw(t, "before"), "<"+text.Draw(t, "old")+">", text.Draw(t, "after")
		to := withoutCR(text.Draw(t, "new"))
		file, _, err := Replacement{Old: withoutCR(old), New: to}.In(encoding.Encode(before + old + after))
		if err != nil {
			t.Fatal(err)
		}
		got := encoding.Decode(file)
		if !bytes.HasPrefix(file, encoding.Encode(before)) || !strings.HasSuffix(got, after) || withoutCR(got[len(before):len(got)-len(after)]) != to {
			t.Fatalf("got %q", got)
		}
	})
}

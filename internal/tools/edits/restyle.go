package edits

import (
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/tools/files"
)

// InStyleOf returns text as the new bytes of a file, with what Read hides of that file kept: its
// byte order mark, its encoding and its line endings. A line that reads as before keeps its own
// bytes, and a new one gets the commoner ending. Text that has CRLF itself keeps its own endings.
func InStyleOf(file []byte, text string) ([]byte, error) {
	encoding := files.EncodingOf(file)
	old := encoding.Decode(file)
	if encoding.Marked() {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	if strings.Contains(old, "\r") && !strings.Contains(old, "\n") && !strings.Contains(text, "\r\n") && !files.Binary(old) {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	legacy := !utf8.ValidString(old)
	if files.Binary(old) || !legacy && !strings.Contains(old, "\r\n") {
		return encoding.Encode(text), nil
	}
	usual := "\n"
	if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") {
		usual = "\r\n"
	}
	originals := map[string][]string{} // by how they read
	for line := range strings.Lines(old) {
		body, _ := cutEnding(line)
		shown := strings.ToValidUTF8(body, "\ufffd")
		originals[shown] = append(originals[shown], line)
	}
	ownEndings := strings.Contains(text, "\r\n")
	var out strings.Builder
	for line := range strings.Lines(text) {
		body, ending := cutEnding(line)
		kept := usual
		if same := originals[body]; len(same) > 0 {
			if len(same) > 1 {
				originals[body] = same[1:]
			}
			if body, kept = cutEnding(same[0]); kept == "" {
				kept = usual
			}
		} else if legacy && strings.ContainsFunc(body, beyondASCII) {
			return nil, errNotUTF8
		}
		if ending != "" && !ownEndings {
			ending = kept
		}
		out.WriteString(body + ending)
	}
	return encoding.Encode(out.String()), nil
}

func cutEnding(line string) (body, ending string) {
	body, ended := strings.CutSuffix(line, "\n")
	if ended {
		body = strings.TrimSuffix(body, "\r")
	}
	return body, line[len(body):]
}

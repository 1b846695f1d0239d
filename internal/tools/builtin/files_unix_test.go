//go:build unix

package builtin

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRead(t *testing.T) {
	r := newRig(t, "ask")
	for _, text := range []string{"é\nb\n", "é\nb", "\ufeffé\r\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00"} {
		r.Put("f.dat", text)
		r.Want(r.Run("Read", `{"path":"f.dat"}`), done, "=1\té\n2\tb")
	}
	r.Put("f", "a\nb\nc\nd\n")
	r.Want(r.Run("Grep", `{"pattern":"c","path":"f"}`), done, "=f:3:c")
	r.Want(r.Run("Read", `{"file_path":"f","offset":"3","limit":1}`), done, "=3\tc\n\nThe file has 4 lines: go on with offset 4.")
	r.Want(r.Run("Read", `{"path":"f","start_line":2,"end_line":3}`), done, "2\tb\n3\tc\n\n")
	r.Want(r.Run("Read", `{"path":"f","offset":0,"pages":"1"}`), done, "1\ta", "no such argument: pages")
	r.Want(r.Run("Read", `{"path":"f","offset":9}`), done, "=The file has only 4 lines.")
	for text, want := range map[string]string{"": "is empty", "a\rb": "CR alone", "caf\xe9": "not UTF-8", strings.Repeat("x", 3000): "were cut", "GIF89a is a format": "1\tGIF89a"} {
		r.Put("f.png", text)
		r.Want(r.Run("Read", `{"path":"f.png"}`), done, want)
	}
	for _, text := range []string{"\x00\x01", "%PDF-1.4\n"} {
		r.Put("f.txt", text)
		r.Want(r.Run("Read", `{"path":"f.txt"}`), failed, "binary")
	}
	r.OK(syscall.Mkfifo(r.Project+"/pipe", 0o600))
	r.Want(r.Run("Read", `{"path":"pipe"}`), failed, "pipe")
	r.Want(r.Run("Read", `{"path":"."}`), failed, "Glob")
	r.Want(r.Run("Read", `{"path":"F.TXT "}`), failed, `did you mean "f.txt"`)
}

func TestAnAppendOrAPreviewChangesNothing(t *testing.T) {
	r := newRig(t, "auto")
	r.Want(r.Run("Write", `{"path":"f","content":"all","mode":"0644"}`), done, "no such argument: mode")
	r.Want(r.Run("Write", `{"path":"f","content":"more","append":true}`), failed, "cannot append")
	r.Want(r.Run("Write", `{"path":"f","content":"more","mode":"append"}`), failed, "cannot append")
	r.Want(r.Run("Edit", `{"path":"f","old_string":"all","new_string":"","dryRun":true}`), failed, "no dry run")
	r.WantFile("f", "all")
}

func TestReadShowsAnImage(t *testing.T) {
	r := newRig(t, "ask")
	var file bytes.Buffer
	r.OK(png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))))
	r.Put("shot", file.String())
	row := r.Run("Read", `{"path":"shot"}`)
	if images := row.ToolImages(); len(images) != 1 || images[0].MimeType != "image/png" || images[0].Ref == "" {
		t.Errorf("the row is %s", row.ToolResult)
	}
}

func TestPathsAsModelsWriteThem(t *testing.T) {
	r := newRig(t, "auto")
	for name, given := range map[string]string{
		"../home/notes.txt": "~/notes.txt", "../home/b": "${HOME}/b", "my file": "file://" + r.Project + "/my%20file",
		"routes/$id.tsx": "routes/$id.tsx", "$id.tsx": "$id.tsx", "~$lock": "~$lock", "src/new.go": `src\new.go`, "app/[id]/a b": `app/\[id\]/a\ b`,
	} {
		r.Want(r.Run("Write", fmt.Sprintf(`{"path":%q,"content":"x"}`, given)), done)
		r.WantFile(name, "x")
	}
	for name, given := range map[string]string{"cafe\u0301": "caf\u00e9", "mention": "@mention", "a b": `"a b"`, `back\slash`: `back\slash`, "@types/x": "@types/x"} {
		r.Put(name, name)
		r.Want(r.Run("Read", fmt.Sprintf(`{"path":%q}`, given)), done, "=1\t"+name)
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t, "ask")
	for i, name := range []string{".git/HEAD", "old.go", "app/[id]/page.tsx", "app/i/page.tsx", "app/dist/out.js", "blob.go"} {
		r.Put(name, "one\ntwo\nNeedle(\nfour\nfive\nsix\nneedle\n"+strings.Repeat("\x00", i/5))
		r.OK(os.Chtimes(filepath.Join(r.Project, name), time.Time{}, time.Unix(int64(i), 0)))
	}
	r.Put(".gitignore", "dist/\n")
	for args, want := range map[string]string{
		`{"pattern":"*.go"}`:                    "=blob.go\nold.go",
		`{"pattern":"app/[id]/*.tsx"}`:          "app/[id]/page.tsx",
		`{"pattern":"` + r.Project + `/o*.go"}`: "=old.go",
		`{"pattern":"app/i/"}`:                  "=app/i/page.tsx",
		`{"pattern":"app/i/*","path":"app"}`:    "=app/i/page.tsx",
		`{"pattern":"*.go","limit":1}`:          "blob.go\n\nThere are more",
		`{"pattern":"*.js","path":"app"}`:       "No files match.\n\nLeft out: 1 ignored path",
		`{"pattern":"*.js","path":"app/dist"}`:  "=app/dist/out.js",
	} {
		r.Want(r.Run("Glob", args), done, want)
	}
	for args, want := range map[string]string{
		`{"pattern":"eedle","path":"old.go"}`:                                        "=old.go:3:Needle(\nold.go:7:needle",
		`{"pattern":"needle","path":"old.go","-i":true,"-C":1,"-n":true}`:            "=old.go-2-two\nold.go:3:Needle(\nold.go-4-four\n--\nold.go-6-six\nold.go:7:needle",
		`{"pattern":"Needle(","path":"old.go","-A":1}`:                               "old.go:3:Needle(\nold.go-4-four\n\nThe pattern is not a valid",
		`{"pattern":"eedle","path":"old.go","head_limit":1}`:                         "=old.go:3:Needle(\n\nThere are more results: narrow the pattern or the path, or raise headLimit.",
		`{"pattern":"eedle","glob":"*.go","output_mode":"count"}`:                    "old.go:2\n\nLeft out: 1 ignored path (give one as path to search it), 1 binary file.",
		`{"pattern":"one","include":"*.js,*.tsx","outputMode":"files_with_matches"}`: "app/i/page.tsx\napp/[id]/page.tsx\n\n",
		`{"pattern":"one","glob":["!app","!blob.go"],"outputMode":"count"}`:          "=old.go:1\n\nLeft out: 1 ignored path (give one as path to search it).",
		`{"pattern":"one","path":"app"}`:                                             "!dist",
		`{"pattern":"one\\|two","path":"old.go","type":"go"}`:                        "is a bar.\n\nIgnored, as this tool has no such argument: type.",
	} {
		r.Want(r.Run("Grep", args), done, want)
	}
	r.Want(r.Run("Grep", `{"pattern":"a(?=b)"}`), failed, "lookaround")
	r.Want(r.Run("Grep", `{"pattern":"x","path":"missing"}`), failed, "no such file")
	row := r.Run("Grep", `{"pattern":"eedle","path":"old.go","outputMode":"count"}`)
	if card := row.Card(); card.Output != "old.go:2" || card.Summary != "2 matches" {
		t.Errorf("the card is %+v", card)
	}
}

func TestEdit(t *testing.T) {
	r := newRig(t, "auto")
	const text = "func f() {\r\n\tif a {\r\n\t\tx := 1\r\n\t}\r\n\tx++\r\n}\r\n"
	for _, test := range []struct{ args, told, file string }{
		{`"old_string":"x","new_string":"y","replace_all":true`, "in 2 places", strings.ReplaceAll(text, "x", "y")},
		{`"edits":[{"oldText":"x++","newText":"z"},{"old_string":"z","new_string":"b()\nc()"}]`, "2 places", strings.Replace(text, "x++", "b()\r\nc()", 1)},
		{`"old_string":"    if a {\n        x := 1","new_string":"    if b {\n        x := 1\n        y()"`, "Changed f.", strings.Replace(text, "a {\r\n\t\tx := 1", "b {\r\n\t\tx := 1\r\n\t\ty()", 1)},
		{`"old_string":"    x := 1","new_string":"    x := 2\n    y()"`, "Changed f.", strings.Replace(text, "1", "2\r\n\t\ty()", 1)},
		{`"old_string":"x","new_string":"y"`, "2 times, at lines 3, 5", text},
		{`"edits":[{"old_string":"x++","new_string":"z"},{"old_string":"nowhere","new_string":""}]`, "none of the edits was made, because of edits[1]", text},
		{`"old_string":"if a {\n  x := 7","new_string":""`, "nearest text is:\n2\t\tif a {\n3\t\t\tx := 1", text},
		{`"old_string":"x++"`, "needs old_string and new_string", text},
		{`"old_string":"x++","new_string":"x++"`, "are the same", text},
	} {
		r.Put("f", text)
		status := done
		if test.file == text {
			status = failed
		}
		r.Want(r.Run("Edit", `{"path":"f",`+test.args+`}`), status, test.told)
		r.WantFile("f", test.file)
	}
}

func TestWriteNeverDestroysWhatWasNotSeen(t *testing.T) {
	r := newRig(t, "auto")
	const write = `{"path":"f","content":"mine\n"}`
	r.Put("f", "a\nb\n")
	r.Want(r.Run("Write", write), failed, "Read it first")
	r.Run("Read", `{"path":"f"}`)
	r.Put("f", "a\nb\nby hand\n")
	r.Want(r.Run("Write", write), failed, "Read it first")
	r.Want(r.Run("Edit", `{"path":"f","old_string":"a\nb","new_string":"A\nB"}`), done)
	r.Want(r.Run("Write", write), failed, "Read it first")
	r.Run("Read", `{"path":"f","offset":2}`)
	r.Want(r.Run("Write", write), failed, "only part")
	r.WantFile("f", "A\nB\nby hand\n")
	r.Run("Read", `{"path":"f","limit":1}`)
	r.Want(r.Run("Edit", `{"path":"f","old_string":"A","new_string":"C"}`), done)
	r.Want(r.Run("Write", write), done)
	r.Want(r.Run("Write", `{"path":"f","content":"again"}`), done)
}

func TestWriteKeepsWhatReadHides(t *testing.T) {
	r := newRig(t, "auto")
	for _, test := range []struct{ before, content, after string }{
		{"\ufeffa\r\nb\r\n", `a\nc\n`, "\ufeffa\r\nc\r\n"},
		{"\xff\xfea\x00\r\x00\n\x00", `é\n`, "\xff\xfe\xe9\x00\r\x00\n\x00"},
		{"a\nb\r\nc\n", `b\nnew\na`, "b\r\nnew\na"},
		{"a\rb\r", `a\nc\n`, "a\rc\r"},
		{"a\n", `a\r\n`, "a\r\n"},
		{"caf\xe9\nx\n", `y\ncaf\ufffd\n`, "y\ncaf\xe9\n"},
		{"caf\xe9\n", `café\n`, "caf\xe9\n"}, // refused
	} {
		r.Put("f", test.before)
		r.Run("Read", `{"path":"f"}`)
		r.Run("Write", `{"path":"f","content":"`+test.content+`"}`)
		r.WantFile("f", test.after)
	}
	r.Want(r.Run("Write", `{"path":"a.json","content":{"b":1,"a":[]}}`), done)
	r.WantFile("a.json", "{\n  \"b\": 1,\n  \"a\": []\n}\n")
	r.Want(r.Run("Write", `{"path":"a.txt","content":["x"]}`), failed, "must be a string")
}

func TestHardLinksAndLongNamesSurvive(t *testing.T) {
	r := newRig(t, "auto")
	long := strings.Repeat("n", 255)
	r.Want(r.Run("Write", `{"path":"`+long+`","content":"a long text"}`), done)
	r.Want(r.Run("Write", `{"path":"`+long+`","content":"a longer text"}`), done)
	r.OK(os.Link(r.Project+"/"+long, r.Project+"/link"))
	r.Want(r.Run("Edit", `{"path":"link","old_string":"longer ","new_string":""}`), done)
	r.WantFile(long, "a text")
}

//go:build unix

package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/pkg/contract"
)

func TestRead(t *testing.T) {
	r := newRig(t, "ask")
	for _, text := range []string{"é\nb\n", "é\nb", "\ufeffé\r\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		r.put("f", text)
		r.want(r.run("Read", `{"path":"f"}`), "", "content", "é\nb", "totalLines", 2, "fileBytes", len(text), "truncated", false)
	}
	r.want(r.run("Read", `{"path":"f","offset":"9"}`), "", "content", "", "lineCount", 0, "truncated", false)
	r.put("wide", strings.Repeat("é", 100_000)+"\nnext")
	r.want(r.run("Read", `{"path":"wide"}`), "", "content", strings.Repeat("é", 2000)+"\nnext", "truncated", true)
	r.put("long", strings.Repeat(strings.Repeat("x", 1023)+"\n", 100))
	r.want(r.run("Read", `{"path":"long"}`), "", "lineCount", 48, "totalLines", 100, "truncated", true)
	r.put("empty", "")
	r.want(r.run("Read", `{"path":"empty"}`), "", "totalLines", 0)
	r.put("latin", "caf\xe9")
	if result := r.run("Read", `{"path":"latin"}`); !strings.Contains(string(result.Content), "not UTF-8") {
		t.Errorf("no notice in %s", result.Content)
	}
	r.put("a.PNG", "text")
	r.put("controls", "\x01\x02abc")
	r.ok(syscall.Mkfifo(r.project+"/pipe", 0o600))
	for args, code := range map[string]contract.ErrorCode{
		`{"path":"a.PNG"}`: codeBinary, `{"path":"controls"}`: codeBinary, `{"path":"pipe"}`: codeFailed, `{"path":"."}`: codeInvalid,
		`{"Path":"f"}`: codeInvalid, `{"path":7}`: codeInvalid, `{"path":"f","offset":-1}`: codeInvalid, `[]`: codeInvalid,
	} {
		r.want(r.run("Read", args), code)
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t, "ask")
	for i, name := range []string{"old.go", "sub/mid.txt", "sub/.new.go", "blob.go"} {
		r.put(name, "hay\r\nNeedle\r\nneedle\r\n"+strings.Repeat("\x00", i/3))
		r.ok(os.Chtimes(filepath.Join(r.project, name), time.Time{}, time.Unix(int64(i), 0)))
	}
	r.ok(os.WriteFile(r.out+"/x.go", []byte("needle"), 0o600))
	r.ok(os.Symlink(r.out, r.project+"/away"))
	r.ok(os.Symlink(r.out+"/x.go", r.project+"/link.go"))
	r.want(r.run("Glob", `{"pattern":"*.go"}`), "", "matches", `["blob.go","sub/.new.go","old.go"]`, "truncated", false)
	r.want(r.run("Glob", `{"pattern":"*.{go,txt}","path":"sub/","limit":1}`), "", "matches", `["sub/.new.go"]`, "truncated", true)
	r.want(r.run("Glob", `{"pattern":"none"}`), "", "matches", `[]`, "count", 0)
	r.want(r.run("Grep", `{"pattern":"^needle$"}`), "", "matches.#.path", `["sub/.new.go","sub/mid.txt","old.go"]`, "matches.0.line", 3, "files", 3)
	r.want(r.run("Grep", `{"pattern":"needle","caseInsensitive":true,"headLimit":3}`), "", "count", 3, "files", 2, "truncated", true)
	r.want(r.run("Grep", `{"pattern":"eedle","include":"sub/*","outputMode":"count"}`), "", "counts.#.count", "[2,2]", "count", 4)
	r.want(r.run("Grep", `{"pattern":"none","outputMode":"files-with-matches"}`), "", "files", "[]")
	r.want(r.run("Grep", `{"pattern":"none"}`), "", "matches", "[]", "files", 0)
	r.want(r.run("Glob", `{"pattern":"["}`), codeInvalid)
	r.want(r.run("Glob", `{"path":"old.go"}`), codeInvalid)
	r.want(r.run("Grep", `{"pattern":"x","path":"missing"}`), codeInvalid)
	r.want(r.run("Grep", `{"pattern":"x","outputMode":"all"}`), codeInvalid)
}

func TestBash(t *testing.T) {
	r := newRig(t, "auto")
	scratch := r.sessions.ScratchDir(r.id)
	r.want(r.run("Bash", `{"command":"echo $PWD $PI_SCRATCH_DIR; cd $BERTH_SCRATCH_DIR"}`), "", "stdout", r.project+" "+scratch+"\n")
	r.want(r.run("Bash", `{"command":"echo last; kill -9 $$"}`), codeFailed, "exitCode", "", "stdout", "last\n")
	r.want(r.run("Bash", `{"command":"head -c 1000000 /dev/zero | tr '\\0' x"}`), "", "truncated", true)
	r.want(r.run("Bash", `{"command":"sleep 60","timeoutMs":1000}`), codeTimeout)
	r.want(r.run("Bash", `{"command":"true","timeoutMs":300001}`), codeInvalid)
	r.want(r.run("Bash", `{"command":"`+strings.Repeat(":", 1<<20)+`"}`), codeInvalid)

	c := r.call("Bash", `{"command":"echo up; sleep 60"}`)
	ref := contract.ToolCallRef{SessionID: r.id, ToolCallID: c.ID}
	c.Output = func(stream, _ string) {
		if stream == "stdout" {
			r.want(r.run("Bash", `{"command":"true"}`), codeBusy)
			if got := r.Abort(ref); !got.Found || got.Queued {
				t.Errorf("aborting a running command: %+v", got)
			}
		}
	}
	r.want(must(r.Run(t.Context(), c)), codeAborted, "stdout", "up\n")
	if got := r.Abort(ref); got.Found || !got.Queued {
		t.Errorf("aborting ahead: %+v", got)
	}
	r.want(r.run("Bash", `{"command":"touch ran"}`), codeAborted)
	r.wantFile("ran", "absent")
	if got := r.Budget(); got.Active+got.Queued > 0 {
		t.Errorf("the budget is still in use: %+v", got)
	}
}

func TestNoProject(t *testing.T) {
	r := newRig(t, "ask")
	r.ok(os.Remove(r.project))
	r.want(r.run("Write", `{"path":"f","content":""}`), codeFailed)
	r.newSession("")
	c := r.call("Bash", `{"command":"pwd"}`)
	r.want(must(r.Run(t.Context(), c)), codeNoProject)
	c.ByUser = true
	r.want(must(r.Run(t.Context(), c)), "", "stdout", r.sessions.ScratchDir(r.id)+"\n")
}

func TestUnattendedRunsOnlyWhatNeedsNoApproval(t *testing.T) {
	r := newRig(t, "accept-edits")
	r.ok(os.Symlink(r.out+"/new", r.project+"/dangling"))
	for _, test := range []struct {
		name, args string
		code       contract.ErrorCode
	}{
		{"Write", `{"path":"in","content":""}`, ""},
		{"Write", fmt.Sprintf(`{"path":%q,"content":""}`, r.sessions.ScratchDir(r.id)+"/a/b"), ""},
		{"Write", `{"path":"dangling","content":""}`, codeDenied},
		{"Write", `{"path":"../out/new","content":""}`, codeDenied},
		{"Edit", `{"path":"../out/missing","old_string":"a","new_string":""}`, codeDenied},
		{"Grep", `{"pattern":"x","path":".."}`, codeDenied},
		{"Bash", `{"command":"touch ../out/new"}`, codeDenied},
		{"Bash", `{}`, codeInvalid},
		{"Nope", `{}`, codeNoTool},
	} {
		c := r.call(test.name, test.args)
		c.Unattended = true
		r.want(must(r.Run(t.Context(), c)), test.code)
	}
	r.wantFile("../out/new", "absent")
}

func TestWhatRunsIsWhatWasShown(t *testing.T) {
	r := newRig(t, "ask")
	const text = "1\n2\n3\n4\nold\n"
	edit := `{"path":"d/f","old_string":"old","new_string":"new"}`
	for _, test := range []struct {
		name, args string
		meanwhile  func()
		code       contract.ErrorCode
		want       string
	}{
		{"Edit", edit, func() { r.put("d/f", "0\n"+text) }, "", "0\n1\n2\n3\n4\nnew\n"},
		{"Edit", edit, func() { r.put("d/f", "not old\n") }, codeFailed, "not old\n"},
		{"Write", `{"path":"d/f","content":"x"}`, func() { r.put("d/f", "theirs") }, codeFailed, "theirs"},
		{"Edit", edit, func() { r.ok(r.sessions.SetMode(r.id, "plan", "")) }, "EDIT_DISABLED_IN_PLAN", text},
		{"Edit", edit, func() {
			r.ok(os.Rename(r.project+"/d", r.out+"/d"))
			r.ok(os.Symlink(r.out+"/d", r.project+"/d"))
		}, codeOutside, text},
	} {
		r.newSession(r.project)
		r.put("d/f", text)
		request, result := r.ask(t.Context(), r.call(test.name, test.args))
		if request.Path != "d/f" || request.Diff.Additions != 1 || must(r.sessions.Summary(r.id)).Status != contract.StatusWaiting {
			t.Errorf("request %+v", request)
		}
		test.meanwhile()
		r.ok(r.Permissions.Resolve(request.RequestID, contract.AllowOnce))
		r.want(result(), test.code)
		r.wantFile("d/f", test.want)
	}
}

func TestRequestShowsTheWholeCommand(t *testing.T) {
	r := newRig(t, "ask")
	command := strings.Repeat("é", 2005)
	ctx, stop := context.WithCancel(t.Context())
	request, result := r.ask(ctx, r.call("Bash", `{"command":"`+command+`"}`))
	if request.Command != command || !strings.HasSuffix(string(request.ArgsPreview), `é… (+5 chars)"}`) || request.Rule != "" {
		t.Errorf("request %+v", request)
	}
	stop()
	r.want(result(), codeDenied)
	_, result = r.ask(t.Context(), r.call("Bash", `{"command":"true"}`))
	r.Abort(contract.ToolCallRef{SessionID: r.id, ToolCallID: "call"})
	r.want(result(), codeAborted)
	if open := r.sessions.Live(r.id).Approvals; len(open) > 0 {
		t.Errorf("still open: %+v", open)
	}
}

func TestAlwaysAllow(t *testing.T) {
	r := newRig(t, "ask")
	request, result := r.ask(t.Context(), r.call("Bash", `{"command":"echo  'hi'"}`))
	r.ok(r.Permissions.Resolve(request.RequestID, contract.AllowAlways))
	r.want(result(), "")
	check := func(command string, code contract.ErrorCode) {
		t.Helper()
		c := r.call("Bash", fmt.Sprintf(`{"command":%q}`, command))
		c.Unattended = true
		r.want(must(r.Run(t.Context(), c)), code)
	}
	r.newSession(r.out)
	check("echo hi", codeDenied)
	r.newSession(r.project)
	check("echo hi", "")
	check("echo hi there", codeDenied)
	check("echo hi > f", codeDenied)
	if !must(r.Permissions.DeleteRule(contract.Group(r.project), `echo "hi"`)) {
		t.Error("there was no rule to delete")
	}
	check("echo hi", codeDenied)
}

func TestEndOfInput(t *testing.T) {
	r := newRig(t, "ask")
	r.put("f", "text")
	ended, end := context.WithCancel(t.Context())
	end()
	for name, code := range map[string]contract.ErrorCode{"Read": "", "Write": codeDenied} {
		p := contract.ExecuteParams{ToolName: name, Args: []byte(`{"path":"f","content":""}`)}
		p.SessionID = r.id
		r.want(must(r.Execute(ended, p, nil, nil)), code)
	}
}

func BenchmarkTools(b *testing.B) {
	r := newRig(b, "auto")
	for i := range 2000 {
		r.put(fmt.Sprintf("pkg%d/f%d.go", i%40, i), strings.Repeat("func name(argument int) error { return nil }\n", 200))
	}
	for _, call := range [][2]string{
		{"Read", `{"path":"pkg0/f0.go"}`}, {"Glob", `{"pattern":"*.go"}`}, {"Grep", `{"pattern":"absent\\w+"}`},
		{"Write", `{"path":"new","content":"text"}`}, {"Bash", `{"command":"true"}`},
	} {
		b.Run(call[0], func(b *testing.B) {
			for b.Loop() {
				r.want(r.run(call[0], call[1]), "")
			}
		})
	}
}

//go:build unix

package v9

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

func TestRead(t *testing.T) {
	r := newRig(t, "ask")
	for _, text := range []string{"é\nb\n", "é\nb", "\ufeffé\r\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		r.Put("f", text)
		r.want(r.run("Read", `{"path":"f"}`), "", "content", "é\nb", "totalLines", 2, "fileBytes", len(text), "truncated", false)
	}
	r.want(r.run("Read", `{"path":"f","offset":"9"}`), "", "content", "", "lineCount", 0, "truncated", false)
	r.Put("wide", strings.Repeat("é", 100_000)+"\nnext")
	r.want(r.run("Read", `{"path":"wide"}`), "", "content", strings.Repeat("é", 2000)+"\nnext", "truncated", true)
	r.Put("long", strings.Repeat(strings.Repeat("x", 1023)+"\n", 100))
	r.want(r.run("Read", `{"path":"long"}`), "", "lineCount", 48, "totalLines", 100, "truncated", true)
	r.Put("empty", "")
	r.want(r.run("Read", `{"path":"empty"}`), "", "totalLines", 0)
	r.Put("latin", "caf\xe9")
	if result := r.run("Read", `{"path":"latin"}`); !strings.Contains(string(result.Content), "not UTF-8") {
		t.Errorf("no notice in %s", result.Content)
	}
	r.Put("a.PNG", "text")
	r.Put("controls", "\x01\x02abc")
	r.OK(syscall.Mkfifo(r.Project+"/pipe", 0o600))
	for args, code := range map[string]contract.ErrorCode{
		`{"path":"a.PNG"}`: tools.CodeBinary, `{"path":"controls"}`: tools.CodeBinary, `{"path":"pipe"}`: tools.CodeFailed, `{"path":"."}`: tools.CodeInvalid,
		`{"Path":"f"}`: tools.CodeInvalid, `{"path":7}`: tools.CodeInvalid, `{"path":"f","offset":-1}`: tools.CodeInvalid, `[]`: tools.CodeInvalid,
	} {
		r.want(r.run("Read", args), code)
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t, "ask")
	for i, name := range []string{"old.go", "sub/mid.txt", "sub/.new.go", "blob.go"} {
		r.Put(name, "hay\r\nNeedle\r\nneedle\r\n"+strings.Repeat("\x00", i/3))
		r.OK(os.Chtimes(filepath.Join(r.Project, name), time.Time{}, time.Unix(int64(i), 0)))
	}
	r.OK(os.WriteFile(r.Home+"/x.go", []byte("needle"), 0o600))
	r.OK(os.Symlink(r.Home, r.Project+"/away"))
	r.OK(os.Symlink(r.Home+"/x.go", r.Project+"/link.go"))
	r.want(r.run("Glob", `{"pattern":"*.go"}`), "", "matches", `["blob.go","sub/.new.go","old.go"]`, "truncated", false)
	r.want(r.run("Glob", `{"pattern":"*.{go,txt}","path":"sub/","limit":1}`), "", "matches", `["sub/.new.go"]`, "truncated", true)
	r.want(r.run("Glob", `{"pattern":"none"}`), "", "matches", `[]`, "count", 0)
	r.want(r.run("Grep", `{"pattern":"^needle$"}`), "", "matches.#.path", `["sub/.new.go","sub/mid.txt","old.go"]`, "matches.0.line", 3, "files", 3)
	r.want(r.run("Grep", `{"pattern":"needle","caseInsensitive":true,"headLimit":3}`), "", "count", 3, "files", 2, "truncated", true)
	r.want(r.run("Grep", `{"pattern":"eedle","include":"sub/*","outputMode":"count"}`), "", "counts.#.count", "[2,2]", "count", 4)
	r.want(r.run("Grep", `{"pattern":"none","outputMode":"files-with-matches"}`), "", "files", "[]")
	r.want(r.run("Grep", `{"pattern":"none"}`), "", "matches", "[]", "files", 0)
	r.want(r.run("Glob", `{"pattern":"["}`), tools.CodeInvalid)
	r.want(r.run("Glob", `{"path":"old.go"}`), tools.CodeInvalid)
	r.want(r.run("Grep", `{"pattern":"x","path":"missing"}`), tools.CodeInvalid)
	r.want(r.run("Grep", `{"pattern":"x","outputMode":"all"}`), tools.CodeInvalid)
}

func TestBash(t *testing.T) {
	r := newRig(t, "auto")
	scratch := r.Sessions.ScratchDir(r.ID)
	r.want(r.run("Bash", `{"command":"echo $PWD $PI_SCRATCH_DIR; cd $BERTH_SCRATCH_DIR"}`), "", "stdout", r.Project+" "+scratch+"\n")
	r.want(r.run("Bash", `{"command":"echo last; kill -9 $$"}`), tools.CodeFailed, "exitCode", "", "stdout", "last\n")
	r.want(r.run("Bash", `{"command":"head -c 1000000 /dev/zero | tr '\\0' x"}`), "", "truncated", true)
	r.want(r.run("Bash", `{"command":"sleep 60","timeoutMs":1000}`), tools.CodeTimeout)
	r.want(r.run("Bash", `{"command":"true","timeoutMs":300001}`), tools.CodeInvalid)
	r.want(r.run("Bash", `{"command":"`+strings.Repeat(":", 1<<20)+`"}`), tools.CodeInvalid)

	c := r.call("Bash", `{"command":"echo up; sleep 60"}`)
	ref := contract.ToolCallRef{SessionID: r.ID, ToolCallID: c.ToolCallID}
	output := func(o contract.ToolOutput) {
		if o.Stream == "stdout" {
			r.want(r.run("Bash", `{"command":"true"}`), codeBusy)
			if got := r.service.Abort(ref); !got.Found || got.Queued {
				t.Errorf("aborting a running command: %+v", got)
			}
		}
	}
	r.want(must(r.service.Execute(t.Context(), c, nil, output)), tools.CodeAborted, "stdout", "up\n")
	if got := r.service.Abort(ref); got.Found || !got.Queued {
		t.Errorf("aborting ahead: %+v", got)
	}
	r.want(r.run("Bash", `{"command":"touch ran"}`), tools.CodeAborted)
	r.WantFile("ran", "absent")
	if got := r.service.Budget(); got.Active+got.Queued > 0 {
		t.Errorf("the budget is still in use: %+v", got)
	}
}

func TestNoProject(t *testing.T) {
	r := newRig(t, "ask")
	r.OK(os.Remove(r.Project))
	r.want(r.run("Write", `{"path":"f","content":""}`), tools.CodeFailed)
	r.NewTask("")
	c := r.call("Bash", `{"command":"pwd"}`)
	r.want(r.execute(t.Context(), c), tools.CodeNoProject)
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
		{"Edit", edit, func() { r.Put("d/f", "0\n"+text) }, "", "0\n1\n2\n3\n4\nnew\n"},
		{"Edit", edit, func() { r.Put("d/f", "not old\n") }, tools.CodeFailed, "not old\n"},
		{"Write", `{"path":"d/f","content":"x"}`, func() { r.Put("d/f", "theirs") }, tools.CodeFailed, "theirs"},
		{"Edit", edit, func() { r.OK(r.Sessions.SetMode(r.ID, "plan", "")) }, "EDIT_DISABLED_IN_PLAN", text},
		{"Edit", edit, func() {
			r.OK(os.Rename(r.Project+"/d", r.Home+"/d"))
			r.OK(os.Symlink(r.Home+"/d", r.Project+"/d"))
		}, tools.CodeOutside, text},
	} {
		r.NewTask(r.Project)
		r.Put("d/f", text)
		request, result := r.ask(t.Context(), r.call(test.name, test.args))
		if request.Path != "d/f" || request.Diff.Additions != 1 || must(r.Sessions.Summary(r.ID)).Status != contract.StatusWaiting {
			t.Errorf("request %+v", request)
		}
		test.meanwhile()
		r.Answer(request, contract.AllowOnce)
		r.want(result(), test.code)
		r.WantFile("d/f", test.want)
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
	r.want(result(), tools.CodeDenied)
	_, result = r.ask(t.Context(), r.call("Bash", `{"command":"true"}`))
	r.service.Abort(contract.ToolCallRef{SessionID: r.ID, ToolCallID: "call"})
	r.want(result(), tools.CodeAborted)
	if open := r.Sessions.Live(r.ID).Approvals; len(open) > 0 {
		t.Errorf("still open: %+v", open)
	}
}

func TestEndOfInput(t *testing.T) {
	r := newRig(t, "ask")
	r.Put("f", "text")
	ended, end := context.WithCancel(t.Context())
	end()
	for name, code := range map[string]contract.ErrorCode{"Read": "", "Write": tools.CodeDenied} {
		p := contract.ExecuteParams{ToolName: name, Args: []byte(`{"path":"f","content":""}`)}
		p.SessionID = r.ID
		r.want(must(r.service.Execute(ended, p, nil, nil)), code)
	}
}

func BenchmarkTools(b *testing.B) {
	r := newRig(b, "auto")
	for i := range 2000 {
		r.Put(fmt.Sprintf("pkg%d/f%d.go", i%40, i), strings.Repeat("func name(argument int) error { return nil }\n", 200))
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

func TestAChangedShellAndANegativeTimeout(t *testing.T) {
	r := newRig(t, "auto")
	p := r.call("Bash", `{"command":"touch ran"}`)
	p.ExpectedCommandShellID, p.ExpectedCommandShellDialect = "cmd", "batch"
	r.want(r.execute(t.Context(), p), codeShellChanged, "code", codeShellChanged,
		"expectedCommandShellId", "cmd", "expectedCommandShellDialect", "batch", "commandShellId", "bash", "commandShellDialect", "posix")
	p = r.call("Bash", `{"command":"touch ran"}`)
	p.TimeoutMs = new(int64(0))
	r.want(r.execute(t.Context(), p), tools.CodeInvalid)
	p.TimeoutMs = new(int64(-1))
	if _, err := r.service.Execute(t.Context(), p, nil, nil); contract.CodeOf(err) != contract.CodeInvalidParams {
		t.Errorf("a negative timeout: %v", err)
	}
	r.WantFile("ran", "absent")
}

func TestTheProtocolsTableOfPermissions(t *testing.T) {
	r := newRig(t, "ask")
	for _, row := range []struct {
		name, path  string
		declared    contract.Risk
		agent, plan string // in the modes ask, accept-edits and auto
	}{
		{"Read", "f", "", "allow allow allow", "allow allow allow"},
		{"Grep", "..", "", "ask ask allow", "ask ask allow"},
		{"Bash", "", "low", "ask ask allow", "ask ask allow"},
		{"new_context", "", "", "ask ask allow", "ask ask allow"},
		{"Write", "f", "", "ask allow allow", "deny deny deny"},
		{"Edit", "../f", "", "ask ask allow", "deny deny deny"},
		{"mcp_x", "", "", "allow allow allow", "deny deny deny"},
		{"plugin_x", "", "low", "allow allow allow", "deny deny deny"},
		{"plugin_x", "", "", "ask ask allow", "deny deny deny"},
		{"Other", "", "low", "ask ask allow", "deny deny deny"},
	} {
		for mode, want := range map[contract.Mode]string{"agent": row.agent, "plan": row.plan} {
			var got []string
			for _, permissions := range contract.PermissionModes() {
				r.OK(r.Sessions.SetMode(r.ID, mode, permissions))
				p := contract.EvaluateParams{SessionID: r.ID, ToolName: row.name, Args: fmt.Appendf(nil, `{"path":%q}`, row.path), DeclaredRisk: row.declared}
				got = append(got, "ask")
				if decision := must(r.service.Evaluate(t.Context(), p)).Decision; decision != nil {
					got[len(got)-1] = strings.TrimSuffix(string(*decision), "-once")
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s in the %s mode: got %v, want %s", row.name, mode, got, want)
			}
		}
	}
}

//go:build interop

package interop

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/berth/berth/plugins/renderer-web/webtest"
	"github.com/berth/berth/testscripts"
	"github.com/berth/berth/testscripts/modeltest"
)

// mainJob is the model's part in the main job: it reads a file, edits it, runs a command and reports.
const mainJob = `
think The sum is wrong, so the sign may be.
text Let me look.
call Read {"path":"sum.go"}

call Edit {"path":"sum.go","old_string":"a - b","new_string":"a + b"}

call Bash {"command":"touch checked && echo all good"}

text "## Fixed\n\nSee [the spec](https://go.dev/ref/spec), where $a^2 + b$ is **fine**.\n\n- [x] The sign\n\n"
text "| Input | Sum |\n|---|--:|\n| 2, 3 | 5 |\n\n` + "```go\\n// Sum adds.\\nfunc Sum(a, b int) int { return a + b + len(\\\"a line that is far too long for a narrow window\\\")*0 }\\n```" + `\n\n"
hold
text The test passes now.
`

// A site is berth with the web renderer, on a project with one wrong file.
type site struct {
	address, project, home string
	model                  *modeltest.Server
	quit                   func()
}

// buildSite puts berth and the web renderer on the PATH, which [offline] hands on.
func buildSite(t *testing.T) {
	if os.Getenv(offlineVariable) == "" {
		programs := filepath.Dir(testscripts.Berth(t)) + ":" + filepath.Dir(testscripts.Build(t, webtest.Renderer().Package))
		t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	}
}

// startSite plays a script to berth. With none, berth has no provider. prepare, unless it is nil, runs before berth.
func startSite(t *testing.T, script string, prepare func(*testing.T, site)) site {
	s := site{project: t.TempDir(), home: t.TempDir(), model: modeltest.New(t, script)}
	must(t, os.WriteFile(filepath.Join(s.project, "sum.go"), []byte("package sum\n\n// Sum adds.\nfunc Sum(a, b int) int {\n\treturn a - b\n}\n"), 0o600))
	if prepare != nil {
		prepare(t, s)
	}
	renderer, err := exec.LookPath("renderer-web")
	must(t, err)
	cmd := exec.Command("berth", "--renderer", renderer, "-o", "open=false", s.project)
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	if script != "" {
		cmd.Args = append(cmd.Args, "--model", "openai/"+modeltest.Model)
		cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+s.model.URL)
	}
	s.address, s.quit = startListener(t, cmd, regexp.MustCompile(`http://\S+`))
	return s
}

// startListener starts a program that ends with the test or at stop, and returns the address that it prints.
func startListener(t *testing.T, cmd *exec.Cmd, pattern *regexp.Regexp) (address string, stop func()) {
	t.Helper()
	printed, err := cmd.StderrPipe()
	must(t, err)
	cmd.Stdout = cmd.Stderr
	must(t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have gone
		_ = cmd.Wait()                          // a signal is not a success
	}
	t.Cleanup(stop)
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if address = pattern.FindString(lines.Text()); address != "" {
			go io.Copy(io.Discard, printed) //nolint:errcheck // it ends with the program
			return address, stop
		}
		t.Log(lines.Text())
	}
	t.Fatalf("%s printed no address", cmd)
	return "", nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

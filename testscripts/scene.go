package testscripts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth/berth/testscripts/modeltest"
)

// A scene is the state of one running scenario.
type scene struct {
	*suite
	t     testscript.T
	ts    *testscript.TestScript
	work  string
	model *modeltest.Server
	scripted

	windows []*window
	front   *window // the one that words act on
}

type sceneKey struct{}

// The folders of a scenario's own, under $WORK.
const (
	projectDir = "project"
	binDir     = ".bin"
	dataDir    = ".data"
	homeDir    = ".home"
)

func (s *suite) setUp(env *testscript.Env) error {
	sc := &scene{suite: s, t: env.T(), work: env.WorkDir}
	s.tally.start()
	if reason, excepted := s.renderers[0].Except[sc.name()]; excepted {
		sc.skip(cmp.Or(reason, "no reason is given"))
	}
	for _, dir := range []string{projectDir, binDir, homeDir} {
		if err := os.MkdirAll(sc.path(dir), 0o700); err != nil {
			return err
		}
	}
	if err := os.Symlink(s.berth, sc.path(binDir, "berth")); err != nil {
		return err
	}
	var err error
	if sc.model, err = modeltest.Start(""); err != nil {
		return err
	}
	env.Defer(sc.tearDown)
	env.Values[sceneKey{}] = sc

	env.Setenv("PATH", sc.path(binDir)+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("HOME", sc.path(homeDir))
	env.Setenv("TERM", "xterm-256color")
	env.Setenv("LANG", "C.UTF-8")
	env.Setenv("BERTH_DATA_DIR", sc.path(dataDir))
	env.Setenv("MODEL_URL", sc.model.URL)
	env.Setenv("OPENAI_BASE_URL", sc.model.URL)
	// With the real build cache, the agent's go test need not compile the standard library.
	if cache, err := os.UserCacheDir(); err == nil {
		env.Setenv("GOCACHE", filepath.Join(cache, "go-build"))
	}
	for _, name := range []string{"GOCACHE", "GOROOT"} {
		if value := os.Getenv(name); value != "" {
			env.Setenv(name, value)
		}
	}
	return nil
}

// name is that of the scenario's file, after which testscript names its folder.
func (sc *scene) name() string { return strings.TrimPrefix(filepath.Base(sc.work), "script-") }

func (sc *scene) skip(reason string) {
	sc.tally.skip(sc.name(), reason)
	sc.t.Skip(reason)
}

// cutShort reports whether the scenario has failed or been skipped.
func (sc *scene) cutShort() bool {
	t, ok := sc.t.(testing.TB)
	return !ok || t.Failed() || t.Skipped()
}

func (sc *scene) tearDown() {
	var unused error
	if !sc.cutShort() {
		unused = sc.checkRepliesUsed()
	}
	for _, w := range sc.windows {
		w.close()
	}
	sc.model.Close()
	if err := sc.model.Err(); err != nil {
		sc.t.Fatal("the model was sent what a real one would refuse: ", err)
	}
	if unused != nil {
		sc.t.Fatal(unused)
	}
}

func (sc *scene) path(elem ...string) string {
	return filepath.Join(append([]string{sc.work}, elem...)...)
}

// environ is the script's environment, as "env" has left it.
func (sc *scene) environ() ([]string, error) {
	// testscript hands its variables to the programs that it runs, and to nothing else.
	if err := sc.ts.Exec("sh", "-c", "env >\"$0\"", sc.path(binDir, "env")); err != nil {
		return nil, err
	}
	var env []string
	for line := range strings.Lines(sc.ts.ReadFile(sc.path(binDir, "env"))) {
		name, _, _ := strings.Cut(line, "=")
		if value := sc.ts.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// window returns the newest window of that name.
func (sc *scene) window(name string) (*window, error) {
	for _, w := range slices.Backward(sc.windows) {
		if w.name == name {
			return w, nil
		}
	}
	return nil, fmt.Errorf("no window is called %q", name)
}

// ability returns the front window's driver as a T, or skips the scenario if it is none.
func ability[T any](sc *scene) T {
	if sc.front == nil || sc.front.driver == nil {
		sc.ts.Check(errors.New(`no renderer is in front: "open" one`))
	}
	able, ok := sc.front.driver.(T)
	if !ok {
		sc.skip("the driver lacks " + strings.TrimPrefix(fmt.Sprintf("%T", new(T)), "*"))
	}
	return able
}

// report describes every open window, and the end of the host's log.
func (sc *scene) report() string {
	var out strings.Builder
	for _, w := range sc.windows {
		if w == sc.front || w.running() {
			fmt.Fprintf(&out, "\n---- window %s ----\n%s\n", w.name, w.describe())
		}
	}
	const tail = 20
	if log, _ := os.ReadFile(sc.path(dataDir, "berth.log")); len(log) > 0 {
		lines := slices.Collect(strings.Lines(string(log)))
		fmt.Fprintf(&out, "\n---- berth.log ----\n%s", strings.Join(lines[max(0, len(lines)-tail):], ""))
	}
	return out.String()
}

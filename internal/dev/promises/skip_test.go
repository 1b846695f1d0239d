package promises

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var skips = map[string]*regexp.Regexp{
	".go":    regexp.MustCompile(`\w+\.Skip(f|Now)?\(`),
	".txtar": regexp.MustCompile(`(?m)^(\[\S+\] +)*skip\b`),
}

// maySkip are the files that skip by themselves: the one that minds BERTH_NO_SKIP, and the one
// that leaves out a scenario for a driver that lacks an ability, which no bundled driver does.
var maySkip = []string{"testscripts/skip.go", "testscripts/scene.go"}

// bareSkips returns the files that can skip a test without testscripts.Skip.
func bareSkips(t *testing.T, source fs.FS) (files []string) {
	check(t, fs.WalkDir(source, ".", func(file string, _ fs.DirEntry, err error) error {
		skip := skips[path.Ext(file)]
		if err != nil || skip == nil || slices.Contains(maySkip, file) {
			return err
		}
		text, err := fs.ReadFile(source, file)
		if skip.MatchString(strings.ReplaceAll(string(text), "testscripts.Skip", "")) {
			files = append(files, file)
		}
		return err
	}))
	return files
}

func TestEverySkipMindsNoSkip(t *testing.T) {
	for _, file := range bareSkips(t, os.DirFS(root)) {
		t.Errorf("%s skips by itself: call testscripts.Skip, so that BERTH_NO_SKIP=1 makes it a failure", file)
	}
}

func TestSkipGuardFails(t *testing.T) {
	got := bareSkips(t, fstest.MapFS{
		"a_test.go": {Data: []byte("t.Skip" + `f("no %s", "disk")`)},
		"b.txtar":   {Data: []byte("open\n[!exec:git] skip 'no git'\n")},
		"c_test.go": {Data: []byte(`testscripts.Skip(t, "no browser")`)},
	})
	if !slices.Equal(got, []string{"a_test.go", "b.txtar"}) {
		t.Errorf("the guard found %q", got)
	}
}

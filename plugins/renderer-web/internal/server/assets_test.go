package server

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestTheScriptsJoinIntoOneModule(t *testing.T) {
	seen := map[string]bool{"early.js": true} // the document loads it by itself
	joined := string(appendModule(nil, "main.js", seen))
	if left := regexp.MustCompile(`(?m)^import .*`).FindString(joined); left != "" {
		t.Errorf("this import has a form that cannot be joined: %s", left)
	}
	scripts, _ := fs.Glob(static, "static/*.js")
	for _, script := range scripts {
		if !seen[strings.TrimPrefix(script, "static/")] {
			t.Errorf("nothing imports %s", script)
		}
	}
	declared := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?m)^(?:export )?(?:const|let|class|(?:async )?function) (?:\{ )?(\w+)`).FindAllStringSubmatch(joined, -1) {
		if declared[match[1]] {
			t.Errorf("two scripts declare %s", match[1])
		}
		declared[match[1]] = true
	}
}

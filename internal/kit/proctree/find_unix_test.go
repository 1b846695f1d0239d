//go:build unix

package proctree

import (
	"os"
	"testing"
)

func TestFindTakesNoOtherVariableForPATH(t *testing.T) {
	if _, found := Find("sh", []string{"PATH=" + os.Getenv("PATH"), "path=" + t.TempDir()}); !found {
		t.Error("sh was not found")
	}
}

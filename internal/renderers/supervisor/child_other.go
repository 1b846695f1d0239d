//go:build !linux

package supervisor

import (
	"os"
	"os/exec"
)

// endWithParent does nothing here: a renderer exits when its stream ends.
func endWithParent(*exec.Cmd) {}

func killTree(p *os.Process) { _ = p.Kill() }

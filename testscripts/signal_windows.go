package testscripts

import (
	"os"
	"syscall"
)

// Scenarios are skipped on Windows, which refuses to send these.
const (
	sigStop = syscall.Signal(19)
	sigCont = syscall.Signal(18)
	sigTerm = syscall.SIGTERM
)

func killGroup(leader *os.Process) { _ = leader.Kill() }

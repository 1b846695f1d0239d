package terminal

import "errors"

const inName, outName = "CONIN$", "CONOUT$"

func (t *Terminal) foreground() bool { return true }

// CanSuspend returns an error, because Windows has no job control.
func CanSuspend() error { return errors.New("this system cannot suspend a program") }

// GuardSuspend does nothing on Windows.
func GuardSuspend(func() bool) (stop func()) { return func() {} }

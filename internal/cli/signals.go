package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// signals turns the user's signals into two steps: the first asks berth to finish, and
// the second to stop waiting for anything. A third kills it.
type signals struct {
	// quit ends on the first, with a [signalError] as its cause.
	quit context.Context
	// stopNow ends on the second. A hang-up never counts, because one terminal sends several.
	stopNow context.Context
	// finishing says that the command is over already, so that Ctrl+C can only mean the second.
	finishing atomic.Bool
	// abort takes both steps at once, for a fault after which berth must not go on.
	abort func(cause error)
}

func watchSignals() *signals {
	quit, cancel := context.WithCancelCause(context.Background())
	stopNow, stopWaiting := context.WithCancel(context.Background())
	s := &signals{quit: quit, stopNow: stopNow, abort: func(cause error) { cancel(cause); stopWaiting() }}
	received := make(chan os.Signal, 4)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(received, syscall.SIGHUP)
	}
	// A reader that closes its pipe must not kill the owner of other windows' turns.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		defer stopWaiting()
		for sig := range received {
			second := quit.Err() != nil || sig == os.Interrupt && s.finishing.Load()
			cancel(signalError{sig})
			if second && sig != syscall.SIGHUP {
				signal.Reset(os.Interrupt, syscall.SIGTERM)
				return
			}
		}
	}()
	return s
}

// unattended reports whether the end was asked for by something other than the keyboard.
func (s *signals) unattended() bool {
	cause := context.Cause(s.quit)
	return cause != nil && cause != (signalError{os.Interrupt}) //nolint:errorlint // the cause is never wrapped
}

// A signalError says that a signal cut a command short.
type signalError struct{ signal os.Signal }

func (e signalError) Error() string { return e.signal.String() }

// status follows the shell's convention.
func (e signalError) status() int {
	number, _ := e.signal.(syscall.Signal)
	return 128 + int(number)
}

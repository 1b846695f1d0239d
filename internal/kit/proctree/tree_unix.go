//go:build unix

package proctree

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// system is this side of a guard.
type system struct {
	// orders is the guard's lifeline: only this process holds it, so its death closes it.
	orders *os.File
}

func (t *Tree) start(cmd *exec.Cmd, stdin, stdout, stderr *os.File) error {
	self, errSelf := executable()
	theirOrders, orders, errOrders := os.Pipe()
	reports, theirReports, errReports := os.Pipe()
	guard := &exec.Cmd{
		Path: self, Args: []string{guardName}, Env: []string{"GOMAXPROCS=1"},
		ExtraFiles:  []*os.File{theirOrders, theirReports, stdin, stdout, stderr},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err := errors.Join(errSelf, errOrders, errReports)
	if err == nil {
		err = guard.Start()
	}
	closeAll(theirOrders, theirReports)
	if err != nil {
		closeAll(orders, reports)
		return fmt.Errorf("start a process guard: %w", err)
	}
	reap := func() {
		closeAll(orders, reports)
		_ = guard.Wait() // its reports have said it all
	}

	// The program is not among the guard's arguments, so that "pkill -f" of it spares the guard.
	_ = gob.NewEncoder(orders).Encode(program{cmd.Path, cmd.Dir, cmd.Args, cmd.Environ()}) // a failure shows below
	from := gob.NewDecoder(reports)
	var started startReport
	if err = from.Decode(&started); err != nil {
		err = fmt.Errorf("the process guard ended before it started %s: %w", cmd.Path, err)
	} else if started.Errno != 0 {
		err = &os.PathError{Op: started.Op, Path: started.Path, Err: started.Errno}
	}
	if err != nil {
		reap()
		return err
	}
	t.system.orders = orders
	go func() {
		if from.Decode(&t.code) != nil { // somebody killed the guard
			_ = syscall.Kill(-started.Pid, syscall.SIGKILL)
		}
		close(t.exited)
		_, _ = io.Copy(io.Discard, reports) // until the guard ends
		reap()
		close(t.gone)
	}()
	return nil
}

func (s *system) terminate() bool { return s.order(orderTerminate) }
func (s *system) abandon()        { s.order(orderAbandon) }
func (s *system) kill()           { closeAll(s.orders) }

func (s *system) order(order byte) bool {
	_, err := s.orders.Write([]byte{order})
	return err == nil
}

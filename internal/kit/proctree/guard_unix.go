//go:build unix

package proctree

import (
	"bufio"
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A guard is the parent of a tree's program. It reads a [program] and then single-byte orders, and
// writes a [startReport] and then the exit code. It ends when the tree is empty. At the end of its
// orders, which the death of its own parent brings too, it kills the tree.

// guardName is a guard's only argument. It does not say "berth", so that a kill by that name
// leaves the guards to clean up.
const guardName = "process-guard"

const (
	orderTerminate = 't'
	orderAbandon   = 'a'
)

type program struct {
	Path, Dir string
	Args, Env []string
}

type startReport struct {
	Pid int
	// The rest are the parts of an [os.PathError], if it could not start.
	Op, Path string
	Errno    syscall.Errno
}

// Doing this in init makes a guard of every executable that uses the package, a test too.
func init() { //nolint:gochecknoinits // it must run before any main or TestMain
	if len(os.Args) == 1 && os.Args[0] == guardName {
		guard()
		syscall.Exit(0) // os.Exit waits a second under the race detector
	}
}

func guard() {
	var files []*os.File
	for fd := 3; fd < 8; fd++ {
		syscall.CloseOnExec(fd)
		files = append(files, os.NewFile(uintptr(fd), guardName))
	}
	orders, reports, streams := bufio.NewReader(files[0]), gob.NewEncoder(files[1]), files[2:]
	var p program
	if gob.NewDecoder(orders).Decode(&p) != nil {
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)

	var tree family
	leader, err := os.StartProcess(p.Path, p.Args, &os.ProcAttr{
		Dir: p.Dir, Env: tree.claim(p.Env), Files: streams, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	closeAll(streams...)
	if err != nil {
		_ = reports.Encode(failure(p, err))
		return
	}
	tree.leader = leader.Pid
	_ = reports.Encode(startReport{Pid: tree.leader})

	exited, empty, ordered := make(chan struct{}), make(chan struct{}), make(chan byte)
	go func() {
		tree.reap(func(code int) { _ = reports.Encode(code); close(exited) })
		close(empty)
	}()
	go func() {
		for order, err := orders.ReadByte(); err == nil; order, err = orders.ReadByte() {
			ordered <- order
		}
		close(ordered)
	}()
	for {
		select {
		case <-empty:
			return
		case <-signals:
		case order := <-ordered:
			switch order {
			case orderTerminate:
				signalAll(tree.members(), syscall.SIGTERM)
				continue
			case orderAbandon:
				_ = syscall.Kill(-tree.leader, syscall.SIGKILL)
				<-exited
				return
			}
		}
		tree.kill(empty)
		return
	}
}

func failure(p program, err error) startReport {
	report := startReport{Op: "start", Path: p.Path, Errno: syscall.EINVAL}
	if p.Dir != "" {
		if _, missing := os.Stat(p.Dir); missing != nil {
			report.Op, report.Path, err = "chdir", p.Dir, missing
		}
	}
	errors.As(err, &report.Errno)
	return report
}

// reap collects the guard's children, tells exited of the leader, and returns when the tree is empty.
func (f *family) reap(exited func(code int)) {
	for leads := true; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if leads && pid == f.leader {
			leads = false // an orphan may get the same pid
			exited(status.ExitStatus())
		}
		if errors.Is(err, syscall.ECHILD) {
			f.awaitOrphans()
			return
		}
	}
}

// kill ends every process of the tree. Each is frozen first, so that none can fork while the
// others are being found. It gives up on those that it may not signal.
func (f *family) kill(empty <-chan struct{}) {
	for range 20 {
		frozen := map[int]bool{}
		for pass, grew := 0, true; grew && pass < 100; pass++ {
			grew = false
			for pid := range f.members() {
				if !frozen[pid] {
					_ = syscall.Kill(pid, syscall.SIGSTOP)
					frozen[pid], grew = true, true
				}
			}
		}
		signalAll(frozen, syscall.SIGKILL)
		select {
		case <-empty:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func signalAll(pids map[int]bool, sig syscall.Signal) {
	for pid := range pids {
		_ = syscall.Kill(pid, sig) // it may have ended meanwhile
	}
}

// members returns the guard's descendants, and those of the orphans that are known to be the tree's.
func (f *family) members() map[int]bool {
	children, orphans := f.processes()
	found := map[int]bool{}
	for next := append(children[os.Getpid()], orphans...); len(next) > 0; next = next[1:] {
		if pid := next[0]; !found[pid] {
			found[pid], next = true, append(next, children[pid]...)
		}
	}
	return found
}

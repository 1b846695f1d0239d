package proctree

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// system is a job object. Windows ends its processes when its handle is closed, which the
// death of this process does too.
type system struct {
	mu  sync.Mutex
	job windows.Handle // 0 once it is closed
}

// start starts cmd suspended, so that it is in the job before it can have children.
func (t *Tree) start(cmd *exec.Cmd, stdin, stdout, stderr *os.File) (err error) {
	s := &t.system
	if s.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(s.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = s.adopt(cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		s.close()
		return err
	}
	go func() {
		_ = cmd.Wait() // the exit code says it all
		t.code = cmd.ProcessState.ExitCode()
		close(t.exited)
		for pause := time.Millisecond; s.active(); pause = min(2*pause, 250*time.Millisecond) {
			<-time.After(pause)
		}
		s.close()
		close(t.gone)
	}()
	return nil
}

func (s *system) adopt(pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(s.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// active reports whether the job has a process.
func (s *system) active() bool {
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(s.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return err == nil && info.active > 0
}

func (s *system) terminate() bool { return false }
func (s *system) abandon()        { s.kill() }

func (s *system) kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.job != 0 {
		_ = windows.TerminateJobObject(s.job, 1)
	}
}

func (s *system) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = windows.CloseHandle(s.job)
	s.job = 0
}

package shell

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// processes reads the process table from the kernel.
func (t *tree) processes() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for _, row := range rows {
		pid := int(row.Proc.P_pid)
		session, _ := unix.Getsid(pid)
		// This holds the arguments too, and the guard has the mark among those.
		env, _ := unix.SysctlRaw("kern.procargs2", pid)
		marked := pid != t.guard.Process.Pid && bytes.Contains(env, []byte(t.mark))
		table = append(table, process{pid, int(row.Eproc.Ppid), session == t.leader || marked})
	}
	return table
}

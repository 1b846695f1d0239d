//go:build unix && !darwin

package shell

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// processes reads the process table from /proc. It is empty where there is none.
func (t *tree) processes() []process {
	entries, _ := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the program's name, which is in brackets and may hold anything.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		var state string
		var parent, group, session int
		if _, err := fmt.Sscan(fields, &state, &parent, &group, &session); err != nil {
			continue
		}
		env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		table = append(table, process{pid, parent, session == t.leader || bytes.Contains(env, []byte(t.mark))})
	}
	return table
}

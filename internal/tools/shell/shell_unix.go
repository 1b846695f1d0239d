//go:build unix

package shell

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// DefaultID names the shell that is used until another is configured.
const DefaultID = "bash"

func choices() []contract.Shell {
	return []contract.Shell{{ID: DefaultID, Label: "Bash", Dialect: Posix}}
}

func locate(id string) (string, error) {
	if id != DefaultID {
		return "", fmt.Errorf("there is no shell %q on this system", id)
	}
	if path, err := exec.LookPath("bash"); err == nil {
		return path, nil
	}
	return exec.LookPath("/bin/bash")
}

func (c Command) command(program string) *exec.Cmd {
	cmd := c.bash(program)
	for _, entry := range c.Env {
		if strings.HasPrefix(entry, "PATH=") {
			cmd.Env = append(cmd.Env, "BERTH_"+entry)
		}
	}
	return cmd
}

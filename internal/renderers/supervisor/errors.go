package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"github.com/berth/berth/pkg/contract"
)

// A StartError says why a renderer could not be found or started.
type StartError struct {
	// Renderer is the name or the path that was asked for.
	Renderer string
	// Reason completes a sentence about it, and names the likely cause.
	Reason string
	// Output is some of what the program printed.
	Output string
}

func (e *StartError) Error() string {
	return "renderer " + e.Renderer + " " + e.Reason + quoted(e.Output)
}

// An ExitError is a renderer's own report of failure.
type ExitError contract.Exit

func (e *ExitError) Error() string {
	if e.Message == "" {
		return fmt.Sprintf("the renderer exited with code %d", e.Code)
	}
	return e.Message
}

// quoted sets a program's output apart from the message that it follows.
func quoted(output string) string {
	if output == "" {
		return ""
	}
	return "\n  | " + strings.ReplaceAll(output, "\n", "\n  | ")
}

// diagnose explains a failed start, once the process is gone.
func (c *child) diagnose(cfg Config, timedOut bool, err error) *StartError {
	var line string
	if first := c.first.Load(); first != nil {
		line = strings.TrimSpace(*first)
	}
	var reason string
	switch version, greeted := greetingVersion(line); {
	case c.cmd.Process == nil:
		reason = cannotRun(err)
	case greeted && version != contract.ProtocolVersion:
		advice := "rebuild it against this version of Berth"
		if version > contract.ProtocolVersion {
			advice = "update Berth"
		}
		reason = fmt.Sprintf("speaks protocol %d, and this berth speaks %d: %s", version, contract.ProtocolVersion, advice)
	case timedOut:
		reason = fmt.Sprintf("did not answer within %v: it hangs at start, or is not a Berth renderer", cfg.timeout())
	case greeted:
		reason = fmt.Sprintf("gave an address, but no renderer answered there (%v)", err)
	case line != "":
		reason = fmt.Sprintf("printed %.60q in place of the plugin handshake: it is not a Berth renderer, or prints before it calls plugin.Serve", line)
	default:
		reason = fmt.Sprintf("ended (%v) before the plugin handshake: it is not a Berth renderer, or fails at start", c.cmd.ProcessState)
	}
	return &StartError{Renderer: cfg.Path, Reason: reason, Output: c.output.excerpt()}
}

// greetingVersion reads the protocol version from go-plugin's handshake line.
func greetingVersion(line string) (version int, ok bool) {
	fields := strings.Split(line, "|")
	if len(fields) < 4 {
		return 0, false
	}
	version, err := strconv.Atoi(fields[1])
	return version, err == nil
}

func cannotRun(err error) string {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "is not executable: try chmod +x"
	case errors.Is(err, fs.ErrNotExist):
		return "cannot be run: it, or the interpreter on its #! line, is missing (a script with CRLF line ends does this too)"
	case errors.Is(err, syscall.ENOEXEC):
		return "is not a program for this system: it was built for another, or is a script with no #! line"
	}
	return fmt.Sprintf("cannot be run: %v", err)
}

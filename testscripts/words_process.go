package testscripts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// This file has the words that start, signal and end processes.

var errNoWindow = errors.New(`there is no window yet: "open" one`)

func (sc *scene) open(ctx context.Context, opened []string) error {
	name, r, args := "main", sc.renderers[0], opened
	if len(args) >= 2 && args[0] == "-as" {
		name, args = args[1], args[2:]
	}
	if len(args) >= 2 && args[0] == "-r" {
		i := slices.IndexFunc(sc.renderers, func(r Renderer) bool { return r.Name == args[1] })
		if i < 0 {
			return fmt.Errorf("the renderer %q is not under test", args[1])
		}
		r, args = sc.renderers[i], args[2:]
	}
	if len(args) == 0 {
		args = []string{projectDir}
	}

	launcher := sc.path(binDir, "renderer-"+strconv.Itoa(len(sc.windows)))
	pidFile := launcher + ".pid"
	if err := writeLauncher(launcher, pidFile, r.Path); err != nil {
		return err
	}
	flags := []string{"-r", launcher}
	for _, option := range r.Options {
		flags = append(flags, "-o", option)
	}
	if err := sc.launch(ctx, slices.Concat([]string{name}, flags, args)); err != nil {
		return err
	}
	w := sc.front
	w.opened, w.pidFile = opened, pidFile
	driver, err := r.Open(ctx, w.term)
	if err != nil {
		return fmt.Errorf("the driver cannot open %s: %w", r.Name, err)
	}
	w.driver = driver
	return nil
}

func (sc *scene) launch(_ context.Context, args []string) error {
	if w, err := sc.window(args[0]); err == nil && w.running() {
		return fmt.Errorf("the window %q is open already: quit it, or use another name", w.name)
	}
	cmd, err := sc.command(args[1:]...)
	if err != nil {
		return err
	}
	w, err := startWindow(args[0], cmd)
	if err != nil {
		return err
	}
	sc.windows, sc.front = append(sc.windows, w), w
	return nil
}

// command returns berth, to be run in the script's folder and environment.
func (sc *scene) command(args ...string) (cmd *exec.Cmd, err error) {
	cmd = exec.Command(sc.berth, args...)
	cmd.Dir = sc.ts.MkAbs(".")
	cmd.Env, err = sc.environ()
	return cmd, err
}

func (sc *scene) bringForward(_ context.Context, args []string) (err error) {
	sc.front, err = sc.window(args[0])
	return err
}

func (sc *scene) pressQuit(ctx context.Context) error {
	if sc.front == nil {
		return errNoWindow
	}
	if quitter, ok := sc.front.driver.(Quitter); ok {
		return quitter.Quit(ctx)
	}
	return sc.front.cmd.Process.Signal(os.Interrupt)
}

func (sc *scene) quit(ctx context.Context, _ []string) error {
	if err := sc.pressQuit(ctx); err != nil {
		return err
	}
	return sc.exits(ctx, nil)
}

func (sc *scene) exits(ctx context.Context, args []string) error {
	if sc.front == nil {
		return errNoWindow
	}
	if err := sc.front.awaitEnd(ctx); err != nil {
		return err
	}
	state := sc.front.cmd.ProcessState
	if want := cmp.Or(optional(args, 0), "0"); strconv.Itoa(state.ExitCode()) != want {
		return fmt.Errorf("berth ended with %s, not with exit status %s", state, want)
	}
	return nil
}

func (sc *scene) restart(ctx context.Context, _ []string) error {
	if sc.front == nil || sc.front.pidFile == "" {
		return errNoWindow
	}
	if sc.front.running() {
		if err := sc.quit(ctx, nil); err != nil {
			return err
		}
	}
	return sc.open(ctx, sc.front.opened)
}

func signaller(signal os.Signal) action {
	return func(sc *scene, _ context.Context, args []string) error {
		_, err := sc.signal(args[0], signal)
		return err
	}
}

func (sc *scene) signal(which string, signal os.Signal) (*os.Process, error) {
	if sc.front == nil {
		return nil, errNoWindow
	}
	process, err := sc.front.process(which)
	if err != nil {
		return nil, err
	}
	return process, process.Signal(signal)
}

// crash kills a process, and waits for what follows: the window's end, or a new renderer.
func (sc *scene) crash(ctx context.Context, args []string) error {
	killed, err := sc.signal(args[0], os.Kill)
	if err != nil {
		return err
	}
	if args[0] == "host" {
		return sc.front.awaitEnd(ctx)
	}
	return poll(ctx, func() error {
		next, err := sc.front.process("renderer")
		if err != nil || next.Pid == killed.Pid {
			return errors.New("the renderer was not started again")
		}
		return nil
	})
}

func (sc *scene) console(ctx context.Context, args []string) error {
	if sc.front == nil {
		return errNoWindow
	}
	_, err := sc.front.term.Await(ctx, func(screen string) bool { return occurrences(screen, args[0]) > 0 })
	return err
}

func (sc *scene) keys(_ context.Context, args []string) error {
	if sc.front == nil {
		return errNoWindow
	}
	keys, err := strconv.Unquote(`"` + args[0] + `"`)
	if err != nil {
		return fmt.Errorf(`write KEYS as the inside of a Go string, such as y\r or \x03: %w`, err)
	}
	return sc.front.term.Type(keys)
}

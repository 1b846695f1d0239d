// Package supervisor finds renderers, starts them over go-plugin, and keeps one running.
//
// [Start] gives a bare process and its stream. [Run] adds the lifecycle messages, restarts
// after a crash, and the care of the terminal.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/berth/berth/internal/renderers/terminal"
	"github.com/berth/berth/pkg/contract"
)

// A renderer is given up on at its maxCrashes'th crash within crashWindow.
const (
	maxCrashes  = 4
	crashWindow = time.Minute
)

// A Host is what a supervised renderer is connected to.
type Host interface {
	// Launch returns what the renderer starts from. The process starts up meanwhile.
	Launch(ctx context.Context) (contract.Launch, error)
	// Serve answers the calls on conn until it ends. An error before then ends the renderer.
	Serve(ctx context.Context, conn contract.Conn) error
	// Notice shows the user a line from the renderer, which is not to be trusted.
	Notice(text string)
	// Warn shows the user a line about the renderer.
	Warn(text string)
	// MaySuspend returns why Ctrl+Z must not stop this process, if anything.
	MaySuspend() error
}

// Run runs a renderer until it exits, or until ctx ends and it has been shut down. The
// process is gone by then, and tty, if there is one, is as it was. A renderer that exits with a
// failure gives an [*ExitError].
func Run(ctx context.Context, cfg Config, tty *terminal.Terminal, host Host) error {
	var launch contract.Launch
	launched := make(chan error, 1)
	go func() {
		var err error
		launch, err = host.Launch(ctx)
		launched <- err
	}()
	p, err := Start(ctx, cfg)
	if unready := <-launched; unready != nil && err == nil {
		p.Kill()
		return unready
	}

	var crashes []time.Time
	for ; err == nil; p, err = Start(ctx, cfg) {
		l := newLink(p.Conn, host, launch)
		err := attend(ctx, cfg, p, l)
		p.Stop()
		exit := l.wait()
		if exit == nil {
			tty.Reset()
		}
		tty.Restore()
		switch {
		case err != nil:
			return err
		case exit != nil && exit.Code != 0:
			return (*ExitError)(exit)
		case exit != nil && ctx.Err() == nil && cfg.Reopen != nil && cfg.Reopen():
			launch = l.launch
			continue
		case exit != nil || ctx.Err() != nil:
			return nil
		case status.Code(l.err) == codes.Unimplemented:
			return &StartError{Renderer: cfg.Path, Reason: "is a plugin for something else: it does not serve berth.v9.Renderer"}
		}

		name := filepath.Base(cfg.Path)
		crashes = slices.DeleteFunc(crashes, func(at time.Time) bool { return time.Since(at) > crashWindow })
		if crashes = append(crashes, time.Now()); len(crashes) == maxCrashes {
			return fmt.Errorf("%s crashed %d times in a minute (%s), and was not started again; your tasks are saved%s",
				name, maxCrashes, p.Status(), quoted(p.Output()))
		}
		host.Warn(fmt.Sprintf("%s crashed (%s); starting it again", name, p.Status()))
		launch = l.launch
	}
	if tty.TakenOver() { // by a program that was no renderer
		tty.Reset()
	}
	tty.Restore()
	return err
}

// attend serves one process until its stream ends, or it has had its time to shut down.
func attend(ctx context.Context, cfg Config, p *Process, l *link) (err error) {
	// The renderer still saves its drafts after ctx has ended.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	served := make(chan error, 1)
	go func() { served <- l.serve(serving) }()

	select {
	case <-l.ended:
		return nil
	case <-p.Exited():
	case <-ctx.Done():
	case err = <-served:
		if l.broken.Load() {
			err = nil // the renderer's end failed, not the host's
		} else if err == nil {
			err = errors.New("the host closed the renderer's connection")
		}
	}
	go l.notify(string(contract.RendererShutdown), contract.None{}) // a frozen renderer takes no more frames
	select {
	case <-l.ended:
	case <-time.After(cfg.timeout()):
		p.Kill()
	}
	return err
}

// Package builtin holds the tools that Berth's own agent always has, one to a file.
package builtin

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/internal/tools/jobs"
	"github.com/berth/berth/internal/tools/review"
	"github.com/berth/berth/pkg/contract"
)

const (
	// maxResultBytes bounds the text of one result.
	maxResultBytes = 48 << 10
	// searchTime bounds a call that reads files, which may be huge or on a slow disk.
	searchTime = time.Minute
)

// A Source is the built-in tools, and what they are built on. Its fields are set before its first use.
type Source struct {
	Review *review.Service
	// Shell returns the shell that commands run in, or nil if there is none.
	Shell func() *contract.Shell
	// DeniedReads, if not nil, returns a test for the files that the user's rules keep from a task's model.
	DeniedReads func(tools.Task) func(files.Place) bool
	// Jobs has the commands that run on after their calls. Whoever owns the source closes it.
	Jobs jobs.Service

	once sync.Once
	set  tools.Set
}

// Tools implements [tools.Source].
func (s *Source) Tools(ctx context.Context, task tools.Task) ([]tools.Tool, error) {
	s.once.Do(func() {
		s.set = tools.Set{
			read(),
			glob(),
			s.grep(),
			s.write(),
			s.edit(),
			s.Bash(),
			s.job(),
			todo(),
			fetch(),
		}
	})
	return s.set.Tools(ctx, task)
}

func (s *Source) deniedReads(task tools.Task) func(files.Place) bool {
	if s.DeniedReads == nil {
		return func(files.Place) bool { return false }
	}
	return s.DeniedReads(task)
}

// timed gives an action's run at most searchTime.
func timed(run func(context.Context) (tools.Result, error)) func(context.Context) (tools.Result, error) {
	return func(ctx context.Context) (tools.Result, error) {
		ctx, cancel := tools.WithTimeout(ctx, searchTime)
		defer cancel()
		result, err := run(ctx)
		if ctx.Err() != nil {
			return tools.Result{}, context.Cause(ctx)
		}
		return result, err
	}
}

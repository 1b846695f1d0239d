package jobs

import (
	"context"
	"regexp"
	"time"
)

// screenQuiet is how long a program may rest after drawing before it is taken to wait for keys.
const screenQuiet = time.Second

// placesCursor matches the code that moves the cursor to a row below the first. Colours, progress
// bars and a watcher that clears the screen do without it.
var placesCursor = regexp.MustCompile(`\x1b\[([2-9]|\d\d+);\d+H`)

// screen returns the last line of the output if it draws on a terminal's screen, and otherwise "".
func (j *Job) screen() string {
	if last := j.log.Last(1); placesCursor.MatchString(last) {
		return last
	}
	return ""
}

// WaitUnlessOnScreen is [Job.Wait], but also returns once a full-screen program, such as vim, seems
// to wait for keys that cannot come. That is a guess from its output, so the program is left running.
func (j *Job) WaitUnlessOnScreen(ctx context.Context) {
	for before := ""; ; {
		moment, cancel := context.WithTimeout(ctx, screenQuiet)
		j.Wait(moment)
		cancel()
		now := j.screen()
		if ctx.Err() != nil || j.state().phase != working || now != "" && now == before {
			return
		}
		before = now
	}
}

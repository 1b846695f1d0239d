package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/tools"
	"github.com/berth/berth/pkg/contract"
)

// How often one call may have one result, with nothing new done in between.
const (
	maxFailures = 3
	maxRepeats  = 8
	// maxPolls applies instead when the model waits between its tries.
	maxPolls = 100
)

type digest = [sha256.Size]byte

// A loopWatch stops a model that goes round in circles. A test that fails again after an edit is
// not that, and nor is waiting for something and looking again.
type loopWatch struct {
	calls map[digest]*repetition
	// changes counts the calls so far that did something new, and waits those that waited.
	changes, waits int
}

// A repetition is the latest run of equal results of one call.
type repetition struct {
	result         digest
	repeats, polls int
	changes, waits int // the watch's counts at the last of them
}

// watch takes in a call that has ended. It returns a warning for the model, or the turn's failure.
func (w *loopWatch) watch(tool tools.Tool, args json.RawMessage, outcome tools.Outcome) (warning string, err error) {
	code := outcome.Code()
	if code == tools.CodeSkipped || code == tools.CodeAborted {
		return "", nil
	}
	var value any
	_ = json.Unmarshal(args, &value) // spacing and the order of keys do not count
	call := sha256.Sum256(append([]byte(tool.Name), plainjson.Raw(value)...))
	result := sha256.Sum256(fmt.Append(nil, outcome.Text, outcome.Note, outcome.Err, string(plainjson.Raw(outcome.Stored))))
	if outcome.Waited {
		w.waits++
	}
	last := w.calls[call]
	if last == nil && code == "" && tool.Effect != tools.Read && tool.Effect != tools.Own {
		w.changes++
	}
	switch {
	case last == nil || last.result != result || last.changes != w.changes:
		last = &repetition{result: result, repeats: 1}
	case last.waits != w.waits:
		last.polls++
	default:
		last.repeats++
	}
	last.changes, last.waits = w.changes, w.waits
	if w.calls == nil {
		w.calls = map[digest]*repetition{}
	}
	w.calls[call] = last

	// A denial or an overloaded host is not the model's failure, though insisting is still a loop.
	failed := code != "" && code != contract.CodeOverloaded && outcome.Status() != contract.MessageDenied
	const advice = "Tell it what to do differently, or choose another model."
	switch {
	case failed && last.repeats >= maxFailures:
		return "", &failure{"REPEATED_FAILURE", fmt.Sprintf("Stopped: the model made the same failing %.64s call %d times. %s", tool.Name, last.repeats, advice)}
	case last.repeats >= maxRepeats || last.polls >= maxPolls:
		return "", &failure{"REPEATED_CALL", fmt.Sprintf(
			"Stopped: the model made the same %.64s call %d times, with the same result. %s", tool.Name, last.repeats+last.polls, advice)}
	case failed && last.repeats == maxFailures-1 || last.repeats >= maxRepeats/2:
		return "You have made this call before, with the same result. Do something else, or if you are waiting, sleep between tries.", nil
	}
	return "", nil
}

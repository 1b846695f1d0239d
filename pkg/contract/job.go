package contract

import (
	"fmt"
	"time"
)

// Title returns the job's number and its command, on one line.
func (j Job) Title() string { return fmt.Sprintf("%d: %s", j.ID, PrintableLine(j.Command)) }

// Elapsed says how long before now t was, in whole seconds, such as "1m5s".
func (t Time) Elapsed(now time.Time) string {
	return max(now.Sub(t.Time()), 0).Truncate(time.Second).String()
}

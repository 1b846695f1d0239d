package ui

import (
	"fmt"
	"slices"

	"github.com/berth/berth/pkg/contract"
)

// A squeeze is what the screen gives up, so that an edit can be read and allowed where it stands.
// The zero value gives up nothing.
type squeeze struct {
	// tight gives the request all the transcript's rows, and leaves context lines around each change.
	tight   bool
	context int
	// wide gives it the sidebar's columns too.
	wide bool
}

// fitRequest finds the least squeeze with which a waiting edit is whole on a screen of this size.
func (m *Model) fitRequest() {
	r, open := &m.request, m.frame.Transcript.Approvals
	if r.fitted == m.size || m.focus == inRequest || m.focus == inTranscript || len(open) == 0 || open[0].Diff == nil {
		return
	}
	r.fitted, r.squeeze, r.body = m.size, squeeze{}, nil
	if diff := open[0].Diff; diff.Additions+diff.Deletions > m.size.Y {
		return
	}
	for _, r.squeeze = range []squeeze{{}, {true, 3, false}, {true, 1, false}, {true, 1, true}, {true, 0, true}} {
		left := m.sidebarWidth()
		if left > 0 {
			left++ // the rule
		}
		if r.body = nil; left < m.size.X {
			m.drawMain(left, m.size.X-left, m.size.Y)
		}
		if r.whole {
			return
		}
	}
	r.squeeze, r.body = squeeze{}, nil
}

// withContext returns diff with at most n unchanged lines on each side of a change.
func withContext(diff contract.Diff, n int) *contract.Diff {
	changed := func(line contract.DiffLine) bool {
		return line.Type == contract.LineAdded || line.Type == contract.LineDeleted
	}
	var hunks []contract.Hunk
	for _, hunk := range diff.Hunks {
		before, after := hunkStart(hunk)
		kept := false
		for i, line := range hunk.Lines {
			keep := slices.ContainsFunc(hunk.Lines[max(i-n, 0):min(i+n+1, len(hunk.Lines))], changed)
			if keep && !kept {
				hunks = append(hunks, contract.Hunk{Header: fmt.Sprintf("@@ -%d +%d @@", before, after)})
			}
			if kept = keep; keep {
				hunks[len(hunks)-1].Lines = append(hunks[len(hunks)-1].Lines, line)
			}
			before += either(line.Type == contract.LineAdded, 0, 1)
			after += either(line.Type == contract.LineDeleted, 0, 1)
		}
	}
	diff.Hunks = hunks
	return &diff
}

package history

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/berth/berth/pkg/contract"
)

// A reason is why something is left out. A reader returns one as its error to leave out a whole file.
type reason int

// The reasons, in the order of a report.
const (
	unreadable reason = iota + 1
	changedMeanwhile
	damagedLine
	oddPart
	longLine
	strayResult
	lostImage
	notASession
	deletedTask
	rewound
	subagent
	noMessages
)

func (r reason) Error() string { return "left out: " + r.counting(1) }

// counting describes n things that were left out for this reason.
func (r reason) counting(n int) string {
	noun, rest := "session", ""
	switch r {
	case unreadable:
		noun, rest = "file", " that could not be read to the end"
	case changedMeanwhile:
		rest = " whose task was changed during the import (repeat it)"
	case damagedLine:
		noun = "damaged or unfinished line"
	case oddPart:
		noun, rest = "part", " of a message, in a form that berth does not know"
	case longLine:
		noun, rest = "line", " of over 32 MiB"
	case strayResult:
		noun, rest = "tool result", " with no call"
	case lostImage:
		noun, rest = "attachment", " whose data is missing, damaged or too large"
	case notASession:
		noun, rest = "file", " in another format"
	case deletedTask:
		rest = " whose task you deleted (name the file to get it back)"
	case rewound:
		noun, rest = "prompt", " that had been taken back, with what followed"
	case subagent:
		noun, rest = "transcript", " of a subagent"
	case noMessages:
		rest = " with no messages"
	}
	return english.Plural(n, noun, "") + rest
}

// maxPlaces is how many places a report names for one reason.
const maxPlaces = 100

// skips counts what was left out. The zero value is ready.
type skips [noMessages + 1]struct {
	count int
	where []string
}

func (s *skips) add(why reason, where string) {
	s[why].count++
	s.name(why, where)
}

func (s *skips) name(why reason, where string) {
	if known := s[why].where; len(known) < maxPlaces && !slices.Contains(known, where) {
		s[why].where = append(known, where)
	}
}

func (s *skips) merge(more skips) {
	for why, skip := range more {
		s[why].count += skip.count
		for _, where := range skip.where {
			s.name(reason(why), where)
		}
	}
}

func (s *skips) list() []contract.HistorySkip {
	list := []contract.HistorySkip{}
	for i, skip := range s {
		if why := reason(i); skip.count > 0 {
			list = append(list, contract.HistorySkip{What: why.counting(skip.count), Count: skip.count, Where: skip.where, Failed: why <= changedMeanwhile})
		}
	}
	return list
}

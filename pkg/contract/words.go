package contract

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Printable returns outside text that is safe to write to a terminal, and that reads as
// what it is: control characters, other than line feed and tab, and the marks that reorder
// text become visible. CRLF becomes a line feed.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return hidden(r) || r == unicode.ReplacementChar }) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case !hidden(r):
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

// PrintableLine is [Printable] for a place that has one line, such as a title.
func PrintableLine(text string) string { return Printable(strings.Join(strings.Fields(text), " ")) }

func hidden(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Trouble says why a reply is not whole, or "" if it is.
func (m *Message) Trouble() string {
	var failure Failure
	if json.Unmarshal(m.Error, &failure) != nil {
		_ = json.Unmarshal(m.Error, &failure.Message) // an outside agent's may be a string, or anything
	}
	switch {
	case m.Status == MessageAborted:
		return "Stopped."
	case m.Status == MessageInterrupted:
		return "Interrupted: Berth ended before this reply did."
	case failure.Message != "":
		return failure.Message
	case m.Status == MessageError || m.IsError:
		return "The reply failed."
	}
	return ""
}

// Describe returns a word for the user.
func (s MessageStatus) Describe() string {
	switch s {
	case MessageError:
		return "failed"
	case MessageAborted:
		return "stopped"
	}
	return string(s)
}

// Describe says what the mode does.
func (m Mode) Describe() string {
	switch m {
	case ModePlan:
		return "Investigates, then proposes steps for you to approve"
	case ModeGoal:
		return "Investigates, then proposes an outcome for you to approve"
	}
	return "Reads, edits and runs commands"
}

// Describe says what the mode asks about.
func (m PermissionMode) Describe() string {
	switch m {
	case PermissionAcceptEdits:
		return "Edits the project freely, and asks before commands"
	case PermissionAuto:
		return "Works without asking, even outside the project"
	}
	return "Asks before edits, and commands that do more than read"
}

// Describe says what becomes of the file.
func (o RewindOutcome) Describe() string {
	switch o {
	case RewindRestore:
		return "will be restored"
	case RewindRemove:
		return "will be removed"
	case RewindConflict:
		return "changed since by someone else, left alone"
	}
	return "no copy was kept, left alone"
}

// An Answer is one way to settle a request for approval.
type Answer struct {
	Decision Decision
	// Label says how much it allows.
	Label string
}

// Answers lists the basic answers to the request: [AllowOnce], [AllowSession], [AllowAlways] if
// there is a rule to store, and [Deny]. The list will not grow, so a key may be bound to a place in it.
func (r PermissionRequest) Answers() []Answer {
	return slices.DeleteFunc(r.AllAnswers(), func(a Answer) bool {
		return !slices.Contains([]Decision{AllowOnce, AllowSession, AllowAlways, Deny}, a.Decision)
	})
}

// AllAnswers lists all that can be offered for the request, from the narrowest allowance to a
// denial. Later versions may add answers, anywhere between the first and the last.
func (r PermissionRequest) AllAnswers() []Answer {
	scope := "every " + r.ToolName + " call in this task"
	switch {
	case r.Command != "" || kindOfUnmarked(r.ToolName) == CardCommand:
		scope = "every command in this task"
	case r.Host != "":
		scope = "every " + r.ToolName + " call to " + r.Host + " in this task"
	case r.Path != "":
		scope += ", outside the project too"
	}
	answers := []Answer{{AllowOnce, "Allow once"}}
	if r.OffersAcceptEdits {
		answers = append(answers, Answer{AcceptEdits, "Accept edits in this task"})
	}
	answers = append(answers, Answer{AllowSession, "Allow " + scope})
	if r.Rule != "" {
		answers = append(answers, Answer{AllowAlways, "Always allow this command in this project"})
	}
	if len(r.Patterns) > 0 {
		answers = append(answers, Answer{AllowPatterns, "Always allow “" + strings.Join(r.Patterns, "”, “") + "” in this project"})
	}
	return append(answers, Answer{Deny, "Deny"})
}

// Age says how long before now t was, in a few characters, such as "5m" or "3d".
func (t Time) Age(now time.Time) string {
	const day = 24 * time.Hour
	switch d := now.Sub(t.Time()); {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d < 365*day:
		return fmt.Sprintf("%dd", d/day)
	default:
		return fmt.Sprintf("%dy", d/(365*day))
	}
}

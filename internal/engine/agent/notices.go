package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/berth/berth/pkg/contract"
)

// notices returns how the next request differs from what the transcript shows, as far as no
// reply has said so yet. What is true of a file is said once after it was attached, what is true
// of the tools once in each turn, and what is true of the instructions once.
func (r *run) notices() (notices []string) {
	h, told := r.history, map[string]bool{}
	add := func(texts ...string) {
		for _, text := range slices.Backward(texts) {
			if text != "" && !told[text] && !slices.Contains(notices, text) {
				notices = append(notices, text)
			}
		}
	}
	ofTurn, window := []string{r.briefing.lost}, r.windowNotice()
	if window != "" && r.briefing.tokens()+h.tokens() >= smallestWindow { // The cut may happen in this turn.
		ofTurn = append(ofTurn, window)
	}
	for _, s := range slices.Backward(h.steps) {
		for _, m := range slices.Backward(s.media) {
			if reason := h.withheld(&m); reason != "" {
				add(fmt.Sprintf("%s was not sent: %s.", m.Name, reason))
			} else {
				add(m.scaled)
			}
		}
		add(s.notices...)
		for _, text := range s.told {
			told[text] = true
		}
		if s.Role == contract.RoleUser {
			add(ofTurn...)
			ofTurn = nil
		}
	}
	add(ofTurn...)
	add(window, r.turn.LimitNotice(r.target.Model, r.target.Facts.Price))
	add(r.briefing.notices...)
	add(h.notices...)
	if h.handedOver {
		notices = append(notices, "Berth's own agent was given the transcript so far.")
	}
	slices.Reverse(notices)
	return notices
}

// fit cuts the middle out of a text of more than size bytes, and notes that for the user.
func (s *step) fit(name, text string, size int) string {
	if len(text) > size {
		s.notices = append(s.notices, fmt.Sprintf("The middle of %s was not sent: the model got %s of %s.",
			name, humanize.Bytes(uint64(size)), humanize.Bytes(uint64(len(text)))))
	}
	return clip(text, size)
}

// encodingNotice returns a notice if decoding a file's data into text has lost characters, or "".
func encodingNotice(name string, data []byte, text string) string {
	wasUTF16 := len(data) > 1 && data[0] >= 0xfe // the decoder has already replaced what is malformed
	if utf8.ValidString(text) && (!wasUTF16 || !strings.ContainsRune(text, utf8.RuneError)) {
		return ""
	}
	return name + " is not Unicode text, so the model got \ufffd for some of its characters. Save it as UTF-8."
}

package sessions

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestAWindowShowsWhatWasSearchedForInAShortenedText(t *testing.T) {
	r := newRig(t)
	filler := strings.Repeat("héy there\n", shownText/8)
	output := must(json.Marshal(filler + "Needle"))
	r.create("a",
		message("a: prose", "```\ncode\n```\n"+filler+"Needle\n"+filler),
		message("a: code", "````go\n```\n"+filler+"Needle\n````"),
		message("a: one line", strings.Repeat("é", shownText)+"Needle"),
		message("a: early", "Needle"+filler),
		contract.Message{ID: "call", Role: contract.RoleTool, ToolResult: json.RawMessage(`{"details":{"stdout":` + string(output) + `}}`)})
	window := must(r.Get(t.Context(), contract.GetParams{ID: "a", MessageLimit: 9, Find: "needle"})).Session
	for i, start := range []string{"…\n\nhéy", "…\n\n````go\nhéy", "…\n\néé", "Needle", "…\n\nhéy"} {
		m := window.Messages[i]
		if text := m.Card().Output; !m.Cut || len(text) > shownText || !strings.HasPrefix(text, start) || !strings.Contains(text, "Needle") {
			t.Errorf("%s has %d bytes, and starts %.20q", m.ID, len(text), text)
		}
	}
}

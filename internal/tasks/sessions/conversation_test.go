package sessions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestALongConversationLosesItsMiddleAndSaysSo(t *testing.T) {
	r := newRig(t)
	var messages []contract.Message
	for i := range 200 {
		messages = append(messages, message(fmt.Sprint(i), fmt.Sprint(i)))
	}
	must(r.Create(r.Context(), contract.CreateParams{ID: "long"}))
	must(r.ReplaceMessages(r.Context(), contract.ReplaceParams{SessionID: "long", Messages: messages}))
	read := func(limit int) string {
		var texts []string
		for _, m := range must(r.Conversation("long", limit)).Messages {
			texts = append(texts, fmt.Sprintf("%.13s", m.Content))
		}
		return strings.Join(texts, " ")
	}
	if got := read(0); got != "0 1 2 3 4 5 6 7 [184 messages 192 193 194 195 196 197 198 199" {
		t.Errorf("with no room it read %s", got)
	}
	must(r.AppendCompaction(r.Context(), contract.CompactionParams{SessionID: "long", Compaction: contract.Compaction{
		ID: "c", Summary: "So far.", ThroughMessageID: "197", FirstKeptMessageID: "196",
	}}))
	if got := read(0); got != "196 197 198 199" {
		t.Errorf("after a compaction it read %s", got)
	}
}

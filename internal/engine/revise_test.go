package engine_test

import (
	"testing"

	"github.com/berth/berth/internal/engine/enginetest"
	"github.com/berth/berth/pkg/contract"
)

func TestRevisions(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t, "")
	show := func(index int) {
		enginetest.Call(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.Task, MessageID: r.Detail().Messages[2].ID, RevisionIndex: index})
	}
	r.Chat("one")
	r.Chat("two")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: r.Detail().Messages[3].ID})
	r.Ends("completed")
	r.Told("!Reply 2.")
	r.Chat("three")
	enginetest.Call(r, contract.AgentResend, contract.ResendParams{SessionID: r.Task, MessageID: r.Detail().Messages[2].ID, Content: "deux"})
	r.Ends("completed")
	r.Shows("one", "Reply 1.", "deux", "Reply 5.")
	show(1)
	r.Shows("one", "Reply 1.", "two", "Reply 2.")
	show(2)
	r.Shows("one", "Reply 1.", "two", "Reply 3.", "three", "Reply 4.")
	show(3)
	r.Shows("one", "Reply 1.", "deux", "Reply 5.")
	prompt := r.Detail().Messages[2]
	if prompt.RevisionCount != 3 || prompt.ActiveRevision != 3 || prompt.RevisionRootID != "two" {
		t.Errorf("the prompt is %+v", prompt)
	}
	enginetest.Refused(r, contract.AgentShowRevision, contract.ShowRevisionParams{SessionID: r.Task, MessageID: prompt.ID, RevisionIndex: 4}, contract.CodeNotFound)
}

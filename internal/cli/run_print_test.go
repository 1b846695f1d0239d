package cli

import (
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestAFullDiskDoesNotSplitAPipedReply(t *testing.T) {
	var stdout, stderr strings.Builder
	p := (&app{}).newPrinter(false)
	p.out, p.activity = &stdout, &stderr
	for _, change := range []contract.Change{
		{Type: contract.ChangeRow, Message: &contract.Message{ID: "m", Role: contract.RoleAssistant, Content: "one"}},
		{Type: contract.ChangeActivity, Activity: &contract.Activity{Unsaved: "the disk is full"}},
		{Type: contract.ChangeText, MessageID: "m", Text: "two"},
		{Type: contract.ChangeTurnEnded},
	} {
		if err := p.print(contract.AgentUpdate{Event: change}); err != nil {
			t.Fatal(err)
		}
	}
	if stdout.String() != "onetwo\n" || !strings.Contains(stderr.String(), "the disk is full") {
		t.Errorf("stdout is %q and stderr is %q", &stdout, &stderr)
	}
}

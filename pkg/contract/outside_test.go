package contract_test

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestAPromptDoesNotOvertakeTheChoiceOfItsAgent(t *testing.T) {
	atDesk(t, func(d *desk) {
		release := d.host.Hold(contract.AgentsList)
		d.send("/agent claude")
		d.send("Private")
		if f := d.settle(); f.Composer.Text != "Private" || d.host.Count(contract.AgentPrompt) > 0 {
			t.Fatalf("the prompt went to the earlier agent, and left %q in the composer", f.Composer.Text)
		}
		release()
		d.settle()
		d.win.Send()
		if d.settle(); d.host.Count(contract.AgentPrompt) != 1 {
			t.Error("the prompt was still held back once the host had answered")
		}
	})
}

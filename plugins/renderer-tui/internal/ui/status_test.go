package ui

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestARefusalTakesThePlaceOfAnEarlierFlash(t *testing.T) {
	s := openTask(t, "A prompt", "A reply")
	release := s.host.Hold(contract.AgentPrompt)
	s.host.Fail(contract.AgentPrompt, contract.CodeDiskFull.Errorf("the disk is full"))
	s.write("go on")
	s.press("enter shift+tab c")
	s.see("Copied.")
	release()
	if s.settle(); !s.shows("Not sent: the disk is full") {
		t.Fatalf("the refusal is hidden:\n%s", s.text())
	}
}

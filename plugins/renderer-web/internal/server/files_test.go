package server

import (
	"slices"
	"strings"
	"testing"
)

// sendDuringUpload sends a prompt in task a while its file is on its way, and goes to task b.
func sendDuringUpload(t *testing.T) (*site, *page) {
	s := newSite(t)
	s.create("a")
	s.create("b")
	p := s.open(hello{Tab: "t", URL: "/task/a"})
	p.write(intent{Seq: 1, Do: "attach", Value: "notes"}, intent{Seq: 2, Do: "edit", Value: "Look"}, intent{Seq: 3, Do: "send"},
		intent{Seq: 4, Do: "go", Value: "/task/b"}, intent{Seq: 5, Do: "edit", Value: "Unfinished"})
	p.until(func() bool { return p.ack == 5 })
	return s, p
}

func TestAnUploadStaysWithItsPrompt(t *testing.T) {
	s, p := sendDuringUpload(t)
	s.request("POST", "/upload?tab=t&intent=1", strings.NewReader("words"), nil)
	p.until(func() bool { return p.saved == 5 })
	if got := s.transcripts(); !slices.Equal(got, []string{"Look", ""}) || p.text != "Unfinished" {
		t.Errorf("stored %q, with %q in the composer", got, p.text)
	}
	p.write(intent{Seq: 6, Do: "go", Value: "/task/a"})
	p.see(`download="notes"`)
}

func TestAPromptIsNotSentWithoutItsUpload(t *testing.T) {
	s, p := sendDuringUpload(t)
	p.write(intent{Seq: 6, Do: "attach-failed", Index: 1})
	p.see("Not sent")
	p.write(intent{Seq: 7, Do: "go", Value: "/task/a"})
	p.until(func() bool { return p.text == "Look" })
	if got := s.transcripts(); !slices.Equal(got, []string{"", ""}) {
		t.Errorf("stored %q", got)
	}
}

func TestACrashDuringAnUploadSendsNothing(t *testing.T) {
	s, _ := sendDuringUpload(t)
	s.crash()
	p := s.open(hello{Tab: "t", URL: "/task/b", Ack: 5})
	p.until(func() bool { return strings.Contains(p.text, "Look") })
	if got := s.transcripts(); !slices.Equal(got, []string{"", ""}) {
		t.Errorf("stored %q", got)
	}
}

package server

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/webtest"
)

// doubleClick clicks twice where a control is, and lets the page change in between.
func (b *browserTab) doubleClick(selector string, between func()) {
	b.site.Helper()
	b.await(`$(args[0])`, selector)
	at, err := webtest.Eval[[2]float64](b.ctx, b.tab, `((r) => [r.x + r.width / 2, r.y + r.height / 2])($(args[0]).getBoundingClientRect())`, selector)
	b.site.must(err)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	between()
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	b.settle()
}

func (s *site) wantCalls(method fmt.Stringer, want int) {
	s.Helper()
	if got := s.host.Count(method); got != want {
		s.Errorf("%s was called %d times, want %d", method, got, want)
	}
}

func TestDoubleClickOnSendDoesNotStopTheTurn(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	tab.press("Hello")
	tab.doubleClick("#send", func() { tab.await(`!$("#stop").hidden`) })
	s.wantCalls(contract.AgentAbort, 0)
	tab.want(`document.activeElement.id === "message"`)
}

func TestDoubleClickActsOnce(t *testing.T) {
	t.Parallel()
	for do, method := range map[string]fmt.Stringer{"fork": contract.SessionFork, "regenerate": contract.AgentResend} {
		t.Run(do, func(t *testing.T) {
			s := newSite(t)
			s.create("a", "A prompt", "A reply")
			tab := s.browse("/task/a")
			release := s.host.Hold(method)
			tab.doubleClick(".ends [data-do="+do+"]", release)
			s.wantCalls(method, 1)
		})
	}
}

func TestDoubleClickRemovesOneQueuedPrompt(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	tab.press("Running\rFirst\rSecond\r")
	tab.see(".queue", "Second")
	tab.doubleClick("[data-do=unqueue]", tab.settle)
	s.wantCalls(contract.QueueRemove, 1)
}

func TestHeldKeyActsOnce(t *testing.T) {
	s := newSite(t)
	s.create("a")
	tab := s.browse("/task/a")
	tab.press("Running\rA draft")
	tab.await(`!$("#stop").hidden`)
	for key, code := range map[string]int64{"Enter": 13, "Escape": 27} {
		tab.do(webtest.Command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, WindowsVirtualKeyCode: code, AutoRepeat: new(true)}))
	}
	tab.settle()
	tab.seeDraft("A draft")
	s.wantCalls(contract.AgentAbort, 0)
}

func TestFocusStaysWithARowThatMoves(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"a", "b", "c"} {
		s.create(id, "A prompt")
	}
	tab := s.browse("/")
	tab.await(`$$("#groups li").length === 3`)
	tab.run(`window.last = $$("#groups li a").at(-1).pathname; $$("#groups li button").at(-1).focus()`)
	for _, place := range []int{0, -1} { // pinned, and then unpinned
		tab.press("\r")
		tab.await(`$("#dialog").open && $("#dialog").contains(document.activeElement)`)
		tab.run(`$$("#dialog button").find((b) => /^(Unpin|Pin)/.test(b.innerText.trim())).focus()`)
		tab.press("\r")
		tab.await(`!$("#dialog").open && Boolean($("#groups li [aria-label=Pinned]")) === (args[0] === 0)`, place)
		tab.settle()
		tab.want(`document.activeElement.closest("li").querySelector("a").pathname === last`)
	}
}

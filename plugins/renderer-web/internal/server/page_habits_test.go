package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-web/webtest"
)

// numbered returns the texts "Message 0." and so on.
func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("Message %d.", i))
	}
	return texts
}

const atEnd = `((s) => s.scrollTop > 0 && s.scrollHeight - s.scrollTop - s.clientHeight < 2)($("#scroller"))`

func TestEachTaskHasAnAddress(t *testing.T) {
	s := newSite(t)
	s.create("a", "Prompt A")
	s.create("b", "Prompt B")
	tab := s.browse("/")
	at := func(path, text, draft string) {
		t.Helper()
		tab.await(`location.pathname === args[0] && $("#column").innerText.includes(args[1]) && $("#message").value === args[2]`, path, text, draft)
	}
	tab.click(`[href="/task/a"]`)
	at("/task/a", "Prompt A", "")
	tab.press("draft")
	tab.click(`[href="/task/b"]`)
	at("/task/b", "Prompt B", "")
	tab.run(`history.back()`)
	at("/task/a", "Prompt A", "draft")
	tab.do(chromedp.Reload())
	at("/task/a", "Prompt A", "draft")
	tab.want(`document.title === "a · Berth"`)
	tab.run(`history.back()`)
	at("/home", "What shall we work on?", "")
	tab.run(`history.go(2)`)
	at("/task/b", "Prompt B", "")

	tab.do(chromedp.Navigate(s.URL + "/task/unknown"))
	tab.await(`location.pathname === "/home" && $("#notices").innerText`)
}

func TestEnterThatConfirmsIMETextDoesNotSend(t *testing.T) {
	s := newSite(t)
	tab := s.browse("/")
	enter := func(keyCode int64) chromedp.Action[chromedp.Void] {
		return webtest.Command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Key: "Enter", Code: "Enter", WindowsVirtualKeyCode: keyCode})
	}
	tab.do(webtest.Command(input.ImeSetComposition, input.ImeSetCompositionParams{Text: "にほん", SelectionStart: 3, SelectionEnd: 3}), enter(13))
	tab.settle() // updates arrive in the middle of the composition
	// Safari ends the composition first, and marks its Enter only by the key code.
	tab.do(webtest.Command(input.InsertText, input.InsertTextParams{Text: "日本"}), enter(229))
	tab.press(kb.Enter, chromedp.ModifierShift)
	tab.press("x")
	tab.settle()
	s.wantStored()
	tab.press(kb.Enter)
	tab.settle()
	s.wantStored("日本\nx")
}

func TestTranscriptFollowsOnlyAtTheEnd(t *testing.T) {
	s := newSite(t)
	s.create("a", numbered(41)...)
	tab := s.browse("/task/a")
	stream := func(word string) {
		s.host.Stream("a", strings.Repeat(word+"\n\n", 20))
		tab.see("#messages", word)
		tab.frame()
	}
	stream("first")
	tab.want(atEnd)
	tab.run(`window.place = $("#scroller").scrollTop -= 500`)
	stream("second")
	tab.want(`Math.abs($("#scroller").scrollTop - place) < 1`)
	tab.click("#to-end")
	stream("third")
	tab.want(atEnd)
}

func TestOlderPagesKeepThePlace(t *testing.T) {
	s := newSite(t)
	s.create("a", numbered(120)...)
	tab := s.browse("/task/a")
	tab.see("#messages", "Message 119.")
	for _, oldest := range []string{"Message 20.", "Message 0."} {
		release := s.host.Hold(contract.SessionGet)
		tab.run(`$("#scroller").scrollTop = 0; window.read = $(".message"); window.place = read.getBoundingClientRect().top`)
		release()
		tab.see("#messages", oldest)
		tab.want(`Math.abs(read.getBoundingClientRect().top - place) < 1`)
	}
}

func TestSelectionOutlastsAStream(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	s.host.Stream("a", "Select these words")
	tab := s.browse("/task/a")
	tab.see("#messages", "Select these words")
	tab.run(`const text = $(".live p").firstChild; getSelection().setBaseAndExtent(text, 7, text, 12)`)
	for _, piece := range [][2]string{{" and **more**", "more"}, {".\n\nAnother block.\n\n", "Another"}, {"```go\nfunc f() {}\n```\n", "func f"}} {
		s.host.Stream("a", piece[0])
		tab.see("#messages", piece[1])
		tab.want(`String(getSelection()) === "these"`)
	}
	s.host.Finish("a")
	tab.await(`!$(".live") && $(".ends")`)
	tab.want(`String(getSelection()) === "these"`)
}

func TestSearchJumpsToADeepMessage(t *testing.T) {
	s := newSite(t)
	s.create("a", numbered(300)...)
	tab := s.browse("/")
	tab.press("F", chromedp.ModifierCtrl, chromedp.ModifierShift)
	tab.press("sage 57.")
	tab.await(`$$(".hit").length === 1 && $(".hit").innerText.includes("Message 57.")`)
	tab.press(kb.Enter)
	tab.await(`((box) => box.top > 0 && box.bottom < innerHeight)($(".focus").getBoundingClientRect()) && $(".focus").innerText.includes("Message 57.")`)
	tab.click("#to-end")
	tab.see("#messages", "Message 299.")
	tab.await(atEnd)
}

func TestKeyboardAlone(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	tab := s.browse("/")
	tab.see("#groups", "a")
	tab.press(kb.ArrowDown, chromedp.ModifierAlt)
	tab.see("#messages", "A prompt")
	tab.press("k", chromedp.ModifierCtrl)
	tab.await(`document.activeElement.id === "query"`)
	tab.press("rena\r")
	tab.await(`document.activeElement.dataset.field === "text"`)
	tab.press("Renamed\r")
	tab.see("#heading", "Renamed")

	s.host.SetActivity("a", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", ToolName: contract.ToolBash, Command: "make"}}})
	tab.see("#requests", "make")
	tab.press("Typing on\r")
	tab.see(".queue", "Typing on")
	if n := s.host.Count(contract.PermissionsResolve); n > 0 {
		t.Fatal("an Enter in the composer answered the request")
	}
	tab.press(".", chromedp.ModifierCtrl)
	tab.press("\t\t\r")
	s.eventually(func() bool { return s.host.Count(contract.PermissionsResolve) == 1 })
	tab.press(kb.Escape)
	tab.await(`!$("#stop").checkVisibility()`)
}

func TestEveryControlHasAName(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt", "```go\nvar x int\n```")
	tab := s.browse("/task/a")
	tab.see("#messages", "var x")
	tab.want(`$("#new-task").ariaLabel === "New task" && $("#message").ariaLabel === "Message"`)
	for _, name := range []string{"palette", "model", "mode", "task", "rename", "delete", "inbox", "settings", "providers", "open", "help"} {
		tab.run(`const {intend} = await import("/scripts.js"); intend({do: "dialog", value: args[0], id: "a"})`, name)
		tab.await(`$("#dialog").open`)
		tab.want(`$$("button, a, input:not([hidden]), textarea").every((c) => c.ariaLabel || c.textContent.trim() || c.labels?.length)`)
		tab.press(kb.Escape)
		tab.await(`!$("#dialog").open && !$("#dialog form") && document.activeElement === $("#message")`)
	}
}

func TestPhoneWidth(t *testing.T) {
	s := newSite(t)
	s.create(strings.Repeat("long", 40), strings.Repeat("x", 500), "```\n"+strings.Repeat("y", 500)+"\n```")
	tab := s.browse("/")
	tab.do(chromedp.EmulateViewport(320, 640))
	tab.await(`!$("#sidebar").checkVisibility()`)
	tab.frame() // the page hears of its new width
	tab.click(`#bar [data-page=sidebar]`)
	tab.click("#groups li a")
	tab.see("#messages", "yyy")
	tab.want(`!$("#sidebar").checkVisibility() && $$("#bar button, .bubble, .code, #composer button").every((e) => e.getBoundingClientRect().right <= innerWidth)`)
}

func TestTaskOutOfSightNotifies(t *testing.T) {
	s := newSite(t)
	s.create("Build", "A prompt")
	tab := s.browse("/")
	tab.press("/alerts\r")
	tab.see("#notices", "Alerts are on")
	tab.settle()
	s.host.Stream("Build", "Done")
	s.host.Finish("Build")
	tab.await(`notification.title === "Build" && notification.body === "Finished" && document.title.startsWith("(1) ") && $("#groups .unread")`)
	tab.click(`[data-value=inbox]`)
	tab.see("#dialog", "Finished")
	tab.press(kb.Escape)
	tab.run(`notification.onclick()`)
	tab.await(`document.title === "Build · Berth" && !$("#groups .unread")`)
}

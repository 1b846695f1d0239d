package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/pkg/contract"
)

func TestAFileCompletesAtTheCaret(t *testing.T) {
	s := newSite(t)
	s.host.AddFiles("main.go", strings.Repeat("folder/", 30)+"util.go")
	tab := s.browse("/home?project=/project")
	tab.press("see  né" + strings.Repeat(kb.ArrowLeft, 3) + "@m")
	tab.see("#completions", "main.go")
	tab.press(kb.ArrowLeft)
	tab.await(`!$("#completions").checkVisibility()`)
	tab.press(kb.ArrowRight + "a")
	tab.see("#completions", "main.go")
	tab.press(kb.Enter)
	tab.seeDraft("see @main.go né")
	tab.press("x")
	tab.seeDraft("see @main.go xné")

	tab.press(" @ut")
	tab.see("#completions", "util.go")
	tab.want(`$("#completions bdi").getBoundingClientRect().right < innerWidth`)

	// A completion holds the whole text, so one from before a break would undo the typing since.
	s.wire.cut()
	tab.see("#connection", "Disconnected")
	tab.want(`!$("#completions").checkVisibility()`)
}

func TestTypingOnAfterEnterWhileTheCompletionsAreBehind(t *testing.T) {
	s := newSite(t)
	s.host.AddFiles("main.go")
	tab := s.browse("/home?project=/project")
	tab.press("Fix please" + strings.Repeat(kb.ArrowLeft, len(" please")) + " @m")
	tab.see("#completions", "main.go")
	tab.settle()
	catchUp := s.shut(&s.wire.toPage)
	tab.press("a\rnow, ")
	catchUp()
	tab.seeDraft("Fix @main.go now, please")

	tab.press(kb.End + " @m")
	tab.see("#completions", "main.go")
	tab.settle()
	catchUp = s.shut(&s.wire.toPage)
	tab.press("e too\rNext")
	catchUp()
	tab.see("#messages", "Fix @main.go now, please @me too")
	tab.settle()
	tab.seeDraft("Next")
}

func TestKeysBeforeTheScriptsHaveLoaded(t *testing.T) {
	s := newSite(t)
	s.create("a", "A")
	s.create("b", "B")
	tab := s.browse("/task/a")
	typeEarly := func(path, keys string) {
		t.Helper()
		open := s.shut(&s.scripts)
		tab.run(`window.old = true; location.href = args[0]`, path)
		tab.await(`!window.old && document.activeElement.id === "message"`)
		tab.press(keys)
		open()
		tab.await(`"ready" in document.body.dataset`)
		tab.settle()
	}
	tab.press("for a")
	tab.settle()
	typeEarly("/task/b", "one\rtwo\rthree")
	tab.seeDraft("three")
	s.wantStored("B|one|two", "A")
	tab.click(`[href="/task/a"]`)
	tab.seeDraft("for a")

	tab.run(`(await import("/scripts.js")).intend({do: "enter-sends", value: "false"})`)
	tab.settle()
	typeEarly("/task/a", "\rand more")
	tab.seeDraft("for a\nand more")
	s.wantStored("B|one|two", "A")
}

func TestAPhoneHasRoomForEverything(t *testing.T) {
	s := newSite(t)
	s.create("a", numbered(6)...)
	tab := s.browse("/task/a")
	tab.do(chromedp.EmulateViewport(320, 568, chromedp.EmulateTouch, chromedp.EmulateMobile))
	s.host.SetActivity("a", contract.Activity{Queue: []contract.Message{{ID: "q", Content: "A prompt that waits for its turn"}}})
	tab.await(`$(".queue span").offsetWidth > 150 && $("h1").offsetWidth === $("h1").scrollWidth`)
	tab.run(`const clipboardData = new DataTransfer();
		for (let i = 0; i < 40; i++) clipboardData.items.add(new File(["text " + i], "notes-" + i + ".txt"));
		$("#message").dispatchEvent(new ClipboardEvent("paste", {clipboardData}))`)
	tab.await(`$$(".attached a").length === 40`)
	tab.see("#attachments", "40 files")
	s.host.SetActivity("a", contract.Activity{Approvals: []contract.PermissionRequest{{
		RequestID: "r", ToolName: contract.ToolBash, Command: strings.Repeat("make all\n", 30), Rule: "make all", Patterns: []string{"make *"},
	}}})
	tab.see("#requests", "make all")
	tab.want(`$("#send").getBoundingClientRect().bottom <= innerHeight && $("#scroller").clientHeight >= 120`)
	tab.click(`[data-value=deny]`)

	tab.click(`#bar [data-page=sidebar]`)
	tab.want(`$("#groups li button").checkVisibility({opacityProperty: true})`)
	tab.run(`(await import("/scripts.js")).intend({do: "open-project", value: args[0]})`, t.TempDir())
	tab.await(`location.pathname === "/home" && !$("#sidebar").checkVisibility()`)
}

func TestALongTranscriptHasFewTabStops(t *testing.T) {
	s := newSite(t)
	s.create("a", numbered(39)...)
	for i, text := range []string{"", "Message 39."} { // a reply that only calls tools draws nothing
		m := contract.Message{ID: fmt.Sprint("reply", i), Role: contract.RoleAssistant, Content: text}
		_, err := contract.SessionAppendMessage.Call(s.Context(), s.host, contract.AppendParams{SessionID: "a", Message: m})
		s.must(err)
	}
	tab := s.browse("/task/a")
	tab.see("#messages", "Message 39.")
	const in = `document.activeElement.closest(".message").innerText.includes(args[0])`
	tab.press(kb.Tab, chromedp.ModifierShift)
	tab.want(in, "Message 39.")
	tab.press(kb.ArrowUp + kb.ArrowUp + kb.Tab)
	tab.want(in+` && document.activeElement.ariaLabel === "Copy"`, "Message 37.")
	tab.press(strings.Repeat(kb.Tab, 3))
	tab.want(`document.activeElement.closest("#dock")`)

	// The same tab shows that nothing seems to run once Berth has quit.
	s.host.Stream("a", "Half")
	tab.see("#activity", "Working…")
	tab.press("k", chromedp.ModifierCtrl)
	tab.see("#dialog", "Commands")
	s.process.Load().Close()
	tab.see("#connection", "Berth has quit")
	tab.want(`getComputedStyle($("#dialog"), "::before").content.includes("Berth has quit")`)
	tab.want(`!$$(".working, .status.running, #stop").some((e) => e.checkVisibility()) && !$("#message").placeholder.includes("steer")`)
}

func TestProjectsOutOfSightComeWhenTheyAreNear(t *testing.T) {
	s := newSite(t)
	for i := range 100 {
		_, err := contract.SessionCreate.Call(s.Context(), s.host, contract.CreateParams{Title: "A task", ProjectPath: fmt.Sprint("/project-", i/20)})
		s.must(err)
	}
	for i := range 5 {
		_, err := contract.WorkspaceSet.Call(s.Context(), s.host, contract.ByPath{Path: fmt.Sprint("/project-", i)})
		s.must(err)
	}
	tab := s.browse("/home?project=/project-4")
	tab.await(`$("#all-groups") && $$("#groups li").length === 40`)
	tab.run(`$("#all-groups").scrollIntoView()`)
	tab.await(`!$("#all-groups") && $$("#groups li").length === 100`)
}

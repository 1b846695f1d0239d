//go:build interop

package interop

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/plugins/renderer-web/webtest"
)

const axeCore = "axe-core@4.14.1"

// violations runs axe's default rules, and lists each element that breaks one.
const violations = `(await axe.run({resultTypes: ["violations"], preload: false})).violations.flatMap((rule) =>
	rule.nodes.map((node) => rule.id + " at " + node.target + ": " + node.failureSummary))`

// An audit goes through the page in Chromium. Its methods fail the test.
type audit struct {
	*testing.T
	ctx context.Context
	tab *webtest.Tab
	axe string
}

// check waits for an element, and runs axe on the screen that has it, light and dark.
func (a audit) check(screen, selector string) {
	a.Helper()
	a.await(`$(args[0]).checkVisibility() && !$("[aria-busy]")`, selector)
	if loaded, _ := webtest.Eval[bool](a.ctx, a.tab, `"axe" in window`); !loaded {
		_, err := webtest.Run(a.ctx, a.tab, chromedp.Evaluate[bool](a.axe+";true"))
		must(a.T, err)
	}
	for _, scheme := range []string{"light", "dark"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		a.do(webtest.Command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
		found, err := webtest.Eval[[]string](a.ctx, a.tab, violations)
		must(a.T, err)
		for _, violation := range found {
			a.Errorf("%s, %s: %s", screen, scheme, violation)
		}
	}
}

func (a audit) await(expression string, args ...any) {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.ctx, 30*time.Second)
	defer cancel()
	must(a.T, a.tab.Await(ctx, expression, args...))
}

func (a audit) do(step chromedp.Action[chromedp.Void]) {
	a.Helper()
	must(a.T, a.tab.Do(a.ctx, step))
}

func (a audit) click(selector string) {
	a.Helper()
	a.await(`press($(args[0]))`, selector)
}

func (a audit) press(keys string) {
	a.Helper()
	must(a.T, a.tab.Press(a.ctx, keys))
}

func (a audit) send(text string) {
	a.Helper()
	must(a.T, a.tab.Type(a.ctx, text))
	a.click("#send")
}

// checkDialog checks the dialog that is opening, and closes it.
func (a audit) checkDialog(name string) {
	a.Helper()
	a.check(name, "#dialog form")
	a.press(kb.Escape)
	a.await(`!$("#dialog form")`)
}

var screens = []struct {
	name, script string
	visit        func(audit, site)
}{
	{"FirstRun", "", func(a audit, s site) {
		a.check("the welcome", ".welcome .primary")
		a.click(".welcome .primary")
		a.check("the providers", "#dialog .item")
		a.click(`[data-id="add:OpenAI-compatible"]`)
		a.check("a provider's form", "[data-field=baseUrl]")
		a.click("#submit")
		a.check("a form with an error", "#dialog [role=alert]")
		a.do(chromedp.Navigate("http://localhost" + s.address[len("http://127.0.0.1"):len(s.address)-1]))
		a.check("the refusal", ".locked")
	}},
	{"MainJob", mainJob, func(a audit, s site) {
		a.check("the home", ".hints")
		a.press("/")
		a.check("the completions", "#completions div")
		a.press(kb.Backspace)
		must(a.T, a.tab.PasteFile(a.ctx, filepath.Join(s.project, "sum.go")))
		a.check("an attachment", ".attached a")
		a.send("Fix the sum")
		a.check("an edit's approval", "#requests ins")
		a.click("#requests .primary")
		a.check("a command's approval", "#requests .command")
		a.click("#requests .primary")
		a.await(`$(".live table")`)
		must(a.T, a.tab.Type(a.ctx, "And then"))
		a.click("#queue")
		a.check("a running turn with a queue", ".queue")
		a.click("[data-do=unqueue]")
		a.await(`!$(".queue")`)
		s.model.Release("")
		a.await(`$(".ends") && !$(".working") && $$("details").every((fold) => fold.open = true)`)
		a.check("a finished turn", ".ends")
		for _, command := range []string{"changes", "rewind", "usage", "context", "rename", "delete"} {
			a.send("/" + command)
			a.checkDialog("/" + command)
		}
		must(a.T, a.tab.Fill(a.ctx, "#filter", "sum"))
		a.check("a search", ".hit")
		a.click(".hit")
		a.check("a hit", ".focus")
		a.do(chromedp.EmulateViewport(320, 568, chromedp.EmulateTouch, chromedp.EmulateMobile))
		a.check("a phone", "#bar [data-page=sidebar]")
		a.click("#bar [data-page=sidebar]")
		a.check("a phone's drawer", "#scrim")
		a.click("[data-do=dialog][data-value=palette]")
		a.await(`$("#dialog form")`)
		s.quit()
		a.check("a dialog at the end", ".offline #dialog form")
		a.press(kb.Escape)
		a.check("the end", "#connection")
	}},
	{"Dialogs", "text Hello.", func(a audit, _ site) {
		a.send("Hello")
		a.await(`$(".ends")`)
		for _, name := range []string{"palette", "model", "mode", "thinking", "permissions", "task", "project", "edit", "inbox", "settings", "open"} {
			a.click("[data-do=dialog][data-value=" + name + "]")
			a.checkDialog(name)
		}
		for _, command := range []string{"help", "settings", "mcp", "jobs", "agent"} {
			a.send("/" + command)
			a.checkDialog("/" + command)
		}
	}},
	{"Requests", requests, func(a audit, _ site) {
		a.send("/mode plan")
		a.send("Plan it")
		a.check("a question", "#requests [data-value=answer]")
		a.click("#requests [data-value=answer]")
		a.checkDialog("a question's form")
		a.click("#requests [data-value=deny]")
		a.check("a plan", ".plan")
		a.click(".plan .primary")
		a.check("a failed turn", "[data-do=retry]")
		a.send("/archive")
		a.check("a note with a way back", "#notices [data-do=run]")
	}},
	{"PhoneWork", phoneWork, func(a audit, _ site) {
		a.do(chromedp.EmulateViewport(320, 568, chromedp.EmulateTouch, chromedp.EmulateMobile))
		a.send("Work")
		a.check("an approval on a phone", ".more-answers")
		a.click(".more-answers")
		a.check("its other answers", "[data-do=dialog][data-value=deny]")
		a.click("[data-do=dialog][data-value=deny]")
		a.checkDialog("the reason for a denial")
		a.click("#requests .primary")
		a.await(`$(".ends")`)
		a.click(".unfold")
		a.await(`$(".brief") && $$("details").every((fold) => fold.open = true)`)
		a.check("a to-do list, a subagent, a job, and a wide formula and table", ".jobs")
		a.click(".jobs button")
		a.checkDialog("a running job")
	}},
}

const phoneWork = `
call TodoWrite {"todos":[{"content":"Look","status":"completed"},{"content":"Run","status":"in_progress"},{"content":"Report"}]}

call Task {"description":"Look around","prompt":"What is here?"}

text One **file**.

call Bash {"command":"touch started && sleep 600","run_in_background":true}

text "$$a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p$$\n\nconfiguration|declarations|instructions|permissions\n-|-|-|-\n1|2|3|4"
`

const requests = `
call AskUser {"question":"Which colour?","choices":["Red","Blue"]}

call SubmitPlan {"title":"A greeting","markdown":"1. Write it.","question":"Go ahead?"}

status 400 The model is not there.
`

func TestAxeFindsNothing(t *testing.T) {
	// The package has no program, so the script is found from where one would be.
	axe, err := os.ReadFile(filepath.Join(npm(t, axeCore, ""), "..", "axe-core", "axe.min.js"))
	must(t, err)
	buildSite(t)
	for _, screen := range screens {
		t.Run(screen.name, func(t *testing.T) {
			if !offline(t) {
				return
			}
			defer webtest.Stop()
			s := startSite(t, screen.script)
			tab, err := webtest.Open(t.Context(), s.address)
			must(t, err)
			defer tab.Close()
			screen.visit(audit{t, t.Context(), tab, string(axe)}, s)
		})
	}
}

//go:build interop

package interop

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/plugins/renderer-web/webtest"
)

const axeCore = "axe-core@4.14.1"

// picturesVariable names a folder that gets a picture of each screen.
const picturesVariable = "BERTH_INTEROP_PICTURES"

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
		if folder := os.Getenv(picturesVariable); folder != "" {
			picture, err := webtest.Run(a.ctx, a.tab, chromedp.CaptureScreenshot())
			must(a.T, err)
			name := strings.ReplaceAll(filepath.Base(a.Name())+", "+screen+", "+scheme+".png", "/", "")
			must(a.T, os.WriteFile(filepath.Join(folder, name), picture, 0o600))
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

// see waits until an element has a text.
func (a audit) see(selector, text string) {
	a.Helper()
	a.await(`$(args[0]).textContent.includes(args[1])`, selector, text)
}

// checkTitled checks the dialog that has a text in its title, and leaves it open.
func (a audit) checkTitled(title string) {
	a.Helper()
	a.see("#dialog-title", title)
	a.check(title, "#dialog form")
}

// choose presses the open dialog's first item or button whose label has a text.
func (a audit) choose(label string) {
	a.Helper()
	a.await(`!$("[aria-busy]") && press($$("#dialog button").find((button) => (button.ariaLabel ?? button.textContent).includes(args[0])))`, label)
}

// back closes the top dialog, and waits until it has gone.
func (a audit) back() {
	a.Helper()
	top, err := webtest.Eval[string](a.ctx, a.tab, `$("#dialog form").id`)
	must(a.T, err)
	a.press(kb.Escape)
	a.await(`!document.getElementById(args[0])`, top)
}

// idle waits for the end of the turn whose reply has a text.
func (a audit) idle(text string) {
	a.Helper()
	a.await(`$$(".ends").at(-1).textContent.includes(args[0]) && !$(".working")`, text)
}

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
			s := startSite(t, screen.script, screen.prepare)
			tab, err := webtest.Open(t.Context(), s.address)
			must(t, err)
			defer tab.Close()
			screen.visit(audit{t, t.Context(), tab, string(axe)}, s)
		})
	}
}

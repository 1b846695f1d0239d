//go:build interop

package interop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// These are WebDriver's codes for keys.
const (
	keyEnter   = "\uE007"
	keyControl = "\uE009"
	keyLeft    = "\uE012"
)

func TestMainJobInFirefox(t *testing.T) {
	buildSite(t)
	if !offline(t) {
		return
	}
	s, f := startSite(t, mainJob, nil), startFirefox(t)
	f.call("script.addPreloadScript", `{"functionDeclaration": %q}`, `() => {
		window.faults = [];
		for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
			addEventListener(type, (event) => faults.push(type + ": " + (event.message ?? event.reason ?? event.blockedURI)));
		}
	}`)
	f.open(s.address)
	f.see("#intro", "What shall we work on?")
	f.press("Fix please" + strings.Repeat(keyLeft, len(" please")) + " @su")
	f.see("#completions", "sum.go")
	f.press(keyEnter + "now, ")
	f.await(`$("#message").value === "Fix @sum.go now, please"`)
	f.press(keyEnter)

	f.see("#requests ins", "return a + b")
	f.click("#requests .primary")
	f.see("#requests", "touch checked")
	f.click("#requests .primary")
	f.see(".live table", "2, 3")
	f.press("A draft")
	f.await(`location.pathname.startsWith("/task/") && faults.length === 0`)
	f.call("browsingContext.reload", `{"context": %q, "wait": "complete"}`, f.tab)
	f.await(`$("#stop").checkVisibility() && $("#message").value === "A draft"`)
	s.model.Release("")
	f.see(".ends", "The test passes now.")
	f.await(`$("#scroller").scrollHeight - $("#scroller").scrollTop - $("#scroller").clientHeight < 2`)
	fixed, _ := os.ReadFile(filepath.Join(s.project, "sum.go"))
	if _, err := os.Stat(filepath.Join(s.project, "checked")); err != nil || !strings.Contains(string(fixed), "a + b") {
		t.Errorf("the job is not done (%v):\n%s", err, fixed)
	}

	f.press("k", keyControl)
	f.await(`document.activeElement.id === "query"`)
	f.press("changes" + keyEnter)
	f.see("#dialog .changes ins", "return a + b")
	f.click("#dialog [data-page=close]")
	f.click("#new-task")
	f.await(`!$(".message") && $("#message").value === "" && document.activeElement === $("#message")`)
	f.await(`faults.length === 0`)
	s.quit()
	f.see("#connection", "Berth has quit")
}

// A firefox is one tab of Firefox, driven over WebDriver BiDi. Its methods fail the test.
type firefox struct {
	*testing.T
	conn  *websocket.Conn
	tab   string
	calls int
}

func startFirefox(t *testing.T) *firefox {
	esr, _ := exec.LookPath("firefox-esr") // Debian's name for it
	cmd := exec.Command(cmp.Or(esr, "firefox"), "--headless", "--no-remote", "--profile", t.TempDir(), "--remote-debugging-port", "0")
	address, _ := startListener(t, cmd, regexp.MustCompile(`ws://\S+`))
	conn, _, err := websocket.Dial(t.Context(), address+"/session", nil)
	must(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	f := &firefox{T: t, conn: conn}
	f.call("session.new", `{"capabilities": {}}`)
	f.tab = f.call("browsingContext.create", `{"type": "tab"}`).Context
	return f
}

// A bidiResult has the fields that are read from any command's result.
type bidiResult struct {
	Context string
	Result  struct{ Value any }
}

// call sends a command whose params are JSON, formatted with args.
func (f *firefox) call(method, params string, args ...any) bidiResult {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 2*time.Minute)
	defer cancel()
	f.calls++
	command := fmt.Sprintf(`{"id": %d, "method": %q, "params": %s}`, f.calls, method, fmt.Sprintf(params, args...))
	must(f.T, wsjson.Write(ctx, f.conn, json.RawMessage(command)))
	var reply struct {
		Error, Message string
		Result         bidiResult
	}
	// With no subscription to events, the next message is the reply.
	if must(f.T, wsjson.Read(ctx, f.conn, &reply)); reply.Error != "" {
		f.Fatalf("%s: %s: %s", method, reply.Error, reply.Message)
	}
	return reply.Result
}

func (f *firefox) open(address string) {
	f.Helper()
	f.call("browsingContext.navigate", `{"context": %q, "url": %q, "wait": "complete"}`, f.tab, address)
}

// evaluate returns the value of an expression that may use $, or nil if it throws.
func (f *firefox) evaluate(expression string) any {
	f.Helper()
	script := "(($) => " + expression + ")((selector) => document.querySelector(selector))"
	return f.call("script.evaluate", `{"target": {"context": %q}, "expression": %q, "awaitPromise": false}`, f.tab, script).Result.Value
}

func (f *firefox) await(expression string) {
	f.Helper()
	tick, deadline := time.Tick(50*time.Millisecond), time.After(time.Minute)
	for f.evaluate("Boolean("+expression+")") != true {
		select {
		case <-tick:
		case <-deadline:
			f.Fatalf("waited for %s; the page shows:\n%s", expression, f.evaluate(`[document.body.innerText, $("#message").value, ...faults].join("\n")`))
		}
	}
}

func (f *firefox) see(selector, text string) {
	f.Helper()
	f.await(fmt.Sprintf(`$(%q).checkVisibility() && $(%[1]q).innerText.includes(%q)`, selector, text))
}

// click moves the pointer to the middle of an element, and presses it.
func (f *firefox) click(selector string) {
	f.Helper()
	f.await(fmt.Sprintf(`$(%q).checkVisibility()`, selector))
	place := f.evaluate(fmt.Sprintf(`((box) => '"x": ' + (box.x + box.width / 2) + ', "y": ' + (box.y + box.height / 2))($(%q).getBoundingClientRect())`, selector))
	f.perform("pointer", fmt.Sprintf(`{"type": "pointerMove", %s}`, place), `{"type": "pointerDown", "button": 0}`, `{"type": "pointerUp", "button": 0}`)
}

// press presses each key in turn, with others held down.
func (f *firefox) press(keys string, held ...string) {
	f.Helper()
	var actions []string
	act := func(kind, key string) { actions = append(actions, fmt.Sprintf(`{"type": %q, "value": %q}`, kind, key)) }
	for _, key := range held {
		act("keyDown", key)
	}
	for _, key := range keys {
		act("keyDown", string(key))
		act("keyUp", string(key))
	}
	f.perform("key", actions...)
}

// perform carries out the actions of one device, and lets go of all that it holds.
func (f *firefox) perform(device string, actions ...string) {
	f.Helper()
	f.call("input.performActions", `{"context": %q, "actions": [{"type": %q, "id": %[2]q, "actions": [%s]}]}`, f.tab, device, strings.Join(actions, ","))
	f.call("input.releaseActions", `{"context": %q}`, f.tab)
}

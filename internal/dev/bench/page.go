//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/berth/berth/plugins/renderer-web/webtest"
	"github.com/berth/berth/testscripts/modeltest"
)

// floodRate is the chunks a second of the reply that is typed during.
const floodRate = 1000

// stopwatch runs before the page's own scripts. Times are taken inside the page, so they
// leave out the cost of driving the browser. Each ends when a frame has been drawn.
const stopwatch = `
const drawn = () => new Promise((resolve) => requestAnimationFrame(() => {
	const channel = new MessageChannel();
	channel.port1.onmessage = () => resolve(performance.now());
	channel.port2.postMessage(0);
}));
window.shown = (ok) => new Promise((resolve) => {
	const observer = new MutationObserver(() => {
		if (!ok()) return;
		observer.disconnect();
		resolve(drawn());
	});
	observer.observe(document, {subtree: true, childList: true});
});
window.usable = shown(() => document.querySelector("#groups li a"));
addEventListener("keydown", (event) => window.key = drawn().then((at) => at - event.timeStamp), true);
window.received = 0;
window.WebSocket = class extends WebSocket {
	constructor(url) {
		super(url);
		this.addEventListener("message", ({data}) => received += new Blob([data]).size);
	}
};`

// weight is all that the page has been sent, before any compression.
const weight = `performance.getEntries().reduce((sum, entry) => sum + (entry.decodedBodySize ?? 0), received) / 1000`

// openTask clicks a link like that of a task's row, wherever the row is by now.
const openTask = `(async () => {
	const row = document.body.appendChild(Object.assign(document.createElement("a"), {href: "/task/" + args[0], hidden: true}));
	const began = performance.now();
	row.click();
	return await shown(() => $("#messages").textContent.includes(args[1])) - began;
})()`

// pages starts berth for each sample, so that the renderer has not seen the long task before.
func (t *trial) pages(ctx context.Context) error {
	defer webtest.Stop()
	for range t.few() {
		err := t.withPage(ctx, func(ctx context.Context, tab *webtest.Tab) error {
			return errors.Join(
				t.evaluate(ctx, tab, rowPageUsable, "usable"),
				tab.Do(ctx, t.calm()),
				t.evaluate(ctx, tab, rowPageWeight, weight),
				t.evaluate(ctx, tab, rowPageOpenLong, openTask, sessionID(t.size), fmt.Sprint(endMark, t.size)))
		})
		if err != nil {
			return err
		}
	}
	return t.withPage(ctx, t.typeDuringFlood)
}

func (t *trial) typeDuringFlood(ctx context.Context, tab *webtest.Tab) error {
	const flooding = `document.body.matches(".running") && $("#messages").textContent.includes("word100")`
	if err := errors.Join(tab.NewTask(ctx), tab.Type(ctx, "flood"), tab.Send(ctx), tab.Await(ctx, flooding)); err != nil {
		return err
	}
	keys := t.samples / 2
	for range keys {
		// Keys come at a person's pace, and out of step with the frames.
		err := errors.Join(tab.Do(ctx, chromedp.Sleep(60*time.Millisecond+rand.N(80*time.Millisecond))), tab.Press(ctx, "x"))
		if err := errors.Join(err, t.evaluate(ctx, tab, rowPageKey, "key")); err != nil {
			return err
		}
	}
	if err := tab.Await(ctx, flooding+` && $("#message").value === args[0]`, strings.Repeat("x", keys)); err != nil {
		return err
	}
	return errors.Join(tab.Click(ctx, "#stop"), tab.Await(ctx, `!document.body.matches(".running")`))
}

// calm waits for the browser to finish its own work, such as drawing a new window.
func (t *trial) calm() chromedp.Action[chromedp.Void] { return chromedp.Sleep(t.idle / 5) }

// evaluate records the value of a JavaScript expression.
func (t *trial) evaluate(ctx context.Context, tab *webtest.Tab, row, expression string, args ...any) error {
	value, err := webtest.Eval[float64](ctx, tab, expression, args...)
	if err != nil {
		return fmt.Errorf("%s: %w", row, err)
	}
	t.record(row, value)
	return nil
}

// withPage opens project 0 in the web renderer, calls use on a new tab, and quits.
func (t *trial) withPage(ctx context.Context, use func(context.Context, *webtest.Tab) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	cmd := t.command(ctx, "--renderer", t.web, "-o", "open=false", "--model", "openai/"+modeltest.Model, t.store.project(0))
	printed, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	cmd.Stdout = cmd.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have gone
		_ = cmd.Wait()                          // a signal is not a success
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimSpace(line), "Berth is at ")
	if !ok {
		return fmt.Errorf("berth printed %q, and no address", line)
	}
	tab, err := webtest.Open(ctx, address, t.calm(), webtest.Command(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: stopwatch}))
	if err != nil {
		return err
	}
	defer tab.Close()
	return use(ctx, tab)
}

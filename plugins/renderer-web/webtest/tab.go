package webtest

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A Tab is one page of the workbench. It is a driver for Berth's scenarios.
type Tab struct {
	ctx   context.Context
	close func()
	asked atomic.Int32
}

// Open opens an address of the workbench in a new tab, and returns once it shows a frame.
// Any steps are taken first, on the blank tab.
func Open(ctx context.Context, address string, steps ...chromedp.Action[chromedp.Void]) (*Tab, error) {
	shared, err := start()
	if err != nil {
		return nil, err
	}
	t := &Tab{}
	t.ctx, t.close = chromedp.NewContext(shared, chromedp.WithNewWindow(true))
	// Tabs run side by side, and each must think that it has the keyboard.
	err = chromedp.Do(t.ctx, Command(emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	if err == nil {
		t.agreeToLeave()
		err = t.Do(ctx, append(steps, chromedp.Navigate(address))...)
	}
	if err == nil {
		err = t.Await(ctx, `"ready" in document.body.dataset`)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// agreeToLeave answers the browser each time that it asks whether to leave the page.
func (t *Tab) agreeToLeave() {
	questions := chromedp.Events(t.ctx, page.JavascriptDialogOpening)
	go func() {
		for _, err := range questions {
			if err == nil {
				t.asked.Add(1)
				_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // the tab has closed
			}
		}
	}()
}

// Asked counts the times that the browser has asked whether to leave the page.
func (t *Tab) Asked() int { return int(t.asked.Load()) }

// Close closes the tab.
func (t *Tab) Close() error {
	t.close()
	return nil
}

// Command returns the step that sends a DevTools command.
func Command[P, R any](command cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, command, params)
		return err
	})
}

// Run runs an action in a tab, for as long as ctx allows.
func Run[T any](ctx context.Context, t *Tab, action chromedp.Action[T]) (T, error) {
	within, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return chromedp.Run(within, action)
}

// Do takes steps in the tab.
func (t *Tab) Do(ctx context.Context, steps ...chromedp.Action[chromedp.Void]) error {
	_, err := Run(ctx, t, chromedp.Steps(steps...))
	return err
}

// helpers are in scope for every expression. press clicks a control, if a pointer could.
const helpers = `
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const press = (control) => {
	if (!control || control.disabled) return false;
	control.scrollIntoView({block: "nearest"});
	control.focus();
	const box = control.getBoundingClientRect();
	if (!control.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
	control.click();
	return true;
};`

// Eval returns the value of a JavaScript expression, which may await. It can use $ and $$
// to find elements, press to click one, and args for the arguments.
func Eval[T any](ctx context.Context, t *Tab, expression string, args ...any) (value T, err error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return value, err
	}
	script := fmt.Sprintf("(async (args) => {%s\nreturn (%s)})(%s)", helpers, expression, encoded)
	return Run(ctx, t, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// Await evaluates an expression until it is truthy. An error, as during a reload, counts as false.
func (t *Tab) Await(ctx context.Context, expression string, args ...any) error {
	tick := time.NewTicker(15 * time.Millisecond)
	defer tick.Stop()
	for {
		ok, err := Eval[bool](ctx, t, "Boolean("+expression+")", args...)
		if ok {
			return nil
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			// The error stands without the screen.
			screen, _ := t.Screen(last)
			return fmt.Errorf("waiting for %s %v: %w (last error: %v); the page shows:\n%.3000s", expression, args, ctx.Err(), err, screen) //nolint:errorlint // err may be nil
		}
	}
}

// Click clicks the first control that a selector finds, once it is there and uncovered.
func (t *Tab) Click(ctx context.Context, selector string) error {
	return t.Await(ctx, `press($(args[0]))`, selector)
}

// Press presses keys, such as "abc" or kb.Enter, wherever the focus is.
func (t *Tab) Press(ctx context.Context, keys string, modifiers ...chromedp.Modifier) error {
	var steps []chromedp.Action[chromedp.Void]
	for _, key := range keys {
		events := kb.Encode(key)
		for _, event := range events {
			chromedp.KeyModifiers(modifiers...)(event)
		}
		// A character that is sent as its own event is typed even if the page takes the key.
		down, up := events[0], events[len(events)-1]
		if len(events) == 3 && down.Modifiers&^int64(chromedp.ModifierShift) == 0 {
			down.Text = events[1].Text
		}
		steps = append(steps, Command(input.DispatchKeyEvent, *down), Command(input.DispatchKeyEvent, *up))
	}
	return t.Do(ctx, steps...)
}

// Fill replaces the text of a field, once it is there.
func (t *Tab) Fill(ctx context.Context, selector, text string) error {
	if err := t.Await(ctx, `($(args[0]).focus(), $(args[0]).select(), document.activeElement === $(args[0]))`, selector); err != nil {
		return err
	}
	return t.Do(ctx, Command(input.InsertText, input.InsertTextParams{Text: text}))
}

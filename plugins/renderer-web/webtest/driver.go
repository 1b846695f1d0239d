package webtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/chromedp/cdproto/input"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts"
)

var _ interface {
	testscripts.Driver
	testscripts.Composer
	testscripts.Sidebar
	testscripts.Stopper
	testscripts.Steerer
	testscripts.Paster
	testscripts.Approver
	testscripts.Chooser
	testscripts.Planner
	testscripts.Confirmer
	testscripts.Searcher
	testscripts.ProviderAdder
	testscripts.Quitter
} = (*Tab)(nil)

// Renderer describes the web renderer to the scenarios.
func Renderer() testscripts.Renderer {
	return testscripts.Renderer{
		Name:    "web",
		Package: "github.com/berth/berth/plugins/renderer-web",
		Options: []string{"open=false"},
		Missing: Missing,
		Open: func(ctx context.Context, term *testscripts.Terminal) (testscripts.Driver, error) {
			screen, err := term.Await(ctx, printedAddress.MatchString)
			if err != nil {
				return nil, err
			}
			tab, err := Open(ctx, printedAddress.FindString(screen))
			if err != nil {
				return nil, err
			}
			return tab, nil
		},
	}
}

var printedAddress = regexp.MustCompile(`http://\S+\?token=\w{26}`)

// NewTask implements [testscripts.Driver].
func (t *Tab) NewTask(ctx context.Context) error { return t.Click(ctx, "#new-task") }

// Type implements [testscripts.Driver].
func (t *Tab) Type(ctx context.Context, text string) error {
	const toEnd = `($("#message").focus(), $("#message").setSelectionRange(1e9, 1e9), document.activeElement === $("#message"))`
	if err := t.Await(ctx, toEnd); err != nil {
		return err
	}
	return t.Do(ctx, Command(input.InsertText, input.InsertTextParams{Text: text}))
}

// Send implements [testscripts.Driver].
func (t *Tab) Send(ctx context.Context) error { return t.Click(ctx, "#send") }

// Steer implements [testscripts.Steerer].
func (t *Tab) Steer(ctx context.Context) error { return t.Send(ctx) }

// Queue implements [testscripts.Steerer].
func (t *Tab) Queue(ctx context.Context) error { return t.Click(ctx, "#queue") }

// ShowsDetails implements [testscripts.Detailer].
func (t *Tab) ShowsDetails() {}

// Quit implements [testscripts.Quitter]. Unlike a signal, it cannot overtake the last keys.
func (t *Tab) Quit(ctx context.Context) error {
	_, err := Eval[int](ctx, t, `(await import("/scripts.js")).intend({do: "run", id: "quit"})`)
	return err
}

// Screen implements [testscripts.Driver]. It has the text that is scrolled out of sight too.
func (t *Tab) Screen(ctx context.Context) (string, error) {
	return Eval[string](ctx, t, `document.body.innerText + "\n" + $("#message").value`)
}

// Draft implements [testscripts.Composer].
func (t *Tab) Draft(ctx context.Context) (string, error) {
	return Eval[string](ctx, t, `$("#message").value`)
}

// Rows implements [testscripts.Sidebar].
func (t *Tab) Rows(ctx context.Context) ([]testscripts.Row, error) {
	return Eval[[]testscripts.Row](ctx, t, `$$("#groups li a").map((a) => ({
		Group: a.closest("section").ariaLabel, Title: a.firstChild.textContent, Selected: a.hasAttribute("aria-current"),
		Running: !!a.querySelector(".running"), Waiting: !!a.querySelector(".waiting"), Unread: !!a.querySelector(".unread"),
	}))`)
}

// Select implements [testscripts.Sidebar].
func (t *Tab) Select(ctx context.Context, index int) error {
	return t.Await(ctx, `press($$("#groups li a")[args[0]])`, index)
}

// NewTaskIn implements [testscripts.Sidebar].
func (t *Tab) NewTaskIn(ctx context.Context, group string) error {
	return t.Await(ctx, `press($$("#groups button").find((b) => b.ariaLabel === args[0]))`, "New task in "+group)
}

// CanStop implements [testscripts.Stopper].
func (t *Tab) CanStop(ctx context.Context) (bool, error) {
	return Eval[bool](ctx, t, `$("#stop").checkVisibility()`)
}

// Stop implements [testscripts.Stopper].
func (t *Tab) Stop(ctx context.Context) error { return t.Click(ctx, "#stop") }

// PasteText implements [testscripts.Paster].
func (t *Tab) PasteText(ctx context.Context, text string) error { return t.Type(ctx, text) }

// PasteFile implements [testscripts.Paster].
func (t *Tab) PasteFile(ctx context.Context, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = Eval[bool](ctx, t, `{
		paste() {
			const clipboardData = new DataTransfer();
			clipboardData.items.add(new File([Uint8Array.from(atob(args[1]), (c) => c.charCodeAt(0))], args[0]));
			return $("#message").dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
		},
	}.paste()`, filepath.Base(path), data)
	return err
}

// Answer implements [testscripts.Approver].
func (t *Tab) Answer(ctx context.Context, decision contract.Decision) error {
	return t.settle(ctx, fmt.Sprintf(`[data-do=answer][data-value=%q]`, decision))
}

// ApprovePlan implements [testscripts.Planner].
func (t *Tab) ApprovePlan(ctx context.Context, mode contract.PermissionMode) error {
	return t.settle(ctx, fmt.Sprintf(`[data-do=approve][data-value=%q]`, mode))
}

// RejectPlan implements [testscripts.Planner].
func (t *Tab) RejectPlan(ctx context.Context) error { return t.settle(ctx, "[data-do=reject]") }

// settle answers a request that this tab has not answered yet.
func (t *Tab) settle(ctx context.Context, selector string) error {
	return t.Await(ctx, `((button) => button.dataset.id !== window.answered && press(button) && (window.answered = button.dataset.id))($(args[0]))`, selector)
}

// Choose implements [testscripts.Chooser].
func (t *Tab) Choose(ctx context.Context, label string) error {
	return t.Await(ctx, `press([...document.querySelectorAll("#dialog .item")].find((item) => item.querySelector("b").textContent === args[0]))`, label)
}

// EnterField implements [testscripts.FormFiller].
func (t *Tab) EnterField(ctx context.Context, label, text string) error {
	const control = `[...document.querySelectorAll("#dialog label")].find((l) => l.firstChild.textContent === args[0]).control`
	err := t.Await(ctx, `(`+control+`.focus(), document.activeElement === `+control+`)`, label)
	if err == nil {
		err = t.Fill(ctx, "#dialog :focus", text)
	}
	if err != nil {
		return err
	}
	return t.Click(ctx, "#submit")
}

// Confirm implements [testscripts.Confirmer]. It waits until the dialog has closed, or has put
// another question, as a rewind does whose preview was out of date.
func (t *Tab) Confirm(ctx context.Context) error {
	const question = `($("#dialog").open && !$("#dialog input") ? $("#dialog").innerText : "")`
	if err := t.Await(ctx, `$("#submit")`); err != nil {
		return err
	}
	asked, err := Eval[string](ctx, t, question)
	if err == nil {
		err = t.Click(ctx, "#submit")
	}
	if err != nil {
		return err
	}
	return t.Await(ctx, `!$("#dialog").open || `+question+` !== args[0]`, asked)
}

// OpenHit implements [testscripts.Searcher].
func (t *Tab) OpenHit(ctx context.Context) error { return t.Click(ctx, ".hit") }

// AddProvider implements [testscripts.ProviderAdder].
func (t *Tab) AddProvider(ctx context.Context, address, key, model string) error {
	const preset = `[data-id="add:OpenAI-compatible"]`
	for _, step := range []func() error{
		func() error { return t.Await(ctx, `$(args[0]) || press($("#toolbar [data-value=providers]"))`, preset) },
		func() error { return t.Click(ctx, preset) },
		func() error { return t.Fill(ctx, "[data-field=baseUrl]", address) },
		func() error { return t.Fill(ctx, "[data-field=key]", key) },
		func() error { return t.Click(ctx, "#dialog [data-id=list]") },
		func() error { return t.Click(ctx, fmt.Sprintf(`[data-page=suggest][data-value=%q]`, model)) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return t.Confirm(ctx)
}

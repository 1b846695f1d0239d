package server

import (
	"context"
	"testing"
	"time"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/berth/berth/plugins/renderer-web/webtest"
	"github.com/berth/berth/testscripts"
)

func TestMain(m *testing.M) {
	defer webtest.Stop()
	m.Run()
}

// A browserTab is the page in Chromium. Its methods fail the test.
type browserTab struct {
	site *site
	tab  *webtest.Tab
	ctx  context.Context
}

// spy runs before the page's own scripts. It counts updates, and notes what went wrong.
const spy = `
window.updates = 0;
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push("refused " + event.blockedURI));
window.WebSocket = class extends WebSocket {
	constructor(url) {
		super(url);
		this.addEventListener("message", () => updates++);
	}
};
window.Notification = class {
	static permission = "granted";
	constructor(title, {body}) {
		window.notification = Object.assign(this, {title, body});
	}
};`

// browse opens the printed address in a new tab, and then path.
func (s *site) browse(path string) *browserTab {
	s.Helper()
	if err := webtest.Missing(); err != nil {
		testscripts.Skip(s, err.Error())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	s.Cleanup(cancel)
	address := s.URL + "/?token=" + token
	steps := []chromedp.Action[chromedp.Void]{webtest.Command(cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: spy})}
	if path != "/" {
		steps, address = append(steps, chromedp.Navigate(address)), s.URL+path
	}
	tab, err := webtest.Open(ctx, address, steps...)
	s.must(err)
	s.Cleanup(func() {
		if faults, _ := webtest.Eval[[]string](ctx, tab, "faults"); len(faults) > 0 {
			s.Errorf("the page had faults: %q", faults)
		}
		tab.Close()
	})
	return &browserTab{s, tab, ctx}
}

func (b *browserTab) await(expression string, args ...any) {
	b.site.Helper()
	b.site.must(b.tab.Await(b.ctx, expression, args...))
}

// want evaluates an expression once.
func (b *browserTab) want(expression string, args ...any) {
	b.site.Helper()
	ok, err := webtest.Eval[bool](b.ctx, b.tab, "Boolean("+expression+")", args...)
	if b.site.must(err); !ok {
		screen, _ := b.tab.Screen(b.ctx)
		b.site.Fatalf("not so: %s %v; the page shows:\n%.2000s", expression, args, screen)
	}
}

func (b *browserTab) run(statements string, args ...any) {
	b.site.Helper()
	b.want("await (async () => {"+statements+"; return true})()", args...)
}

func (b *browserTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.site.Helper()
	b.site.must(b.tab.Do(b.ctx, steps...))
}

func (b *browserTab) click(selector string) {
	b.site.Helper()
	b.site.must(b.tab.Click(b.ctx, selector))
}

func (b *browserTab) press(keys string, modifiers ...chromedp.Modifier) {
	b.site.Helper()
	b.site.must(b.tab.Press(b.ctx, keys, modifiers...))
}

// see waits until an element has a text.
func (b *browserTab) see(selector, text string) {
	b.site.Helper()
	b.await(`$(args[0]).checkVisibility() && $(args[0]).innerText.includes(args[1])`, selector, text)
}

func (b *browserTab) seeDraft(text string) {
	b.site.Helper()
	b.await(`$("#message").value === args[0]`, text)
}

// settle waits until the host has all that the user did, and the page has drawn that.
func (b *browserTab) settle() {
	b.site.Helper()
	b.await(`((j) => j.outbox.length === 0 && j.text === $("#message").value)((await import("/scripts.js")).link.journal)`)
	b.frame()
}

func (b *browserTab) frame() {
	b.site.Helper()
	b.run(`await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame)`)
}

// shut closes a gate, until open is called or the test ends.
func (s *site) shut(g *gate) (open func()) {
	open = g.shut()
	s.Cleanup(open)
	return open
}

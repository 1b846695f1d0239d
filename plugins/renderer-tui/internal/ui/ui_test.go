package ui

import (
	"encoding/json"
	"image/color"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

func TestNewTaskShowsAtOnceFromEveryState(t *testing.T) {
	for _, keys := range []string{"", "tab", "shift+tab", "ctrl+f s", "ctrl+p", "f1", "ctrl+t m", "shift+tab up e", "ctrl+p p r o v enter enter enter", "/"} {
		s := openTask(t, "secret prompt", "secret reply")
		s.press(keys)
		s.settle()
		thaw := s.host.Freeze()
		if s.press("ctrl+n x"); s.shows("secret") || !s.shows("│ ❯ x ") || s.dialog != nil {
			t.Errorf("after %q:\n%s", keys, s.text())
		}
		thaw()
	}
}

func TestPasteIsOneDraft(t *testing.T) {
	s := openTask(t)
	s.send(tea.PasteMsg{Content: "all:\r\tgo build\r"})
	s.wantCalls(contract.AgentPrompt, 0)
	s.press("enter")
	s.wantCalls(contract.AgentPrompt, 1)
	if got := call(t, s.host, contract.SessionGet, contract.GetParams{ID: "task"}).Session.Messages[0].Content; got != "all:\n\tgo build\n" {
		t.Errorf("sent %q", got)
	}
}

func TestRefusedPromptComesBackBeforeNewTyping(t *testing.T) {
	s := openTask(t)
	release := s.host.Hold(contract.AgentPrompt)
	s.host.Fail(contract.AgentPrompt, contract.CodeNoProvider.Errorf("no provider"))
	s.press("a enter b c left")
	release()
	s.see("Providers")
	if s.press("esc x"); s.composer.Text() != "a\nbxc" {
		t.Errorf("the composer has %q", s.composer.Text())
	}
}

func TestEnterCompletesThenRuns(t *testing.T) {
	s := openTask(t)
	s.write("/hel")
	if s.press("enter"); s.composer.Text() != "/help" || s.dialog != nil {
		t.Fatal(s.text())
	}
	if s.press("enter"); !s.shows("Anywhere") {
		t.Fatal(s.text())
	}
}

func ask(s *session, id, command string) {
	s.host.SetActivity("task", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: id, ToolName: contract.ToolBash, Command: command}}})
	s.await("the request", func() bool { return s.request.id == id })
}

func TestTypingAnswersNoRequest(t *testing.T) {
	s := openTask(t, "go")
	ask(s, "first", "rm -r build")
	s.press("y 1 a enter tab enter esc shift+tab 1 y tab 2 enter")
	s.wantCalls(contract.PermissionsResolve, 0)

	s.press("ctrl+g")
	ask(s, "second", "rm -r src") // the first was answered in another window
	s.press("enter 1")
	s.wantCalls(contract.PermissionsResolve, 0)

	s.request.touched = time.Now().Add(time.Hour) // so that it is new, however slow the test
	s.press("ctrl+y")
	s.wantCalls(contract.PermissionsResolve, 0)

	s.request.touched = time.Time{}
	s.press("ctrl+u")
	s.write("x y")
	if s.press("ctrl+w ctrl+w ctrl+k ctrl+y"); s.composer.Text() != "x y" || s.request.touched.IsZero() {
		t.Errorf("the composer has %q after a yank", s.composer.Text())
	}
	s.wantCalls(contract.PermissionsResolve, 0)

	s.request.touched = time.Time{}
	s.press("ctrl+y")
	s.wantCalls(contract.PermissionsResolve, 1)
}

func TestTabWithNothingToCompleteStaysInTheComposer(t *testing.T) {
	s := openTask(t, "go")
	if s.press("@ z tab a n"); s.composer.Text() != "@zan" {
		t.Fatal(s.text())
	}
}

func TestEscapeLeavesASearchBeforeItStopsATurn(t *testing.T) {
	s := openTask(t, "go")
	s.host.Stream("task", "working on it")
	s.see("working on it")
	s.write("/search go")
	if s.press("enter esc"); s.frame.Sidebar.Filter != "" {
		t.Fatal(s.text())
	}
	s.wantCalls(contract.AgentAbort, 0)
}

func TestCtrlHomeReachesTheFirstMessage(t *testing.T) {
	s := openTask(t, numbered(200)...)
	s.press("ctrl+home")
	s.see("message 1.")
}

func TestRemovingAProviderIsConfirmed(t *testing.T) {
	s := openTask(t)
	s.write("/providers")
	s.press("enter enter shift+tab shift+tab enter")
	s.wantCalls(contract.ProvidersDelete, 0)
	s.press("y")
	s.wantCalls(contract.ProvidersDelete, 1)
}

func TestLongCommandIsReadBeforeItIsAllowed(t *testing.T) {
	s := openTask(t, "go")
	ask(s, "long", "echo"+strings.Repeat("\n", 60)+"rm -r src")
	s.request.touched = time.Time{}
	s.press("ctrl+y ctrl+y")
	s.wantCalls(contract.PermissionsResolve, 0)
	if s.press("pgdown pgdown pgdown pgdown"); !s.shows("rm -r src") || !s.shows("every command in this task") {
		t.Fatal(s.text())
	}
	s.press("enter")
	s.wantCalls(contract.PermissionsResolve, 1)
}

func TestViewHoldsStillWhileMessagesArrive(t *testing.T) {
	s := openTask(t, numbered(200)...)
	release := s.host.Hold(contract.SessionGet)
	s.press("ctrl+home shift+up")
	_, before := s.find("message 151.")
	release()
	s.host.Stream("task", "more\n\ntext")
	s.await("the page and the reply", func() bool { return len(s.frame.Transcript.Messages) == 101 })
	if _, after := s.find("message 151."); after != before || len(s.log.blocks) > 30 {
		t.Errorf("moved from row %d to %d, with %d messages drawn", before, after, len(s.log.blocks))
	}
	s.press("ctrl+end")
	s.see("more")
}

func TestSearchJumpsToTheLineThatMatches(t *testing.T) {
	texts := numbered(300)
	texts[41] = strings.Repeat("filler\n", 100) + "the needle is here\n" + strings.Repeat("filler\n", 100)
	host := contracttest.NewHost(t)
	addTask(t, host, "task", texts...)
	s := start(t, host)
	s.press("ctrl+f")
	s.write("NEEDLE")
	s.see("Messages")
	s.press("enter")
	s.see("│  the needle is here")
	release := s.host.Hold(contract.SessionGet) // so that a frame comes before the page does
	s.press("ctrl+end")
	release()
	s.see("message 299.")
}

func TestSidebarKeys(t *testing.T) {
	s := openTask(t, "hello")
	s.press("tab r ctrl+u N e w enter")
	s.see("▌  New ")
	s.press("p")
	s.see("★")
	s.press("ctrl+d enter")
	s.wantCalls(contract.SessionDelete, 0)
	s.press("a v")
	s.see("arch │")
	s.press("down a")
	s.see("★")
	s.press("ctrl+d y")
	s.wantCalls(contract.SessionDelete, 1)
}

func TestTypingAfterAStrayTabReachesTheComposer(t *testing.T) {
	s := openTask(t, "hello")
	s.press("tab")
	s.write("dye it")
	if s.wantCalls(contract.SessionDelete, 0); s.composer.Text() != "dye it" {
		t.Error(s.text())
	}
}

func TestShowMoreKeepsTheCursorOnTheNewRows(t *testing.T) {
	host := contracttest.NewHost(t)
	for i := range 60 {
		addTask(t, host, "t"+strings.Repeat("x", i))
	}
	s := start(t, host)
	s.press("tab end")
	at := s.sidebar.at
	s.press("enter")
	if s.settle(); s.sidebar.at != at || s.sidebar.current().row == nil {
		t.Errorf("the cursor went from %d to %d:\n%s", at, s.sidebar.at, s.text())
	}
}

func TestCopy(t *testing.T) {
	s := openTask(t, "prompt", "a **reply** to copy")
	s.write("/copy")
	s.press("enter")
	s.awaitAsked("ClipboardMsg a **reply** to copy")

	x, y := s.find("reply to")
	s.send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
	s.send(tea.MouseMotionMsg{X: x + 7, Y: y, Button: tea.MouseLeft})
	s.send(tea.MouseReleaseMsg{})
	s.awaitAsked("ClipboardMsg reply to")
}

func TestBellRingsForATaskOutOfSight(t *testing.T) {
	s := openTask(t, "hello")
	s.write("/alerts")
	s.press("enter")
	s.await("the setting", func() bool { return s.frame.Settings.Alerts != nil })
	s.send(tea.BlurMsg{})
	s.host.Stream("task", "done")
	s.host.Finish("task")
	s.awaitAsked("\a")
	s.clickOn("Inbox 1")
	s.see("Finished · now")
}

func TestActivityIsShownAndNoTimerOutlastsIt(t *testing.T) {
	s := openTask(t, "hello")
	if s.ticking {
		t.Error("a timer runs while idle")
	}
	s.host.SetActivity("task", contract.Activity{Unsaved: "the disk is full", Retry: &contract.Retry{Attempt: 2, Of: 3, Reason: "Slow down."}})
	s.see("Not saved: the disk is full")
	s.see("(2 of 3). Slow down.")
	s.press("esc")
	s.await("the end of the timer", func() bool { return !s.ticking })
}

func TestBookmarkIsSaved(t *testing.T) {
	s := start(t, contracttest.NewHost(t))
	if s.write("hi"); s.saved != (contract.Bookmark{HomeText: "hi"}) {
		t.Errorf("saved %+v", s.saved)
	}
}

func TestThemeFollowsTheTerminal(t *testing.T) {
	s := openTask(t, "prompt")
	dark := s.View().Content
	if s.send(tea.BackgroundColorMsg{Color: color.White}); !s.theme.Light || s.View().Content == dark {
		t.Error("a white background changed nothing")
	}
	term := s.theme.Terminal
	term.NoColor = true
	s.setTerminal(term)
	if s.press("tab"); regexp.MustCompile(`\x1b\[[34]8`).MatchString(s.View().Content) || !strings.Contains(s.View().Content, "\x1b[7m") {
		t.Errorf("without colour: %q", s.View().Content)
	}
}

func TestOptions(t *testing.T) {
	if got, err := ParseOptions(map[string]string{"theme": " Light", "mouse": "off"}); err != nil || got != (Options{Theme: "light", NoMouse: true}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ParseOptions(map[string]string{"theme": "pink"}); err == nil || !strings.Contains(err.Error(), "theme=pink") {
		t.Errorf("got %v", err)
	}
}

// awkwardTask has control sequences and wide characters in every text that is shown.
func awkwardTask(t *testing.T) *session {
	const text = "\x1b]0;x\a\x1b[2J\u009b\u202e 中文🎉\r\t&#27;"
	diff := contract.Diff{Hunks: []contract.Hunk{{Header: text, Lines: []contract.DiffLine{{Type: "add", Text: text}}}, {}}}
	details, _ := json.Marshal(map[string]any{"details": map[string]any{"review": contract.Review{Path: text, State: "active", Reversible: true, Diff: diff}}})
	host := contracttest.NewHost(t)
	call(t, host, contract.SessionCreate, contract.CreateParams{ID: "task", Title: text})
	call(t, host, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: "task", Messages: []contract.Message{
		{ID: "a", Role: contract.RoleUser, Content: text, RevisionCount: 2, Attachments: []contract.Attachment{{Name: text}}},
		{ID: "b", Role: contract.RoleAssistant, Content: "- " + text + "\n\n```" + text + "\n" + text, Thinking: text, ModelID: text},
		{ID: "c", Role: contract.RoleTool, ToolName: text, ToolResult: details},
		{ID: "d", Role: contract.RoleTool, ToolName: contract.ToolBash, Content: text},
		{ID: "e", Role: contract.RoleAssistant},
	}})
	host.SetActivity("task", contract.Activity{
		Approvals: []contract.PermissionRequest{{RequestID: "r", ToolName: text, Command: text, Path: text, Reason: text, Diff: &diff}},
		Queue:     []contract.Message{{ID: "q", Content: text}}, Unsaved: text,
	})
	s := start(t, host)
	s.win.Select("task")
	s.settle()
	s.send(tea.PasteMsg{Content: text})
	return s
}

func TestScreenIsHarmlessAndFitsWhateverIsPressed(t *testing.T) {
	keys := strings.Fields(`tab shift+tab up down pgup pgdown home end enter esc f1 . / e o c ctrl+d r backspace
		ctrl+p ctrl+f ctrl+g ctrl+o ctrl+s ctrl+t ctrl+l ctrl+j ctrl+n ctrl+home ctrl+end alt+up alt+down`)
	styles := regexp.MustCompile(`\x1b\[[0-9;]*m|\n`)
	for seed := range uint64(10) {
		s, random := awkwardTask(t), rand.New(rand.NewPCG(seed, 0))
		for step := range 80 {
			buttons := []tea.MouseButton{tea.MouseLeft, tea.MouseRight, tea.MouseWheelUp}
			at := tea.Mouse{X: random.IntN(s.size.X + 2), Y: random.IntN(s.size.Y + 2), Button: buttons[random.IntN(len(buttons))]}
			events := []tea.Msg{
				tea.MouseClickMsg(at), tea.MouseMotionMsg(at), tea.MouseReleaseMsg(at), tea.MouseWheelMsg(at),
				tea.WindowSizeMsg{Width: 1 + random.IntN(110), Height: 1 + random.IntN(40)},
				tea.WindowSizeMsg{Width: 1 + random.IntN(12), Height: 1 + random.IntN(8)},
			}
			if i := random.IntN(3 * len(events)); i < len(events) {
				s.send(events[i])
			} else {
				s.press(keys[random.IntN(len(keys))])
			}
			view := s.View()
			if text := styles.ReplaceAllString(view.Content, "") + view.WindowTitle; strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "\u202e") {
				t.Fatalf("seed %d, step %d: a control character is in %q", seed, step, text)
			}
			if len(s.screen) != s.size.Y || slices.ContainsFunc(s.screen, func(line paint.Line) bool { return line.Width() > s.size.X }) {
				t.Fatalf("seed %d, step %d: this does not fit %v:\n%s", seed, step, s.size, s.text())
			}
		}
	}
}

func TestACallThatMayHaveFailedHasNoTick(t *testing.T) {
	host := contracttest.NewHost(t)
	call(t, host, contract.SessionCreate, contract.CreateParams{ID: "task"})
	call(t, host, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: "task", Messages: []contract.Message{
		{ID: "a", Role: contract.RoleTool, ToolName: "Sure"},
		{ID: "b", Role: contract.RoleTool, ToolName: "Unsure", ToolResult: []byte(`{"card":{"unsure":true}}`)},
	}})
	s := start(t, host)
	s.win.Select("task")
	s.see("✓ Sure")
	s.see("◇ Unsure")
}

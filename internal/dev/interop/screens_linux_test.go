//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/internal/tools/mcp/mcptest"
	"github.com/berth/berth/internal/workdir/git/gittest"
	"github.com/berth/berth/testscripts/modeltest"
)

// screens are the walks through the page. Each has a berth and a script of its own.
var screens = []struct {
	name, script string
	prepare      func(*testing.T, site)
	visit        func(audit, site)
}{
	{"FirstRun", "", nil, func(a audit, s site) {
		a.check("the welcome", ".welcome .primary")
		a.click(".welcome .primary")
		a.check("the providers", "#dialog .item")
		a.click(`[data-id="add:OpenAI-compatible"]`)
		a.check("a provider's form", "[data-field=baseUrl]")
		a.click("#submit")
		a.check("a form with an error", "#dialog [role=alert]")
		must(a.T, a.tab.Fill(a.ctx, "[data-field=baseUrl]", s.model.URL))
		a.choose("List models")
		a.check("a form with suggestions", "#dialog .options button")
		a.choose(modeltest.Model)
		a.click("#submit")
		a.await(`!$("#dialog form")`)
		a.send("/providers")
		a.click("#dialog .item")
		a.choose("Remove")
		a.checkTitled("Remove ")
		a.do(chromedp.Navigate("http://localhost" + s.address[len("http://127.0.0.1"):len(s.address)-1]))
		a.check("the refusal", ".locked")
	}},
	{"MainJob", mainJob, nil, func(a audit, s site) {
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
	{"Dialogs", "text Hello.", nil, func(a audit, _ site) {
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
	{"Requests", requests, nil, func(a audit, _ site) {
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
	{"PhoneWork", phoneWork, nil, func(a audit, _ site) {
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
	{"Import", "", withSession, visitImport},
	{"Trust", servers, withServers, visitServers},
	{"Worktree", worktree, withRepository, visitWorktree},
	{"Troubles", troubles, withLimit, visitTroubles},
	{"Settings", "text Hello.", nil, visitSettings},
	{"OutsideAgent", "", withAgent, visitAgent},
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

func withSession(t *testing.T, s site) {
	historian{T: t, home: s.home}.write(".claude/projects/p/s.jsonl", fmt.Sprintf(
		`{"type":"user","uuid":"1","sessionId":"s","cwd":%q,"timestamp":"2026-03-01T10:00:00Z","message":{"content":"Fix the sum"}}
A line that is no JSON.
{"type":"assistant","uuid":"2","parentUuid":"1","message":{"id":"a","content":"It is off by one."}}
`, s.project))
}

func visitImport(a audit, _ site) {
	a.see("#notices", "/import")
	a.check("the offer", "#notices .notice")
	a.send("/import")
	a.checkTitled("Import sessions")
	a.choose("Import from Claude Code")
	a.see("#dialog", "Last import")
	a.checkDialog("the report")
	a.click("#groups li a")
	a.see("#messages", "off by one")
	a.check("an imported task", "#messages .prose")
}

const servers = `
call mcp__kitchen__order {}

call mcp__kitchen__mixed {}

call mcp__kitchen__fail {}

text No porridge.
`

func withServers(t *testing.T, s site) {
	project := historian{T: t, home: s.project}
	kitchen, pantry := mcptest.Command("full"), mcptest.Command("dies")
	project.write(".mcp.json", fmt.Sprintf(`{"mcpServers":{"kitchen":{"command":%q,"args":[%q,%q]},"pantry":{"command":%[1]q,"args":[%[2]q,%[4]q]}}}`,
		kitchen.Command, kitchen.Args[0], kitchen.Args[1], pantry.Args[1]))
	project.write(".berth/config.toml", `allow = ["go test *"]`)
	project.write("AGENTS.md", "Keep functions short.")
	project.write(".claude/skills/bake/SKILL.md", "---\nname: bake\ndescription: Bake a loaf.\n---\nKnead it.")
}

func visitServers(a audit, _ site) {
	a.see("#notices", "/trust")
	a.check("the call for trust", "#notices .notice")
	a.send("/trust")
	a.checkTitled("Trust this project?")
	a.click("#submit")
	a.see("#notices", "Trusted")
	a.send("/trust")
	a.see("#dialog-title", "You trust")
	a.checkDialog("a trusted project")
	a.send("Porridge, please")
	a.check("a server's approval", "#requests [aria-label=Approval]")
	a.send("/permissions auto")
	a.check("a server's question", "#requests [aria-label=Question]")
	a.click("#requests .primary")
	a.checkDialog("its form")
	a.click("#requests [data-value=deny]")
	a.idle("No porridge.")
	a.await(`$$("details").every((fold) => fold.open = true)`)
	a.check("a server's cards", ".card img")
	a.send("/mcp")
	a.checkTitled("MCP servers")
	for _, server := range []string{"kitchen", "pantry"} {
		a.choose(server)
		a.checkTitled(server + ":")
		a.back()
	}
	a.back()
	a.send("/kitchen:greet")
	a.checkDialog("a prompt's arguments")
	a.send("/context")
	a.checkTitled("Context")
	a.choose("bake")
	a.checkTitled("bake")
}

const worktree = `
call Edit {"path":"sum.go","old_string":"a - b","new_string":"a + b"}

text Fixed.

call Write {"path":"notes.txt","content":"The sign was wrong.\n"}

text Noted.
`

func withRepository(t *testing.T, s site) {
	repo := gittest.Init(t, s.project)
	repo.Commit("First")
	repo.Write("draft.txt", "Not committed.\n")
}

func visitWorktree(a audit, s site) {
	a.send("/permissions auto")
	a.send("/worktree")
	a.checkDialog("/worktree")
	a.send("/worktree on")
	a.send("Fix the sum")
	a.check("the question about uncommitted work", "#requests [aria-label=Question]")
	a.click("#requests .primary")
	a.checkTitled("Bring your uncommitted work?")
	a.choose("Leave it behind")
	a.idle("Fixed.")
	a.send("Note it")
	a.idle("Noted.")
	a.check("a task in a worktree", "button.work ins")

	a.send("/changes")
	a.see("#dialog-title", "Changes")
	for _, step := range [][2]string{{"Choose a turn", "Show the changes of"}, {"Revert file", "Revert "}} {
		a.choose(step[0])
		a.checkTitled(step[1])
		a.back()
	}
	a.choose("Comment, line")
	a.checkTitled("Comment on")
	must(a.T, a.tab.Fill(a.ctx, "#dialog [data-field]", "Say why."))
	a.click("#submit")
	a.check("a comment", "#dialog .comment")
	a.choose("Send 1 comment")
	a.checkTitled("as one prompt?")
	a.back()
	a.back()
	a.send("/delete")
	a.see("#dialog", "discard the work")
	a.await(`document.activeElement.textContent === "Cancel"`)
	a.checkDialog("deleting what is not landed")

	a.send("/land")
	a.checkTitled("Land ")
	for _, step := range [][2]string{{"Commit", "Commit on"}, {"Discard", "Remove the worktree"}} {
		a.choose(step[0])
		a.checkTitled(step[1])
		a.back()
	}
	a.choose("Merge into")
	a.checkTitled("Merge into")
	project := gittest.Init(a.T, s.project)
	project.Write("sum.go", "package sum\n")
	project.Commit("Second")
	a.click("#submit")
	a.see("#submit", "Have the agent resolve")
	a.check("a conflict", "#dialog form")
}

const troubles = `
status 503 The server is busy.
retry-after 50

text Half a rep
hold

call Glob {"pattern":"*"}
usage 1000 0

status 400 Could not process image

text A sum.
usage 10 1

text A difference.
usage 10 1

hold summary
text In short, **little** happened.
`

func withLimit(t *testing.T, s site) {
	historian{T: t, home: s.home}.write(".config/berth/config.toml", `spending_limit = 0.5
[models."openai/scripted"]
price = {input = 1000, output = 1000}`)
	historian{T: t, home: s.project}.write("shot.gif", "GIF89a")
}

func visitTroubles(a audit, s site) {
	a.send("Hello")
	a.check("the retry notice", "#activity [data-until]")
	a.click("#activity [data-do=stop]")
	a.click("[data-do=retry]")
	a.see("#messages", "Half a rep")
	must(a.T, a.tab.Type(a.ctx, "And then"))
	a.click("#queue")
	a.click("[data-value=queued]")
	a.checkDialog("a queued prompt")
	a.click("#stop")
	a.check("a stopped turn and its queue", "[data-do=resume]")
	a.click("[data-do=resume]")
	a.check("the spending limit", "#requests [aria-label=Question]")
	a.click("#requests .primary")
	a.checkDialog("its dialog")
	a.click("#requests [data-value=deny]")
	a.check("a turn that ended at its limit", "[data-do=retry]")
	a.send("What is in @shot.gif then")
	a.idle("A sum.")
	a.check("what the model did not get", ".caveat")
	a.send("/regenerate")
	a.idle("A difference.")
	a.check("versions", ".pager")
	a.click(".chip.context")
	a.checkDialog("the context's menu")
	a.send("/compact")
	a.see(".working", "Summarising")
	a.check("a compaction that runs", ".working")
	s.model.Release("summary")
	a.await(`!$(".working") && ($(".compaction").open = true)`)
	a.check("a summary", ".compaction .prose")
}

func visitSettings(a audit, s site) {
	a.send("!echo one; exit 2")
	a.check("a command of the user's that failed", ".card.is-error")
	a.send("Hello")
	a.idle("Hello.")
	a.send("/settings")
	a.choose("Model limits")
	a.checkTitled("Model limits")
	a.click("#dialog .item")
	a.check("a model's limits", "#dialog .field")
	a.back()
	a.back()
	a.back()
	a.send("/permissions")
	a.choose("Always allow")
	a.checkTitled("Always allow in")
	a.press("make *" + kb.Enter)
	a.see("#notices", "Always allowed")
	a.send("/attach")
	a.checkDialog("/attach")
	must(a.T, a.tab.Fill(a.ctx, "#filter", "quinces"))
	a.see("#hits", "Nothing matches")
	a.check("a search that finds nothing", "#hits .none")
	must(a.T, os.Rename(s.project, filepath.Join(a.TempDir(), "moved")))
	must(a.T, a.tab.Fill(a.ctx, "#filter", ""))
	a.await(`(document.dispatchEvent(new Event("visibilitychange")), true)`)
	a.check("a project that has moved", "#notices [data-value=relink]")
	a.click("#notices [data-value=relink]")
	a.checkDialog("relinking")
	a.do(chromedp.Navigate(strings.Replace(s.address, "/?", "/task/nope?", 1)))
	a.check("an unknown task", "#notices .error")
}

func withAgent(t *testing.T, s site) {
	historian{T: t, home: s.home}.write(".config/berth/config.toml", `agent = "mine"
[agents.mine]
command = "sh"
args = ["-c", "echo No licence. >&2; exit 2"]`)
}

func visitAgent(a audit, _ site) {
	a.check("its warning", "#notices .warning")
	a.send("Hello")
	a.check("its failure", "[data-do=retry]")
	a.send("/archive")
	a.click("#notices [data-do=dismiss]")
	a.send("/archived")
	a.click("#groups .archived a")
	a.check("an archived task", "#heading .badge")
}

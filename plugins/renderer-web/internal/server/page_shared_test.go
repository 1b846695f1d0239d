package server

import (
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func TestEachKindOfDialogIsDrawnAndAnswered(t *testing.T) {
	s := newSite(t)
	s.host.AddSampleDialogs()
	tab := s.browse("/")
	open := func(command, shows string) {
		tab.await(`!$("#dialog").open`)
		tab.run(`(await import("/scripts.js")).intend({do: "run", id: args[0]})`, command)
		tab.see("#dialog", shows)
	}
	open("list", "port 3000")
	tab.await(`/^\d+m\d+s$/.test($("#dialog time").textContent)`)
	tab.click("#dialog [data-id=stop]")
	tab.see("#notices", "Answered: serve stop")

	open("form", "config.toml, line 3")
	tab.press("8k\r")
	tab.see("#dialog", "Type a number")
	s.must(tab.tab.Fill(tab.ctx, "[data-field=limit]", "8"))
	s.must(tab.tab.Fill(tab.ctx, "[data-field=token]", "k"))
	tab.click("[data-field=alerts]")
	tab.run(`$("[data-field=mode]").value = "plan"`)
	tab.click("#submit")
	tab.see("#notices", "Answered: save limit=8 alerts=true mode=plan token=k")

	open("confirm", "docs-server --port 1")
	tab.want(`document.activeElement.textContent === "Cancel"`)
	tab.click("#submit")
	tab.see("#notices", "Answered: trust")

	open("diffs", "Why longer?")
	tab.want(`$(".line del").getBoundingClientRect().top === $(".line ins").getBoundingClientRect().top`) // side by side
	tab.click(".line:has(del) button")
	tab.see("#notices", "Answered: main.go comment 1 2")
}

func TestAQuestionWaitsToBeOpened(t *testing.T) {
	s := newSite(t)
	s.create("a", "A prompt")
	tab := s.browse("/task/a")
	question := &contract.Dialog{Kind: contract.DialogList, Title: "Which store?", Items: []contract.Item{{ID: "badger", Label: "Badger"}}}
	s.host.SetActivity("a", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", Dialog: question}}})
	tab.see("#requests", "Which store?")
	tab.click("#requests [data-value=answer]")
	tab.click("#dialog [data-id=badger]")
	s.eventually(func() bool { return s.host.Count(contract.PermissionsResolve) == 1 })
}

package server

import (
	"encoding/json"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/pkg/contract"
)

func TestRepliesAndCardsReadWellOnAPhone(t *testing.T) {
	const sentence = `Half is $\frac{a*b}{2}$ of it.`
	s := newSite(t)
	s.create("a", "A prompt", sentence+"\n\n名称|说明|Path\n-|-|-\n配置文件|这是一段很长的说明文字没有任何标点符号所以只能在字间换行|internal/settings/configuration/declarations.go")
	diff := &contract.Diff{Hunks: []contract.Hunk{{Header: "@@ -41,1 +41,1 @@", Lines: []contract.DiffLine{
		{Type: contract.LineDeleted, Text: "return 1"}, {Type: contract.LineAdded, Text: "return 1", NoNewline: true},
	}}}}
	call := func(head contract.CardHead, content string, diff *contract.Diff) {
		result, err := json.Marshal(map[string]any{"card": head, "details": map[string]any{"diff": diff}})
		s.must(err)
		m := contract.Message{ID: string(head.Kind), Role: contract.RoleTool, ToolName: "Tool", Content: content, ToolResult: result}
		_, err = contract.SessionAppendMessage.Call(s.Context(), s.host, contract.AppendParams{SessionID: "a", Message: m})
		s.must(err)
	}
	call(contract.CardHead{Kind: contract.CardEdit, Subject: "main.go"}, "", diff)
	call(contract.CardHead{Kind: contract.CardTodo}, "[x] Read\n[>] Write <b>\n[ ] Test", nil)
	call(contract.CardHead{Kind: contract.CardAgent}, "A **report**", nil)
	tab := s.browse("/task/a")
	tab.do(chromedp.EmulateViewport(1200, 800))
	tab.await(`$("table").scrollWidth === $("table").clientWidth && $(".card .prose strong").textContent === "report"`)
	tab.do(chromedp.EmulateViewport(375, 800))

	tab.see(".todos .current", "Write <b>")
	tab.want(`$("mfrac").firstChild.getBoundingClientRect().bottom <= $("mfrac").lastChild.getBoundingClientRect().top`)
	tab.run(`getSelection().selectAllChildren($(".prose p"))
		document.dispatchEvent(new ClipboardEvent("copy", {clipboardData: window.copied = new DataTransfer()}))`)
	tab.want(`copied.getData("text/plain").trim() === args[0]`, sentence)
	tab.want(`$("td").offsetWidth > 50 && $("td + td").offsetWidth < 300 && $("#scroller").scrollWidth <= 375`)

	s.host.SetActivity("a", contract.Activity{Approvals: []contract.PermissionRequest{{RequestID: "r", ToolName: "Edit", Path: "/p/main.go", Diff: diff}}})
	for _, place := range []string{".card", "#requests"} {
		tab.see(place+" .line", "41")
		tab.see(place+" ins", "No newline at end of file")
		tab.want(`getComputedStyle($(args[0] + " ins .k")).color !== getComputedStyle($(args[0] + " ins")).color`, place)
	}
}

package view

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// hostile would end an attribute, a text area or an element, and reorder what follows.
const hostile = "\"'></textarea></pre><evil onload=f()>\u202e"

func frameOf(messages ...*contract.Message) contract.Frame {
	return contract.Frame{View: 1, Sidebar: &contract.Sidebar{}, Transcript: &contract.Transcript{Messages: messages}}
}

func htmlOf(lists ...[]Patch) (html string) {
	for _, p := range slices.Concat(lists...) {
		html += p.HTML + p.Tail + "\n"
	}
	return html
}

func TestOutsideTextStaysText(t *testing.T) {
	const h = hostile
	raw := func(v any) json.RawMessage {
		data, _ := json.Marshal(v)
		return data
	}
	diff := contract.Diff{Hunks: []contract.Hunk{{Header: h, Lines: []contract.DiffLine{{Type: "add", Text: h}, {Type: "del", Text: h}, {Type: h, Text: h}}}}}
	files := []contract.Attachment{{Kind: "image", Name: h, Ref: h}, {Kind: h, Name: h, Ref: h}, {Name: h}}
	row := contract.Row{Session: contract.Session{ID: h, Title: h, Archived: true, Pinned: true, Status: h}}
	prompt := contract.Message{ID: "1" + h, Role: contract.RoleUser, Content: h, Attachments: files, RevisionCount: 2, ActiveRevision: 1}
	f := frameOf(&prompt,
		&contract.Message{ID: "2" + h, Role: h, Content: h, Thinking: h, Error: raw(h), Cut: true},
		&contract.Message{ID: "3", Role: contract.RoleTool, ToolName: h, ToolStatus: h, ToolArgs: raw(map[string]string{"path": h}), Content: h},
		&contract.Message{ID: "4", Role: contract.RoleTool, ToolResult: raw(map[string]any{"details": map[string]any{"review": contract.Review{SnapshotID: h, State: "active", Reversible: true, Diff: diff}}})},
		&contract.Message{ID: "5", Role: contract.RoleAssistant, Content: h, Status: contract.MessageRunning},
		&contract.Message{ID: "6", Role: contract.RoleAssistant, ModelID: h, Usage: &contract.Usage{}},
	)
	f.Group, f.Task, f.Offline, f.Note = h, &row, h, &contract.Note{Text: h}
	f.Sidebar = &contract.Sidebar{
		Filter: "evil", Hits: []contract.Hit{{SessionID: h, SessionTitle: h, MessageID: h, Snippet: h}},
		Groups: []contract.SidebarGroup{{Group: h, Name: h, Missing: true, More: true, Rows: []contract.Row{row}}},
	}
	f.Transcript.Compactions = []contract.Compaction{{ThroughMessageID: "3", Summary: h}}
	f.Transcript.Activity = contract.Activity{
		Approvals: []contract.PermissionRequest{{RequestID: h, ToolName: h, Reason: h, Command: h, Path: h, Diff: &diff, ExpiresAt: 1}},
		Plan:      &contract.Proposal{ID: h, Title: h, Question: h, Markdown: h}, Queue: []contract.Message{prompt},
		Retry: &contract.Retry{Reason: h}, Unsaved: h,
	}
	f.Composer = contract.Composer{Attachments: files, Completions: []contract.Completion{{Label: h, Detail: h, Text: h}}}
	f.Toolbar = contract.Toolbar{Model: h, ContextUsed: 1}
	button := contract.Button{ID: h, Label: h}
	item := contract.Item{Section: h, Label: h, Detail: h, State: h, Tone: h, Icon: h, Diff: &diff, Comments: []contract.DiffComment{{Hunk: 1, Line: 1, Text: h}}}
	open := &contract.OpenDialog{Query: h, Dialog: contract.Dialog{
		Kind: contract.DialogForm, Title: h, Text: h, Quote: h, Error: h, Search: h, Items: []contract.Item{item},
		Buttons: []contract.Button{button, button}, HunkButtons: []contract.Button{button}, LineButton: &button,
		Fields: []contract.Field{{Type: contract.FieldSecret, Value: "secret"}},
	}}
	item.ID, item.Buttons = h, open.Buttons
	open.Items = append(open.Items, item)
	for _, kind := range []contract.FieldType{h, contract.FieldToggle, contract.FieldChoice} {
		open.Fields = append(open.Fields, contract.Field{
			Type: kind, Name: h, Section: h, Label: h, Value: h, Placeholder: h, Help: h, Source: h, Error: h, Options: []contract.Option{{Value: h}, {Label: h}},
		})
	}
	html := htmlOf(new(Painter).Paint(f, DialogOf(open, false)))
	for _, never := range []string{"<evil", `"'>`, "secret", "ZgotmplZ"} {
		if i := strings.Index(html, never); i >= 0 {
			t.Errorf("%s got through: %s", never, html[max(0, i-80):i+len(never)])
		}
	}
	for _, tag := range strings.Split(html, "<") {
		if _, text, _ := strings.Cut(tag, ">"); strings.Contains(text, "\u202e") {
			t.Errorf("a reordering mark is shown as it is: <%s", tag)
		}
	}
}

func TestApprovalShowsTheWholeCommand(t *testing.T) {
	f := frameOf()
	command := "echo " + strings.Repeat("a", 5000) + "\r\x1b[2K; rm x"
	f.Transcript.Approvals = []contract.PermissionRequest{{ToolName: contract.ToolBash, Command: command, Rule: "echo"}}
	html := htmlOf(new(Painter).Paint(f, nil))
	for _, want := range []string{contract.Printable(command), "Allow once", "every command in this task", "Always allow", "Deny"} {
		if !strings.Contains(html, want) {
			t.Errorf("the request lacks %.40q", want)
		}
	}
	if strings.Contains(html, "autofocus") {
		t.Error("the request would take the keyboard")
	}
}

func TestAQuestionComesBeforeTheFieldForItsAnswer(t *testing.T) {
	html := draw("dialog", &Dialog{Text: "Which colour?", Search: "Choose"})
	if before, _, _ := strings.Cut(html, `id="query"`); !strings.Contains(before, "Which colour?") || strings.Count(html, "Which colour?") != 1 {
		t.Error(html)
	}
}

func TestOnlyChangesAreSent(t *testing.T) {
	first := &contract.Message{ID: "1", Role: contract.RoleUser, Content: "Hello"}
	live := func(thinking, content string) contract.Frame {
		return frameOf(first, &contract.Message{ID: "2", Role: contract.RoleAssistant, Status: contract.MessageRunning, Thinking: thinking, Content: content})
	}
	var p Painter
	p.Paint(live("Hm", "One.\n\nTwo\n"), nil)
	if shell, task := p.Paint(live("Hm", "One.\n\nTwo\n"), nil); len(shell)+len(task) > 0 {
		t.Errorf("an equal frame sent %v %v", shell, task)
	}
	shell, task := p.Paint(live("Hmm\r", "One.\n\nTwo\nmore"), nil)
	if len(shell) > 0 || len(task) != 2 || task[0].Text != "m" || task[1].HTML != "" || task[1].Tail != "<p>Two\nmore</p>\n" {
		t.Errorf("a delta sent %v %v", shell, task)
	}
	if _, task = p.Paint(live("Hmm\r\n", "One.\n\nTwo\nmore"), nil); len(task) != 1 || task[0].Text != "\n" {
		t.Errorf("a CRLF that came in two deltas sent %v", task)
	}
	if _, task = p.Paint(live("Hmm", "Afresh"), nil); task[0].Op != Put || !strings.Contains(htmlOf(task), "Afresh") {
		t.Errorf("a row that started again sent %v", task)
	}
}

func TestOnlyTheChangedGroupIsSent(t *testing.T) {
	sidebar := func(title string) contract.Frame {
		f := frameOf()
		f.Sidebar.Groups = []contract.SidebarGroup{{Group: "/a", Name: "quiet"}, {Name: "busy", Rows: []contract.Row{{Session: contract.Session{Title: title}}}}}
		return f
	}
	var p Painter
	p.Paint(sidebar("Before"), nil)
	minute := p.shell.last.Minute
	shell, _ := p.Paint(sidebar("After"), nil)
	if html := htmlOf(shell); !strings.Contains(html, "After") || strings.Contains(html, "quiet") && minute.Equal(p.shell.last.Minute) {
		t.Errorf("sent %v", shell)
	}
}

func TestANamesakeIsShortenedApartFromItsPlace(t *testing.T) {
	f := frameOf()
	f.Sidebar.Groups = []contract.SidebarGroup{{Group: "/work/a b", Name: "a b (work)"}, {Group: "/c d", Name: "c d"}}
	shell, _ := new(Painter).Paint(f, nil)
	if html := htmlOf(shell); !strings.Contains(html, `<span class="namesake">a b</span> (work)</a>`) || !strings.Contains(html, ">c d</a>") {
		t.Errorf("sent %s", html)
	}
}

func TestAFormThatAMenuOpensCanBeSubmitted(t *testing.T) {
	open := &contract.OpenDialog{Dialog: contract.Dialog{Kind: contract.DialogForm, Buttons: []contract.Button{{ID: "add"}}}}
	if d := DialogOf(open, true); d.Menu || d.Submit == nil || len(d.Items) > 0 {
		t.Errorf("the form is %+v", d)
	}
}

func TestClosingAQuestionIsNotCalledCancelling(t *testing.T) {
	open := &contract.OpenDialog{Command: "answer", Dialog: contract.Dialog{Kind: contract.DialogConfirm, Buttons: []contract.Button{{ID: "go"}}}}
	if html := htmlOf(new(Painter).Paint(frameOf(), DialogOf(open, false))); !strings.Contains(html, ">Later<") {
		t.Errorf("the page is %s", html)
	}
}

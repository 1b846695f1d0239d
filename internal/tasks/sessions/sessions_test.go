package sessions

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/internal/tasks/archive"
	"github.com/berth/berth/pkg/contract"
)

func TestCreate(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	folder := contract.GroupOf(t.TempDir())
	first := must(r.Create(ctx, contract.CreateParams{ID: "s", ProjectPath: string(folder) + "/x/../ ", Choices: contract.Choices{Mode: "odd"}})).Session
	r.equal("summary", first, contract.Session{
		ID: "s", Title: "New task", Group: folder, Mode: "agent", ThinkingLevel: "off", PermissionMode: "inherit",
		CreatedAt: first.UpdatedAt, UpdatedAt: first.CreatedAt, Status: "idle", Version: first.Version,
	})
	r.equal("a repeat", must(r.Create(ctx, contract.CreateParams{ID: "s", Title: "other"})).Session, first)
	for _, bad := range []contract.CreateParams{
		{ID: "../up"}, {ProjectPath: "relative"}, {Choices: contract.Choices{PermissionMode: "yolo"}},
		{ProjectPath: t.TempDir(), Choices: contract.Choices{ThinkingLevel: "deep"}},
	} {
		r.refused(contract.CodeInvalidParams, errOf(r.Create(ctx, bad)))
	}
	r.refused(contract.CodeTooLarge, errOf(r.Create(ctx, contract.CreateParams{Title: strings.Repeat("x", maxTitle+1)})))
	r.equal("events", r.heard(), "projects.changed idle")
}

func TestAnImportedQueueIsPaused(t *testing.T) {
	r := newRig(t)
	must(r.Unpack(&archive.Task{Summary: archive.Summary{ID: "s"}, Queue: messages("u1")}))
	r.equal("paused", r.Live("s").Queue[0].Paused, true)
}

func TestTitles(t *testing.T) {
	r := newRig(t)
	for i, test := range []struct{ created, renamed, prompt, want string }{
		{prompt: "\tone\r\n  two ", want: "one two"},
		{prompt: strings.Repeat("界", 48), want: strings.Repeat("界", 48)},
		{prompt: strings.Repeat("界", 49), want: strings.Repeat("界", 48) + "…"},
		{prompt: " \n", want: "New task"},
		{created: " 新对话 ", prompt: "hi", want: "hi"},
		{created: "Mine", prompt: "hi", want: "Mine"},
		{renamed: "New task", prompt: "hi", want: "New task"},
		{created: "Mine", renamed: " ", prompt: "hi", want: "hi"},
	} {
		id := fmt.Sprint("s", i)
		must(r.Create(t.Context(), contract.CreateParams{ID: id, Title: test.created}))
		if test.renamed != "" {
			must(r.Rename(t.Context(), contract.RenameParams{ID: id, Title: test.renamed}))
		}
		r.add(id, message("a1", "greeting"), message("u1", test.prompt), message("u2", "second prompt"))
		r.equal(fmt.Sprintf("title of %+v", test), r.read(id).Title, test.want)
	}
}

func TestWhatMovesUpdatedAt(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.create("s", messages("u1 a1")...)
	compaction := contract.Compaction{ID: "k", Summary: "s", ThroughMessageID: "u1"}
	for _, step := range []struct {
		name           string
		moves, version bool
		do             func() error
	}{
		{"rename", true, true, func() error { return errOf(r.Rename(ctx, contract.RenameParams{ID: "s", Title: "T"})) }},
		{"configure", true, true, func() error { return errOf(r.Configure(ctx, contract.ConfigureParams{ID: "s", Mode: "chat"})) }},
		{"edit", true, true, func() error { return r.UpdateMessage("s", "a1", func(*contract.Message) bool { return true }) }},
		{"truncate", true, true, func() error { return r.Truncate("s", "a1") }},
		{"pin", false, true, func() error { return errOf(r.Update(ctx, contract.UpdateParams{ID: "s", Pinned: new(true)})) }},
		{"begin", false, true, func() error { return errOf(r.BeginTurn(ctx, contract.BeginTurnParams{SessionID: "s"})) }},
		{"stop", false, true, func() error { r.Stop("s"); return nil }},
		{"repeat", false, false, func() error { r.add("s", message("u1", "again")); return nil }},
		{"draft", false, false, func() error { return errOf(r.SetDraft(ctx, contract.Draft{SessionID: "s", Text: "x"})) }},
		{"fork", false, false, func() error { return errOf(r.Fork(ctx, contract.ForkParams{SessionID: "s"})) }},
		{"compact", false, false, func() error {
			return errOf(r.AppendCompaction(ctx, contract.CompactionParams{SessionID: "s", Compaction: compaction}))
		}},
	} {
		before := r.read("s")
		must(0, step.do())
		after := r.read("s")
		r.equal(step.name, []bool{after.UpdatedAt > before.UpdatedAt, after.Version > before.Version}, []bool{step.moves, step.version})
	}
}

func TestMessagesKeepOnlyTheirRolesFields(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	user, tool := message("u", ""), message("t", "")
	user.ToolName, user.ToolArgs, user.Error = "Read", json.RawMessage(`{}`), json.RawMessage(`null`)
	tool.Attachments, tool.ToolResult = []contract.Attachment{{Ref: "r"}}, json.RawMessage(`null`)
	r.create("s", user, tool)
	r.equal("messages", r.read("s").Messages, []contract.Message{message("u", ""), message("t", "")})

	r.refused(contract.CodeNotFound, errOf(r.AppendMessage(ctx, contract.AppendParams{SessionID: "none", Message: user})))
	r.refused(contract.CodeNotFound, errOf(r.AppendMessage(ctx, contract.AppendParams{SessionID: "s", TurnID: "none", Message: user})))
	for _, bad := range [][]contract.Message{{{}}, {{ID: "a", Cut: true}}, messages("u1 u1")} {
		r.refused(contract.CodeInvalidParams, errOf(r.ReplaceMessages(ctx, contract.ReplaceParams{SessionID: "s", Messages: bad})))
	}
	r.equal("after refusals", idsOf(r.read("s").Messages), "u t")
}

func TestWindows(t *testing.T) {
	r := newRig(t)
	r.create("s", messages("u1 a1 u2 a2 u3")...)
	for _, test := range []struct {
		limit  int
		before *int
		want   string
	}{
		{2, nil, "a2 u3 from 3 true"}, {2, new(3), "a1 u2 from 1 true"}, {2, new(2), "u1 a1 from 0 false"},
		{2, new(0), " from 0 false"}, {9, new(99), "u1 a1 u2 a2 u3 from 0 false"},
	} {
		d := must(r.Get(t.Context(), contract.GetParams{ID: "s", MessageLimit: test.limit, MessageBefore: test.before})).Session
		r.equal("window", fmt.Sprint(idsOf(d.Messages), " from ", d.MessageStart, d.HasMoreBefore), test.want)
	}
	r.refused(contract.CodeInvalidParams, errOf(r.Get(t.Context(), contract.GetParams{ID: "s", MessageLimit: -1})))
}

func TestHugeValuesAreCutForDisplayOnly(t *testing.T) {
	r := newRig(t)
	reply, tool := message("a", strings.Repeat("é", shownText)), message("t", "")
	reply.ProviderState = json.RawMessage(`"signature"`)
	tool.ToolResult = fmt.Appendf(nil, `{"out":%q,"lines":[%s0],"exitCode":3}`, strings.Repeat("x", 1<<20), strings.Repeat(`"line",`, 30_000))
	r.create("s", reply, tool)

	shown := r.mirror("s").Messages
	var result struct{ ExitCode int }
	must(0, json.Unmarshal(shown[1].ToolResult, &result))
	if !shown[0].Cut || len(shown[0].Content) > shownText || !utf8.ValidString(shown[0].Content) || shown[0].ProviderState != nil {
		t.Errorf("the reply shows %d bytes, cut: %v", len(shown[0].Content), shown[0].Cut)
	}
	if !shown[1].Cut || len(shown[1].ToolResult) > shownJSON+100 || result.ExitCode != 3 {
		t.Errorf("the result shows %d bytes and %+v, cut: %v", len(shown[1].ToolResult), result, shown[1].Cut)
	}
	r.equal("stored", r.read("s").Messages, []contract.Message{reply, tool})
}

func FuzzShorten(f *testing.F) {
	f.Add(`{"a":[1,{"b":"c"}],"a":"\ud800"}`, 20_000)
	f.Add(`"é"`, 1)
	f.Fuzz(func(t *testing.T, item string, count int) {
		if !json.Valid([]byte(item)) || !utf8.ValidString(item) || count < 1 || count > 1<<20/len(item) {
			return
		}
		for _, whole := range []string{"[" + strings.Repeat(item+",", count) + "0]", "{" + strings.Repeat(`"k":`+item+",", count) + `"z":0}`} {
			value := json.RawMessage(whole)
			if cut := shorten(&value, ""); !json.Valid(value) || cut == (string(value) == whole) {
				t.Fatalf("cut: %v, and gave %.200s", cut, value)
			}
		}
	})
}

func TestSplicedRepliesEqualEncodedOnes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.create("empty")
	r.create("s", message("u", "<\"\n世界>"), message("a", ""), message("t-long", strings.Repeat("x", shownString+1)))
	signed := message("a-signed", "reply")
	signed.ProviderState = json.RawMessage(`{"signature":"s"}`)
	r.add("s", signed)
	must(r.SetDraft(ctx, contract.Draft{SessionID: "s", Text: "draft"}))
	turn := r.begin("s")
	defer func() { _ = turn.End(contract.TurnAborted, nil) }()
	same := func(spliced []byte, result any) {
		var got, want any
		must(0, json.Unmarshal(spliced, &got))
		must(0, json.Unmarshal(must(json.Marshal(result)), &want))
		r.equal("reply", got, want)
	}
	for _, id := range []string{"s", "empty", "none"} {
		for _, p := range []contract.GetParams{{}, {MessageLimit: 3}, {MessageLimit: 1, MessageBefore: new(2)}, {MessageBefore: new(0)}} {
			p.ID = id
			same(must(r.GetJSON(ctx, p, nil)), must(r.Get(ctx, p)))
		}
	}
	for _, p := range []contract.ListParams{{}, {Limit: 1, Drafts: true}, {Query: "nothing"}} {
		same(must(r.ListJSON(ctx, p, nil)), must(r.List(ctx, p)))
	}
}

func TestATranscriptOverTheFrameLimitIsRefusedUnbuilt(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.create("s")
	text := strings.Repeat("x", contract.MaxFrame/8)
	for _, m := range messages("a1 a2 a3 a4 a5 a6 a7 a8") {
		r.add("s", message(m.ID, text))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.refused(contract.CodeTooLarge, errOf(r.GetJSON(ctx, contract.GetParams{ID: "s"}, nil)))
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("the refusal allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	r.equal("a window is answered", len(must(r.GetJSON(ctx, contract.GetParams{ID: "s", MessageLimit: 2}, nil))) > 2*shownText, true)

	r.refused(contract.CodeTooLarge, errOf(r.Fork(ctx, contract.ForkParams{SessionID: "s"})))
	r.equal("tasks after the refused fork", len(must(r.List(ctx, contract.ListParams{})).Sessions), 1)
}

func TestPerGroupListHasBusyTasks(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"idle", "waits", "newest"} {
		r.create(id)
	}
	r.UpdateActivity("waits", func(a *contract.Activity) { a.Plan = &contract.Proposal{} })
	list := must(r.List(t.Context(), contract.ListParams{PerGroup: true, Limit: 1}))
	waits := r.read("waits").Session
	r.equal("sessions", list.Sessions, []contract.Session{r.read("newest").Session, waits})
	r.equal("status and version", []any{waits.Status, waits.Version}, []any{"waiting", list.Version})
}

func TestImport(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	p := contract.ImportParams{Messages: messages("u1 a1"), Session: contract.ImportedSession{
		ID: "old", Title: "Old", Mode: "chat", CreatedAt: 1000, UpdatedAt: r.Now() + 1e9, ProjectPath: "C:/Users/me/app", Archived: true,
	}}
	r.equal("first", must(r.Import(ctx, p)), contract.ImportResult{OK: true, Imported: true})
	p.Messages = nil
	r.equal("second", must(r.Import(ctx, p)), contract.ImportResult{OK: true, Skipped: true})
	got := r.read("old")
	r.equal("summary", []any{got.MessageCount, got.Mode, got.CreatedAt, got.UpdatedAt < r.Now(), got.Group, got.Archived},
		[]any{2, "plan", contract.Time(1000), true, "C:/Users/me/app", true})
	p.Session.ID = "a b"
	r.refused(contract.CodeInvalidParams, errOf(r.Import(ctx, p)))
}

func TestDeleteTakesEverythingAlong(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	var hooked []string
	r.OnDelete(func(id string) { hooked = append(hooked, id) })
	r.create("s", messages("u1")...)
	must(r.SetDraft(ctx, contract.Draft{SessionID: "s", Text: "x"}))
	must(0, os.MkdirAll(r.ScratchDir("s"), 0o700))
	must(0, r.begin("s").End(contract.TurnCompleted, nil))
	turn := r.begin("s")
	turn.Open(message("a1", "partial"))
	version := r.read("s").Version
	r.heard()

	result := must(r.Delete(ctx, contract.ByID{ID: "s"}))
	r.equal("events", r.heard(), "turn.ended session.deleted notifications.changed")
	r.refused(contract.CodeNotFound, turn.Save(message("a1", "late")))
	must(0, turn.End(contract.TurnAborted, nil))
	if !result.OK || result.Version <= version || turn.Context().Err() == nil || !os.IsNotExist(errOf(os.Stat(r.ScratchDir("s")))) {
		t.Errorf("got %+v after version %d; or the turn or the scratch folder is still there", result, version)
	}
	r.equal("hooks", hooked, []string{"s"})
	r.equal("left in memory", r.tasks.Len()+len(r.seqs)+len(r.statuses)+len(r.turns), 0)

	r.create("s")
	again := r.read("s")
	r.equal("a new task with the id", []any{again.Messages, again.Draft, again.Live}, []any{[]int{}, nil, contract.Live{}})
}

func TestNotifications(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.create("s", message("u", "First title"))
	var last *contract.Notification
	for range maxNotifications + 1 {
		turn := must(r.BeginTurn(ctx, contract.BeginTurnParams{SessionID: "s"}))
		last = must(r.EndTurn(ctx, contract.EndTurnParams{TurnID: turn.TurnID, Status: "odd"})).Notification
	}
	must(r.Rename(ctx, contract.RenameParams{ID: "s", Title: "Later"}))
	newest := func() contract.Inbox {
		return must(r.ListNotifications(ctx, contract.NotificationQuery{Limit: new(0)}))
	}
	last.RenamedTo = "Later"
	r.equal("inbox", newest(), contract.Inbox{Notifications: []contract.Notification{*last}, UnreadCount: maxNotifications})
	r.equal("newest", []any{last.Kind, last.SessionTitle}, []any{"task.completed", "First title"})

	must(r.MarkRead(ctx, contract.ByID{ID: last.ID}))
	read := newest()
	must(r.MarkAllRead(ctx, contract.None{}))
	r.equal("counts", []int{read.UnreadCount, newest().UnreadCount}, []int{maxNotifications - 1, 0})
	r.equal("the first readAt", newest().Notifications, read.Notifications)
	r.refused(contract.CodeInvalidParams, errOf(r.MarkRead(ctx, contract.ByID{ID: " "})))
	must(r.ClearNotifications(ctx, contract.None{}))
	r.equal("cleared", newest().Notifications, []int{})
}

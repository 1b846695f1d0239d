package contracttest

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// TestHost checks that a host behaves as a [contract.Workbench] needs it to.
//
// Each subtest calls dial once, for a connection to a new host with an empty store. That
// host must have a provider whose replies never end by themselves.
func TestHost(t *testing.T, dial func(*testing.T) contract.Conn) {
	for name, test := range map[string]func(*probe){
		"Create":      testCreate,
		"Versions":    testVersions,
		"Transcript":  testTranscript,
		"List":        testList,
		"Drafts":      testDrafts,
		"Prompt":      testPrompt,
		"Attachments": testAttachments,
		"Projects":    testProjects,
		"Search":      testSearch,
	} {
		t.Run(name, func(t *testing.T) { test(newProbe(t, dial(t))) })
	}
}

func testCreate(p *probe) {
	dir := p.t.TempDir()
	params := contract.CreateParams{ID: "mine", ProjectPath: dir + string(filepath.Separator)}
	params.PermissionMode = contract.PermissionAuto
	s := call(p, contract.SessionCreate, params).Session
	p.equal("a new summary", s, contract.Session{
		ID: "mine", Title: contract.DefaultTitle, Group: contract.GroupOf(dir), Status: contract.StatusIdle,
		Mode: contract.ModeAgent, ThinkingLevel: contract.ThinkingOff, PermissionMode: contract.PermissionAuto,
		CreatedAt: s.CreatedAt, UpdatedAt: s.CreatedAt, Version: s.Version,
	})
	p.equal("its event", next(p, contract.SessionChanged).Session, s)
	p.equal("a repeated create", call(p, contract.SessionCreate, params).Session, s)

	other := call(p, contract.SessionCreate, contract.CreateParams{ProjectPath: dir}).Session
	p.equal("the host never reuses a slot", other.ID != s.ID && other.UpdatedAt > s.UpdatedAt, true)
}

func testVersions(p *probe) {
	s := p.create("")
	pinned := call(p, contract.SessionUpdate, contract.UpdateParams{ID: s.ID, Pinned: new(true), Archived: new(true)}).Session
	p.equal("updatedAt after an update", pinned.UpdatedAt, s.UpdatedAt)
	p.equal("pinned and archived", pinned.Pinned && pinned.Archived, true)
	renamed := *call(p, contract.SessionRename, contract.RenameParams{ID: s.ID, Title: "x"}).Session
	p.equal("a rename moves updatedAt", renamed.UpdatedAt > s.UpdatedAt, true)
	deleted := call(p, contract.SessionDelete, contract.ByID{ID: s.ID})
	p.equal("versions grow", 0 < s.Version && s.Version < pinned.Version && pinned.Version < renamed.Version && renamed.Version < deleted.Version, true)
	p.equal("the deletion", next(p, contract.SessionDeleted), contract.Deletion{ID: s.ID, Version: deleted.Version})
	p.equal("a deleted session", call(p, contract.SessionGet, contract.GetParams{ID: s.ID}).Session == nil, true)
	_, err := contract.DraftsSet.Call(p.t.Context(), p.client, contract.Draft{SessionID: s.ID, Text: "late"})
	p.equal("a write to it", contract.CodeOf(err), contract.CodeNotFound)
}

func testTranscript(p *probe) {
	s := p.create("")
	for i := range 5 {
		p.say(s.ID, fmt.Sprint("m", i), fmt.Sprint("  prompt\n", i))
		update := next(p, contract.AgentEvent)
		p.equal("seq and index", []int{int(update.Seq), update.Event.Index}, []int{i + 1, i})
		p.equal("the summary after the agent event", next(p, contract.SessionChanged).Session.MessageCount, i+1)
	}
	p.say(s.ID, "m0", "a repeat")
	window := call(p, contract.SessionGet, contract.GetParams{ID: s.ID, MessageLimit: 2, MessageBefore: new(4)}).Session
	p.equal("the title", window.Title, "prompt 0")
	p.equal("a window", []any{window.MessageCount, window.MessageStart, window.HasMoreBefore, window.Messages[1].ID, window.Live.Seq}, []any{5, 2, true, "m3", int64(5)})
	past := call(p, contract.SessionGet, contract.GetParams{ID: s.ID, MessageLimit: 2, MessageBefore: new(40)}).Session
	p.equal("a window past the end", past.MessageStart, 3)

	call(p, contract.SessionReplaceMessages, contract.ReplaceParams{SessionID: s.ID, Messages: []contract.Message{}})
	p.equal("a rewrite", next(p, contract.AgentEvent).Event.Type, contract.ChangeRewritten)
	p.equal("the count after it", next(p, contract.SessionChanged).Session.MessageCount, 0)
}

func testList(p *probe) {
	dir := p.t.TempDir()
	pinned, old, middle, archived := p.create(dir), p.create(dir), p.create(dir), p.create(dir)
	temporary, latest := p.create(""), p.create(dir)
	call(p, contract.SessionUpdate, contract.UpdateParams{ID: pinned.ID, Pinned: new(true)})
	version := call(p, contract.SessionUpdate, contract.UpdateParams{ID: archived.ID, Archived: new(true)}).Session.Version

	first := call(p, contract.SessionList, contract.ListParams{PerGroup: true, Limit: 2, Archived: new(false)})
	p.equal("each group's first page", idsOf(first.Sessions...), idsOf(latest, middle, pinned, temporary))
	p.equal("the list's version", first.Version >= version, true)
	p.equal("the groups cut short", len(first.More), 1)
	more := first.More[0]
	p.equal("where", []any{more.Group, more.UpdatedAt}, []any{latest.Group, middle.UpdatedAt})

	rest := call(p, contract.SessionList, contract.ListParams{Group: &dir, Limit: 2, Archived: new(false), Cursor: more.Cursor})
	p.equal("the next page", []any{idsOf(rest.Sessions...), len(rest.More)}, []any{idsOf(old, pinned), 0})
	p.equal("Temporary", idsOf(call(p, contract.SessionList, contract.ListParams{Group: new("")}).Sessions...), idsOf(temporary))
	p.equal("the archived", idsOf(call(p, contract.SessionList, contract.ListParams{Archived: new(true)}).Sessions...), idsOf(archived))

	call(p, contract.SessionRename, contract.RenameParams{ID: old.ID, Title: "The Parser"})
	p.equal("by title", idsOf(call(p, contract.SessionList, contract.ListParams{Query: "e par"}).Sessions...), idsOf(old))
}

func idsOf(sessions ...contract.Session) (ids []string) {
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids)
	return ids
}

func testDrafts(p *probe) {
	s := p.create("")
	saved := call(p, contract.DraftsSet, contract.Draft{SessionID: s.ID, Text: "half a thought"}).Draft
	p.equal("a draft's version", saved.Version > s.Version, true)
	p.equal("its event", next(p, contract.DraftChanged).Draft, saved)
	p.equal("drafts.get", call(p, contract.DraftsGet, contract.BySession{SessionID: s.ID}).Draft, saved)
	p.equal("session.get", call(p, contract.SessionGet, contract.GetParams{ID: s.ID, MessageLimit: 1}).Session.Draft, &saved)
	list := call(p, contract.SessionList, contract.ListParams{Drafts: true})
	p.equal("session.list", list.Drafts, []contract.Draft{saved})
	p.equal("the summary", list.Sessions, []contract.Session{s})
}

func testPrompt(p *probe) {
	s := p.create("")
	draft := call(p, contract.DraftsSet, contract.Draft{SessionID: s.ID, Text: "hello"}).Draft
	params := contract.PromptParams{SessionID: s.ID, Content: "hello", MessageID: "first", ClearDraft: true}
	sent := call(p, contract.AgentPrompt, params)
	p.equal("the reply", []any{sent.Accepted, sent.TurnID != "", sent.Session.MessageCount, sent.Session.Title}, []any{true, true, 1, "hello"})
	p.equal("the emptied draft's version", sent.DraftVersion > draft.Version, true)
	call(p, contract.AgentPrompt, params)
	second := call(p, contract.AgentPrompt, contract.PromptParams{SessionID: s.ID, Content: "and then", MessageID: "second"})
	p.equal("a prompt during a turn is queued", second.Queued, true)

	detail := call(p, contract.SessionGet, contract.GetParams{ID: s.ID, MessageLimit: 9}).Session
	p.equal("the session", []any{detail.MessageCount, detail.Status, detail.Live.TurnID, len(detail.Live.Queue)}, []any{1, contract.StatusRunning, sent.TurnID, 1})
	p.equal("the draft", call(p, contract.DraftsGet, contract.BySession{SessionID: s.ID}).Draft.Text, "")
	_, err := contract.SessionConfigure.Call(p.t.Context(), p.client, contract.ConfigureParams{ID: s.ID, Mode: contract.ModePlan})
	p.equal("a change of mode during a turn", contract.CodeOf(err), contract.ErrorCode("PLAN_CONFIGURATION_BLOCKED"))

	call(p, contract.AgentAbort, contract.BySession{SessionID: s.ID})
	for seq := int64(1); ; seq++ {
		update := next(p, contract.AgentEvent)
		p.equal("seq", update.Seq, seq)
		if update.Event.Type == contract.ChangeTurnEnded {
			p.equal("the end", update.Event.Status, contract.TurnAborted)
			break
		}
	}
	p.equal("the status after it", next(p, contract.SessionChanged).Session.Status, contract.StatusIdle)
}

func testAttachments(p *probe) {
	file := contract.File{Name: "dot.gif", Data: []byte("GIF89a\x01\x00\x01\x00")}
	a := call(p, contract.AttachmentsPut, file).Attachment
	p.equal("an attachment", []string{a.Kind, a.Name, a.MimeType}, []string{"image", "dot.gif", "image/gif"})
	p.equal("the same bytes again", call(p, contract.AttachmentsPut, file).Attachment.Ref, a.Ref)
	p.equal("its bytes", call(p, contract.AttachmentsGet, contract.AttachmentRef{Ref: a.Ref}).Data, file.Data)
}

func testProjects(p *probe) {
	dir := p.t.TempDir()
	path := call(p, contract.WorkspaceSet, contract.ByPath{Path: dir}).Workspace.Path
	p.equal("the path", contract.Group(path), contract.GroupOf(dir))
	p.equal("the event", len(next(p, contract.ProjectsChanged).Projects), 1)
	closed := call(p, contract.ProjectsUpdate, contract.ProjectPatch{Path: path, Closed: new(true), Folded: new(true)}).Project
	p.equal("closed and folded", closed.Closed && closed.Folded, true)
	call(p, contract.WorkspaceSet, contract.ByPath{Path: dir})
	p.equal("closed after opening", call(p, contract.ProjectsList, contract.None{}).Projects[0].Closed, false)
}

func testSearch(p *probe) {
	s := p.create("")
	p.say(s.ID, "hay", "hay")
	p.say(s.ID, "needle", "a Needle")
	hits := call(p, contract.SearchQuery, contract.SearchParams{Query: "neED"}).Hits
	p.equal("how many hits", len(hits), 1)
	p.equal("the hit", []any{hits[0].SessionID, hits[0].MessageID, hits[0].MessageIndex, hits[0].Snippet}, []any{s.ID, "needle", 1, "a Needle"})

	p.say(s.ID, "last", "more hay")
	first := call(p, contract.SearchQuery, contract.SearchParams{Query: "hay", Limit: new(1)})
	second := call(p, contract.SearchQuery, contract.SearchParams{Query: "hay", Limit: new(1), Cursor: first.NextCursor})
	p.equal("two pages", []string{first.Hits[0].MessageID, second.Hits[0].MessageID, second.NextCursor}, []string{"last", "hay", ""})
	for around, start := range map[string]int{"needle": 0, "absent": 1} {
		p.equal("a window around "+around, call(p, contract.SessionGet, contract.GetParams{ID: s.ID, MessageLimit: 2, Around: around}).Session.MessageStart, start)
	}

	call(p, contract.SessionCreate, contract.CreateParams{ID: "other", Title: "Mend the Roof"})
	for _, filter := range []contract.ListParams{{IDPrefix: "oth"}, {Words: "roof temp MEND"}} {
		found := call(p, contract.SessionList, filter).Sessions
		p.equal("one task for "+filter.IDPrefix+filter.Words, len(found) == 1 && found[0].ID == "other", true)
	}
}

func (p *probe) equal(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

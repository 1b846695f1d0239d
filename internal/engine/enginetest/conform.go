package enginetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

// A Subject is an engine under test.
type Subject struct {
	// Start returns a rig whose task has the engine, and whose model follows script.
	Start func(t testing.TB, script string) *Rig
	// Write returns the line of a script with which the model creates a file in the project.
	Write func(name, content string) string
	// Steers says that the engine takes steering between its calls.
	Steers bool
}

// Conform checks what the host and its users rely on in every engine. It looks only at the
// transcript, the files and the model's requests, so the engine may be another process.
func Conform(t *testing.T, s Subject) {
	write := s.Write("a", "x") + "\n\n"
	for _, c := range []struct {
		name, script string
		check        func(*Rig)
	}{
		{"a reply streams and is stored", "think Hm.\ntext \"Hello \"\nhold\ntext there.", streams},
		{"a restart doubles no message", "", remembers},
		{"an attachment reaches the model", "", readsAttachments},
		{"a stop keeps the text so far", "text One\nsilence", stops},
		{"a shutdown keeps the text so far", "text One\nsilence", isInterrupted},
		{"a failure is no success", "status 401", fails},
		{"a call waits for approval", write + write, asks},
		{"a stop withdraws a request", write, withdraws},
		{"an unattended turn asks nobody", write, deniesUnattended},
		{"steering arrives once", "text Next\nhold\n" + write, s.takesSteering},
		{"a rewind is forgotten", "", forgets},
		{"tasks run at once", "when slow\nhold", runsTasksAtOnce},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.check(s.Start(t, c.script))
		})
	}
}

func streams(r *Rig) {
	r.Send("hi")
	r.AwaitText()
	r.Model.Release("")
	r.Ends("completed")
	r.Shows("hi", "Hello there.")
	if d := r.Detail(); d.Messages[1].Thinking != "Hm." || len(d.Live.Rows) > 0 || d.Status != contract.StatusIdle {
		r.Errorf("the task is %+v", d)
	}
}

func remembers(r *Rig) {
	r.Chat("apples")
	r.Restart()
	r.Chat("pears")
	r.Shows("apples", "Reply 1.", "pears", "Reply 2.")
	r.toldOnce("apples", "Reply 1.", "pears")
}

func readsAttachments(r *Rig) {
	file := Call(r, contract.AttachmentsPut, contract.File{Name: "a.txt", Data: []byte("quinces")}).Attachment
	Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "Look.", Attachments: []contract.Attachment{file}})
	r.Ends("completed")
	r.toldOnce("quinces")
}

func stops(r *Rig) {
	r.Send("count")
	r.AwaitText()
	r.Stop()
	r.Chat("again")
	r.Shows("count", "One[aborted]", "again", "Reply 2.")
}

func isInterrupted(r *Rig) {
	r.Send("count")
	r.AwaitText()
	r.Restart()
	Call(r, contract.AgentRetry, r.By())
	r.Ends("completed")
	r.Shows("count", "One[interrupted]", "Reply 2.")
}

func fails(r *Rig) {
	r.Send("hi")
	if why := r.Ends("error").Error; why == nil || why.Code == "" || why.Message == "" {
		r.Errorf("the turn failed with %+v", why)
	}
	r.Shows("hi", "[error]")
	Call(r, contract.AgentRetry, r.By())
	r.Ends("completed")
}

func asks(r *Rig) {
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	r.Send("go")
	for _, decision := range []contract.Decision{contract.Deny, contract.AllowOnce} {
		request := r.Approval()
		if r.File("a") != "absent" {
			r.Fatal("the call ran with no approval")
		}
		Call(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: decision})
	}
	r.Ends("completed")
	r.hasCalls("x", contract.MessageDenied, contract.MessageComplete)
}

func withdraws(r *Rig) {
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	r.Send("go")
	request := r.Approval()
	r.Stop()
	Refused(r, contract.PermissionsResolve, contract.ResolveParams{RequestID: request.RequestID, Decision: contract.AllowOnce}, contract.CodeNotFound)
	r.hasCalls("absent", contract.MessageAborted)
}

func deniesUnattended(r *Rig) {
	r.Configure(contract.ConfigureParams{PermissionMode: contract.PermissionAsk})
	Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: r.Task, Content: "go", Unattended: true})
	r.Ends("completed")
	r.hasCalls("absent", contract.MessageDenied)
}

func (s Subject) takesSteering(r *Rig) {
	r.Send("go")
	r.AwaitText()
	r.Steer("leave a alone")
	r.Model.Release("")
	r.AwaitIdle()
	r.toldOnce("leave a alone")
	if s.Steers {
		r.hasCalls("absent", contract.MessageDenied)
	}
}

func forgets(r *Rig) {
	r.Chat("apples")
	r.Chat("pears")
	Call(r, contract.AgentRewind, contract.RewindParams{SessionID: r.Task, MessageID: "pears"})
	r.Chat("plums")
	r.Told("apples", "plums", "!pears")
}

func runsTasksAtOnce(r *Rig) {
	r.Chat("first")
	other := Call(r, contract.SessionFork, contract.ForkParams{SessionID: r.Task}).Session.ID // so it has the same engine
	Call(r, contract.AgentPrompt, contract.PromptParams{SessionID: other, Content: "slow"})
	if err := r.Model.AwaitHold(r.Ctx, ""); err != nil {
		r.Fatal(err)
	}
	r.Chat("fast")
	r.Told("!slow")
}

func (r *Rig) toldOnce(texts ...string) {
	r.Helper()
	request := r.LastRequest().Text()
	for _, text := range texts {
		if n := strings.Count(request, text); n != 1 {
			r.Errorf("the request has %q %d times:\n%.4000s", text, n, request)
		}
	}
}

// hasCalls checks what the file a holds, and the status of each call in the transcript.
func (r *Rig) hasCalls(content string, want ...contract.MessageStatus) {
	r.Helper()
	var got []contract.MessageStatus
	for _, m := range r.Detail().Messages {
		if m.Role == contract.RoleTool {
			got = append(got, m.Card().Status)
		}
	}
	if !slices.Equal(got, want) || r.File("a") != content {
		r.Errorf("the calls are %v and the file is %q, want %v and %q", got, r.File("a"), want, content)
	}
}

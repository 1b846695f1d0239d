package contract_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/pkg/contract/contracttest"
)

// exampleT stands in for the *testing.T that an example does not have.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                  {}
func (exampleT) Cleanup(func())           {}
func (exampleT) Context() context.Context { return context.Background() }

// The destination shows before the host answers, and rapid presses make one session.
func ExampleWindow_NewTask() {
	host := contracttest.NewHost(exampleT{})
	bench := host.Open() // a renderer gets its workbench from plugin.Serve
	win := bench.NewWindow(contract.Temporary)

	thaw := host.Freeze()
	for range 10 {
		win.NewTask(contract.Temporary)
	}
	frame := win.Frame()
	fmt.Printf("%s, with %d messages\n", frame.Task.Title, len(frame.Transcript.Messages))

	thaw()
	if err := bench.Close(context.Background()); err != nil {
		fmt.Println(err)
	}
	fmt.Println("sessions created:", host.Count(contract.SessionCreate))
	// Output:
	// New task, with 0 messages
	// sessions created: 1
}

// A renderer's loop takes a frame, draws it, and waits for a change.
func ExampleWindow_Changed() {
	host := contracttest.NewHost(exampleT{})
	win := host.Open().NewWindow(contract.Temporary)
	win.SetDraft("Say hello")
	win.Send()

	frame := win.Frame()
	for !frame.Transcript.Running {
		<-win.Changed()
		frame = win.Frame()
	}
	for _, m := range frame.Transcript.Messages {
		fmt.Printf("%s: %s\n", m.Role, contract.Printable(m.Content))
	}
	// Output: user: Say hello
}

func ExampleMethod_Call() {
	var host contract.Caller = contracttest.NewHost(exampleT{}) // or a *contract.Client
	created, err := contract.SessionCreate.Call(context.Background(), host, contract.CreateParams{Title: "Notes"})
	fmt.Println(created.Session.Title, err)

	_, err = contract.DraftsGet.Call(context.Background(), host, contract.BySession{SessionID: "absent"})
	fmt.Println(contract.CodeOf(err))
	// Output:
	// Notes <nil>
	// NOT_FOUND
}

func ExampleDecide() {
	fmt.Println(contract.Decide([]contract.Candidate{
		{ID: "talked", UpdatedAt: 1, MessageCount: 4},
		{ID: "empty", UpdatedAt: 2},
	}, "talked"))
	// Output: reuse empty
}

func ExamplePrintable() {
	fmt.Println(contract.Printable("rm -rf ~\x1b[2K\rls"))
	// Output: rm -rf ~␛[2K␍ls
}

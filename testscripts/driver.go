package testscripts

import (
	"context"

	"github.com/berth/berth/pkg/contract"
)

// A Renderer is a renderer under test.
type Renderer struct {
	// Name names it in messages.
	Name string
	// Path is its executable. If it is empty, Package is built.
	Path string
	// Package is its main package as go build takes it, such as ".".
	Package string
	// Options are its KEY=VALUE options, as for berth -o.
	Options []string
	// Missing, if set, returns what this machine lacks to drive the renderer, such as a
	// browser. Its scenarios are then skipped, as by [Skip].
	Missing func() error
	// Except names the scenarios that do not apply to it, such as "approvals", each with the
	// reason. They are skipped, and reported with those for which its driver lacks an interface.
	Except map[string]string
	// Open is given the terminal in which berth has just been started, and returns once the
	// renderer takes input. It is called for each window, and for several at a time. Its
	// context ends on return. A driver that is an [io.Closer] is closed with its window.
	Open func(ctx context.Context, term *Terminal) (Driver, error)
}

// A Driver works one window as its user would. It goes on working after its renderer has
// crashed and been started again.
//
// An action returns once its input is on its way, in order, and leaves the keyboard in the
// composer. It must not wait for the host, which may be frozen; it may wait for the control
// that it needs to appear. A method that reads returns what is shown at that instant, and is
// called again and again, after an error too, until the scenario sees what it waits for.
//
// What has a slash command in pkg/contract, such as renaming, archiving, the toolbar's
// choices and retrying, is done through Type and Send. The other interfaces of this package
// are optional: a scenario that needs one that the driver lacks is skipped.
type Driver interface {
	// NewTask presses New Task, for the group that the window is in.
	NewTask(ctx context.Context) error
	// Type types one line of text at the end of the composer.
	Type(ctx context.Context, text string) error
	// Send sends the composer's text as it stands, whatever completions are on offer.
	Send(ctx context.Context) error
	// Screen returns all the text in sight. White space does not count.
	Screen(ctx context.Context) (string, error)
}

// A Composer can tell the composer from the rest of the screen.
type Composer interface {
	// Draft returns the text in the composer, which is empty while a placeholder shows.
	Draft(ctx context.Context) (string, error)
}

// An Appender drives a renderer that cannot take text off its screen, such as one that prints
// lines. Where a scenario waits for text to go, it is enough that the text has been withdrawn.
type Appender interface {
	// Withdrawn reports whether the renderer has said, since it last showed text, that the text
	// no longer holds: that a request has been answered, say.
	Withdrawn(ctx context.Context, text string) (bool, error)
}

// A Row is a task in the sidebar.
type Row struct {
	// Group is the name of the project's folder, or "Temporary".
	Group string
	// Title is whole up to 16 characters. Scenarios compare no longer one.
	Title    string
	Selected bool
	// Running and Waiting are the marks of a turn that runs, or that waits for the user.
	Running, Waiting bool
	Unread           bool
}

// A Sidebar lists the tasks by group.
type Sidebar interface {
	// Rows returns the rows in sight, from the top.
	Rows(ctx context.Context) ([]Row, error)
	// Select goes to the task at an index of Rows.
	Select(ctx context.Context, index int) error
	// NewTaskIn presses the New Task of a group, named as in a [Row].
	NewTaskIn(ctx context.Context, group string) error
}

// A Stopper can stop a turn.
type Stopper interface {
	// CanStop reports whether the window offers Stop, and not an idle Send.
	CanStop(ctx context.Context) (bool, error)
	Stop(ctx context.Context) error
}

// A Steerer can send the composer's text during a turn in both ways.
type Steerer interface {
	// Steer sends it for the turn to read before its next tool call.
	Steer(ctx context.Context) error
	// Queue sends it for after the turn.
	Queue(ctx context.Context) error
}

// A Detailer drives a renderer that shows more than the conversation: dialogs, the toolbar's model,
// notices, spending and jobs. The method only marks the driver, and is never called.
type Detailer interface {
	ShowsDetails()
}

// A Paster can paste.
type Paster interface {
	// PasteText pastes text, which may have several lines, into the composer.
	PasteText(ctx context.Context, text string) error
	// PasteFile pastes or drops the file at an absolute path into the composer.
	PasteFile(ctx context.Context, path string) error
}

// A Chooser can choose the item with a label in the dialog that is open, which has a search field.
type Chooser interface {
	Choose(ctx context.Context, label string) error
}

// A FormFiller can type into the empty field with a label in the form that is open, and then press
// the form's first button.
type FormFiller interface {
	EnterField(ctx context.Context, label, text string) error
}

// An Approver can answer the request for approval that the selected task shows.
type Approver interface {
	Answer(ctx context.Context, decision contract.Decision) error
}

// A Planner can settle the plan that the selected task shows.
type Planner interface {
	ApprovePlan(ctx context.Context, mode contract.PermissionMode) error
	RejectPlan(ctx context.Context) error
}

// A Confirmer can say yes to the question that /rewind or /delete has put.
type Confirmer interface {
	Confirm(ctx context.Context) error
}

// A Searcher can follow up on "/search TEXT".
type Searcher interface {
	// OpenHit goes to the first message that the search has found.
	OpenHit(ctx context.Context) error
}

// A ProviderAdder can fill in the form for a new provider.
type ProviderAdder interface {
	// AddProvider adds an OpenAI-compatible server, which lists model. It opens the form if
	// that is not in sight, and returns once the form has been saved and has gone.
	AddProvider(ctx context.Context, address, key, model string) error
}

// A Quitter has its own way to quit, which works whatever the composer holds. Without it,
// berth is interrupted, as by Ctrl+C.
type Quitter interface {
	Quit(ctx context.Context) error
}

package tools

import (
	"context"
	"encoding/json"

	"github.com/berth/berth/internal/tools/files"
	"github.com/berth/berth/pkg/contract"
)

// Access is what a call would touch. Approvals are decided on it, and show it.
type Access struct {
	// Place is the file or folder, if there is one.
	Place files.Place
	// Command is the whole command, and Shell what it would run in.
	Command string
	Shell   *contract.Shell
	// Host is the machine that would be reached, with its port if that is not the usual one.
	Host string
	// Diff, if not nil, works out the change to Place in order to show it. It may return nil.
	Diff func() *contract.Diff
	// Reason is a sentence for the user. If it is empty, one is made from the rest.
	Reason string
}

// A Request is a call that may need the user's approval.
type Request struct {
	Session contract.Session
	CallID  string
	// Tool is a name to show, and to remember an answer by.
	Tool   string
	Effect Effect
	Args   json.RawMessage
	Access
	// Scope has the folders in which a command may read unasked.
	Scope files.Scope
	// Rules are the turn's own.
	Rules []contract.Rule
	// Doubt, if not empty, has the user asked whatever the permission mode and the allow rules, and says why.
	Doubt string
	// Unattended denies at once what would need asking.
	Unattended bool
}

// An Approver decides whether a call may run.
type Approver interface {
	// Approve returns nil if it may, after asking the user if need be. A denial has [CodeDenied].
	Approve(context.Context, Request) error
}

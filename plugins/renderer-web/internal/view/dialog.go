package view

import "github.com/berth/berth/pkg/contract"

// A Dialog is what the page shows above all else: a menu, a question or a form.
type Dialog struct {
	// Serial differs for each dialog that a tab opens.
	Serial int
	// Menu asks for a small list beside the control that opened it.
	Menu        bool
	Title, Text string
	// Search is the label of a field that narrows the items, if there is one.
	Search, Query string
	Items         []Item
	// Empty is shown in place of no items.
	Empty string
	// Field is an input whose value goes with the Submit button.
	Field *Field
	// Buttons stand at the foot, before Submit.
	Buttons []Item
	Submit  *Item
	Error   string
	Busy    bool

	// The rest each add a body of their own.
	Help     bool
	Rewind   *contract.Rewind
	Provider *ProviderForm
}

// An Item is a control that sends the intent Do, with an ID and a Value.
type Item struct {
	Icon, Label, Detail string
	Do, ID, Value       string
	// Heading starts a new section of the list.
	Heading                 string
	Checked, Danger, Unread bool
}

// A Field is the one input of a dialog.
type Field struct {
	Label, Value string
	Multiline    bool
}

// A ProviderForm is a provider being added or changed, with the models that its server listed.
type ProviderForm struct {
	contract.ProviderForm
	Models []string
}

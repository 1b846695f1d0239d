package contract

// A Dialog is a question or a report, as data. All its text is plain. The user can always
// cancel it, so it has no button for that.
type Dialog struct {
	Kind DialogKind `json:"kind"`
	// ID comes back in each answer. It tells a command's dialogs apart, and may hold whatever
	// the command needs to understand the answer.
	ID    string `json:"id,omitempty"`
	Title string `json:"title"`
	// Text explains the dialog.
	Text string `json:"text,omitempty"`
	// Quote is shown with its lines and spaces kept: a prompt, a command, a log.
	Quote string `json:"quote,omitempty"`
	// Error says why the last answer was refused.
	Error string `json:"error,omitempty"`

	// Items are the rows of a list, the files of a set of diffs, or what a confirmation is about.
	Items []Item `json:"items,omitempty"`
	// Empty is shown in place of no items.
	Empty string `json:"empty,omitempty"`
	// Search labels a field that narrows a list. Without it there is no such field.
	Search string `json:"search,omitempty"`
	// FreeText offers what is typed in that field as one more answer.
	FreeText bool `json:"freeText,omitempty"`

	// Fields are the inputs of a form.
	Fields []Field `json:"fields,omitempty"`
	// Buttons act on the whole dialog. The first submits a form, or confirms.
	Buttons []Button `json:"buttons,omitempty"`

	// HunkButtons are offered for each hunk of a set of diffs.
	HunkButtons []Button `json:"hunkButtons,omitempty"`
	// LineButton is offered for each of its lines, such as to comment.
	LineButton *Button `json:"lineButton,omitempty"`

	// Live asks to be fetched again on [DialogChanged], by an answer that has only the
	// dialog's id. Such an answer must change nothing.
	Live bool `json:"live,omitempty"`
}

// DialogKind is how a dialog is drawn. A renderer draws a kind that it does not know as a list.
type DialogKind string

// The kinds of dialog.
const (
	// DialogList has items to choose from or to read.
	DialogList DialogKind = "list"
	// DialogForm has fields to fill in.
	DialogForm DialogKind = "form"
	// DialogConfirm asks whether to do what its first button says.
	DialogConfirm DialogKind = "confirm"
	// DialogDiffs has an item for each changed file.
	DialogDiffs DialogKind = "diffs"
)

// An Item is a row of a dialog.
type Item struct {
	// ID is unique in the dialog. An item without one is only there to be read.
	ID string `json:"id,omitempty"`
	// Section is a heading above this item and those after it.
	Section string `json:"section,omitempty"`
	Label   string `json:"label"`
	Detail  string `json:"detail,omitempty"`
	// State is a word or a figure at the end of the row, such as "running" or "1,200 tokens".
	State string `json:"state,omitempty"`
	// Since adds the time since then to the state, counting up.
	Since Time `json:"since,omitempty"`
	Tone  Tone `json:"tone,omitempty"`
	// Current marks the item that is in effect.
	Current bool `json:"current,omitempty"`
	// Key is a letter or a digit that chooses the item, in a list with no search field.
	Key string `json:"key,omitempty"`
	// Icon names a picture, for a renderer that has it: "plus", "folder", "edit", "trash", "close" or "settings".
	Icon string `json:"icon,omitempty"`
	// Buttons act on this item.
	Buttons []Button `json:"buttons,omitempty"`

	// Diff is what changed in the file. With counts and no hunks, choosing the item should show them.
	Diff *Diff `json:"diff,omitempty"`
	// Comments stand under lines of the diff.
	Comments []DiffComment `json:"comments,omitempty"`
}

// Tone is how an item's state stands out.
type Tone string

// The tones.
const (
	ToneGood    Tone = "good"
	ToneWarning Tone = "warning"
	ToneBad     Tone = "bad"
	// ToneUnread marks what the user has not seen.
	ToneUnread Tone = "unread"
)

// A DiffComment is a remark on a line of a diff.
type DiffComment struct {
	// Hunk counts the file's hunks from 1, and Line that hunk's lines from 1.
	Hunk int    `json:"hunk"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// A Button is something that can be done in a dialog.
type Button struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Key is a letter that presses it, where no field takes the keyboard.
	Key string `json:"key,omitempty"`
	// Danger marks what cannot be taken back. It is never pressed by a bare Enter.
	Danger bool `json:"danger,omitempty"`
}

// A Field is an input of a form. Whatever its type, its value is text.
type Field struct {
	// Name is its key in an answer's values.
	Name string `json:"name"`
	// Section is a heading above this field and those after it.
	Section string `json:"section,omitempty"`
	Label   string `json:"label"`
	// Type is [FieldText] when absent.
	Type  FieldType `json:"type,omitempty"`
	Value string    `json:"value,omitempty"`
	// Placeholder is shown while the value is empty.
	Placeholder string `json:"placeholder,omitempty"`
	Help        string `json:"help,omitempty"`
	// Source says where the value comes from, such as "default" or "config.toml, line 3".
	Source string `json:"source,omitempty"`
	// Error says what is wrong with the value that was sent.
	Error string `json:"error,omitempty"`
	// Options are the values of a choice, or suggestions for a text, which typing narrows.
	Options  []Option `json:"options,omitempty"`
	Required bool     `json:"required,omitempty"`
	ReadOnly bool     `json:"readOnly,omitempty"`
}

// FieldType is what a field takes. A renderer draws a type that it does not know as text.
type FieldType string

// The types of field.
const (
	// FieldText takes one line.
	FieldText FieldType = "text"
	// FieldLines takes any number of lines.
	FieldLines FieldType = "lines"
	// FieldSecret takes one line, and hides it.
	FieldSecret FieldType = "secret"
	// FieldNumber takes a decimal number, or nothing.
	FieldNumber FieldType = "number"
	// FieldToggle is "true" or "false".
	FieldToggle FieldType = "toggle"
	// FieldChoice is the value of one of its options.
	FieldChoice FieldType = "choice"
)

// An Option is a value that a field offers.
type Option struct {
	Value string `json:"value"`
	// Label is shown in place of the value, if there is one.
	Label string `json:"label,omitempty"`
}

// A DialogAnswer is what the user did in a dialog. An item with no button was chosen.
type DialogAnswer struct {
	// Dialog, Item and Button are ids.
	Dialog string `json:"dialog,omitempty"`
	Item   string `json:"item,omitempty"`
	Button string `json:"button,omitempty"`
	// Hunk and Line count from 1, as in a [DiffComment]. They say where in the item's diff the button was pressed.
	Hunk int `json:"hunk,omitempty"`
	Line int `json:"line,omitempty"`
	// Text is the free text that was chosen in a list.
	Text string `json:"text,omitempty"`
	// Values has each field of a form, by name.
	Values map[string]string `json:"values,omitempty"`
	// Changed names the fields that the user changed. Saving only those keeps what another window saved meanwhile.
	Changed []string `json:"changed,omitempty"`
}

package contract

// A Frame is all that one window shows at one instant. Nothing in it changes afterwards,
// and a part that has not changed keeps its pointer from frame to frame, so that a
// renderer can cache what it drew for a [Sidebar], a [Transcript] or a [Message].
//
// Its text is as users, models and files wrote it: escape it, or use [Printable].
type Frame struct {
	// Ready says that the window has its first sidebar, transcript and toolbar from the host.
	// Until then they are placeholders. Once true, it stays so.
	Ready bool
	// Refreshing says that some part is being read from the host, as after [Window.RefreshModels],
	// [Window.RefreshAllowances] or [Window.LoadOlder]. It is true in the first frame after such a
	// call, and the next frame in which it is false has what came of it.
	Refreshing bool
	// Offline is why the host cannot be reached, if it cannot.
	Offline string
	// View changes whenever the window goes somewhere else: time to reset the scroll.
	View int
	// Group is that of the selected task, or of the home.
	Group Group
	// GroupName is what to call it, as in the sidebar: see [GroupNames].
	GroupName string
	// Task is the selected task, or nil on the home.
	Task       *Row
	Sidebar    *Sidebar
	Transcript *Transcript
	Composer   Composer
	Toolbar    Toolbar
	// Note is the outcome of the last action that had something to say.
	Note *Note
	// Rewind is a preview that awaits [Window.ConfirmRewind] or [Window.Dismiss].
	Rewind *Rewind
	// Alert is the last event that deserves a bell or a notification. Ring when the pointer changes.
	Alert    *Alert
	Settings Settings
	// Allowances are those of the task and its project, as of [Window.RefreshAllowances].
	Allowances []Allowance
	// Providers are those that can be used, from the settings and from the environment.
	Providers []Provider
	// Dialog is the one to draw over all else, after [Window.UseDialogs].
	Dialog *OpenDialog

	otherCommands []Command
}

// A Row is a task as a sidebar shows it.
type Row struct {
	Session
	Unread bool
	// Pending marks a selected task of which the host has not sent a summary yet.
	Pending bool
}

// A Sidebar lists the groups: pinned projects, other projects, then Temporary.
type Sidebar struct {
	Groups []SidebarGroup
	// Filter keeps only the rows whose title matches, and their groups.
	Filter string
	// Hits are the messages that match the filter.
	Hits []Hit
	// MoreHits says that [Window.ShowMoreHits] would add older ones.
	MoreHits bool
	// Searching says that more rows and hits may be on their way.
	Searching    bool
	ShowArchived bool
	// Inbox has the tasks that wait for the user, then each task's last turn, newest first.
	Inbox []Alert
	// Unread counts the unread entries of the inbox.
	Unread int
}

// A SidebarGroup is a project, or Temporary, with its first rows.
type SidebarGroup struct {
	Group                   Group
	Name                    string
	Pinned, Folded, Missing bool
	// Rows are the pinned tasks, the others from the newest, then any archived ones. A
	// folded group has none.
	Rows []Row
	// More says that [Window.ShowMore] would add rows.
	More bool
	// Status and Unread sum the group's tasks up, for when it is folded.
	Status Status
	Unread bool
}

// A Transcript is the loaded part of the selected task. On the home it is empty.
type Transcript struct {
	// Messages are the stored ones, then the live rows, then the prompts on their way. The
	// last two have the status [MessageRunning] and [MessageSending]; the content and
	// thinking of a live row grow at their end. A reply that [Message.Continues] another is joined to it.
	Messages []*Message
	// Loading says that the first page has not arrived.
	Loading bool
	// HasOlder and HasNewer say what [Window.LoadOlder] and [Window.LoadNewer] would find.
	HasOlder, HasNewer bool
	// Focus is the id of the message that [Window.Jump] went to.
	Focus string
	// Find is what was searched for then. Show and mark its [Occurrences] in that message.
	Find string
	// Compactions mark where a summary stands in for the messages before it.
	Compactions []Compaction
	// Running says that the Send control should offer Stop.
	Running bool
	// Since is when the running turn began, if that is known.
	Since Time
	// CanRetry says that the last turn did not finish, and that [Window.Retry] carries it on.
	CanRetry bool
	// Unfolded are the ids of the calls that are followed by their subagents' messages. See [Window.Unfold].
	Unfolded []string
	Activity
}

// A Composer is the text and the files that Send would send.
type Composer struct {
	Text string
	// Attachments have no ref while they are on their way to the host.
	Attachments []Attachment
	// Completions are on offer for the word before the cursor, after a / or an @. See [Window.SetCursor].
	Completions []Completion
}

// A Completion is one way to finish the word before the composer's cursor.
type Completion struct {
	Label, Detail string
	// Text is the whole composer once it is accepted.
	Text string
	// Rest is the end of Text that then follows the cursor.
	Rest string
}

// A Toolbar has the choices that the next prompt runs with, defaults filled in.
type Toolbar struct {
	Choices
	// Model names the chosen model for the user.
	Model string
	// Models are those known. Any other can be typed: see [Window.ChooseModel].
	Models []ModelOption
	// NeedsProvider says that no prompt can run until a provider is added, or an outside agent chosen.
	NeedsProvider bool
	// InstalledAgents are the labels of the outside agents to offer while NeedsProvider is set.
	InstalledAgents []string
	// Outside is the chosen outside agent, or nil for the built-in one. If it follows no level of
	// thinking, ThinkingLevel is empty. If it may act unasked, PermissionMode is [PermissionAuto].
	Outside *AgentInfo
	// Warnings are to be read before the next prompt is sent. Show them near the composer.
	Warnings []string
	// ContextUsed is the tokens in the last request and its reply, out of ContextWindow.
	ContextUsed, ContextWindow int
	// Spent is the task's total.
	Spent Spending
}

// A ModelOption is a model that can be chosen.
type ModelOption struct {
	ProviderID, ModelID string
	// Label is PROVIDER/MODEL, with the provider's name.
	Label         string
	ContextWindow int
}

// A Note is a line for the user, until the next one, a send, or a move elsewhere.
type Note struct {
	Text    string
	IsError bool
	// Code is the host's, if the host refused. [CodeNoProvider] should lead to adding one.
	Code ErrorCode
	// Undo names the command that takes back what the note reports, for a button.
	Undo string
}

// An Alert says that a task finished, failed or waits.
type Alert struct {
	SessionID, Title string
	// What is "Finished", "Failed" or "Waiting for you".
	What   string
	At     Time
	Unread bool
}

// Frame returns what the window shows now. Its cost does not depend on the store's size.
func (w *Window) Frame() Frame {
	defer w.bench.lock()()
	return w.frame()
}

func (w *Window) frame() Frame {
	b := w.bench
	w.showConfigNotice()
	w.showOffer()
	f := Frame{
		Offline:    b.offline,
		View:       w.view,
		Group:      w.currentGroup(),
		Sidebar:    w.sidebar(),
		Transcript: w.log.frame(w.task),
		Composer:   w.composer().frame(),
		Note:       w.note,
		Rewind:     w.rewind,
		Alert:      b.alert,
		Settings:   b.settings,
		Providers:  b.providers,
		Allowances: w.allowances,
	}
	if w.task != nil {
		f.Task = new(b.row(w.task))
	}
	f.GroupName = w.nameOf(f.Group)
	f.otherCommands = w.otherCommands()
	f.Toolbar = w.toolbar(f.Transcript)
	f.Composer.Completions = w.completions(f)
	if f.Task != nil {
		f.Toolbar.Spent = f.Task.Spent
	}
	// Making the toolbar may start a load, so these come after it.
	w.ready = w.ready || b.ready && b.answered() && !w.agents.job.running && !w.log.loading
	f.Ready, f.Refreshing = w.ready, b.refreshing > 0 || w.log.reading
	f.Dialog = w.dialog(f)
	return f
}

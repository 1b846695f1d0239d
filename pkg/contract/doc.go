// Package contract is what Berth's host and its renderers agree on: the types of protocol
// v9, a typed client, and the workbench, which has all the behaviour that renderers share.
//
// The package is large, and one job needs little of it. Find yours below.
//
// # Write a renderer
//
// A renderer is a function from a snapshot to a screen, plus key bindings. Package plugin
// gives it a [Workbench], or [Open] makes one. Each screen or tab is a [Window]:
//
//	win := bench.NewWindow(group)
//
//	win.NewTask(group)   // changes the state now, and calls the host later
//	frame := win.Frame() // already shows the empty destination
//	<-win.Changed()      // time to draw again
//
// No method of a Window waits for the host, unless it takes a context. What goes wrong later
// is the frame's [Note]. To come back after a crash, keep a [Window.Bookmark]. Before exiting,
// give the user what is [Workbench.Unsaved].
//
// # Draw a frame
//
// A [Frame] has all that a window shows:
//
//   - The tasks: [Sidebar], [SidebarGroup] and [Row].
//   - The conversation: [Transcript] and [Message]. [Message.Card] describes a tool call, and
//     [Message.Trouble] a reply that is not whole.
//   - What waits or is queued: [Activity], with [PermissionRequest.AllAnswers] and [Proposal].
//   - What is being typed, and what it will run with: [Composer] and [Toolbar].
//
// Its text is as users, models and files wrote it. Escape it, or pass it through [Printable]
// or [PrintableLine]. The PlainText methods, such as [PermissionRequest.PlainText], word a whole part.
//
// # Print instead of drawing
//
// A renderer that cannot redraw gives each frame to a [Feed], and gets what is new in it.
//
// # Turn input into calls
//
//   - Go somewhere: [Window.NewTask], [Window.Select], [Window.Home], [Window.OpenProject].
//   - Type and send: [Window.EditDraft], [Window.Paste], [Window.Attach], [Window.Send],
//     [Window.Steer].
//   - Deal with a turn: [Window.Stop], [Window.Retry], [Window.Answer], [Window.ApprovePlan],
//     [Window.EditQueued].
//   - Go back: [Window.Resend], [Window.Fork], [Window.Undo], [Window.PreviewRewind].
//   - Read and find: [Window.LoadOlder], [Window.SetFilter], [Window.Jump], [Window.Copy],
//     [Window.Unfold].
//   - Tidy up: [Window.Rename], [Window.Pin], [Window.Archive], [Window.Delete].
//   - Choose a model, a mode, an agent or a worktree: [Window.Choose].
//
// Most of these are also /commands, so a renderer with only a composer can do them.
//
// # Show commands and dialogs
//
// [Window.Send] and [Window.Run] run any command, the host's too. Call [Window.UseDialogs]
// once, draw the four kinds of [Dialog] from the frame's [OpenDialog], and report back with
// [Window.AnswerDialog], [Window.SearchDialog] and [Window.CancelDialog]. The palette, the
// pickers, the settings and every later command then work. [Window.AddCommand] adds a command
// of your own. The little that only a screen can do comes back as an [Action].
//
// # Call the host from a program
//
// [NewClient] takes a [Conn]. Each host method is a [Method] constant, and each event an
// [Event] constant, declared beside its params and its result:
//
//	list, err := contract.SessionList.Call(ctx, client, contract.ListParams{Limit: 20})
//
// Begin with [AppHandshake] and [EventsSubscribe]. A refusal is an [Error]: see [CodeOf].
//
//   - Tasks: [SessionCreate], [SessionList], [SessionGet], [SearchQuery], [SessionChanged].
//   - Run a prompt: [AgentPrompt], then follow [AgentEvent]. Answer with [PermissionsResolve]
//     and [PlansResolve].
//   - What came of it: [ChangesPatch], [WorktreesMerge], [UsageReport].
//   - Commands: [CommandsList] and [CommandsRun].
//   - Set up: [ProjectsList], [ProvidersList], [SettingsGet], [ConfigGet], [AgentsList], [MCPList].
//   - Be the agent yourself: [SessionBeginTurn], [SessionAppendMessage], [ToolsExecute],
//     [SessionEndTurn].
//
// # Apply the New Task rule elsewhere
//
// [Window.NewTask] applies it for a Go renderer. [Decide] is the rule alone, as a pure function.
//
// # Test
//
// Package contracttest has an in-memory host whose replies a test can hold, fail and count.
// Package testscripts runs Berth's scenarios against a real renderer and a real host.
package contract

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/berth/berth/pkg/contract"
)

// A runRequest is what berth run was asked to do.
type runRequest struct {
	dir        string
	prompt     string
	task       string
	resume     bool
	model      modelFlag
	permission permissionFlag
	json       bool
}

func (a *app) runCommand() *cobra.Command {
	var r runRequest
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Do one turn in the current folder's project, for scripts",
		Long: `Run sends one prompt and prints the reply on stdout, and tool activity on stderr.
Piped input is added to the prompt. A tool call that would need approval is denied.
Ctrl+C stops the turn. The exit status is 0 only if the turn completed.`,
		Example: `  berth run "what does this project do?"
  git diff | berth run "review this"
  berth run --continue --permission-mode accept-edits "now fix it"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			if r.task = strings.TrimSpace(r.task); r.task == "" && cmd.Flags().Changed("task") {
				return usagef("--task is empty: berth tasks lists the ids")
			}
			if r.dir, err = projectDir(cmd, nil); err != nil {
				return err
			}
			if r.prompt, err = a.readPrompt(ctx, args); err != nil {
				return err
			}
			return a.withClient(ctx, func(client *contract.Client) error { return a.run(ctx, client, r) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.task, "task", "", "carry on in the task with this `id`")
	flags.BoolVarP(&r.resume, "continue", "c", false, "carry on in this project's latest task with messages")
	flags.VarP(&r.model, "model", "m", "the model to use")
	flags.Var(&r.permission, "permission-mode", "what runs without approval: "+strings.Join(permissionModes(), ", "))
	flags.BoolVar(&r.json, "json", false, "print the turn's events, one JSON object a line")
	cmd.MarkFlagsMutuallyExclusive("task", "continue")
	completeWith(cmd, "task")
	completeWith(cmd, "model")
	completeWith(cmd, "permission-mode", permissionModes()...)
	return cmd
}

func (a *app) run(ctx context.Context, client *contract.Client, r runRequest) error {
	choices, err := r.model.resolve(ctx, client)
	if err != nil {
		return err
	}
	defaults, err := a.runSettings(ctx, client, r)
	if err != nil {
		return err
	}
	choices.PermissionMode = contract.PermissionMode(r.permission)
	if _, err := contract.EventsSubscribe.Call(ctx, client, contract.None{}); err != nil {
		return err
	}

	// From here on Ctrl+C must not leave a task empty, or a turn running unseen.
	lasting := a.signals.stopNow
	var task contract.Session
	fresh := r.task == "" && !r.resume
	if fresh {
		choices.Mode = defaults.DefaultMode
		var created contract.SessionResult
		created, err = contract.SessionCreate.Call(lasting, client, contract.CreateParams{ID: uuid.NewString(), ProjectPath: r.dir, Choices: choices})
		task = created.Session
	} else {
		task, err = r.carryOn(ctx, client, choices)
	}
	if err != nil {
		return err
	}

	turn := scriptedTurn{client: client, sessionID: task.ID, promptID: uuid.NewString()}
	follower, err := contract.Follow(lasting, client, task.ID)
	if err != nil {
		return err
	}
	defer follower.Close()
	if err := turn.send(lasting, r.prompt); err != nil {
		if fresh && contract.CodeOf(err) != "" {
			_, unremoved := contract.SessionDelete.Call(lasting, client, contract.ByID{ID: task.ID})
			err = errors.Join(err, unremoved)
		}
		return err
	}
	return turn.follow(lasting, ctx, follower, a.newPrinter(r.json))
}

// runSettings returns the settings of the project that the turn runs in, and warns of their mistakes.
func (a *app) runSettings(ctx context.Context, host contract.Caller, r runRequest) (contract.Settings, error) {
	if r.task != "" {
		task, err := r.namedTask(ctx, host)
		if err != nil {
			return contract.Settings{}, err
		}
		r.dir = string(task.Group)
	}
	config, err := a.readConfig(ctx, host, r.dir)
	if ownerIsOlder(err) {
		a.warn("no config.toml is read until the older berth that has the data folder quits")
		err = nil
	}
	return config.Settings, err
}

// carryOn finds the task to continue, and gives it the choices that were made.
func (r runRequest) carryOn(ctx context.Context, host contract.Caller, choices contract.Choices) (contract.Session, error) {
	find := r.namedTask
	if r.resume {
		find = r.latestTask
	}
	task, err := find(ctx, host)
	if err == nil && task.Status != contract.StatusIdle {
		err = errBusy
	}
	if err == nil && choices != (contract.Choices{}) {
		_, err = contract.SessionConfigure.Call(ctx, host, contract.ConfigureParams{
			ID: task.ID, Mode: task.Mode,
			ProviderID: choices.ProviderID, ModelID: choices.ModelID, PermissionMode: choices.PermissionMode,
		})
	}
	return task, err
}

var errBusy = errors.New("that task is busy, and the prompt was not sent: let its turn end, or answer what it waits for")

func (r runRequest) namedTask(ctx context.Context, host contract.Caller) (contract.Session, error) {
	got, err := contract.SessionGet.Call(ctx, host, contract.GetParams{ID: r.task, MessageLimit: 1})
	if err != nil {
		return contract.Session{}, err
	}
	if got.Session == nil {
		return contract.Session{}, fmt.Errorf("there is no task %q: berth tasks lists the ids", r.task)
	}
	return got.Session.Session, nil
}

func (r runRequest) latestTask(ctx context.Context, host contract.Caller) (contract.Session, error) {
	query := contract.ListParams{Group: new(string(contract.GroupOf(r.dir))), Archived: new(false), Limit: 50}
	for {
		page, err := contract.SessionList.Call(ctx, host, query)
		if err != nil {
			return contract.Session{}, err
		}
		if i := slices.IndexFunc(page.Sessions, func(s contract.Session) bool { return s.MessageCount > 0 }); i >= 0 {
			return page.Sessions[i], nil
		}
		if len(page.More) == 0 {
			return contract.Session{}, fmt.Errorf("%s has no task to continue: leave out --continue to start one", r.dir)
		}
		query.Cursor = page.More[0].Cursor
	}
}

// A permissionFlag is the value of --permission-mode.
type permissionFlag string

func (f *permissionFlag) Type() string   { return "MODE" }
func (f *permissionFlag) String() string { return string(*f) }

func (f *permissionFlag) Set(value string) error {
	if value = strings.ToLower(strings.TrimSpace(value)); !slices.Contains(permissionModes(), value) {
		return fmt.Errorf("use one of %s", strings.Join(permissionModes(), ", "))
	}
	*f = permissionFlag(value)
	return nil
}

func permissionModes() (names []string) {
	for _, mode := range contract.PermissionModes() {
		names = append(names, string(mode))
	}
	return names
}

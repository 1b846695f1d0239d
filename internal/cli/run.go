package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/follow"
	"github.com/berth/berth/pkg/contract"
)

// A runRequest is what berth run was asked to do.
type runRequest struct {
	agentFlags
	dir        string
	typed      string // the arguments
	prompt     string // those and the piped input
	task       string
	resume     bool
	agentMode  string
	permission choiceFlag[contract.PermissionMode]
	mode       choiceFlag[contract.Mode]
	thinking   choiceFlag[contract.ThinkingLevel]
	rules      []contract.Rule
	maxSteps   int
	timeout    timeoutFlag
	attach     []string
	files      []contract.File
	worktree   *bool // nil leaves it to the project
	strict     bool
	json       bool
}

func (a *app) runCommand() *cobra.Command {
	var r runRequest
	var worktree bool
	r.permission.options, r.mode.options, r.thinking.options = contract.PermissionModes(), contract.Modes(), contract.ThinkingLevels()
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Do one turn in the current folder's project, for scripts",
		Long: `Run sends one prompt and prints the reply on stdout, and tool activity on stderr.
Piped input is added to the prompt. A tool call that would need approval is denied.
Ctrl+C stops the turn. The exit status is 0 only if the turn completed.`,
		Example: `  berth run "what does this project do?"
  git diff | berth run "review this"
  berth run "/review main"
  berth run --agent claude "explain the failing test"
  berth run --continue --permission-mode accept-edits "now fix it"
  berth run --allow 'go test *' --strict --timeout 10m "why do the tests fail?"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, cancel := r.timeout.limit(cmd.Context())
			defer cancel()
			if r.maxSteps < 1 && cmd.Flags().Changed("max-steps") {
				return usagef("--max-steps is %d: give a number from 1 up", r.maxSteps)
			}
			if r.task = strings.TrimSpace(r.task); r.task == "" && cmd.Flags().Changed("task") {
				return usagef("--task is empty: berth tasks lists the ids")
			}
			if r.task != "" && r.resume {
				return usagef("--task and --continue each choose a task: leave one of them out")
			}
			if err := r.parseAgent(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("worktree") {
				r.worktree = &worktree
			}
			if r.dir, err = projectDir(cmd, nil); err != nil {
				return err
			}
			if r.files, err = readAttachments(r.attach); err != nil {
				return err
			}
			r.typed = strings.Join(args, " ")
			if r.prompt, err = a.readPrompt(ctx, args); err != nil {
				return err
			}
			return a.withClient(ctx, func(client *contract.Client) error { return a.run(ctx, client, r) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.task, "task", "", "carry on in the task with this `id`")
	flags.BoolVarP(&r.resume, "continue", "c", false, "carry on in this project's latest task with messages")
	r.defineAgent(cmd, "to use")
	flags.StringVar(&r.agentMode, "agent-mode", "", "one of an outside agent's own modes, by `id`")
	r.permission.define(cmd, "permission-mode", "what runs without approval, as a `MODE`")
	r.mode.define(cmd, "mode", "work at once, or only plan, as a `MODE`")
	r.thinking.define(cmd, "thinking", "how much the model thinks, as a `LEVEL`")
	flags.Var(ruleFlag{&r.rules, false}, "allow", "allow what fits this rule, such as 'go test *' or Edit; may be repeated")
	flags.Var(ruleFlag{&r.rules, true}, "deny", "deny what fits this rule, whatever else allows it; may be repeated")
	flags.IntVar(&r.maxSteps, "max-steps", 0, "fail once the model has replied this many `times` without finishing")
	flags.Var(&r.timeout, "timeout", "stop the turn and fail after this long, such as 90s or 10m")
	flags.StringArrayVar(&r.attach, "attach", nil, "attach this `file` to the prompt; may be repeated")
	flags.BoolVar(&worktree, "worktree", false, "work in a git worktree of the task's own; --worktree=false overrides the project's default")
	flags.BoolVar(&r.strict, "strict", false, "fail if a tool call was denied")
	flags.BoolVar(&r.json, "json", false, "print the turn's events, one JSON object a line")
	for _, flag := range []string{"task", "agent-mode", "allow", "deny", "max-steps", "timeout"} {
		completeWith(cmd, flag)
	}
	return cmd
}

func (a *app) run(ctx context.Context, client *contract.Client, r runRequest) error {
	choices, err := r.model.resolve(ctx, client)
	if err != nil {
		return err
	}
	task, err := r.findTask(ctx, client)
	if err != nil {
		return err
	}
	if r.task = task.ID; r.task != "" {
		r.dir = string(task.Group)
	}
	defaults, err := a.runSettings(ctx, client, r.dir)
	if err != nil {
		return err
	}
	outside, err := r.chooseAgent(ctx, client, task, &choices, defaults.DefaultAgent)
	if err != nil {
		return err
	}
	for _, warning := range cmp.Or(outside, new(contract.AgentInfo)).Warnings {
		a.warn("%s", warning)
	}
	r.agent = cmp.Or(choices.Agent, contract.BuiltinAgent)
	if r.prompt, err = a.expandCommand(ctx, client, r); err != nil || r.prompt == "" {
		return err
	}
	choices.PermissionMode, choices.Mode, choices.ThinkingLevel = r.permission.value, r.mode.value, r.thinking.value
	if choices.Workplace, err = r.workplace(ctx, client); err != nil {
		return err
	}
	prompt, err := r.params(ctx, client)
	if err != nil {
		return err
	}
	if _, err := contract.EventsSubscribe.Call(ctx, client, contract.None{}); err != nil {
		return err
	}

	// From here on Ctrl+C must not leave a task empty, or a turn running unseen.
	lasting := a.signals.stopNow
	fresh := r.task == ""
	if fresh {
		choices.Mode = cmp.Or(choices.Mode, defaults.DefaultMode)
		var created contract.SessionResult
		created, err = contract.SessionCreate.Call(lasting, client, contract.CreateParams{ID: uuid.NewString(), ProjectPath: r.dir, Choices: choices})
		task = created.Session
	} else {
		err = carryOn(ctx, client, task.ID, choices)
	}
	if err != nil {
		return err
	}

	turn := scriptedTurn{client: client, sessionID: task.ID, promptID: uuid.NewString()}
	follower, err := follow.Start(lasting, client, task.ID)
	if err != nil {
		return err
	}
	defer follower.Close()
	if err := turn.send(lasting, prompt); err != nil {
		if fresh && contract.CodeOf(err) != "" {
			_, unremoved := contract.SessionDelete.Call(lasting, client, contract.ByID{ID: task.ID})
			err = errors.Join(err, unremoved)
		}
		return suggestAgents(ctx, client, r.dir, err)
	}
	defer a.sayHowToLand(lasting, client, task.ID)
	printer := a.newPrinter(r.json)
	if err := turn.follow(lasting, ctx, follower, printer.print); err != nil || !r.strict || len(printer.denied) == 0 {
		return err
	}
	return fmt.Errorf("--strict: %s denied", english.Plural(len(printer.denied), "call was", "calls were"))
}

// params returns the prompt as the host takes it, with its files stored there.
func (r runRequest) params(ctx context.Context, host contract.Caller) (contract.PromptParams, error) {
	p := contract.PromptParams{Content: r.prompt, Unattended: true, Quiet: true, Rules: r.rules, MaxSteps: r.maxSteps}
	if len(r.rules) > 0 || r.maxSteps > 0 {
		if err := needCapability(ctx, host, "rulePatterns", "--allow, --deny or --max-steps"); err != nil {
			return p, err
		}
	}
	for _, file := range r.files {
		stored, err := contract.AttachmentsPut.Call(ctx, host, file)
		if err != nil {
			return p, fmt.Errorf("attach %s: %w", file.Name, err)
		}
		p.Attachments = append(p.Attachments, stored.Attachment)
	}
	return p, nil
}

// runSettings returns the settings of the project that the turn runs in, and warns of their mistakes.
func (a *app) runSettings(ctx context.Context, host contract.Caller, dir string) (contract.Settings, error) {
	config, err := a.readConfig(ctx, host, dir)
	if ownerIsOlder(err) {
		a.warn("no config.toml is read until the older berth that has the data folder quits")
		err = nil
	}
	return config.Settings, err
}

// carryOn gives a task the choices that were made, unless it is busy by now.
func carryOn(ctx context.Context, host contract.Caller, id string, choices contract.Choices) error {
	task, err := getTask(ctx, host, id)
	if err == nil && task.Status != contract.StatusIdle {
		err = errBusy
	}
	if err == nil && choices != (contract.Choices{}) {
		_, err = contract.SessionConfigure.Call(ctx, host, contract.ConfigureParams{
			ID: task.ID, Mode: cmp.Or(choices.Mode, task.Mode), ThinkingLevel: choices.ThinkingLevel,
			ProviderID: choices.ProviderID, ModelID: choices.ModelID, PermissionMode: choices.PermissionMode, Workplace: choices.Workplace,
			Agent: choices.Agent, AgentModel: choices.AgentModel, AgentMode: choices.AgentMode,
		})
	}
	return err
}

// findTask returns the task of --continue or --task, or with neither the zero Session.
func (r runRequest) findTask(ctx context.Context, host contract.Caller) (contract.Session, error) {
	if r.resume {
		return r.latestTask(ctx, host)
	} else if r.task == "" {
		return contract.Session{}, nil
	}
	id, err := taskID(ctx, host, r.task)
	if err != nil {
		return contract.Session{}, err
	}
	return getTask(ctx, host, id)
}

var errBusy = errors.New("that task is busy, and the prompt was not sent: let its turn end, or answer what it waits for")

func getTask(ctx context.Context, host contract.Caller, id string) (contract.Session, error) {
	got, err := contract.SessionGet.Call(ctx, host, contract.GetParams{ID: id, MessageLimit: 1})
	if err != nil {
		return contract.Session{}, err
	}
	if got.Session == nil {
		return contract.Session{}, noTask(id)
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

package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/renderers/supervisor"
	"github.com/berth/berth/pkg/contract"
)

// serverPatience is how long doctor waits for a provider's list of models.
const serverPatience = 10 * time.Second

// A diagnosis is one line of doctor's report.
type diagnosis struct {
	// Status is "ok", "note" or "problem".
	Status    string `json:"status"`
	Subject   string `json:"subject"`
	SessionID string `json:"sessionId,omitempty"`
	Detail    string `json:"detail"`
}

type doctor struct {
	*app
	dir                    string // the current folder; if it is unknown, the user's own files are still checked
	json, offline, reindex bool
	problems               int
}

func (a *app) doctorCommand() *cobra.Command {
	d := doctor{app: a}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the store, the providers, the agents, your set-up and the renderers",
		Long: `Doctor reads every record of the store, asks each provider's server for its list of models, and
starts each renderer as far as the handshake. It lists what a turn in the current folder would
load, and the files that it would skip. The exit status is 1 if it finds a problem.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			d.dir, _ = os.Getwd()
			err := a.withClient(ctx, func(client *contract.Client) error { return d.checkHost(ctx, client) })
			if err != nil && ctx.Err() == nil {
				d.problem("store", "%v", err)
			}
			d.checkRenderers(ctx)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if d.problems > 0 {
				return fmt.Errorf("found %s", english.Plural(d.problems, "problem", ""))
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&d.json, "json", false, "print one JSON object a line")
	flags.BoolVar(&d.offline, "offline", false, "contact no provider's server")
	flags.BoolVar(&d.reindex, "rebuild-index", false, "discard the search index, and build it again")
	return cmd
}

func (d *doctor) report(line diagnosis) {
	if line.Status == "problem" {
		d.problems++
	}
	if d.json {
		_ = printJSON(d.stdout, line) // the exit status still tells
		return
	}
	if line.SessionID != "" {
		line.Subject = "task " + line.SessionID
	}
	fmt.Fprintf(d.stdout, "%-8s %s\n", line.Status, contract.PrintableLine(line.Subject+": "+line.Detail))
}

func (d *doctor) ok(subject, format string, args ...any) {
	d.report(diagnosis{Status: "ok", Subject: subject, Detail: fmt.Sprintf(format, args...)})
}

func (d *doctor) note(subject, format string, args ...any) {
	d.report(diagnosis{Status: "note", Subject: subject, Detail: fmt.Sprintf(format, args...)})
}

func (d *doctor) problem(subject, format string, args ...any) {
	d.report(diagnosis{Status: "problem", Subject: subject, Detail: fmt.Sprintf(format, args...)})
}

// checkHost makes the checks that need the host. Its error is the store's, without which the others are not made.
func (d *doctor) checkHost(ctx context.Context, host contract.Caller) error {
	if err := d.checkStore(ctx, host); err != nil {
		return err
	}
	report := func(subject string, err error) {
		if err != nil && !ownerIsOlder(err) && ctx.Err() == nil {
			d.problem(subject, "%v", err)
		}
	}
	report("providers", d.checkProviders(ctx, host))
	report("settings", d.checkConfig(ctx, host))
	report("context", d.checkContext(ctx, host))
	report("worktrees", d.checkWorktrees(ctx, host))
	return nil
}

func (d *doctor) checkStore(ctx context.Context, host contract.Caller) error {
	slow := time.AfterFunc(time.Second, func() { d.warn("reading every record of the store") })
	store, err := contract.ArchiveCheck.Call(ctx, host, contract.None{})
	slow.Stop()
	if err != nil {
		return err
	}
	for _, finding := range store.Findings {
		d.report(diagnosis{Status: "problem", Subject: "store", SessionID: finding.SessionID, Detail: finding.Problem})
	}
	if len(store.Findings) == 0 {
		d.ok("store", "%s, in %s", tally(store.Sessions, store.Messages), d.dataDir)
	} else {
		d.note("store", "all else can be read; berth restore --replace goes back to a backup, and berth vacuum --discard-damaged drops what is damaged")
	}
	if store.Full != "" {
		d.problem("disk", "%s", store.Full)
	}
	if d.reindex {
		if _, err := contract.SearchRebuild.Call(ctx, host, contract.None{}); err != nil {
			return err
		}
		d.ok("search index", "built again")
	}
	projects, err := contract.ProjectsList.Call(ctx, host, contract.None{})
	for _, p := range projects.Projects {
		if p.Missing && !p.Closed {
			d.note("project "+p.Name, "the folder %s is gone; its tasks can be read, and a renderer can relink it", p.Path)
		}
	}
	return err
}

func (d *doctor) checkProviders(ctx context.Context, host contract.Caller) error {
	list, err := contract.ProvidersList.Call(ctx, host, contract.ProviderQuery{IncludeEnvironment: true, IncludeDisabled: new(false)})
	if err != nil {
		return err
	}
	if len(list.Providers) == 0 {
		d.note("providers", "there is none yet; berth leads you to add one")
	}
	for _, p := range list.Providers {
		d.checkProvider(ctx, host, p)
	}
	settings, err := contract.SettingsGet.Call(ctx, host, contract.None{})
	if id := settings.DefaultProviderID; id != "" && contract.FindProvider(list.Providers, id) == nil {
		d.note("settings", "the provider of the default model %s is gone, disabled or not in this environment; choose a model in the toolbar", settings.DefaultModelID)
	}
	return cmp.Or(err, d.checkAgents(ctx, host, len(list.Providers) > 0, settings.DefaultAgent))
}

// checkConfig checks the user's config.toml, and that of the project in the current folder.
func (d *doctor) checkConfig(ctx context.Context, host contract.Caller) error {
	config, err := contract.ConfigGet.Call(ctx, host, contract.ByPath{Path: d.dir})
	for _, problem := range config.Problems {
		d.problem("settings", "%s", problem)
	}
	if config.Trust.Pending {
		d.note("settings", "some of this project's have no effect until you trust them: berth trust shows them")
	}
	return err
}

func (d *doctor) checkProvider(ctx context.Context, host contract.Caller, p contract.Provider) {
	subject, key := "provider "+p.Name, "no key"
	if p.HasSecret {
		key = "key in the " + cmp.Or(p.SecretBackend, "environment")
	}
	if p.KeyAddress != "" {
		key = "its key is for " + p.KeyAddress + ", and is not sent"
	}
	// A server with an address of its own may need no key, and says so if it does.
	if !p.HasSecret && p.BaseURL == "" {
		d.problem(subject, "it has no key: add one in the provider settings")
		return
	}
	if d.offline {
		d.ok(subject, "%s; its server was not asked", key)
		return
	}
	asking, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	listed, err := contract.ProvidersDiscoverModels.Call(asking, host, contract.ProviderParams{ID: p.ID})
	isDefault := func(m contract.Model) bool { return m.ModelID == string(p.DefaultModelID) }
	switch {
	case ctx.Err() != nil:
	case asking.Err() != nil:
		d.problem(subject, "its server did not answer within %v: check the address", serverPatience)
	case err != nil:
		d.problem(subject, "%v", err)
	case p.DefaultModelID != "" && !slices.ContainsFunc(listed.Models, isDefault):
		d.note(subject, "%s; its server answers, but does not list the model %s", key, p.DefaultModelID)
	default:
		d.ok(subject, "%s; its server lists %s", key, english.Plural(len(listed.Models), "model", ""))
	}
}

func (d *doctor) checkRenderers(ctx context.Context) {
	found := supervisor.List(supervisor.Places(d.dataDir))
	if len(found) == 0 {
		d.problem("renderers", "%s", d.noRenderers())
	}
	for _, r := range found {
		subject := "renderer " + r.Name
		if r.Shadowed {
			d.note(subject, "%s is shadowed by another of the same name", r.Path)
			continue
		}
		// A renderer does nothing until it is told to launch, which this one never is.
		process, err := supervisor.Start(ctx, supervisor.Config{Path: r.Path, Env: os.Environ(), Log: d.log})
		switch {
		case err == nil:
			process.Kill()
			d.ok(subject, "%s", r.Path)
		case ctx.Err() == nil:
			d.problem(subject, "%v", err)
		}
	}
}

package contract

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// A catalogue mirrors the host's projects, providers, models and settings.
type catalogue struct {
	projects        []Project
	providers       []Provider
	providersLoaded bool
	models          []ModelOption
	settings        Settings
	preferred       Choices // the model from the command line
	agentsEdition   int     // counts the changes to the outside agents
	described       map[ModelRef]*description

	projectsJob, providersJob, settingsJob reload
}

// answered reports whether the host has answered for each thing that a toolbar is made of.
func (c *catalogue) answered() bool {
	for _, d := range c.described {
		if d.job.running {
			return false
		}
	}
	return c.projectsJob.tried && c.providersJob.tried && c.settingsJob.tried
}

func (b *Workbench) loadProjects() error {
	list, err := ask(b, ProjectsList, None{})
	if err == nil && !slices.Equal(b.projects, list.Projects) {
		b.projects = list.Projects
		b.changed()
	}
	return err
}

// checkFolders lists the projects again, since no event says that a folder has moved.
func (b *Workbench) checkFolders() { b.refresh(&b.projectsJob, b.loadProjects) }

func (b *Workbench) loadSettings() error {
	settings, err := ask(b, SettingsGet, None{})
	if err == nil {
		b.settings = settings
		b.outdateDescriptions()
		b.changed()
	}
	return err
}

func (b *Workbench) usableProviders() (ProviderList, error) {
	return ask(b, ProvidersList, ProviderQuery{IncludeDisabled: new(false), IncludeEnvironment: true})
}

func (b *Workbench) loadProviders() error {
	list, err := b.usableProviders()
	cached, cacheErr := ask(b, ProvidersListModels, ModelQuery{})
	if err = errors.Join(err, cacheErr); err != nil {
		return err
	}
	b.providers, b.providersLoaded, b.models = list.Providers, true, nil
	b.outdateDescriptions()
	for _, p := range list.Providers {
		seen := map[string]bool{}
		add := func(id string, window int) {
			if !seen[id] {
				seen[id] = true
				b.models = append(b.models, ModelOption{p.ID, id, modelLabel(p, id), cmp.Or(p.ContextWindow, window)})
			}
		}
		for _, binding := range p.Models {
			i := slices.IndexFunc(cached.Models, func(m Model) bool { return m.ProviderID == p.ID && m.ModelID == binding.ID })
			if i >= 0 && binding.ContextWindow == defaultContextWindow { // That is only a guess.
				binding.ContextWindow = cmp.Or(cached.Models[i].ContextWindow, defaultContextWindow)
			}
			add(binding.ID, binding.ContextWindow)
		}
		for _, model := range cached.Models {
			if model.ProviderID == p.ID {
				add(model.ModelID, model.ContextWindow)
			}
		}
	}
	b.changed()
	return nil
}

// A description is the host's last answer about a model.
type description struct {
	Model
	current bool
	job     reload
}

// describe returns what is known of a model so far, and asks the host if that is out of date.
func (b *Workbench) describe(ref ModelRef) Model {
	d := b.described[ref]
	if d == nil {
		d = new(description)
		b.described[ref] = d
	}
	if !d.current {
		d.current = true
		b.refresh(&d.job, func() error {
			// If the host cannot say, its list of models stands, so there is nothing to report.
			if model, _ := ask(b, ProvidersDescribeModel, ref); model.ModelID != d.ModelID || model.ContextWindow != d.ContextWindow {
				d.Model = model
				b.changed()
			}
			return nil
		})
	}
	return d.Model
}

func (b *Workbench) outdateDescriptions() {
	for _, d := range b.described {
		d.current = false
	}
}

// lostProvider reports whether t is still empty, and names a provider that has gone. Such a
// task starts again from the defaults. One with a transcript never changes server unasked.
func (b *Workbench) lostProvider(t *task) bool {
	return t.MessageCount == 0 && t.chosen.ModelID == "" && b.providersLoaded && t.ProviderID != "" && b.provider(string(t.ProviderID)) == nil
}

// replaceLostProvider gives such a task the model that its toolbar shows. If a step fails, the
// prompt that follows is refused with the reason.
func (b *Workbench) replaceLostProvider(t *task) {
	if !b.lostProvider(t) {
		return
	}
	shown := b.withModel(b.startingChoices(t.Group))
	if b.provider(shown.ProviderID) == nil {
		return
	}
	// A task's model cannot be unset, so the host's default must be named.
	if shown.ModelID == "" {
		_, _ = ask(b, ProvidersDiscoverModels, ProviderParams{ID: shown.ProviderID})
	}
	model, _ := ask(b, ProvidersDescribeModel, ModelRef{shown.ProviderID, shown.ModelID, t.Group})
	if model.ModelID == "" {
		return
	}
	if result, err := ask(b, SessionConfigure, ConfigureParams{ID: t.ID, Mode: t.Mode, ProviderID: model.ProviderID, ModelID: model.ModelID}); err == nil {
		b.learn(result.Session, result.Session.Version)
	}
}

// FindProvider returns the provider that key stands for, or nil. That is the one with this id, or else
// the first with this name in any case, an enabled one before a disabled one.
func FindProvider(providers []Provider, key string) *Provider {
	var found *Provider
	for i, p := range providers {
		if p.ID == key {
			return &providers[i]
		} else if strings.EqualFold(p.Name, key) && (found == nil || p.Enabled && !found.Enabled) {
			found = &providers[i]
		}
	}
	return found
}

func (b *Workbench) provider(key string) *Provider { return FindProvider(b.providers, key) }

// RefreshModels asks each provider's server for its models. Call it when a model picker opens.
// The frame is Refreshing until all have answered.
func (w *Window) RefreshModels() {
	b := w.bench
	defer b.lock()()
	b.spawnRefresh(func() {
		list, err := b.usableProviders() // at launch, the catalogue may not have them yet
		w.report("The models were not listed", err)
		for _, p := range list.Providers {
			b.spawnRefresh(func() {
				_, err := ask(b, ProvidersDiscoverModels, ProviderParams{ID: p.ID})
				w.report(p.Name+" did not list its models", err)
			})
		}
	})
	w.wake()
}

// SaveSettings changes the settings that patch has.
func (w *Window) SaveSettings(patch Settings) {
	defer w.bench.lock()()
	w.saveSettings(patch)
}

func (w *Window) saveSettings(patch Settings) {
	w.bench.spawn(func() {
		_, err := ask(w.bench, SettingsSet, patch)
		w.report("The setting was not saved", err)
	})
}

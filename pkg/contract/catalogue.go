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

	projectsJob, providersJob, settingsJob reload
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
		b.changed()
	}
	return err
}

func (b *Workbench) loadProviders() error {
	list, err := ask(b, ProvidersList, ProviderQuery{IncludeDisabled: new(false), IncludeEnvironment: true})
	cached, cacheErr := ask(b, ProvidersListModels, ModelQuery{})
	if err = errors.Join(err, cacheErr); err != nil {
		return err
	}
	b.providers, b.providersLoaded, b.models = list.Providers, true, nil
	for _, p := range list.Providers {
		seen := map[string]bool{}
		add := func(id string, window int) {
			if !seen[id] {
				seen[id] = true
				b.models = append(b.models, ModelOption{p.ID, id, modelLabel(p, id), cmp.Or(p.ContextWindow, window)})
			}
		}
		for _, binding := range p.Models {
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

// provider finds a provider by its id or its name.
func (b *Workbench) provider(key string) *Provider {
	i := slices.IndexFunc(b.providers, func(p Provider) bool { return p.ID == key })
	if i < 0 {
		i = slices.IndexFunc(b.providers, func(p Provider) bool { return strings.EqualFold(p.Name, key) })
	}
	if i < 0 {
		return nil
	}
	return &b.providers[i]
}

// RefreshModels asks each provider's server for its models. Call it when a model picker opens.
func (w *Window) RefreshModels() {
	b := w.bench
	defer b.lock()()
	for _, p := range b.providers {
		b.spawn(func() {
			_, err := ask(b, ProvidersDiscoverModels, ProviderParams{ID: p.ID})
			w.report(p.Name+" did not list its models", err)
		})
	}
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

package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/commands"
	"github.com/berth/berth/internal/transport/events"
	"github.com/berth/berth/pkg/contract"
)

const commandName = "settings"

// The ids of the dialogs of /settings, and of their buttons. A model's form has its name after the prefix.
const (
	generalForm     = "general"
	modelList       = "models"
	modelFormPrefix = "model:"
	saveButton      = "save"
)

// A Catalog lists the providers and the models that the caller can use.
type Catalog interface {
	List(context.Context, contract.ProviderQuery) (contract.ProviderList, error)
	ListModels(context.Context, contract.ModelQuery) (contract.ModelList, error)
}

// Providers returns the enabled providers of a catalog, with those of the caller's environment.
func Providers(ctx context.Context, catalog Catalog) ([]contract.Provider, error) {
	list, err := catalog.List(ctx, contract.ProviderQuery{IncludeEnvironment: true, IncludeDisabled: new(false)})
	return list.Providers, err
}

// Command returns /settings.
func (s *Service) Command(catalog Catalog) commands.Command {
	return commands.Command{
		CommandInfo: contract.CommandInfo{Name: commandName, Help: "Defaults, models' limits, compaction and alerts"},
		Run: func(ctx context.Context, call commands.Call) (contract.Outcome, error) {
			providers, err := Providers(ctx, catalog)
			if err != nil {
				return contract.Outcome{}, err
			}
			listed, err := catalog.ListModels(ctx, contract.ModelQuery{})
			if err != nil {
				return contract.Outcome{}, err
			}
			d := dialogs{s, contract.GroupOf(call.ProjectPath), providers, listed.Models}
			return d.answer(call.DialogAnswer)
		},
	}
}

// dialogs is one run of /settings.
type dialogs struct {
	*Service
	project   contract.Group
	providers []contract.Provider
	listed    []contract.Model
}

// answer carries out an answer. One that chooses nothing is a window fetching its live dialog again.
func (d dialogs) answer(a contract.DialogAnswer) (contract.Outcome, error) {
	chosen := cmp.Or(a.Item, strings.TrimSpace(a.Text))
	switch name, isModelForm := strings.CutPrefix(a.Dialog, modelFormPrefix); {
	case a.Dialog == modelList && chosen != "":
		c, err := findModel(chosen, d.providers)
		if err != nil {
			return contract.Outcome{}, contract.CodeInvalidParams.Errorf("%v", err)
		}
		return contract.Outcome{Dialog: d.modelForm(c)}, nil
	case a.Dialog == modelList, a.Button == modelList:
		return contract.Outcome{Dialog: d.modelList()}, nil
	case isModelForm && a.Button == saveButton:
		return d.saveModel(modelName(name), a)
	case isModelForm:
		return contract.Outcome{Dialog: d.modelForm(modelName(name).choices())}, nil
	case a.Button == saveButton && len(a.Changed) == 0:
		return contract.Outcome{Note: "Nothing was changed."}, nil
	case a.Button == saveButton:
		return d.saveGeneral(a)
	}
	return contract.Outcome{Dialog: d.generalForm()}, nil
}

// refreshDialogs has every window that shows /settings fetch it again.
func (s *Service) refreshDialogs() {
	events.Publish(s.bus, contract.DialogChanged, contract.DialogChange{Command: commandName})
}

func (d dialogs) generalForm() *contract.Dialog {
	in := d.For(d.project)
	form := &contract.Dialog{
		Kind: contract.DialogForm, ID: generalForm, Title: "Settings", Live: true,
		Buttons: []contract.Button{{ID: saveButton, Label: "Save"}, {ID: modelList, Label: "Model limits…"}},
	}
	var mistakes []string
	for _, p := range in.problems(d.providers) {
		mistakes = append(mistakes, shorten(p.String(), d.project))
	}
	form.Quote = strings.Join(mistakes, "\n")
	for _, p := range preferences(d.providers) {
		if p.key == "model" {
			for _, c := range d.models(in) {
				p.field.Options = append(p.field.Options, contract.Option{Value: d.label(c)})
			}
		}
		form.Fields = append(form.Fields, p.show(in.Settings, shorten(d.sourceOf(p, in), d.project)))
	}
	return form
}

func (d dialogs) saveGeneral(a contract.DialogAnswer) (contract.Outcome, error) {
	form := d.generalForm()
	var refused map[string]string
	err := d.update(func(s *contract.Settings) bool {
		refused = apply(preferences(d.providers), form, a, s)
		return len(refused) == 0
	})
	if len(refused) > 0 {
		return contract.Outcome{Dialog: form.WithErrors(refused)}, nil
	}
	return contract.Outcome{Note: "The settings are saved."}, err
}

// update stores the keys that change alters, unless it reports false.
func (s *Service) update(change func(*contract.Settings) bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	settings := s.storedSettings()
	before := valuesOf(settings)
	if !change(&settings) {
		return nil
	}
	patch := Values{}
	for key := range before {
		patch[key] = json.RawMessage("null")
	}
	maps.Copy(patch, valuesOf(settings))
	maps.DeleteFunc(patch, func(key string, value json.RawMessage) bool { return slices.Equal(value, before[key]) })
	return s.save(patch)
}

// models returns the models that the settings or the providers name, the settings' first.
func (d dialogs) models(in InForce) (all []contract.Choices) {
	seen := map[contract.Choices]bool{}
	add := func(provider, model string) {
		if p := contract.FindProvider(d.providers, provider); p != nil && model != "" {
			if c := (contract.Choices{ProviderID: p.ID, ModelID: model}); !seen[c] {
				seen[c], all = true, append(all, c)
			}
		}
	}
	add(in.Settings.DefaultProviderID, in.Settings.DefaultModelID)
	names := slices.Sorted(maps.Keys(in.storedModels))
	for _, v := range in.Values {
		if v.Key[0] == "models" {
			names = append(names, modelName(v.Key[1]))
		}
	}
	for _, name := range names {
		add(name.choices().ProviderID, name.choices().ModelID)
	}
	for _, p := range d.providers {
		add(p.ID, string(p.DefaultModelID))
		for _, binding := range p.Models {
			add(p.ID, binding.ID)
		}
	}
	for _, m := range d.listed {
		add(m.ProviderID, m.ModelID)
	}
	return all
}

// label names a model's provider by its name, or by its id if the name would find another.
func (d dialogs) label(c contract.Choices) string {
	name := nameOf(d.providers, c.ProviderID)
	if p := contract.FindProvider(d.providers, name); p == nil || p.ID != c.ProviderID || strings.Contains(name, "/") {
		name = c.ProviderID
	}
	return name + "/" + c.ModelID
}

func (d dialogs) modelList() *contract.Dialog {
	in := d.For(d.project)
	list := &contract.Dialog{
		Kind: contract.DialogList, ID: modelList, Title: "Model limits", Live: true,
		Search: "Find a model, or type PROVIDER/MODEL", FreeText: true, Empty: "No models are listed yet.",
	}
	for _, c := range d.models(in) {
		m := in.Model(c.ProviderID, nameOf(d.providers, c.ProviderID), c.ModelID)
		var set []string
		for _, l := range limits() {
			if value := l.get(m); !isUnset(value) {
				set = append(set, fmt.Sprintf("%s: %v", l.field.Label, value))
			}
		}
		list.Items = append(list.Items, contract.Item{ID: c.ProviderID + "/" + c.ModelID, Label: d.label(c), Detail: strings.Join(set, ", ")})
	}
	return list
}

func (d dialogs) modelForm(c contract.Choices) *contract.Dialog {
	in, provider := d.For(d.project), nameOf(d.providers, c.ProviderID)
	form := &contract.Dialog{
		Kind: contract.DialogForm, ID: modelFormPrefix + c.ProviderID + "/" + c.ModelID, Title: d.label(c), Live: true,
		Buttons: []contract.Button{{ID: saveButton, Label: "Save"}},
	}
	m, fromFiles := in.Model(c.ProviderID, provider, c.ModelID), in.modelValues(c.ProviderID, provider, c.ModelID)
	for _, l := range limits() {
		source := fromStore
		if isUnset(l.get(m)) {
			source = fromDefault
		}
		form.Fields = append(form.Fields, l.show(m, shorten(cmp.Or(placeOf(fromFiles, l.key), source), d.project)))
	}
	return form
}

func (d dialogs) saveModel(name modelName, a contract.DialogAnswer) (contract.Outcome, error) {
	form := d.modelForm(name.choices())
	if refused := apply(limits(), form, a, new(Model)); len(refused) > 0 {
		return contract.Outcome{Dialog: form.WithErrors(refused)}, nil
	}
	err := d.changeModel(name, func(m *Model) { apply(limits(), form, a, m) })
	return contract.Outcome{Dialog: d.modelList()}, err
}

// show returns the setting's field. What a file sets cannot be changed in it.
func (s setting[T]) show(of T, source string) contract.Field {
	f := s.field
	f.Name, f.Source, f.ReadOnly = s.key, source, source != fromStore && source != fromDefault
	if f.ReadOnly {
		f.Help = "This is set in " + source + ": change it there."
	}
	if value := s.get(of); !isUnset(value) {
		f.Value = fmt.Sprint(value)
	}
	return f
}

// apply puts the values that the user changed in form into target, and says why any were refused.
func apply[T any](settings []setting[T], form *contract.Dialog, a contract.DialogAnswer, target *T) map[string]string {
	invalid, refused := form.Check(a.Values), map[string]string{}
	for i, s := range settings {
		switch field := form.Fields[i]; {
		case !slices.Contains(a.Changed, s.key):
		case field.ReadOnly:
			refused[s.key] = field.Help
		case invalid[s.key] != "":
			refused[s.key] = invalid[s.key]
		default:
			if err := s.set(target, strings.TrimSpace(a.Values[s.key])); err != nil {
				refused[s.key] = strings.ToUpper(err.Error()[:1]) + err.Error()[1:] + "."
			}
		}
	}
	return refused
}

package settings

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/pkg/contract"
)

// The sources of a value that no file sets.
const (
	fromDefault = "default"
	fromStore   = "stored"
)

// Report returns what is in force in a project, and where it comes from. providers are the caller's.
func (s *Service) Report(project contract.Group, providers []contract.Provider) contract.Config {
	in := s.For(project)
	report := contract.Config{Settings: in.Settings, Files: []contract.ConfigFile{}, Problems: in.problems(providers), Trust: s.trustOf(project, in)}
	for _, f := range []config.File{in.user, in.project} {
		if f.Path != "" {
			report.Files = append(report.Files, contract.ConfigFile{Path: f.Path, Exists: f.Exists})
		}
	}
	add := func(key string, value any, source string) {
		report.Values = append(report.Values, contract.ConfigValue{Key: key, Value: string(plainjson.Raw(value)), Source: source})
	}
	listed := map[string]bool{}
	for _, p := range preferences(providers) {
		add(p.key, p.get(in.Settings), s.sourceOf(p, in))
		listed[p.key] = true
	}
	for _, name := range slices.Sorted(maps.Keys(in.storedModels)) {
		c := name.choices()
		provider := nameOf(providers, c.ProviderID)
		for _, l := range limits() {
			if value := l.get(in.storedModels[name]); !isUnset(value) && placeOf(in.modelValues(c.ProviderID, provider, c.ModelID), l.key) == "" {
				add(config.Key{"models", provider + "/" + c.ModelID, l.key}.String(), value, fromStore)
			}
		}
	}
	for _, v := range in.Values {
		if v.Secret {
			v.Value = "(hidden)"
		}
		source := place(v)
		// It is no mistake, because a file may be shared with machines that have other providers.
		if v.Key[0] == "models" && contract.FindProvider(providers, modelName(v.Key[1]).choices().ProviderID) == nil {
			source += " (unused: " + noProvider(modelName(v.Key[1]), providers) + ")"
		}
		if !listed[v.Key.String()] {
			add(v.Key.String(), v.Value, source)
		}
	}
	return report
}

// problems adds to the files' own mistakes those that only the providers show.
func (in InForce) problems(providers []contract.Provider) []contract.ConfigProblem {
	problems := append([]contract.ConfigProblem{}, in.Problems()...)
	for _, v := range in.Values {
		if name, ok := v.Value.(modelName); ok && contract.FindProvider(providers, name.choices().ProviderID) == nil {
			problems = append(problems, contract.ConfigProblem{File: v.File, Line: v.Line, Key: v.Key.String(), Message: noProvider(name, providers)})
		}
	}
	return problems
}

func noProvider(name modelName, providers []contract.Provider) string {
	message := fmt.Sprintf("there is no provider %q", name.choices().ProviderID)
	var names []string
	for _, p := range providers {
		names = append(names, p.Name)
	}
	if len(names) == 0 {
		return message + ", nor any other"
	}
	return message + "; these are set up: " + strings.Join(names, ", ")
}

func nameOf(providers []contract.Provider, key string) string {
	if p := contract.FindProvider(providers, key); p != nil {
		return p.Name
	}
	return key
}

func (s *Service) sourceOf(p preference, in InForce) string {
	source := fromStore
	if p.get(s.storedSettings()) == p.get(defaults()) {
		source = fromDefault
	}
	return cmp.Or(placeOf(in.Values, p.key), source)
}

// placeOf returns the file and the line that set key, or "".
func placeOf(values []config.Value, key string) string {
	for _, v := range slices.Backward(values) {
		if v.Key.String() == key {
			return place(v)
		}
	}
	return ""
}

func place(v config.Value) string { return fmt.Sprintf("%s:%d", v.File, v.Line) }

// shorten writes the paths in text from the project or from the home folder, for a screen.
func shorten(text string, project contract.Group) string {
	const separator = string(os.PathSeparator)
	if project != contract.Temporary {
		text = strings.ReplaceAll(text, filepath.Join(string(project), projectFile), projectFile)
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(text, home+separator) {
		return "~" + text[len(home):]
	}
	return text
}

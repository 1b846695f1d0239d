package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/settings/config"
	"github.com/berth/berth/pkg/contract"
)

// projectFile is where a project keeps its settings.
const projectFile = ".berth/config.toml"

// general is this package's section of config.toml.
type general struct {
	Model          modelName               `toml:"model"`
	Agent          string                  `toml:"agent" config:"user"`
	Mode           contract.Mode           `toml:"mode" oneof:"agent plan goal"`
	PermissionMode contract.PermissionMode `toml:"permission_mode" oneof:"ask accept-edits auto" config:"user"`
	Alerts         *bool                   `toml:"alerts" config:"user"`
	SpendingLimit  *float64                `toml:"spending_limit" config:"trusted"`
	Compaction     struct {
		Enabled          *bool `toml:"enabled"`
		ReserveTokens    int   `toml:"reserve_tokens"`
		KeepRecentTokens int   `toml:"keep_recent_tokens"`
	} `toml:"compaction"`
	Models map[modelName]Model `toml:"models"`
}

// A modelName is PROVIDER/MODEL.
type modelName string

func (n *modelName) UnmarshalText(text []byte) error {
	if _, ok := contract.ParseModel(string(text)); !ok {
		return errors.New(`write "PROVIDER/MODEL" in quotes, such as "ollama/qwen3"`)
	}
	*n = modelName(text)
	return nil
}

func (n modelName) choices() contract.Choices {
	c, _ := contract.ParseModel(string(n))
	return c
}

// is reports whether n names a model, by its provider's id or name.
func (n modelName) is(providerID, providerName, model string) bool {
	c := n.choices()
	return c.ModelID == model && (c.ProviderID == providerID || strings.EqualFold(c.ProviderID, providerName))
}

// InForce is the settings of one project at one moment: the project's file over the user's,
// over what is stored.
type InForce struct {
	Settings contract.Settings
	// ModelFromFile says that a file names the default model. No other may stand in for it.
	ModelFromFile bool
	// Values are those of the files. [config.Decode] makes a feature's section of them.
	Values []config.Value

	user, project config.File
	request       contract.TrustRequest // of the project's file
	storedModels  map[modelName]Model
}

// Problems lists the mistakes in the user's file, and then in the project's.
func (in InForce) Problems() []contract.ConfigProblem {
	return slices.Concat(in.user.Problems, in.project.Problems)
}

// Declare adds a feature's section to config.toml. Call it before the service is used.
func (s *Service) Declare(section any) { s.schema.Declare(section) }

// Dir returns the folder of the user's config.toml, or "" if the host reads none.
func (s *Service) Dir() string {
	if s.UserFile == "" {
		return ""
	}
	return filepath.Dir(s.UserFile)
}

// For reads the files afresh, and returns what is in force in a project.
func (s *Service) For(project contract.Group) InForce {
	in := InForce{storedModels: *s.models.Load()}
	if s.UserFile != "" {
		in.user = s.read(s.UserFile, config.User)
	}
	var active []config.Value
	if path := filepath.Join(string(project), projectFile); project != contract.Temporary && path != s.UserFile {
		in.project = s.read(path, config.Project)
		in.request = requestOf(in.project)
		in.request.Trusted = s.Trusted(project, in.request)
		active = slices.DeleteFunc(slices.Clone(in.project.Values), func(v config.Value) bool { return v.NeedsTrust && !in.request.Trusted })
	}
	in.Values = config.Merge(in.user.Values, active)
	files := config.Decode[general](in.Values)
	in.Settings, in.ModelFromFile = files.over(s.storedSettings()), files.Model != ""
	return in
}

// Get returns the settings in force outside any project.
func (s *Service) Get() contract.Settings { return s.For(contract.Temporary).Settings }

func (s *Service) read(path string, author config.Author) config.File {
	s.watcher.add(path)
	return s.schema.Read(path, author)
}

func (g general) over(s contract.Settings) contract.Settings {
	if c := g.Model.choices(); g.Model != "" {
		s.DefaultProviderID, s.DefaultModelID = c.ProviderID, c.ModelID
	}
	s.DefaultAgent = cmp.Or(g.Agent, s.DefaultAgent)
	s.DefaultMode = cmp.Or(g.Mode, s.DefaultMode)
	s.DefaultPermissionMode = cmp.Or(g.PermissionMode, s.DefaultPermissionMode)
	s.Alerts = cmp.Or(g.Alerts, s.Alerts)
	s.SpendingLimit = cmp.Or(g.SpendingLimit, s.SpendingLimit)
	s.ContextCompaction = &contract.ContextCompaction{
		Enabled:          *cmp.Or(g.Compaction.Enabled, &s.ContextCompaction.Enabled),
		ReserveTokens:    cmp.Or(g.Compaction.ReserveTokens, s.ContextCompaction.ReserveTokens),
		KeepRecentTokens: cmp.Or(g.Compaction.KeepRecentTokens, s.ContextCompaction.KeepRecentTokens),
	}
	return s
}

// Describe adds to a project what its own file means for a toolbar, and what needs the user's attention.
func (s *Service) Describe(p *contract.Project) {
	in := s.For(contract.Group(p.Path))
	own := config.Decode[general](in.project.Values)
	p.Defaults = own.Model.choices()
	p.Defaults.Mode = own.Mode
	if p.Notice = notice(in.project, contract.Group(p.Path)); p.Notice == "" && s.trustOf(contract.Group(p.Path), in).Pending {
		p.Notice = "Some of this project's settings wait for your trust: /trust shows them."
	}
}

// notice names the first mistake in a file.
func notice(f config.File, project contract.Group) string {
	switch len(f.Problems) {
	case 0:
		return ""
	case 1:
		return shorten(f.Problems[0].String(), project)
	}
	return shorten(f.Problems[0].String(), project) + " (/settings lists the other mistakes)"
}

// ProjectValues returns all that the project's file sets, and whether what needs trust has it.
// It is for showing what waits. Values has only what is in force.
func (in InForce) ProjectValues() (values []config.Value, trusted bool) {
	return in.project.Values, in.request.Trusted
}

// UserValues returns all that the user's file sets, also where the project's replaces it.
func (in InForce) UserValues() []config.Value { return in.user.Values }

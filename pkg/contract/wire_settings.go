package contract

// The methods for settings.
const (
	// SettingsGet returns the settings, with defaults for those never set. A value in the
	// user's config.toml stands in place of the stored one.
	SettingsGet Method[None, Settings] = "settings.get"
	// SettingsSet replaces the top-level keys that it is given. The host also keeps, and
	// returns, keys that are not listed here.
	SettingsSet Method[Settings, OK] = "settings.set"
	// CommandShellsList lists the shells that the Bash tool can use.
	CommandShellsList Method[None, CommandShells] = "commandShells.list"
)

// SettingsChanged carries all the settings after a change.
const SettingsChanged Event[Settings] = "settings.changed"

// Settings are the user's preferences. In a patch, an empty field keeps its value.
type Settings struct {
	DefaultMode           Mode           `json:"defaultMode,omitempty"`
	DefaultPermissionMode PermissionMode `json:"defaultPermissionMode,omitempty"`
	DefaultProviderID     string         `json:"defaultProviderId,omitempty"`
	DefaultModelID        string         `json:"defaultModelId,omitempty"`
	DefaultAgent          string         `json:"defaultAgent,omitempty"`
	DefaultCommandShell   string         `json:"defaultCommandShell,omitempty"`
	Theme                 string         `json:"theme,omitempty"`
	EnterToSend           *bool          `json:"enterToSend,omitempty"`
	// Alerts asks for a bell or a browser notification when a task out of sight needs the user.
	Alerts              *bool              `json:"alerts,omitempty"`
	ContextCompaction   *ContextCompaction `json:"contextCompaction,omitempty"`
	OnboardingDismissed *bool              `json:"onboardingDismissed,omitempty"`
	// SpendingLimit is how many US dollars a turn may spend before it asks. Zero is no limit.
	SpendingLimit *float64 `json:"spendingLimit,omitempty"`
	// Notice names a mistake in the user's config.toml. It cannot be set.
	Notice string `json:"configNotice,omitempty"`
}

// ContextCompaction says when the agent summarises a transcript's start.
type ContextCompaction struct {
	Enabled bool `json:"enabled"`
	// ReserveTokens is the room to keep free in the context window.
	ReserveTokens int `json:"reserveTokens,omitempty"`
	// KeepRecentTokens is how much of the transcript's end is sent unsummarised.
	KeepRecentTokens int `json:"keepRecentTokens,omitempty"`
}

// CommandShells is the result of [CommandShellsList].
type CommandShells struct {
	ConfiguredID string  `json:"configuredId"`
	Effective    *Shell  `json:"effective"`
	Fallback     bool    `json:"fallback"`
	Choices      []Shell `json:"choices"`
}

// A Shell is a program that runs commands.
type Shell struct {
	ID        string `json:"id"`
	Label     string `json:"label"`
	Dialect   string `json:"dialect"`
	Available bool   `json:"available"`
	IsDefault bool   `json:"isDefault"`
}

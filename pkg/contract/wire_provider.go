package contract

// The methods for providers and their keys.
const (
	// ProvidersCreate adds a provider. It needs a name.
	ProvidersCreate Method[ProviderParams, ProviderResult] = "providers.create"
	// ProvidersUpdate changes the provider with the given id. An absent field keeps its value.
	// After a move to another server the stored key is kept but not sent, until one is given again.
	ProvidersUpdate Method[ProviderParams, ProviderResult] = "providers.update"
	// ProvidersGet returns a provider, or null.
	ProvidersGet Method[ByID, ProviderResult] = "providers.get"
	// ProvidersList lists the providers, oldest first.
	ProvidersList Method[ProviderQuery, ProviderList] = "providers.list"
	// ProvidersDelete removes a provider, its keys and its cached models.
	ProvidersDelete Method[ByID, OK] = "providers.delete"
	// ProvidersGetSecret returns a provider's API key. It is refused to renderers.
	ProvidersGetSecret Method[ByID, SecretValue] = "providers.getSecret"
	// ProvidersCacheModels adds to a provider's cached models.
	ProvidersCacheModels Method[CacheModelsParams, CacheModelsResult] = "providers.cacheModels"
	// ProvidersListModels lists cached models.
	ProvidersListModels Method[ModelQuery, ModelList] = "providers.listModels"
	// ProvidersDiscoverModels asks a provider's server for its models. With the id of a
	// provider, absent fields are that provider's, and the models replace those cached.
	ProvidersDiscoverModels Method[ProviderParams, ModelList] = "providers.discoverModels"
	// ProvidersDescribeModel says which model a prompt would go to, and all that is known of
	// it. It uses no network. The id is empty if the user must choose.
	ProvidersDescribeModel Method[ModelRef, Model] = "providers.describeModel"
	// ProvidersPresets lists the vendors and local servers that a new provider can start from.
	ProvidersPresets Method[None, PresetList] = "providers.presets"
	// ProvidersTestConnection says whether a provider has the key that it needs. It uses no network.
	ProvidersTestConnection Method[ByID, ConnectionResult] = "providers.testConnection"

	// SecretsSet stores a secret, and says where.
	SecretsSet Method[SecretParams, SecretStored] = "secrets.set"
	// SecretsHas says whether a secret is stored.
	SecretsHas Method[SecretRef, SecretPresence] = "secrets.has"
	// SecretsGetForRuntime returns a secret. It is refused to renderers.
	SecretsGetForRuntime Method[SecretRef, SecretValue] = "secrets.getForRuntime"
	// SecretsDelete removes a secret.
	SecretsDelete Method[SecretRef, OK] = "secrets.delete"
)

// ProvidersChanged says that a provider or its cached models changed.
const ProvidersChanged Event[None] = "providers.changed"

// The values of a provider's protocol that Berth's agent speaks.
const (
	ProtocolOpenAI     = "openai"
	ProtocolCompatible = "openai_compatible"
	ProtocolAnthropic  = "anthropic"
	ProtocolGemini     = "gemini"
)

// A Provider is a server that runs models. It never carries a secret.
type Provider struct {
	ID                      string          `json:"id"`
	Name                    string          `json:"name"`
	VendorKey               string          `json:"vendorKey"`
	Type                    string          `json:"type"`
	Protocol                string          `json:"protocol"`
	AuthKind                string          `json:"authKind"`
	Enabled                 bool            `json:"enabled"`
	BaseURL                 Nullable        `json:"baseUrl"`
	APIStyle                Nullable        `json:"apiStyle"`
	DefaultModelID          Nullable        `json:"defaultModelId"`
	Models                  []Binding       `json:"models"`
	HasSecret               bool            `json:"hasSecret"`
	HasOauth                bool            `json:"hasOauth"`
	OauthAccountLabel       string          `json:"oauthAccountLabel,omitempty"`
	SupportsReasoning       *bool           `json:"supportsReasoning,omitempty"`
	SupportedThinkingLevels []ThinkingLevel `json:"supportedThinkingLevels,omitempty"`
	ContextWindow           int             `json:"contextWindow,omitempty"`
	MaxOutputTokens         int             `json:"maxOutputTokens,omitempty"`
	Temperature             float64         `json:"temperature,omitempty"`
	CreatedAt               Time            `json:"createdAt"`
	UpdatedAt               Time            `json:"updatedAt"`
	// FromEnvironment marks a provider that variables define. It cannot be changed.
	FromEnvironment bool `json:"fromEnvironment,omitempty"`
	// SecretBackend says where the key is kept: "keyring" or "file".
	SecretBackend string `json:"secretBackend,omitempty"`
	// KeyAddress is set while the stored key was entered for another server, which it names if that is known.
	// Requests then carry no key.
	KeyAddress string `json:"keyAddress,omitempty"`
}

// A Binding is a model that a provider offers, with its limits in tokens.
type Binding struct {
	ID                   string          `json:"id"`
	ContextWindow        int             `json:"contextWindow"`
	MaxTokens            int             `json:"maxTokens"`
	ThinkingLevels       []ThinkingLevel `json:"thinkingLevels,omitzero"`
	DefaultThinkingLevel Nullable        `json:"defaultThinkingLevel" param:"optional"`
}

// ProviderParams describe a provider to create, change or ask for its models.
type ProviderParams struct {
	ID                      string          `json:"id,omitempty"`
	Name                    string          `json:"name,omitempty"`
	SecretValue             string          `json:"secretValue,omitempty"`
	VendorKey               string          `json:"vendorKey,omitempty"`
	Type                    string          `json:"type,omitempty"`
	Protocol                string          `json:"protocol,omitempty"`
	AuthKind                string          `json:"authKind,omitempty"`
	Enabled                 *bool           `json:"enabled,omitempty"`
	BaseURL                 *string         `json:"baseUrl,omitempty"`
	APIStyle                *string         `json:"apiStyle,omitempty"`
	DefaultModelID          *string         `json:"defaultModelId,omitempty"`
	Models                  []Binding       `json:"models,omitzero"`
	OauthAccountLabel       *string         `json:"oauthAccountLabel,omitempty"`
	SupportsReasoning       *bool           `json:"supportsReasoning,omitempty"`
	SupportedThinkingLevels []ThinkingLevel `json:"supportedThinkingLevels,omitzero"`
	ContextWindow           *int            `json:"contextWindow,omitempty"`
	MaxOutputTokens         *int            `json:"maxOutputTokens,omitempty"`
	Temperature             *float64        `json:"temperature,omitempty"`
	// ClearSecret removes the stored key, unless SecretValue gives a new one.
	ClearSecret bool `json:"clearSecret,omitempty"`
}

// ProviderResult carries a provider, or null if there is no such provider.
type ProviderResult struct {
	Provider *Provider `json:"provider"`
}

// A ProviderQuery is the params of [ProvidersList].
type ProviderQuery struct {
	// IncludeDisabled is true when absent.
	IncludeDisabled *bool `json:"includeDisabled,omitempty"`
	// IncludeEnvironment adds, last, the providers that the caller's environment defines.
	IncludeEnvironment bool `json:"includeEnvironment,omitempty"`
}

// ProviderList is the result of [ProvidersList].
type ProviderList struct {
	Providers []Provider `json:"providers"`
}

// ConnectionResult is the result of [ProvidersTestConnection].
type ConnectionResult struct {
	OK       bool     `json:"ok"`
	Provider Provider `json:"provider"`
}

// A Model is what is known of a provider's model. A limit, ability or price that is not
// known is absent.
type Model struct {
	ProviderID      string   `json:"providerId,omitempty"`
	ModelID         string   `json:"modelId"`
	DisplayName     string   `json:"displayName"`
	Source          string   `json:"source,omitempty"`
	Capabilities    []string `json:"capabilities,omitzero"`
	ContextWindow   int      `json:"contextWindow,omitempty"`
	MaxOutputTokens int      `json:"maxOutputTokens,omitempty"`
	// ThinkingLevels is empty if the model does not think, and absent if its levels are not known.
	ThinkingLevels []ThinkingLevel `json:"thinkingLevels,omitzero"`
	// Images and PDFs say whether the model takes them.
	Images *bool  `json:"images,omitempty"`
	PDFs   *bool  `json:"pdfs,omitempty"`
	Price  *Price `json:"price,omitempty"`
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// A ModelRef is the params of [ProvidersDescribeModel]. An absent id stands for the default.
type ModelRef struct {
	// ProviderID may also be a provider's name.
	ProviderID string `json:"providerId,omitempty"`
	ModelID    string `json:"modelId,omitempty"`
	// Group is the project whose settings apply.
	Group Group `json:"group,omitempty"`
}

// PresetList is the result of [ProvidersPresets].
type PresetList struct {
	Presets []Preset `json:"presets"`
}

// A Preset is a server to add as a provider, with its default model if it has one.
type Preset struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	BaseURL  string `json:"baseUrl"`
	Model    string `json:"model"`
}

// CacheModelsParams are the params of [ProvidersCacheModels].
type CacheModelsParams struct {
	ProviderID string  `json:"providerId"`
	Models     []Model `json:"models"`
}

// CacheModelsResult is the result of [ProvidersCacheModels].
type CacheModelsResult struct {
	Cached int     `json:"cached"`
	Models []Model `json:"models"`
}

// A ModelQuery is the params of [ProvidersListModels].
type ModelQuery struct {
	ProviderID string `json:"providerId,omitempty"`
}

// ModelList carries models.
type ModelList struct {
	Models []Model `json:"models"`
}

// SecretRef names a secret.
type SecretRef struct {
	SecretRef string `json:"secretRef"`
}

// SecretParams are the params of [SecretsSet].
type SecretParams struct {
	SecretRef string `json:"secretRef"`
	Value     string `json:"value"`
}

// SecretStored is the result of [SecretsSet]. Backend is "keyring" or "file".
type SecretStored struct {
	OK      bool   `json:"ok"`
	Backend string `json:"backend"`
}

// SecretPresence is the result of [SecretsHas].
type SecretPresence struct {
	Has bool `json:"has"`
}

// SecretValue carries a secret, or null.
type SecretValue struct {
	Value Nullable `json:"value"`
}

package contract

// UsageReport adds up what this data folder's tasks have spent, deleted ones included.
const UsageReport Method[UsageParams, UsageResult] = "usage.report"

// CodeSpendingLimit is the failure of a turn that reached its spending limit, and was not let go on.
const CodeSpendingLimit ErrorCode = "SPENDING_LIMIT"

// Spending adds up requests to models. The four counts of tokens do not overlap.
type Spending struct {
	Requests int64 `json:"requests"`
	// InputTokens were neither read from a cache nor written to one.
	InputTokens      int64 `json:"inputTokens"`
	CacheReadTokens  int64 `json:"cacheReadTokens"`
	CacheWriteTokens int64 `json:"cacheWriteTokens"`
	// OutputTokens include the reasoning.
	OutputTokens int64 `json:"outputTokens"`
	// CostUSD is the cost in US dollars of the tokens whose price is known. It is absent if that is nothing.
	CostUSD float64 `json:"costUsd,omitzero"`
	// UnpricedTokens are those whose price is not known.
	UnpricedTokens int64 `json:"unpricedTokens,omitzero"`
	// UncountedRequests are those for which the server gave no count, such as a reply that was stopped.
	UncountedRequests int64 `json:"uncountedRequests,omitzero"`
}

// UsageParams are the params of [UsageReport].
type UsageParams struct {
	// Since is the first day to count, as YYYY-MM-DD.
	Since string `json:"since,omitempty"`
}

// UsageResult is the result of [UsageReport].
type UsageResult struct {
	// Rows has one for each day, project and model, oldest day first.
	Rows []UsageRow `json:"rows"`
}

// A UsageRow is what one model was used for in one project on one day.
type UsageRow struct {
	// Day is YYYY-MM-DD, by the host's clock and time zone.
	Day     string `json:"day"`
	Project Group  `json:"projectPath"`
	// Model is PROVIDER/MODEL, with the provider's name if that is known.
	Model string `json:"model"`
	Spending
}

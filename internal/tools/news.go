package tools

// A Reporter is a [Source] whose calls can leave work running. An engine asks it before each
// request to its model, and records what it returns as rows of [contract.JobAgent].
type Reporter interface {
	// News returns what has become of that work since the model last heard. It returns each thing once.
	News(Task) []Outcome
}

package contract

import "strings"

// ParseModel reads PROVIDER/MODEL, where the provider is an id or a name, and the model may
// have slashes of its own. If either part is missing, ok is false and all of text is the model.
func ParseModel(text string) (c Choices, ok bool) {
	provider, model, _ := strings.Cut(text, "/")
	c = Choices{ProviderID: strings.TrimSpace(provider), ModelID: strings.TrimSpace(model)}
	if c.ProviderID == "" || c.ModelID == "" {
		return Choices{ModelID: strings.TrimSpace(text)}, false
	}
	return c, true
}

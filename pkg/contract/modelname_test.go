package contract

import "testing"

func TestParseModel(t *testing.T) {
	for text, want := range map[string]Choices{
		"ollama/qwen3":       {ProviderID: "ollama", ModelID: "qwen3"},
		" My Hub / org/big ": {ProviderID: "My Hub", ModelID: "org/big"},
		" qwen3":             {ModelID: "qwen3"},
		"/models/tiny.gguf":  {ModelID: "/models/tiny.gguf"},
		"ollama/":            {ModelID: "ollama/"},
		"":                   {},
	} {
		if got, ok := ParseModel(text); got != want || ok != (want.ProviderID != "") {
			t.Errorf("ParseModel(%q) = %+v, %v", text, got, ok)
		}
	}
}

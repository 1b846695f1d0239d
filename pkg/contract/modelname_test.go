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

func TestFindProvider(t *testing.T) {
	providers := []Provider{{ID: "1", Name: "Local"}, {ID: "2", Name: "local", Enabled: true}, {ID: "3", Name: "4", Enabled: true}, {ID: "4", Name: "Off"}}
	for key, want := range map[string]*Provider{"LOCAL": &providers[1], "1": &providers[0], "4": &providers[3], "off": &providers[3], "": nil} {
		if got := FindProvider(providers, key); got != want {
			t.Errorf("%q finds %+v, want %+v", key, got, want)
		}
	}
}

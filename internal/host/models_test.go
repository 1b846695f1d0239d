package host

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/testscripts/modeltest"
)

func TestWhatIsPublishedOfAModel(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{Env: []string{"ANTHROPIC_API_KEY=k", "OPENAI_BASE_URL=gateway.test", "GEMINI_API_KEY=k"}})
	w.addProvider(contract.ProviderParams{Name: "ds", BaseURL: new("api.deepseek.com")})
	for _, c := range [][3]string{
		{"anthropic", "claude-sonnet-5", `{"contextWindow":1000000,"maxOutputTokens":128000,"images":true,"pdfs":true,"price":{"input":2,"output":10,"cacheRead":0.2,"cacheWrite":2.5}}`},
		{"anthropic", "claude-haiku-4-5", `{"contextWindow":200000,"thinkingLevels":"absent"}`},
		{"gemini", "gemini-3.7-flash", `{"thinkingLevels":["low","medium","high"],"price":{"cacheRead":0.075,"cacheWrite":0.75}}`},
		{"ds", "deepseek-v4-flash", `{"images":false,"price":{"input":0.14}}`},
		{"openai", "deepseek-v4-flash", `{"contextWindow":1000000,"price":"absent"}`},
		{"openai", "anthropic/claude-opus-4.8", `{"contextWindow":1000000,"price":{"input":5}}`},
		{"openai", "gpt-4o-2024-08-06", `{"thinkingLevels":[]}`},
		{"openai", "mine", `{"contextWindow":"absent","images":"absent","price":"absent"}`},
	} {
		w.gives("providers.describeModel", `{"providerId":"`+c[0]+`","modelId":"`+c[1]+`"}`, c[2])
	}
}

func TestTheUserBeatsTheServerBeatsCatwalk(t *testing.T) {
	server, project := modeltest.New(t, "models claude-sonnet-5\nwindow 8192"), must(filepath.EvalSymlinks(t.TempDir()))
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	_, at := w.addProvider(contract.ProviderParams{Name: "p", BaseURL: &server.URL, DefaultModelID: new("claude-sonnet-5")})
	ref := `{"group":` + quote(project) + `}`
	w.gives("providers.describeModel", ref, `{"contextWindow":1000000}`)
	w.call("providers.discoverModels", at(`{"id":"@"}`))
	w.gives("providers.describeModel", ref, `{"contextWindow":8192,"maxOutputTokens":128000}`)
	w.call("providers.update", at(`{"id":"@","contextWindow":5000}`))
	w.gives("providers.describeModel", ref, `{"contextWindow":5000}`)
	config := "[models.\"p/claude-sonnet-5\"]\ncontext_window = 3000\nimages = false\nthinking_levels = [\"low\"]"
	if err := os.CopyFS(project, fstest.MapFS{".berth/config.toml": {Data: []byte(config)}}); err != nil {
		t.Fatal(err)
	}
	w.gives("providers.describeModel", ref, `{"contextWindow":3000,"images":false,"thinkingLevels":["low"]}`)
}

func TestTheDefaultModelIsSensibleOrAQuestion(t *testing.T) {
	server := modeltest.New(t, "")
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{Env: []string{"OPENAI_BASE_URL=" + server.URL}})
	for listed, want := range map[string]string{
		"babbage-002 gpt-4o gpt-5.6-sol":   "gpt-5.6-sol",
		"claude-fable-5 claude-sonnet-4-6": "claude-sonnet-4-6",
		"qwen3 nomic-embed-text":           "qwen3",
		"a b":                              "",
	} {
		if err := server.Add("models " + listed); err != nil {
			t.Fatal(err)
		}
		w.call("providers.discoverModels", `{"id":"openai"}`) // It replaces the last list.
		w.gives("providers.describeModel", `{}`, `{"modelId":"`+want+`"}`)
	}
}

func TestPresets(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	presets := must(contract.ProvidersPresets.Call(t.Context(), w, contract.None{})).Presets
	for _, want := range []contract.Preset{
		{Name: "Anthropic", Protocol: contract.ProtocolAnthropic, Model: "claude-sonnet-4-6"},
		{Name: "MiniMax", Protocol: contract.ProtocolAnthropic, BaseURL: "https://api.minimax.io/anthropic", Model: "MiniMax-M2.7"},
		{Name: "Ollama", Protocol: contract.ProtocolCompatible, BaseURL: "http://localhost:11434"},
	} {
		if !slices.Contains(presets, want) {
			t.Errorf("%+v is not among %+v", want, presets)
		}
	}
	if slices.ContainsFunc(presets, func(f contract.Preset) bool { return f.Name == "AWS Bedrock US" }) {
		t.Error("Bedrock is offered")
	}
}

func TestTryingAnotherProtocolLeavesTheSavedModels(t *testing.T) {
	server := modeltest.New(t, "models elsewhere")
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	id, _ := w.addProvider(contract.ProviderParams{Name: "p", BaseURL: &server.URL})
	must(contract.ProvidersDiscoverModels.Call(t.Context(), w, contract.ProviderParams{ID: id, Protocol: contract.ProtocolAnthropic}))
	if saved := must(contract.ProvidersListModels.Call(t.Context(), w, contract.ModelQuery{})).Models; len(saved) > 0 {
		t.Errorf("the provider now has %v", saved)
	}
}

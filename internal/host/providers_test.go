package host

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/internal/models/catalog"
	"github.com/berth/berth/internal/models/secrets"
	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// addProvider returns the new provider's id, and a function that puts it for @ in JSON.
func (w *wire) addProvider(p contract.ProviderParams) (id string, at func(string) string) {
	id = must(contract.ProvidersCreate.Call(w.Context(), w, p)).Provider.ID
	return id, strings.NewReplacer("@", id).Replace
}

func TestProviderFields(t *testing.T) {
	w := connect(t, open(t, t.TempDir()), &rpc.Peer{})
	_, at := w.addProvider(contract.ProviderParams{Name: "p", Enabled: new(false), DefaultModelID: new("m")})
	w.gives("providers.get", at(`{"id":"@"}`), `{"provider":{"enabled":true,"baseUrl":null,"models":[{"id":"m","maxTokens":8192,"thinkingLevels":[]}]}}`)
	w.gives("providers.update", at(`{"id":"@","defaultModelId":"n"}`), `{"provider":{"models":[{"id":"n"}]}}`)
	w.gives("providers.update", at(`{"id":"@","name":null,"temperature":0.5,"contextWindow":9,"oauthAccountLabel":"me",
		"supportedThinkingLevels":["high","odd","low","high"],"models":[
		{"id":" ","contextWindow":1,"maxTokens":1},
		{"id":" a ","contextWindow":0,"maxTokens":5,"thinkingLevels":["odd","max","low"],"defaultThinkingLevel":"high"},
		{"id":"b","contextWindow":1,"maxTokens":0,"defaultThinkingLevel":"low"}]}`),
		`{"provider":{"name":"p","temperature":0.5,"supportedThinkingLevels":["high","low"],"defaultModelId":"a","models":[
		{"id":"a","contextWindow":128000,"maxTokens":5,"thinkingLevels":["max","low"],"defaultThinkingLevel":"max"},
		{"id":"b","maxTokens":8192,"thinkingLevels":[],"defaultThinkingLevel":null}]}}`)
	w.gives("providers.update", at(`{"id":"@","temperature":0,"contextWindow":0,"oauthAccountLabel":"","supportedThinkingLevels":[],"enabled":false}`),
		`{"provider":{"temperature":"absent","contextWindow":"absent","oauthAccountLabel":"absent","supportedThinkingLevels":"absent","models":[{},{}]}}`)
	w.gives("providers.list", `{"includeDisabled":false}`, `{"providers":[]}`)
	for _, bad := range []string{`{}`, `{"id":"@","models":[{"id":"x"}]}`, `{"id":"@","maxOutputTokens":-1}`} {
		w.refuses("providers.update", at(bad), 1002, "INVALID_PARAMS")
	}

	w.call("providers.cacheModels", at(`{"providerId":"@","models":[{"modelId":"2","displayName":"b"},{"modelId":"1","displayName":"C"}]}`))
	w.gives("providers.cacheModels", at(`{"providerId":"@","models":[{"modelId":" a ","displayName":" "},{"modelId":"","displayName":"x"}]}`),
		`{"cached":1,"models":[{"modelId":"a","displayName":"a","capabilities":[]},{"modelId":"2"},{"modelId":"1"}]}`)
	w.refuses("providers.cacheModels", `{"providerId":"none","models":[]}`, 1007, "NOT_FOUND")
	w.gives("providers.delete", at(`{"id":"@"}`), `{"ok":true}`)
	w.gives("providers.listModels", `{}`, `{"models":[]}`)
}

func TestKeys(t *testing.T) {
	h := open(t, t.TempDir())
	script, renderer := connect(t, h, &rpc.Peer{}), connect(t, h, &rpc.Peer{Renderer: true})
	_, at := renderer.addProvider(contract.ProviderParams{Name: "p", SecretValue: "\uFEFFsk-pasted\r\n"})
	script.await("providers.changed")
	renderer.gives("providers.update", at(`{"id":"@","secretValue":""}`), `{"provider":{"hasSecret":true,"secretBackend":"file"}}`)
	renderer.refuses("providers.getSecret", at(`{"id":"@"}`), 1001, "UNAUTHORIZED")
	renderer.refuses("secrets.getForRuntime", at(`{"secretRef":"secret:provider:@:api_key"}`), 1001, "UNAUTHORIZED")
	script.gives("providers.getSecret", at(`{"id":"@"}`), `{"value":"sk-pasted"}`)

	tooLong := quote(strings.Repeat("k", secrets.MaxValue+1))
	script.refuses("providers.create", `{"name":"q","secretValue":`+tooLong+`}`, 1002, "TOO_LARGE")
	script.refuses("providers.update", at(`{"id":"@","name":"q","secretValue":`+tooLong+`}`), 1002, "TOO_LARGE")
	script.gives("providers.list", `{}`, `{"providers":[{"name":"p"}]}`)

	script.call("secrets.delete", at(`{"secretRef":"secret:provider:@:api_key"}`))
	script.gives("providers.testConnection", at(`{"id":"@"}`), `{"ok":false}`)
	script.gives("secrets.set", at(`{"secretRef":"secret:provider:@:oauth","value":"token"}`), `{"backend":"file"}`)
	script.gives("providers.testConnection", at(`{"id":"@"}`), `{"ok":true,"provider":{"hasOauth":true,"hasSecret":true}}`)
	script.call("providers.delete", at(`{"id":"@"}`))
	script.gives("secrets.has", at(`{"secretRef":"secret:provider:@:oauth"}`), `{"has":false}`)
	script.refuses("providers.testConnection", at(`{"id":"@"}`), 1007, "NOT_FOUND")
}

func TestEachPeerHasItsOwnEnvironment(t *testing.T) {
	h := open(t, t.TempDir())
	one := connect(t, h, &rpc.Peer{Env: []string{"OPENAI_BASE_URL=http://me:sk-a@one.test/v1?key=sk-b", "GEMINI_API_KEY=sk-c", "ANTHROPIC_API_KEY= "}})
	two := connect(t, h, &rpc.Peer{Env: []string{"OPENAI_API_KEY=sk-d"}})
	one.gives("providers.list", `{}`, `{"providers":[]}`)
	list := one.call("providers.list", `{"includeEnvironment":true}`)
	one.holds(list, `{"providers":[{"id":"openai","protocol":"openai_compatible","baseUrl":"http://one.test/v1","fromEnvironment":true},{"id":"gemini","hasSecret":true}]}`)
	if bytes.Contains(list, []byte("sk-")) {
		t.Errorf("the list has a key: %s", list)
	}
	two.gives("providers.list", `{"includeEnvironment":true}`, `{"providers":[{"id":"openai","protocol":"openai"}]}`)
	two.gives("providers.getSecret", `{"id":"openai"}`, `{"value":null}`)
	two.refuses("providers.delete", `{"id":"openai"}`, 1002, "INVALID_PARAMS")
	one.call("providers.cacheModels", `{"providerId":"openai","models":[{"modelId":"local","displayName":""}]}`)
	one.gives("providers.listModels", `{}`, `{"models":[{"providerId":"openai"}]}`)
	two.gives("providers.listModels", `{}`, `{"models":[]}`)

	for value, want := range map[string]string{
		"0.0.0.0": "http://127.0.0.1:11434", ":8080": "http://127.0.0.1:8080", "box/": "http://box:11434", "[::1]": "http://[::1]:11434",
		"box:1/llm": "http://box:1/llm", "\"https://box\"\r": "https://box",
	} {
		if got := must(h.catalog.Resolve(&rpc.Peer{Env: []string{"OLLAMA_HOST=" + value}}, contract.ModelRef{})).BaseURL; got != want {
			t.Errorf("OLLAMA_HOST=%q gave %q, want %q", value, got, want)
		}
	}
}

func TestResolve(t *testing.T) {
	h, peer := open(t, t.TempDir()), &rpc.Peer{Env: []string{"ANTHROPIC_API_KEY=sk-env"}}
	w := connect(t, h, peer)
	check := func(provider, model string, want catalog.Target) {
		t.Helper()
		got, err := h.catalog.Resolve(peer, contract.ModelRef{ProviderID: provider, ModelID: model})
		got.ProviderID, got.Protocol, got.BaseURL, got.Facts = "", "", "", contract.Model{}
		if !reflect.DeepEqual(got, want) || (want.Name == "") != (contract.CodeOf(err) == contract.CodeNoProvider) {
			t.Errorf("Resolve(%q, %q) = %+v, %v; want %+v", provider, model, got, err, want)
		}
	}
	w.addProvider(contract.ProviderParams{Name: "unfinished"})
	check("", "", catalog.Target{Name: "anthropic", Key: "sk-env", Model: "claude-sonnet-4-6", ContextWindow: 200_000})
	check("gemini", "m", catalog.Target{})

	_, at := w.addProvider(contract.ProviderParams{Name: "Local", BaseURL: new("http://local.test"), SecretValue: "sk-1"})
	w.call("providers.cacheModels", at(`{"providerId":"@","models":[{"modelId":"listed","displayName":"","contextWindow":4096}]}`))
	check("", "", catalog.Target{Name: "Local", Key: "sk-1", Model: "listed", ContextWindow: 4096})
	w.call("providers.update", at(`{"id":"@","models":[{"id":"listed","contextWindow":0,"maxTokens":100}]}`))
	w.call("settings.set", `{"defaultProviderId":"anthropic","defaultModelId":"favourite"}`)
	check("", "", catalog.Target{Name: "anthropic", Key: "sk-env", Model: "favourite"})
	check("local", "", catalog.Target{Name: "Local", Key: "sk-1", Model: "listed", ContextWindow: 4096, MaxTokens: 100})
	w.call("providers.update", at(`{"id":"@","enabled":false}`))
	check("Local", "listed", catalog.Target{})
	peer = &rpc.Peer{}
	check("", "", catalog.Target{})
}

func TestAKeyGoesToItsOwnAddressOnly(t *testing.T) {
	h, peer := open(t, t.TempDir()), &rpc.Peer{Env: []string{"OPENAI_API_KEY=sk-env"}}
	id, _ := connect(t, h, peer).addProvider(contract.ProviderParams{Name: "p", BaseURL: new("http://own.test/v1"), SecretValue: "sk-own"})
	for _, test := range []struct {
		params contract.ProviderParams
		key    string // or "" for a refusal
	}{
		{contract.ProviderParams{ID: id}, "sk-own"},
		{contract.ProviderParams{ID: id, BaseURL: new(" http://own.test/v1/")}, "sk-own"},
		{contract.ProviderParams{ID: id, BaseURL: new("http://other.test"), SecretValue: "sk-new"}, "sk-new"},
		{contract.ProviderParams{ID: id, BaseURL: new("http://other.test")}, ""},
		{contract.ProviderParams{ID: id, BaseURL: new("")}, ""},
		{contract.ProviderParams{ID: "openai"}, "sk-env"},
		{contract.ProviderParams{ID: "openai", BaseURL: new("http://other.test")}, ""},
		{contract.ProviderParams{ID: "openai", Protocol: contract.ProtocolGemini}, ""},
	} {
		if got, err := h.catalog.Endpoint(peer, test.params); got.Key != test.key || (err != nil) != (test.key == "") {
			t.Errorf("%+v gave the key %q and %v, want %q", test.params, got.Key, err, test.key)
		}
	}
}

func TestAStoredKeyDoesNotFollowAChangeOfServer(t *testing.T) {
	h, peer := open(t, t.TempDir()), &rpc.Peer{}
	w := connect(t, h, peer)
	id, at := w.addProvider(contract.ProviderParams{Name: "p", BaseURL: new("own.test"), SecretValue: "sk-own"})
	for _, step := range []struct{ method, params, want, sent string }{
		{"providers.update", `{"id":"@","baseUrl":"https://own.test/v2"}`, `{"provider":{"keyAddress":"absent"}}`, "sk-own"},
		{"providers.update", `{"id":"@","baseUrl":"http://own.test"}`, `{"provider":{"hasSecret":true,"keyAddress":"https://own.test"}}`, ""},
		{"providers.getSecret", `{"id":"@"}`, `{"value":"sk-own"}`, ""},
		{"providers.update", `{"id":"@","baseUrl":"","protocol":"openai"}`, `{"provider":{"keyAddress":"https://own.test"}}`, ""},
		{"providers.update", `{"id":"@","baseUrl":"own.test"}`, `{"provider":{"keyAddress":"absent"}}`, "sk-own"},
		{"providers.update", `{"id":"@","baseUrl":"b.test","secretValue":"sk-b"}`, `{"provider":{"keyAddress":"absent"}}`, "sk-b"},
		{"providers.update", `{"id":"@","baseUrl":"c.test"}`, `{"provider":{"keyAddress":"https://b.test"}}`, ""},
		{"secrets.set", `{"secretRef":"secret:provider:@:api_key","value":"sk-c"}`, `{"ok":true}`, "sk-c"},
		{"providers.update", `{"id":"@","clearSecret":true}`, `{"provider":{"hasSecret":false}}`, ""},
	} {
		w.gives(step.method, at(step.params), step.want)
		if got := must(h.catalog.Resolve(peer, contract.ModelRef{ProviderID: id})).Key; got != step.sent {
			t.Errorf("after %s, requests carry %q, want %q", step.params, got, step.sent)
		}
	}
}

// A kill or a restored backup can leave a provider's record older or newer than its key.
func TestAKeyKnowsItsServerWithoutTheProvidersRecord(t *testing.T) {
	h, peer := open(t, t.TempDir()), &rpc.Peer{}
	w := connect(t, h, peer)
	id, at := w.addProvider(contract.ProviderParams{Name: "p", BaseURL: new("a.test")})
	ref := at("secret:provider:@:api_key")
	sent := func(want string) {
		t.Helper()
		if got := must(h.catalog.Resolve(peer, contract.ModelRef{ProviderID: id})).Key; got != want {
			t.Errorf("requests carry %q, want %q", got, want)
		}
	}
	must(h.secrets.SetFor(ref, "sk-b", "https://b.test"))
	w.gives("providers.get", at(`{"id":"@"}`), `{"provider":{"keyAddress":"https://b.test"}}`)
	sent("")

	must(h.secrets.Set(ref, "sk-a")) // with no address, as the first release stored it
	sent("sk-a")
	w.gives("providers.update", at(`{"id":"@","baseUrl":"b.test"}`), `{"provider":{"keyAddress":"https://a.test"}}`)
	sent("")
}

package catalog

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/berth/berth/internal/transport/rpc"
	"github.com/berth/berth/pkg/contract"
)

// fromEnvironment returns the providers that peer's variables define.
func fromEnvironment(peer *rpc.Peer) (entries []entry) {
	// Quotes stay around a value when an env file is read without a shell.
	get := func(name string) string { return strings.Trim(clean(peer.Getenv(name)), `"'`) }
	add := func(id, protocol, key, baseURL string) {
		if key == "" && baseURL == "" {
			return
		}
		p := blank()
		p.ID, p.Name, p.VendorKey, p.Type, p.Protocol = id, id, id, protocol, protocol
		p.BaseURL, p.HasSecret, p.FromEnvironment = contract.Nullable(withoutCredentials(baseURL)), key != "", true
		if key == "" {
			p.AuthKind = authNone
		}
		entries = append(entries, entry{p, baseURL, key})
	}
	protocol, baseURL := contract.ProtocolOpenAI, get("OPENAI_BASE_URL")
	if baseURL != "" {
		protocol = contract.ProtocolCompatible
	}
	add("openai", protocol, get("OPENAI_API_KEY"), baseURL)
	add("anthropic", contract.ProtocolAnthropic, get("ANTHROPIC_API_KEY"), get("ANTHROPIC_BASE_URL"))
	add("gemini", contract.ProtocolGemini, get("GEMINI_API_KEY"), "")
	add("ollama", contract.ProtocolCompatible, "", ollamaURL(get("OLLAMA_HOST")))
	return entries
}

// withoutCredentials drops the parts of an address in which a key can be written.
func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(address, "?")
	at := strings.LastIndex(address, "@")
	if scheme := strings.Index(address, "://"); 0 <= scheme && scheme < at {
		return address[:scheme+len("://")] + address[at+1:]
	}
	return address[at+1:]
}

// ollamaURL reads OLLAMA_HOST as Ollama does: it may be only a host, or only a port.
func ollamaURL(value string) string {
	if value == "" || strings.Contains(value, "://") {
		return value
	}
	address, path, _ := strings.Cut(value, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	// The server's "listen everywhere" is not an address that every system can dial.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(port, "11434")), Path: path}).String()
}

package provider

import (
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

const openAIOrigin = "https://api.openai.com"

var (
	versionSegment = regexp.MustCompile(`/v\d+[a-z0-9]*(/|$)`)
	lastVersion    = regexp.MustCompile(`/v1(beta)?$`)
	pastedEndpoint = regexp.MustCompile(`/(chat/completions|responses|messages|models)$`)
)

// roots returns the addresses that the API's paths may hang from, likeliest first.
func (e Endpoint) roots() ([]*url.URL, error) {
	typed := strings.TrimSpace(e.BaseURL)
	if typed == "" {
		typed = map[string]string{
			contract.ProtocolOpenAI:    openAIOrigin,
			contract.ProtocolAnthropic: "https://api.anthropic.com",
			contract.ProtocolGemini:    "https://generativelanguage.googleapis.com",
		}[e.Protocol]
	}
	if typed == "" {
		return nil, e.fail(Misconfigured, "%s has no base URL. Give it one, such as http://localhost:8080.", e.Name)
	}
	root, err := url.Parse(withScheme(typed))
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, e.fail(Misconfigured, "The base URL of %s is not a web address. Write it like http://localhost:8080.", e.Name)
	}
	root.Path, root.RawPath = pastedEndpoint.ReplaceAllString(strings.TrimRight(root.Path, "/"), ""), ""
	if e.Protocol == contract.ProtocolAnthropic || e.Protocol == contract.ProtocolGemini {
		root.Path = lastVersion.ReplaceAllString(root.Path, "") // their paths start with it
		return []*url.URL{root}, nil
	}
	if versionSegment.MatchString(root.Path) {
		return []*url.URL{root}, nil
	}
	versioned := *root
	versioned.Path += "/v1"
	return []*url.URL{&versioned, root}, nil
}

// Origin returns the scheme, host and port that requests go to, or "" if there is no address.
func (e Endpoint) Origin() string {
	roots, err := e.roots()
	if err != nil {
		return ""
	}
	return strings.ToLower(roots[0].Scheme + "://" + roots[0].Host)
}

// isOpenAI reports whether the server is OpenAI's, or was set up as one that acts for it.
func (e Endpoint) isOpenAI() bool {
	return e.Protocol == contract.ProtocolOpenAI || e.Origin() == openAIOrigin
}

// withScheme takes a bare address to be plain HTTP only if it looks like a nearby machine.
func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	if u, err := url.Parse("//" + address); err == nil {
		host, port := u.Hostname(), u.Port()
		if port != "443" && (port != "" || !strings.Contains(host, ".") || net.ParseIP(host) != nil) {
			return "http://" + address
		}
	}
	return "https://" + address
}

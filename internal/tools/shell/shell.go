// Package shell finds the command shells, runs a command in one, and keeps a bounded part of
// what it prints.
package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Posix is the dialect of bash.
const Posix = "posix"

// List describes this system's shells. The effective one is the shell with the id
// configured, or else the first that is available. An empty id means the default.
func List(configured string) contract.CommandShells {
	list := contract.CommandShells{ConfiguredID: cmp.Or(configured, DefaultID), Choices: choices()}
	for i := range list.Choices {
		choice := &list.Choices[i]
		_, err := locate(choice.ID)
		choice.Available, choice.IsDefault = err == nil, choice.ID == DefaultID
		if choice.Available && (list.Effective == nil || choice.ID == list.ConfiguredID) {
			list.Effective = choice
		}
	}
	list.Fallback = list.Effective != nil && list.Effective.ID != list.ConfiguredID
	return list
}

// Available reports whether id names a shell that is installed.
func Available(id string) bool {
	_, err := locate(id)
	return err == nil
}

// keyNames are the variables that model providers' libraries read their keys from.
func keyNames() []string {
	return []string{
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY",
		"ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OLLAMA_API_KEY",
		"OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY",
	}
}

// WithoutKeys returns a copy of env, a list of NAME=value, that has no provider keys.
func WithoutKeys(env []string) []string {
	keys := keyNames()
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, strings.ToUpper(name))
	})
}

package commands

import (
	"regexp"
	"strings"
)

// ResourceMention matches @SERVER:URI at the start of a word. Its groups are the server and the URI.
var ResourceMention = regexp.MustCompile(`(?:^|[\s(])@([\w-]+):([A-Za-z][\w+.-]*:\S+)`)

// EscapeMentions puts a backslash before each mention of a resource in a prompt that the user did
// not type. A mention is read with no approval, so it must not come from a repository, a server or
// a pipe. The model can still ask to read what an escaped one names.
func EscapeMentions(prompt, typed string) string {
	own := map[string]bool{}
	for _, match := range ResourceMention.FindAllStringSubmatch(typed, -1) {
		own[resourceOf(match)] = true
	}
	return ResourceMention.ReplaceAllStringFunc(prompt, func(text string) string {
		if own[resourceOf(ResourceMention.FindStringSubmatch(text))] {
			return text
		}
		return strings.ReplaceAll(text, "@", `\@`) // its URI may hold another mention
	})
}

// resourceOf returns what a mention names, without the punctuation of its sentence.
func resourceOf(match []string) string {
	return match[1] + ":" + strings.TrimRight(match[2], `.,;:!?)"'`)
}

package contract

import (
	"slices"
	"strings"
)

// Narrow filters the list of a picker by what has been typed. It keeps the items whose label
// and detail have every word: first an exact label or model id, then labels that start so.
func Narrow[T any](items []T, typed string, describe func(T) (label, detail string)) []T {
	words := strings.Fields(strings.ToLower(typed))
	if len(words) == 0 {
		return slices.Clone(items)
	}
	whole := strings.TrimPrefix(strings.Join(words, " "), "/")
	var exact, starting, others []T
	for _, item := range items {
		label, detail := describe(item)
		label = strings.ToLower(label)
		text := label + " " + strings.ToLower(detail)
		switch {
		case slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }):
		case strings.HasSuffix("/"+label, "/"+whole):
			exact = append(exact, item)
		case strings.HasPrefix(strings.TrimPrefix(label, "/"), strings.TrimPrefix(words[0], "/")):
			starting = append(starting, item)
		default:
			others = append(others, item)
		}
	}
	return slices.Concat(exact, starting, others)
}

package contract

import (
	"maps"
	"slices"
	"strings"
)

// Unsaved returns the text that only this process has: what is typed on a home, and the
// prompts, commands and drafts that the host has not confirmed. A renderer that is about to exit calls
// [Workbench.Flush], and then gives the user whatever is left.
func (b *Workbench) Unsaved() []string {
	defer b.lock()()
	texts := []string{b.orphan.text}
	for _, w := range b.windows {
		texts = append(texts, w.home.text)
	}
	for _, text := range b.unconfirmed {
		texts = append(texts, *text)
	}
	for _, id := range slices.Sorted(maps.Keys(b.tasks)) {
		if t := b.tasks[id]; t.draft.dirty || t.draft.saving {
			texts = append(texts, t.draft.text)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
}

// keepUntilAnswered counts text as [Workbench.Unsaved] until answered is called.
func (b *Workbench) keepUntilAnswered(text string) (answered func()) {
	b.unconfirmed = append(b.unconfirmed, &text)
	return func() {
		b.unconfirmed = slices.DeleteFunc(b.unconfirmed, func(kept *string) bool { return kept == &text })
	}
}

package contract

import (
	"strings"
	"unicode"
)

// A mention holds the files that match the @word at the end of a composer.
type mention struct {
	paths []string
	job   reload
}

// mentionIn splits text before the @word that it ends with.
func mentionIn(text string) (before, word string, ok bool) {
	last := text[len(strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })):]
	word, ok = strings.CutPrefix(last, "@")
	return text[:len(text)-len(last)], word, ok
}

// workingFolder returns the folder whose files can be mentioned.
func (w *Window) workingFolder() string {
	if w.task != nil {
		return w.task.WorkingFolder()
	}
	return string(w.group)
}

func (w *Window) findFiles() {
	if _, _, ok := mentionIn(w.composer().text); !ok || w.currentGroup() == Temporary {
		w.mention.paths = nil
		return
	}
	w.bench.refresh(&w.mention.job, func() error {
		_, word, _ := mentionIn(w.composer().text)
		// Without an answer there is nothing on offer, and the next key asks again.
		found, _ := ask(w.bench, FilesComplete, CompleteParams{ProjectPath: w.workingFolder(), Query: word, Limit: 8})
		w.mention.paths = found.Paths
		w.wake()
		return nil
	})
}

func (w *Window) completions(f Frame) (offers []Completion) {
	text := f.Composer.Text
	if start, ok := strings.CutPrefix(text, "/"); ok && !strings.ContainsFunc(start, unicode.IsSpace) {
		for _, c := range f.Commands() {
			if !strings.HasPrefix(c.Name, start) {
				continue
			}
			offer := Completion{Label: c.usage(), Detail: c.Help, Text: "/" + c.Name}
			if c.Name == start { // first, so that Enter on a whole name runs that command
				offers = append([]Completion{offer}, offers...)
			} else {
				offers = append(offers, offer)
			}
		}
		return offers
	}
	if before, _, ok := mentionIn(text); ok {
		for _, path := range w.mention.paths {
			offers = append(offers, Completion{Label: path, Text: before + "@" + path + " "})
		}
	}
	return offers
}

package contract

import (
	"strings"
	"unicode"
)

// A mention holds the files that match the @word before a composer's cursor.
type mention struct {
	rest  string // the text after the cursor
	paths []string
	job   reload
}

// SetCursor says where the user is typing: before rest, which is the end of the composer's
// text. Completions are for the word there. While the text does not end in rest, they are for its end.
func (w *Window) SetCursor(rest string) {
	defer w.bench.lock()()
	if rest != w.mention.rest {
		w.mention.rest = rest
		w.findFiles()
		w.wake()
	}
}

// splitAtCursor returns the composer's text on each side of the cursor.
func (w *Window) splitAtCursor() (typed, rest string) {
	text := w.composer().text
	typed = strings.TrimSuffix(text, w.mention.rest)
	return typed, text[len(typed):]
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
	typed, _ := w.splitAtCursor()
	if _, _, ok := mentionIn(typed); !ok || w.currentGroup() == Temporary {
		w.mention.paths = nil
		return
	}
	w.bench.refresh(&w.mention.job, func() error {
		typed, _ := w.splitAtCursor()
		_, word, _ := mentionIn(typed)
		// Without an answer there is nothing on offer, and the next key asks again.
		found, _ := ask(w.bench, FilesComplete, CompleteParams{ProjectPath: w.workingFolder(), Query: word, Limit: 8})
		w.mention.paths = found.Paths
		w.wake()
		return nil
	})
}

func (w *Window) completions(f Frame) (offers []Completion) {
	typed, rest := w.splitAtCursor()
	if start, ok := strings.CutPrefix(typed, "/"); ok && !strings.ContainsFunc(start, unicode.IsSpace) {
		for _, c := range f.Commands() {
			if !strings.HasPrefix(c.Name, start) {
				continue
			}
			offer := Completion{Label: c.usage(), Detail: c.Help, Text: "/" + c.Name}
			if offer.Rest = restAfter(c.Name, start, rest); offer.Rest != "" {
				offer.Text += " " + offer.Rest
			}
			if c.Name == start { // first, so that Enter on a whole name runs that command
				offers = append([]Completion{offer}, offers...)
			} else {
				offers = append(offers, offer)
			}
		}
		return offers
	}
	if before, word, ok := mentionIn(typed); ok {
		for _, path := range w.mention.paths {
			rest := restAfter(path, word, rest)
			offers = append(offers, Completion{Label: path, Text: before + "@" + path + " " + rest, Rest: rest})
		}
	}
	return offers
}

// restAfter returns what is to follow a name and a space, when the name completes a word that
// was typed before rest. Letters that touch the cursor stay, unless they finish that very name.
func restAfter(name, word, rest string) string {
	next := strings.TrimLeftFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) })
	if strings.HasSuffix(name, word+rest[:len(rest)-len(next)]) {
		rest = next
	}
	return strings.TrimPrefix(rest, " ")
}

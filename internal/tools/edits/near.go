package edits

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxListed = 20 // line numbers, in an error
	maxNear   = 12 // lines of the nearest text
)

// withTabs finds part in text once its indenting spaces are taken as tabs. It returns the offsets
// and how many spaces make a tab, or 0 unless exactly one width fits.
func withTabs(text, part string) (found []int, width int) {
	var matched string
	for _, w := range []int{4, 2, 8, 3} {
		tabbed := indentWithTabs(part, w)
		if tabbed == part || tabbed == matched {
			continue
		}
		// An indented part must start its line, or one tab would match the end of two.
		at := slices.DeleteFunc(occurrences(text, tabbed, false), func(at int) bool {
			return tabbed[0] == '\t' && at > 0 && text[at-1] != '\n'
		})
		if len(at) > 0 && width > 0 {
			return nil, 0
		} else if len(at) > 0 {
			found, width, matched = at, w, tabbed
		}
	}
	return found, width
}

// indentWithTabs turns each width spaces at the start of a line into a tab.
func indentWithTabs(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		out.WriteString(strings.Repeat("\t", spaces/width) + line[spaces-spaces%width:])
	}
	return out.String()
}

// lineNumbers lists the lines of text that have the offsets, which are in order.
func lineNumbers(text string, offsets []int) string {
	var numbers []string
	line, counted := 1, 0
	for _, at := range offsets[:min(len(offsets), maxListed)] {
		line, counted = line+strings.Count(text[counted:at], "\n"), at
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(offsets) > maxListed {
		numbers = append(numbers, "…")
	}
	return strings.Join(slices.Compact(numbers), ", ")
}

// nearest tells a model which lines of text are most like the part that it looked for.
func nearest(text, part string) string {
	lines, wanted := strings.Split(text, "\n"), strings.Split(strings.Trim(part, "\n"), "\n")
	wanted = wanted[:min(len(wanted), maxNear)]
	size := 0
	for i := range wanted {
		wanted[i] = strings.TrimSpace(wanted[i])
		size += len(wanted[i])
	}
	best, bestScore := -1, size/3 // anything less alike would mislead
	for start := range lines {
		score := 0
		for i := 0; i < len(wanted) && start+i < len(lines); i++ {
			score += likeness(strings.TrimSpace(lines[start+i]), wanted[i])
		}
		if score > bestScore {
			best, bestScore = start, score
		}
	}
	if best < 0 {
		return "read the file again, and copy the text exactly"
	}
	out := "copy it exactly, with its tabs and trailing spaces, and without line numbers. The nearest text is:"
	for i := best; i < min(best+len(wanted), len(lines)); i++ {
		out += fmt.Sprintf("\n%d\t%.300s", i+1, lines[i])
	}
	return out
}

// likeness counts the bytes that two lines share at their starts and their ends.
func likeness(a, b string) (shared int) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		shared, a, b = shared+1, a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		shared, a, b = shared+1, a[:len(a)-1], b[:len(b)-1]
	}
	return shared
}

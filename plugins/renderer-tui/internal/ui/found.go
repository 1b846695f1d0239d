package ui

import (
	"strings"

	"github.com/berth/berth/pkg/contract"
	"github.com/berth/berth/plugins/renderer-tui/internal/paint"
)

// found is where the message of a search hit, as it was last drawn, has what was searched for.
type found struct {
	look  look
	width int
	first int              // the line of the first match
	cells map[int][][2]int // by line, the first column of each match and the one after its last
}

// foundIn searches the drawn lines as one text, so that a phrase is found though it was wrapped.
func (m *Model) foundIn(b *block) *found {
	l := &m.log
	if l.found.look == b.look && l.found.width == l.width {
		return &l.found
	}
	lines := make([]string, b.height())
	for y := range lines {
		lines[y] = searchedText(b, y) + "\n"
	}
	l.found = found{look: b.look, width: l.width, cells: map[int][][2]int{}}
	places, offset := placesOf(strings.Join(lines, ""), m.frame.Transcript.Find), 0
	for y, line := range lines {
		column := func(at int) int { return m.theme.Plain.Line(line[:at]).Width() }
		for _, place := range places {
			start, end := max(place.From-offset, 0), min(place.To-offset, len(line)-1)
			if start >= end {
				continue
			} else if len(l.found.cells) == 0 {
				l.found.first = y
			}
			l.found.cells[y] = append(l.found.cells[y], [2]int{column(start), column(end)})
		}
		offset += len(line)
	}
	return &l.found
}

// searchedText returns a line of a message. The buttons of a prompt or a reply, such as "copy"
// and "Thinking", are the renderer's own words, and are left blank.
func searchedText(b *block, y int) string {
	if b.message.Role == contract.RoleTool {
		return b.line(y).String()
	}
	return b.line(y).WithoutButtons().String()
}

// placesOf returns where drawn text has a query. A phrase that is wrapped in a table's cell has
// other cells between its lines, so failing the whole, the longest start of it will do.
func placesOf(text, query string) []contract.TextRange {
	const most = 16 // words, which are more than the line of a cell has
	words := strings.Fields(query)
	places := contract.Occurrences(text, query)
	for n := min(len(words)-1, most); places == nil && n > 0; n-- {
		places = contract.Occurrences(text, strings.Join(words[:n], " "))
	}
	return places
}

// markedLine returns a line of a message with its matches marked: those of the hit that the
// window went to, or else those of the sidebar's filter.
func (m *Model) markedLine(b *block, y int) paint.Line {
	line := b.line(y)
	if b.message.ID == m.frame.Transcript.Focus {
		for _, cells := range m.foundIn(b).cells[y] {
			line = line.Overlay(cells[0], line.Slice(cells[0], cells[1]).With(m.theme.Match))
		}
	}
	return line.Mark(strings.TrimSpace(m.frame.Sidebar.Filter), m.theme.Match)
}

// seek scrolls to the message of a search hit, and in it to the first line that matches.
func (m *Model) seek() {
	log := m.frame.Transcript
	i := m.indexOf(log.Focus)
	m.log.seeking = log.Loading
	if i < 0 {
		return
	}
	// All that a reply folds away is its thinking, which is not searched.
	expanded := log.Messages[i].Role != contract.RoleAssistant
	m.log.toggled = map[string]bool{log.Focus: expanded != m.log.expandAll}
	m.scrollTo(m.move(position{i, m.foundIn(m.block(i)).first}, -m.log.box.Dy()/3))
}

package tuitest

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/testscripts"
)

var (
	heading = regexp.MustCompile(`^ [▾▸] (.*?)(?: +[◐◆●])?(?: +missing)?(?: +★)? +\+ $`)
	taskRow = regexp.MustCompile(`^([▌ ])([◐◆● ]) (.*?) +(?:now|\d+[mhdy]|★|arch) $`)
	edges   = regexp.MustCompile(`(?m)^ *│|│ *$`)
)

// A screen is the terminal's text, whole and in its two columns.
type screen struct {
	lines         []string
	sidebar, main []string
	sidebarWidth  int
}

func split(text string) (s screen) {
	s.lines = strings.Split(text, "\n")
	for _, line := range s.lines {
		left, right, _ := strings.Cut(line, "│")
		s.sidebar, s.main = append(s.sidebar, left), append(s.main, right)
	}
	s.sidebarWidth = utf8.RuneCountInString(s.sidebar[0])
	return s
}

func headingOf(line string) (group string, ok bool) {
	if match := heading.FindStringSubmatch(line); match != nil {
		return match[1], true
	}
	return "", false
}

// rows returns the sidebar's tasks, and the line that each is on.
func (s screen) rows() (rows []testscripts.Row, lines []int) {
	var group string
	for y, line := range s.sidebar {
		if name, ok := headingOf(line); ok {
			group = name
		} else if match := taskRow.FindStringSubmatch(line); match != nil {
			rows, lines = append(rows, testscripts.Row{
				Group: group, Title: match[3], Selected: match[1] == "▌",
				Running: match[2] == "◐", Waiting: match[2] == "◆", Unread: match[2] == "●",
			}), append(lines, y)
		}
	}
	return rows, lines
}

// choice returns where the open dialog has the row with a label. With no such row, y is -1.
func (s screen) choice(label string) (x, y int) {
	inDialog := false
	for y, line := range s.lines {
		if before, _, ok := strings.Cut(line, "│  "+label+"  "); ok && inDialog {
			return utf8.RuneCountInString(before + "│  "), y
		}
		inDialog = inDialog || strings.Contains(line, " Esc ─╮")
	}
	return 0, -1
}

// Screen returns one column after the other, so that text that wraps stays in one piece.
func (d *driver) Screen(context.Context) (string, error) {
	s := split(d.term.Screen())
	return edges.ReplaceAllString(strings.Join(slices.Concat(s.sidebar, s.main), "\n"), ""), nil
}

func (d *driver) Rows(context.Context) ([]testscripts.Row, error) {
	rows, _ := split(d.term.Screen()).rows()
	return rows, nil
}

func (d *driver) CanStop(context.Context) (bool, error) {
	return strings.Contains(d.term.Screen(), "Esc Stop"), nil
}

func (d *driver) Draft(context.Context) (string, error) {
	var lines []string
	for _, line := range slices.Backward(split(d.term.Screen()).main) {
		text, inBox := strings.CutPrefix(line, " │ ")
		if !inBox {
			continue
		}
		text, first := strings.CutPrefix(strings.TrimRight(text, " │"), "❯")
		lines = slices.Insert(lines, 0, strings.TrimSpace(text))
		if !first {
			continue
		}
		if strings.HasPrefix(text, " Type a prompt") && strings.HasSuffix(text, "…") {
			return "", nil
		}
		return strings.Join(lines, "\n"), nil
	}
	return "", errors.New("no composer is on the screen")
}

package setup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// The kinds of entry in the inventory.
const (
	kindInstructions = "instructions"
	kindSkill        = "skill"
	kindCommand      = "command"
	kindSubagent     = "subagent"
	kindSettings     = "settings"
)

const (
	maxName        = 64
	maxDescription = 1024
)

// A definition is a skill, a command or a subagent, as its file has it.
type definition struct {
	frontMatter
	document
	agentDir agentDir
	body     string
}

// A collection gathers the definitions of one kind. Of two with one name, the first counts.
type collection struct {
	*site
	kind string
	list []definition
}

// walk is [origin.walk] for a folder inside an agent's folder.
func (c *collection) walk(in agentDir, dir string, visit func(path string, isDir bool) bool) {
	in.walk(dir, visit, func(path string, err error) { c.fault(c.kind, filepath.Base(path), path, err) })
}

// add reads a file with parse, and adds it under name, unless parse gives it another.
func (c *collection) add(in agentDir, path, name string, parse func(*definition) error) {
	d, err := readDefinition(in, path, name, parse)
	if err != nil {
		c.fault(c.kind, name, path, err)
		return
	}
	switch i := indexOf(c.list, d.Name); {
	case i < 0:
		c.list = append(c.list, d)
	case c.list[i].real != d.real: // a link to the same file is no second one
		c.skip(c.kind, d.Name, path, c.list[i].path+" has the same name, and comes first")
	}
}

func readDefinition(in agentDir, path, name string, parse func(*definition) error) (d definition, err error) {
	d.agentDir = in
	if d.document, err = in.read(path); err != nil {
		return d, err
	} else if d.cut {
		return d, fmt.Errorf("it is over %d KiB: move some of it to a file that it names", maxText>>10)
	} else if strings.TrimSpace(d.text) == "" {
		return d, errors.New("it is empty")
	} else if err := parse(&d); err != nil {
		return d, err
	}
	d.Name, d.Description = strings.Join(strings.Fields(cmp.Or(d.Name, name)), "-"), shorten(oneLine(d.Description), maxDescription)
	if !contract.IsCommandName(d.Name) || len(d.Name) > maxName {
		return d, fmt.Errorf("its name %.80q must be up to %d ASCII letters, digits, hyphens, underscores and inner dots", d.Name, maxName)
	}
	return d, nil
}

// parseDescribed parses Markdown that a model is to choose by its description.
func parseDescribed(d *definition) (err error) {
	if d.frontMatter, d.body, err = split(d.text); err == nil && strings.TrimSpace(d.Description) == "" {
		err = errors.New("it has no description: start it with a line ---, a line description: TEXT, and another ---")
	}
	return err
}

func indexOf(list []definition, name string) int {
	return slices.IndexFunc(list, func(d definition) bool { return strings.EqualFold(d.Name, name) })
}

// menu returns a line for each definition, in at most budget bytes together. The longest
// descriptions are shortened first, and if the names alone do not fit, the last get no line.
func menu(list []definition, budget int) (lines []string) {
	for size := maxDescription; ; size = size * 9 / 10 {
		lines = lines[:0]
		room := budget
		for _, d := range list {
			line := strings.TrimSuffix("\n- "+d.Name+": "+shorten(d.Description, size), ": ")
			if room -= len(line); room < 0 {
				break
			}
			lines = append(lines, line)
		}
		if len(lines) == len(list) || size == 0 {
			return lines
		}
	}
}

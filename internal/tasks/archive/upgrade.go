package archive

// An upgrade turns a line of one format into the same line in the next. It returns a line
// that it has no change for, or cannot read, as it is.
type upgrade func(line []byte) []byte

// upgrades returns the step from each format to the next, starting with 1. Only a change to
// what a member means needs a new format. A new member does not, because a berth that does not
// know it refuses that task, and says so.
func upgrades() []upgrade { return nil }

func (p *parser) newestFormat() int { return 1 + len(p.upgrades) }

// upgraded returns a line as the newest format has it.
func (p *parser) upgraded(text []byte) []byte {
	if p.format == 0 {
		return text
	}
	for _, step := range p.upgrades[p.format-1:] {
		text = step(text)
	}
	return text
}

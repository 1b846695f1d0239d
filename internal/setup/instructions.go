package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/internal/tools"
)

const (
	// maxInstructions bounds the bytes of all the files that are given at one time.
	maxInstructions = 192 << 10
	maxImportDepth  = 5
	// maxImports bounds the files that are read as imports at one time, or found to be missing.
	maxImports = 100
)

// Instructions are the files that an agent is to follow in one task. One goroutine may use them.
type Instructions struct {
	*site
	// standing are in every request, the most general first.
	standing []instruction
	// scoped are rules that hold only for some paths.
	scoped []rule
}

// An instruction is one file, or one that it imports.
type instruction struct {
	document
	// name is its path as the model is told it, and whose says why it counts.
	name, whose string
}

// A rule is a file in .claude/rules that has paths.
type rule struct {
	document
	origin
	// base is the folder that its patterns start from.
	base     string
	patterns []string
}

// Instructions reads the user's own, then those of each folder from the repository's root down to the task's.
func (l *Library) Instructions(task tools.Task) *Instructions {
	in := &Instructions{site: l.siteOf(task)}
	b := batch{Instructions: in}
	var candidates []string
	for _, own := range in.home {
		if own.agent == claude {
			candidates = append(candidates, filepath.Join(own.dir, "CLAUDE.md"))
		} else {
			candidates = append(candidates, filepath.Join(own.dir, "AGENTS.md"))
		}
	}
	for i, own := range in.home {
		if i == 0 {
			b.addFirst(own.origin, "the user's own", candidates...)
		}
		if own.agent == claude {
			b.addRules(own.origin, "the user's own", own.dir, in.project())
		}
	}
	for _, folder := range in.folders {
		b.addFolder(folder, "the project's")
		b.addRules(in.repository, "the project's", filepath.Join(folder, ".claude"), folder)
	}
	in.standing = b.list
	return in
}

func (in *Instructions) project() string {
	if len(in.folders) == 0 {
		return ""
	}
	return in.folders[len(in.folders)-1]
}

// String returns the standing instructions as a model reads them, or "" if there are none.
func (in *Instructions) String() string {
	var texts []string
	for _, file := range in.standing {
		texts = append(texts, file.String())
	}
	return tools.Paragraphs(texts...)
}

// Notices tells the user what the model does not get of the standing instructions.
func (in *Instructions) Notices() (notices []string) {
	for _, file := range in.standing {
		if loss := file.loss(file.name); loss != "" {
			notices = append(notices, loss)
		}
	}
	for _, e := range in.skipped {
		if e.Broken {
			notices = append(notices, e.Name+" was not sent: "+e.Skipped+".")
		}
	}
	return notices
}

func (i instruction) String() string {
	text := fmt.Sprintf("Follow these instructions from %s (%s):\n\n%s", i.name, i.whose, strings.TrimSpace(i.text))
	if i.cut {
		text += "\n[The file goes on: Read the rest.]"
	}
	return text
}

// Arriving returns the instructions that come into force with work on these paths, which are absolute
// and have no links: those of the subfolders on the way, and the rules that fit. It leaves out a
// file if the model has it already, which has tells from the file's last line.
func (in *Instructions) Arriving(paths []string, has func(line string) bool) string {
	b, project := batch{Instructions: in}, in.project()
	for _, path := range paths {
		rel, err := filepath.Rel(project, path)
		if err != nil || !filepath.IsLocal(rel) || rel == "." {
			continue
		}
		dir := project
		for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
			dir = filepath.Join(dir, name)
			b.addFolder(dir, "for work in its folder")
		}
		for _, r := range in.scoped {
			if r.fits(path) {
				b.add(r.origin, "for files such as this one", r.document, 0)
			}
		}
	}
	var texts []string
	for _, file := range b.list {
		if end := "[End of the instructions from " + file.name + ".]"; !has(end) {
			texts = append(texts, file.String(), end)
		}
	}
	return tools.Paragraphs(texts...)
}

func (r rule) fits(path string) bool {
	rel, _ := filepath.Rel(r.base, path) // both are absolute
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(strings.TrimLeft(strings.TrimPrefix(pattern, "./"), "/"), filepath.ToSlash(rel))
	})
}

// A batch gathers the files that are given at one time. It has none twice, and none that is standing.
type batch struct {
	*Instructions
	list []instruction
	size int
	// imported has the paths of the imports that have been tried.
	imported []string
}

func (b *batch) addFolder(dir, whose string) {
	at := func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
	b.addFirst(b.repository, whose, at("AGENTS.override.md"), at("AGENTS.md"), at("CLAUDE.md"), at(".claude/CLAUDE.md"))
	b.addFirst(b.repository, whose, at(".berth/AGENTS.md"))
	b.addFirst(b.repository, whose, at("CLAUDE.local.md"))
}

// addFirst adds the first of these files that can be read and is not blank.
func (b *batch) addFirst(o origin, whose string, paths ...string) {
	chosen := ""
	for _, path := range paths {
		if !exists(path) {
			continue
		}
		switch doc, err := o.read(path); {
		case err != nil:
			b.fault(kindInstructions, b.nameOf(path), path, err)
		case strings.TrimSpace(doc.text) == "":
			b.skip(kindInstructions, b.nameOf(path), path, "it is empty")
		case chosen == "":
			chosen = path
			b.add(o, whose, doc, 0)
		case !b.has(doc):
			b.skip(kindInstructions, b.nameOf(path), path, chosen+" is read instead")
		}
	}
}

// addRules adds the rules in a folder of Claude's. Those with paths wait until the agent works on one.
func (b *batch) addRules(o origin, whose, agentDir, base string) {
	fault := func(path string, err error) { b.fault(kindInstructions, b.nameOf(path), path, err) }
	o.walk(filepath.Join(agentDir, "rules"), func(path string, isDir bool) bool {
		if isDir || !hasExt(path, ".md") {
			return true
		}
		var front frontMatter
		doc, err := o.read(path)
		if err == nil {
			front, doc.text, err = split(doc.text)
		}
		switch {
		case err != nil:
			fault(path, err)
		case len(front.Paths) > 0:
			b.scoped = append(b.scoped, rule{doc, o, base, front.Paths})
		default:
			b.add(o, whose, doc, 0)
		}
		return true
	}, fault)
}

func (b *batch) has(doc document) bool {
	same := func(i instruction) bool { return i.real == doc.real }
	return slices.ContainsFunc(b.standing, same) || slices.ContainsFunc(b.list, same)
}

// add adds a file, and after it those that it imports.
func (b *batch) add(o origin, whose string, doc document, depth int) {
	name := b.nameOf(doc.path)
	switch {
	case b.has(doc):
		return
	case depth > maxImportDepth:
		b.fault(kindInstructions, name, doc.path, fmt.Errorf("it is over %d imports deep", maxImportDepth))
		return
	case b.size+len(doc.text) > maxInstructions:
		b.fault(kindInstructions, name, doc.path, fmt.Errorf("the instructions would be over %d KiB with it", maxInstructions>>10))
		return
	}
	b.list, b.size = append(b.list, instruction{doc, name, whose}), b.size+len(doc.text)
	for _, target := range imports(doc.text) {
		path := o.pathOf(target, filepath.Dir(doc.real))
		if len(b.imported) > maxImports || slices.Contains(b.imported, path) {
			continue
		}
		if info, err := os.Stat(path); (err != nil || info.IsDir()) && !hasExt(path, ".md") {
			continue // a person or a package, such as @ada or @types/node
		}
		if b.imported = append(b.imported, path); len(b.imported) > maxImports {
			b.fault(kindInstructions, "@"+target, path, fmt.Errorf("only the first %d imports are read", maxImports))
		} else if imported, err := o.read(path); err != nil {
			b.fault(kindInstructions, "@"+target, path, fmt.Errorf("%w (%s imports it)", err, name))
		} else {
			b.add(o, "imported by "+name, imported, depth+1)
		}
	}
}

// nameOf returns a path of the repository from the task's folder, and any other whole.
func (in *Instructions) nameOf(path string) string {
	if !in.inRepository(path) && filepath.Clean(path) != in.repository.root {
		return path
	}
	rel, _ := filepath.Rel(in.project(), path)
	return filepath.ToSlash(rel)
}

func (o origin) pathOf(target, dir string) string {
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		return filepath.Join(cmp.Or(o.home, dir), rest)
	} else if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

var (
	code    = regexp.MustCompile("(?ms)^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|<!--.*?-->|`[^`\n]*`")
	mention = regexp.MustCompile(`(?:^|[\s(*])@((?:\\ |\S)+)`)
)

// imports returns the @paths of a Markdown text, but for those in code and in comments.
func imports(text string) (targets []string) {
	for _, match := range mention.FindAllStringSubmatch(code.ReplaceAllString(text, " "), -1) {
		targets = append(targets, strings.ReplaceAll(strings.TrimRight(match[1], `.,;:!?)*"'`), `\ `, " "))
	}
	return targets
}

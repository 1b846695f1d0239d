package contract

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// GroupNames returns a name for each group that none of the others has. It is [Group.Name], and
// where that is shared, as much of the path before it as tells them apart: "alpha (work)".
func GroupNames(groups []Group) map[Group]string {
	names, namesakes := map[Group]string{}, map[string][]Group{}
	for _, g := range append(slices.Clip(groups), Temporary) {
		if _, seen := names[g]; !seen {
			names[g] = g.Name()
			namesakes[g.Name()] = append(namesakes[g.Name()], g)
		}
	}
	for name, same := range namesakes {
		for _, g := range same {
			if len(same) > 1 && g != Temporary {
				names[g] = name + " (" + g.placeAmong(same) + ")"
			}
		}
	}
	return names
}

// placeAmong returns the shortest end of the path of g's parent with which that of no other group ends.
func (g Group) placeAmong(groups []Group) string {
	parent := path.Dir(string(g))
	for i := strings.LastIndex(parent, "/"); i >= 0 && parent != "/"; i = strings.LastIndex(parent[:i], "/") {
		shares := func(other Group) bool { return other != g && strings.HasSuffix(path.Dir(string(other)), parent[i:]) }
		if !slices.ContainsFunc(groups, shares) {
			return parent[i+1:]
		}
	}
	return parent
}

// namesakesTogether keeps the order of projects, except that those with one name stand
// together in the order of their paths, so that opening one does not swap them.
func namesakesTogether(projects []Project) []Project {
	type kind struct {
		name   string
		pinned bool
	}
	first := make(map[kind]int, len(projects))
	for i, p := range slices.Backward(projects) {
		first[kind{p.Name, p.Pinned}] = i
	}
	return slices.SortedFunc(slices.Values(projects), func(a, b Project) int {
		return cmp.Or(first[kind{a.Name, a.Pinned}]-first[kind{b.Name, b.Pinned}], strings.Compare(a.Path, b.Path))
	})
}

func (w *Window) nameGroups() {
	groups := []Group{w.currentGroup()}
	for _, p := range w.bench.projects {
		groups = append(groups, Group(p.Path))
	}
	w.names = GroupNames(groups)
}

func (w *Window) nameOf(group Group) string { return cmp.Or(w.names[group], group.Name()) }

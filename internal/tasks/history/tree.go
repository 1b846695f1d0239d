package history

import (
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A tree has a node for each line of a session that may have branches. It takes a few dozen
// bytes a line. A node's parent always comes before it.
type tree struct {
	nodes []node
	byID  map[uint64]int32
	seed  maphash.Seed
	// tip is the node that the conversation ends with.
	tip int32
}

// A node is a line. The one at index 0 stands for the start of the conversation.
type node struct {
	line, parent int32
	// wanted says that the line has something to import, and prompt that this is a prompt.
	wanted, prompt bool
	// follows says that the line belongs with its parent, even if the conversation does not go through it.
	follows bool
}

// last is the node that was added last.
func (tr *tree) last() int32 { return int32(len(tr.nodes) - 1) }

// find returns the node of a line's id. A line that is missing, as when it was damaged, is taken
// to have come last, so that it does not cost all that came before it.
func (tr *tree) find(id string) int32 {
	if n, known := tr.byID[maphash.String(tr.seed, id)]; known {
		return n
	} else if id == "" {
		return 0
	}
	return tr.last()
}

func (tr *tree) has(id string) bool {
	_, known := tr.byID[maphash.String(tr.seed, id)]
	return known
}

// add appends a node, and reports whether its id was new. A line may have no id.
func (tr *tree) add(id string, n node) bool {
	if id != "" {
		if tr.has(id) {
			return false
		}
		tr.byID[maphash.String(tr.seed, id)] = tr.last() + 1
	}
	tr.nodes = append(tr.nodes, n)
	return true
}

// survey reads a file for the first time. It decodes what L has of each line, for place to add to the tree.
func survey[L any](f *file, t *transcript, place func(tr *tree, number int32, line *L) error) (*tree, error) {
	tr, options := &tree{nodes: []node{{}}, byID: map[uint64]int32{}, seed: maphash.MakeSeed()}, tolerant()
	return tr, f.lines(pass{0, 0.25}, func(number int, text []byte) error {
		var line L
		if t.line = number; text == nil {
			t.skip(longLine)
		} else if json.Unmarshal(text, &line, options) != nil {
			t.skip(damagedLine)
		} else {
			return place(tr, int32(number), &line)
		}
		return nil
	})
}

// replay reads a file again, and decodes the wanted lines of the branch that leads to the tip.
func replay[L any](f *file, t *transcript, tr *tree, take func(line *L)) error {
	tr.byID = nil
	kept := make([]bool, len(tr.nodes))
	for n := tr.tip; n > 0; n = tr.nodes[n].parent {
		kept[n] = true
	}
	kept[0] = true
	for i, n := range tr.nodes {
		if kept[i] = kept[i] || n.follows && kept[n.parent]; !kept[i] && n.prompt {
			t.line = int(n.line)
			t.skip(rewound)
		}
		tr.nodes[i].wanted = n.wanted && kept[i]
	}
	ahead := slices.DeleteFunc(tr.nodes, func(n node) bool { return !n.wanted })
	return f.lines(pass{0.25, 1}, func(number int, text []byte) error {
		if len(ahead) == 0 || int(ahead[0].line) != number {
			return nil
		}
		var line L
		if ahead, t.line = ahead[1:], number; decode(t, text, &line) {
			take(&line)
		}
		return t.release()
	})
}

// decode reads a message, and reports whether there is one. The formats change with each release
// of their agents, so a member of an unexpected type costs only itself.
func decode[M any](t *transcript, text []byte, message *M) bool {
	if json.Unmarshal(text, message, tolerant()) == nil {
		return true
	}
	if value := jsontext.Value(text); value.Kind() != '{' || !value.IsValid(tolerant()) {
		t.skip(damagedLine)
		return false
	}
	*message = *new(M)
	_ = json.Unmarshal(text, message, tolerant(), jsonv1.ReportErrorsWithLegacySemantics(true)) // which carries on after the error
	t.skip(oddPart)
	return true
}

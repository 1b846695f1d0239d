package storage

import (
	"errors"

	"github.com/berth/berth/pkg/contract"
)

// Sessions refer to their project's path through a numbered group, so that relinking any
// number of them is one small write. After two projects merge, two groups share a path.
type group struct {
	path    contract.Group
	version int64 // of the last relinking
	found   bool
}

func groupKey(number int64) key       { return key{kindGroup}.number(number) }
func pathKey(path contract.Group) key { return key{kindPath}.hash(string(path)) }

func (g group) encode() fields { return fields{}.text(string(g.path)).number(g.version) }

func (g *group) decode(payload []byte) error {
	r := fieldReader{data: payload}
	g.path, g.version = contract.Group(r.text()), r.number()
	g.found = r.err == nil
	return r.err
}

func (tx *Tx) group(number int64) (group, error) {
	g, ok := tx.groups[number]
	if ok {
		return g, nil
	}
	// If the record is damaged, each session still has the path that it was last written with.
	if _, err := tx.get(groupKey(number), g.decode); err != nil && !errors.Is(err, ErrDamaged) {
		return g, err
	}
	if tx.groups == nil {
		tx.groups = map[int64]group{}
	}
	tx.groups[number] = g
	return g, nil
}

func (tx *Tx) putGroup(number int64, path contract.Group, version int64) error {
	delete(tx.groups, number)
	if err := tx.put(groupKey(number), group{path: path, version: version}.encode()); err != nil {
		return err
	}
	return tx.put(pathKey(path), fields{}.number(number))
}

// groupFor returns the number of a group that has path, and makes one if need be.
func (tx *Tx) groupFor(path contract.Group) (number int64, err error) {
	found, err := tx.get(pathKey(path), func(payload []byte) error {
		r := fieldReader{data: payload}
		number = r.number()
		return r.err
	})
	if found && err == nil || err != nil && !errors.Is(err, ErrDamaged) {
		return number, err
	}
	number = tx.NextVersion()
	return number, tx.putGroup(number, path, 0)
}

// groupsByPath returns the numbers of all groups.
func (tx *Tx) groupsByPath() (map[contract.Group][]int64, error) {
	numbers := map[contract.Group][]int64{}
	err := tx.scan(key{kindGroup}, nil, func(e entry) error {
		number := e.key().last()
		var g group
		if err := e.read(g.decode); errors.Is(err, ErrDamaged) {
			err = tx.scan(key{kindList}.number(number), nil, func(e entry) error {
				var h head
				if err := e.read(h.decode); err != nil {
					return err
				}
				g.path = h.Group
				return errStop
			})
			if err != nil {
				return err
			}
		} else if err != nil {
			return err
		}
		numbers[g.path] = append(numbers[g.path], number)
		return nil
	})
	return numbers, err
}

// Relink moves every session of one group to another, which may have sessions already.
// Each gets a new version, and keeps its updatedAt.
func (tx *Tx) Relink(from, to contract.Group) error {
	groups, err := tx.groupsByPath()
	if err != nil || from == to {
		return err
	}
	version := tx.NextVersion()
	for _, number := range groups[from] {
		if err := tx.putGroup(number, to, version); err != nil {
			return err
		}
	}
	return tx.delete(pathKey(from))
}

package storage

import (
	"crypto/rand"
	"fmt"
	"testing"
)

func TestShedLosesNothing(t *testing.T) {
	const notes Table[string] = "notes"
	s, want := open(t, t.TempDir(), Options{}), map[string]string{}
	for round := range 2 {
		update(t, s, func(tx *Tx) {
			for i := range 500 {
				name := fmt.Sprint(round, i)
				want[name] = rand.Text()
				check(t, notes.Put(tx, name, want[name]))
			}
		})
		if s.Shed(); round == 0 {
			s = reopen(t, s) // the first round is now in a table, and the second will be in a log
		}
	}
	update(t, s, func(tx *Tx) {
		for name, text := range want {
			got, _, err := notes.Get(tx, name)
			check(t, err)
			equal(t, name, got, text)
		}
	})
}

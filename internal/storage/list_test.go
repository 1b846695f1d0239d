package storage

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/pkg/contract"
)

func list(tx *Tx, p contract.ListParams, busy ...Busy) contract.ListResult {
	return must(must(tx.List(p, busy...)).Decoded())
}

func idsOf(list contract.ListResult) (ids []string) {
	for _, s := range list.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

// shelve stores sessions with many equal times, and returns them in list order.
func shelve(t *testing.T, s *Store) (all []contract.Session) {
	rng := rand.New(rand.NewPCG(1, 1))
	update(t, s, func(tx *Tx) {
		for i := range 120 {
			all = append(all, must(tx.CreateSession(contract.Session{
				ID: fmt.Sprint(i), Title: []string{"Été", "Hiver"}[rng.IntN(2)], UpdatedAt: contract.Time(2*rng.IntN(10) - 5),
				Group: []contract.Group{"", "/a", "/b", "/old"}[rng.IntN(4)], Archived: rng.IntN(4) == 0, Pinned: rng.IntN(8) == 0,
			})))
		}
		check(t, tx.Relink("/old", "/b"))
		for i, before := range all {
			if all[i] = must(tx.Session(before.ID)); before.Group == "/old" && (all[i].Group != "/b" || all[i].Version <= before.Version) {
				t.Errorf("relinking made %+v of %+v", all[i], before)
			}
		}
	})
	slices.SortFunc(all, func(a, b contract.Session) int {
		return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.ID, a.ID))
	})
	return all
}

func TestPagesAddUpToTheFilteredList(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	all := shelve(t, s)
	for _, p := range []contract.ListParams{
		{}, {Limit: 7}, {Limit: 120}, {Limit: 1, Group: new("")}, {Limit: 4, Group: new("/b"), Archived: new(false)},
		{Limit: 5, Archived: new(true), Query: " éTÉ"}, {Group: new("/old")},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(s contract.Session) bool {
			return p.Group != nil && *p.Group != string(s.Group) || p.Archived != nil && *p.Archived != s.Archived || p.Query != "" && s.Title != "Été"
		})
		var got []contract.Session
		for more := true; more; {
			page := must(Read(s, func(tx *Tx) (contract.ListResult, error) { return list(tx, p), nil }))
			got = append(got, page.Sessions...)
			if more = len(page.More) > 0; more {
				equal(t, "the size of a page", len(page.Sessions), p.Limit)
				p.Cursor = page.More[0].Cursor
			}
		}
		equal(t, fmt.Sprintf("%+v", p), got, want)
	}
	view(t, s, func(tx *Tx) {
		for _, p := range []contract.ListParams{{Limit: -1}, {Cursor: "x"}, {Cursor: "1:" + strings.Repeat("x", 70_000)}} {
			_, err := tx.List(p)
			equal(t, "code", contract.CodeOf(err), contract.CodeInvalidParams)
		}
	})
}

func TestASidebarStartsFromEachGroupsFirstPage(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	all := slices.DeleteFunc(shelve(t, s), func(s contract.Session) bool { return s.Archived })
	busy := []Busy{{ID: all[0].ID}, {ID: all[len(all)-1].ID}, {ID: "gone"}}
	var want []contract.Session
	seen := map[contract.Group]int{}
	for _, s := range all {
		if seen[s.Group]++; seen[s.Group] <= 3 || s.Pinned || slices.Contains(busy, Busy{ID: s.ID}) {
			want = append(want, s)
		}
	}
	update(t, s, func(tx *Tx) {
		draft := must(tx.SetDraft(contract.Draft{SessionID: all[1].ID, Text: "unsent"}))
		got := list(tx, contract.ListParams{PerGroup: true, Limit: 3, Archived: new(false), Drafts: true}, busy...)
		equal(t, "sessions", got.Sessions, want)
		equal(t, "drafts", got.Drafts, []contract.Draft{draft})
		equal(t, "cursors", len(got.More), 3)
		for _, more := range got.More {
			rest := list(tx, contract.ListParams{Group: new(string(more.Group)), Archived: new(false), Cursor: more.Cursor})
			equal(t, "the rest of a group", len(rest.Sessions), seen[more.Group]-3)
		}
	})
}

func TestASummaryIsDecodedInPlace(t *testing.T) {
	stored := head{Session: contract.Session{ID: "a", Title: strings.Repeat("long ", 20)}}
	record := string(stored.encode())
	var h head
	equal(t, "allocations", testing.AllocsPerRun(1000, func() { _ = h.decodeRecord(record) }), 0)
	equal(t, "the title", h.Title, stored.Title)
}

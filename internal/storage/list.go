package storage

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/pkg/contract"
)

// Sessions are listed from sorted ranges of keys: one for each group and each combination of
// archived and pinned, in list order. A page is merged from the start of each range that it
// concerns, so its cost does not depend on how many sessions lie behind it.

func rangePrefix(group int64, flags byte) key { return key{kindList}.number(group).bytes(flags) }

// position returns the end of a list key: it sorts by time and then id, both descending.
func position(updatedAt contract.Time, id string) key {
	k := make(key, 0, 9+len(id)).number(1<<62 - int64(updatedAt))
	for i := range len(id) {
		k = append(k, ^id[i])
	}
	return append(k, 0xff)
}

// listedID returns the id in a list key.
func listedID(k key) string {
	const start = 1 + 8 + 1 + 8
	if len(k) <= start {
		return ""
	}
	id := slices.Clone(k[start : len(k)-1])
	for i := range id {
		id[i] = ^id[i]
	}
	return string(id)
}

func (h *head) listKey() key {
	return rangePrefix(h.group, h.flags()).bytes(position(h.UpdatedAt, h.ID)...)
}

// headFromList finds the other copy of a damaged head.
func (tx *Tx) headFromList(id string) (h head, err error) {
	suffix, fault := position(0, id)[8:], ErrDamaged
	err = tx.scan(key{kindList}, nil, func(e entry) error {
		if !bytes.HasSuffix(e.key(), suffix) || listedID(e.key()) != id {
			return nil
		}
		fault = e.read(h.decode)
		return errStop
	})
	return h, cmp.Or(err, fault)
}

// A lister carries out one call of List.
type lister struct {
	contract.ListParams
	tx    *Tx
	query string
	words []string
	after key // the position that the cursor names, or nil
	found []*listItem
	more  []contract.Cursor

	current head // the one that a scan is at
}

// Busy names a session that is running or waiting.
type Busy struct {
	ID      string
	Waiting bool
}

// List lists sessions as session.list does, drafts included. With PerGroup, the busy sessions are
// listed as pinned ones are, wherever they stand, and one that waits counts as not archived.
func (tx *Tx) List(p contract.ListParams, busy ...Busy) (Listing, error) {
	l := lister{ListParams: p, tx: tx, query: fold(strings.TrimSpace(p.Query)), words: strings.Fields(fold(p.Words))}
	if err := l.run(busy); err != nil {
		return Listing{}, err
	}
	result := Listing{Rest: contract.ListResult{More: l.more, Version: tx.version}, found: l.found}
	if !p.Drafts {
		return result, nil
	}
	for _, h := range result.heads() {
		draft, err := tx.draft(h)
		if err != nil {
			return Listing{}, err
		}
		if draft.Text != "" || len(draft.Attachments) > 0 {
			result.Rest.Drafts = append(result.Rest.Drafts, draft)
		}
	}
	return result, nil
}

func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }

func (l *lister) run(busy []Busy) error {
	if l.Limit < 0 {
		return contract.CodeInvalidParams.Errorf("limit is %d; it must not be negative", l.Limit)
	}
	if l.Cursor != "" {
		at, id, ok := strings.Cut(l.Cursor, ":")
		updatedAt, err := strconv.ParseInt(at, 10, 64)
		if !ok || err != nil || len(id) >= maxName {
			return contract.CodeInvalidParams.Errorf("%.80q is not a cursor that session.list returned", l.Cursor)
		}
		l.after = position(contract.Time(updatedAt), id).bytes(0)
	}
	groups, err := l.tx.groupsByPath()
	if err != nil {
		return err
	}
	var only contract.Group
	if l.Group != nil {
		only = contract.Group(*l.Group)
		groups = map[contract.Group][]int64{only: groups[only]}
	}
	if !l.PerGroup {
		return l.page(only, slices.Concat(slices.Collect(maps.Values(groups))...))
	}
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		if err := l.page(path, groups[path]); err != nil {
			return err
		}
	}
	for _, b := range busy {
		h, err := l.tx.head(b.ID)
		if unlessMissing(err) != nil {
			return err
		}
		shown := h
		shown.Archived = h.Archived && !b.Waiting
		if err == nil && groups[h.Group] != nil && (l.wants(&h) || l.wants(&shown)) {
			l.found = append(l.found, h.item(string(h.encode())))
		}
	}
	slices.SortFunc(l.found, listOrder)
	l.found = slices.CompactFunc(l.found, func(a, b *listItem) bool { return a.id == b.id })
	return nil
}

// wants reports whether a session, which is resolved, passes the filters.
func (l *lister) wants(s *head) bool {
	lacks := func(word string) bool {
		return !strings.Contains(fold(s.Title), word) && !strings.Contains(fold(s.Group.Name()), word)
	}
	return (l.Archived == nil || *l.Archived == s.Archived) && (l.query == "" || strings.Contains(fold(s.Title), l.query)) &&
		strings.HasPrefix(s.ID, l.IDPrefix) && !slices.ContainsFunc(l.words, lacks)
}

// candidates returns, in no order, at least as many sessions of some groups as a page could need, and one more.
func (l *lister) candidates(groups []int64) (page []*listItem, err error) {
	if l.IDPrefix != "" {
		err = l.tx.eachHeadFrom(l.IDPrefix, func(h head) error {
			if slices.Contains(groups, h.group) && l.wants(&h) && bytes.Compare(position(h.UpdatedAt, h.ID), l.after) >= 0 {
				page = append(page, h.item(string(h.encode())))
			}
			return nil
		})
		return page, err
	}
	for _, group := range groups {
		for flags := range byte(flagsEnd) {
			if page, err = l.appendRange(page, group, flags); err != nil {
				return nil, err
			}
		}
	}
	return page, nil
}

// page adds the first sessions of some groups, and a cursor if there are more.
func (l *lister) page(path contract.Group, groups []int64) error {
	page, err := l.candidates(groups)
	if err != nil {
		return err
	}
	slices.SortFunc(page, listOrder)
	if l.Limit == 0 || len(page) <= l.Limit {
		l.found = append(l.found, page...)
		return nil
	}
	last := page[l.Limit-1]
	cursor := strconv.FormatInt(int64(last.updatedAt), 10) + ":" + last.id
	l.more = append(l.more, contract.Cursor{Group: path, Cursor: cursor, UpdatedAt: last.updatedAt})
	for i, s := range page {
		if i < l.Limit || l.PerGroup && s.pinned {
			l.found = append(l.found, s)
		}
	}
	return nil
}

// appendRange appends as much of a range as a page could need, and one more.
func (l *lister) appendRange(page []*listItem, group int64, flags byte) ([]*listItem, error) {
	if l.Archived != nil && *l.Archived != (flags&flagArchived != 0) {
		return page, nil
	}
	prefix, start := rangePrefix(group, flags), len(page)
	whole := l.Limit == 0 || l.PerGroup && flags&flagPinned != 0
	h := &l.current
	err := l.tx.scan(prefix, prefix.bytes(l.after...), func(e entry) error {
		var record string
		err := e.read(func(payload []byte) error {
			record = string(payload)
			return h.decodeRecord(record)
		})
		if errors.Is(err, ErrDamaged) {
			if *h, err = l.tx.head(listedID(e.key())); err != nil {
				return unlessMissing(err)
			}
			record = string(h.encode())
		}
		if err == nil {
			err = l.tx.resolve(h)
		}
		if err != nil || !l.wants(h) {
			return err
		}
		if page = append(page, h.item(record)); !whole && len(page)-start > l.Limit {
			return errStop
		}
		return nil
	})
	return page, err
}

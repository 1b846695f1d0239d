package storage

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/pkg/contract"
)

// A head is a session's record. It is stored twice: by id, and in list order.
// Its MessageCount is last_seq: the messages of gen below that index are the transcript.
type head struct {
	contract.Session
	number int64 // keys the session's rows, so that a session with a reused id starts clean
	gen    int64 // the generation of the transcript
	group  int64
	// traits is Session.Traits as the members of a JSON object, without the braces. A list goes
	// from here to the wire, so its cost hardly depends on what they are.
	traits string
}

const (
	flagArchived = 1 << iota
	flagPinned
	flagsEnd
)

func (h *head) flags() (flags byte) {
	if h.Archived {
		flags |= flagArchived
	}
	if h.Pinned {
		flags |= flagPinned
	}
	return flags
}

func (h *head) encode() fields {
	f := make(fields, 0, 256).
		number(h.number).number(h.gen).number(h.group).number(h.Version).number(int64(h.MessageCount)).
		number(int64(h.CreatedAt)).number(int64(h.UpdatedAt)).number(int64(h.flags())).
		text(h.ID).text(h.Title).text(string(h.Group)).text(string(h.ProviderID)).text(string(h.ModelID)).
		text(string(h.Mode)).text(string(h.ThinkingLevel)).text(string(h.PermissionMode))
	if h.traits != "" {
		f = f.text(h.traits)
	}
	return f
}

func (h *head) encodeTraits() error {
	if h.traits = ""; h.Traits == (contract.Traits{}) {
		return nil
	}
	object, err := plainjson.Append(nil, h.Traits)
	if err == nil {
		h.traits = string(object[1 : len(object)-1])
	}
	return err
}

func decodeTraits(members string) (contract.Traits, error) {
	if members == "" {
		return contract.Traits{}, nil
	}
	var traits contract.Traits
	err := decodeInto(&traits)([]byte("{" + members + "}"))
	return traits, err
}

// decode leaves the traits encoded.
func (h *head) decode(payload []byte) error { return h.decodeRecord(string(payload)) }

// decodeRecord allocates nothing: h's strings are parts of record.
func (h *head) decodeRecord(record string) error {
	r := fieldReader{data: unsafe.Slice(unsafe.StringData(record), len(record))} // which only reads
	h.number, h.gen, h.group, h.Version, h.MessageCount = r.number(), r.number(), r.number(), r.number(), int(r.number())
	h.CreatedAt, h.UpdatedAt = contract.Time(r.number()), contract.Time(r.number())
	flags := r.number()
	h.Archived, h.Pinned, h.Status = flags&flagArchived != 0, flags&flagPinned != 0, contract.StatusIdle

	text := func() string {
		size := len(r.bytes())
		return record[r.at-size : r.at]
	}
	h.ID, h.Title, h.Group = text(), text(), contract.Group(text())
	h.ProviderID, h.ModelID = contract.Nullable(text()), contract.Nullable(text())
	h.Mode, h.ThinkingLevel, h.PermissionMode = contract.Mode(text()), contract.ThinkingLevel(text()), contract.PermissionMode(text())
	if h.traits = ""; len(r.rest()) > 0 {
		h.traits = text()
	}
	return r.err
}

func (tx *Tx) head(id string) (h head, err error) {
	found, err := tx.get(sessionKey(id), h.decode)
	if errors.Is(err, ErrDamaged) {
		h, err = tx.headFromList(id)
	}
	if err == nil {
		h.Traits, err = decodeTraits(h.traits)
	}
	if err != nil {
		return head{}, fmt.Errorf("reading task %.80q: %w", id, err)
	} else if !found {
		return head{}, contract.CodeNotFound.Errorf("there is no task %.80q", id)
	}
	return h, tx.resolve(&h)
}

// resolve applies to h what has happened since it was written without rewriting it.
func (tx *Tx) resolve(h *head) error {
	g, err := tx.group(h.group)
	if g.found {
		h.Group = g.path
	}
	// A status, and the version that came with it, end with the process.
	h.Version = max(h.Version, g.version, tx.store.opened)
	return err
}

// owner returns the session whose number, or whose transcript's generation, is n.
func (tx *Tx) owner(n int64) (h head, found bool, err error) {
	var id string
	found, err = tx.get(ownerKey(n), func(payload []byte) error { id = string(payload); return nil })
	if errors.Is(err, ErrDamaged) {
		err = tx.eachHead(func(h head) error {
			if h.number == n || h.gen == n {
				id = h.ID
				return errStop
			}
			return nil
		})
	}
	if !found || err != nil {
		return h, false, err
	}
	if h, err = tx.head(id); errors.Is(err, ErrDamaged) {
		return h, false, nil
	}
	return h, err == nil, unlessMissing(err)
}

// eachHead calls fn for every session that can be read, by id.
func (tx *Tx) eachHead(fn func(head) error) error { return tx.eachHeadFrom("", fn) }

// eachHeadFrom is [Tx.eachHead] for the ids that start with prefix.
func (tx *Tx) eachHeadFrom(prefix string, fn func(head) error) error {
	return tx.scan(sessionKey(prefix), nil, func(e entry) error {
		h, err := tx.head(string(e.key()[1:]))
		if err != nil {
			return err
		}
		return fn(h)
	})
}

// saveHead stores h with a new version, in the place of old if that is not nil.
func (tx *Tx) saveHead(h, old *head) error {
	h.Version, h.Status = tx.NextVersion(), contract.StatusIdle
	if old != nil {
		if err := tx.delete(old.listKey()); err != nil {
			return err
		}
	}
	if err := h.encodeTraits(); err != nil {
		return err
	}
	payload := h.encode()
	if err := tx.put(sessionKey(h.ID), payload); err != nil {
		return err
	}
	return tx.put(h.listKey(), payload)
}

// Session returns a session's summary. Its status is always idle: the store keeps none.
// Its version is never below the one that this run began with.
func (tx *Tx) Session(id string) (contract.Session, error) {
	h, err := tx.head(id)
	return h.Session, err
}

// CreateSession stores a new session, with a transcript of any size. The store sets the
// count and the version, and makes a time that is zero or in the future now. An id that
// is taken is a CONFLICT.
func (tx *Tx) CreateSession(s contract.Session, messages ...contract.Message) (contract.Session, error) {
	if s.ID == "" || len(s.ID) >= maxName {
		return s, contract.CodeInvalidParams.Errorf("a task's id must be 1 to %d bytes long", maxName-1)
	}
	if _, err := tx.head(s.ID); err == nil {
		return s, contract.CodeConflict.Errorf("there is already a task %q", s.ID)
	} else if unlessMissing(err) != nil {
		return s, err
	}
	now := tx.Now()
	s.CreatedAt, s.UpdatedAt = min(cmp.Or(s.CreatedAt, now), now), min(cmp.Or(s.UpdatedAt, now), now)
	h := head{Session: s, number: tx.NextVersion()}
	var err error
	if h.group, err = tx.groupFor(s.Group); err != nil {
		return s, err
	}
	if err := tx.put(ownerKey(h.number), []byte(h.ID)); err != nil {
		return s, err
	}
	if err := tx.newTranscript(&h, messages); err != nil {
		return s, err
	}
	err = tx.saveHead(&h, nil)
	return h.Session, err
}

// UpdateSession stores what change does to a summary, with a new version. UpdatedAt moves
// only if change moves it, and the id, CreatedAt and the count cannot be changed. If
// nothing changed, nothing is written.
func (tx *Tx) UpdateSession(id string, change func(*contract.Session)) (contract.Session, error) {
	old, err := tx.head(id)
	if err != nil {
		return contract.Session{}, err
	}
	h := old
	change(&h.Session)
	h.ID, h.CreatedAt, h.MessageCount, h.Version, h.Status = old.ID, old.CreatedAt, old.MessageCount, old.Version, old.Status
	if h == old {
		return h.Session, nil
	}
	if h.Group != old.Group {
		if h.group, err = tx.groupFor(h.Group); err != nil {
			return contract.Session{}, err
		}
	}
	err = tx.saveHead(&h, &old)
	return h.Session, err
}

// DeleteSession removes a session with all that belongs to it, and reports whether it
// existed. If it did, the deletion's version is then [Tx.Version]. It works on a disk
// that is too full for saving.
func (tx *Tx) DeleteSession(id string) (existed bool, err error) {
	h, err := tx.head(id)
	if errors.Is(err, ErrDamaged) {
		// Nothing says what belongs to it any more. Vacuum removes the rest.
		tx.NextVersion()
		return true, tx.delete(sessionKey(id))
	} else if err != nil {
		return false, unlessMissing(err)
	}
	tx.frees = true
	tx.NextVersion()
	return true, errors.Join(
		tx.dropRevisions(id),
		tx.dropStreams(id),
		tx.dropRows(h.number),
		tx.dropTranscript(&h),
		tx.delete(ownerKey(h.number)),
		tx.delete(h.listKey()),
		tx.delete(sessionKey(id)),
	)
}

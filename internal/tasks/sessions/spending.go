package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/internal/kit/plainjson"
	"github.com/berth/berth/internal/storage"
	"github.com/berth/berth/pkg/contract"
)

// A meter is what a turn has spent. The session's lock guards it.
type meter struct {
	// earlier was spent by the turns that this one carries on.
	earlier, own contract.Spending
	// unsaved charges go with the turn's next write, so that a request costs no write of its own.
	unsaved []storage.Charge
}

// Spend adds to what the turn, its task and the ledger have counted. model is PROVIDER/MODEL.
func (turn *Turn) Spend(model string, spent contract.Spending) {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	turn.meter.own = turn.meter.own.Plus(spent)
	turn.meter.unsaved = append(turn.meter.unsaved, storage.Charge{At: t.Now(), Model: model, Spending: spent})
}

// Spent returns what the turn has spent so far.
func (turn *Turn) Spent() contract.Spending {
	t := turn.task.lock(turn.SessionID)
	defer t.unlock()
	return turn.meter.own
}

// SaveCharges stores what the turn has spent now, ahead of its next message.
func (turn *Turn) SaveCharges() error {
	return turn.untilRoom(func() error { return turn.SaveAll(nil, nil) })
}

// stamp returns messages with the running total on each.
func (m *meter) stamp(messages []contract.Message) []contract.Message {
	if total := m.earlier.Plus(m.own); total.Requests > 0 {
		messages = slices.Clone(messages)
		for i := range messages {
			messages[i].Spent = &total
		}
	}
	return messages
}

// saveCharges adds charges to the ledger and to their session's total.
func saveCharges(tx *storage.Tx, id string, charges []storage.Charge) error {
	for _, c := range charges {
		if err := tx.AddCharge(id, c); err != nil {
			return err
		}
		if _, err := tx.UpdateSession(id, func(s *contract.Session) { s.Spent = s.Spent.Plus(c.Spending) }); err != nil {
			return err
		}
	}
	return nil
}

// A Pricer returns a model's name for the ledger, and its price or nil.
type Pricer func(context.Context, contract.ModelRef) (name string, price *contract.Price)

// CountStored counts, at today's prices, the tokens that a session holds with no charge: see
// [storage.TokenCount]. It may be repeated. A reply that several tasks have copies of enters the
// ledger once, and counts for a task only if it was made after the task was.
func (s *Service) CountStored(ctx context.Context, id string) error {
	var session contract.Session
	counts, err := storage.Read(s.store, func(tx *storage.Tx) (_ []storage.TokenCount, err error) {
		if session, err = tx.Session(id); err != nil {
			return nil, err
		}
		return tx.TokenCounts(id)
	})
	if len(counts) == 0 || err != nil {
		return err
	}
	charges := s.chargesFor(ctx, session, counts)
	t := s.lock(id)
	defer t.unlock()
	const perWrite = 1000
	for batch := range slices.Chunk(charges, perWrite) {
		err := s.store.Update(func(tx *storage.Tx) (err error) {
			for _, c := range batch {
				err = cmp.Or(err, tx.AddCharge(id, c))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if session.CountedUntil >= int64(charges[len(charges)-1].At) {
		return nil
	}
	_, err = t.update(func(session *contract.Session) {
		since := max(contract.Time(session.CountedUntil+1), session.CreatedAt)
		for _, c := range charges {
			if c.At >= since {
				session.Spent = session.Spent.Plus(c.Spending)
			}
			session.CountedUntil = max(session.CountedUntil, int64(c.At))
		}
	})
	return err
}

// CountStoredOnce is [Service.CountStored] for a session that has no total yet, before something
// adds to its transcript or cuts it. A fault, such as a full disk, must not keep that from happening.
func (s *Service) CountStoredOnce(ctx context.Context, id string) {
	if session, err := s.Summary(id); err == nil && session.Spent.Requests == 0 && session.CountedUntil == 0 {
		if err := s.CountStored(ctx, id); err != nil {
			s.log.Warn("could not count a task's earlier tokens", "session", id, "error", err)
		}
	}
}

// chargesFor prices each distinct count, oldest first.
func (s *Service) chargesFor(ctx context.Context, session contract.Session, counts []storage.TokenCount) (charges []storage.Charge) {
	type quote struct {
		name  string
		price *contract.Price
	}
	quotes, seen := map[contract.ModelRef]quote{}, map[string]bool{}
	for _, r := range counts {
		r.At = cmp.Or(r.At, session.CreatedAt)
		once := fmt.Sprintf("%d %s %s", r.At, r.ModelID, plainjson.Raw(r.Usage))
		if seen[once] {
			continue
		}
		seen[once] = true
		ref := contract.ModelRef{ProviderID: r.ProviderID, ModelID: r.ModelID, Group: session.Group}
		q, known := quotes[ref]
		if !known {
			if q.name = cmp.Or(r.ModelID, "unknown"); s.Price != nil && r.ProviderID != "" && r.ModelID != "" {
				q.name, q.price = s.Price(ctx, ref)
			}
			quotes[ref] = q
		}
		charges = append(charges, storage.Charge{At: r.At, Model: q.name, Spending: contract.SpendingOf(&r.Usage, q.price), Once: once})
	}
	slices.SortFunc(charges, func(a, b storage.Charge) int { return cmp.Compare(a.At, b.At) })
	return charges
}

package contract

import "time"

// offerDelay keeps the question about other agents' sessions out of a launch.
const offerDelay = 500 * time.Millisecond

// askForOffer asks the host, a little later, whether it has an import to offer.
func (b *Workbench) askForOffer() {
	b.after(offerDelay, func() {
		if outcome, err := ask(b, HistoryOffer, None{}); err == nil && outcome.Note != "" {
			b.offer = &Note{Text: outcome.Note}
			b.changed()
		}
	})
}

// showOffer gives the offer to the first window that has no other note. It is a note that names
// a command, because a dialog that opened by itself would take the keys of someone about to type.
func (w *Window) showOffer() {
	if w.note == nil {
		w.note, w.bench.offer = w.bench.offer, nil
	}
}

package storage

// journal records that the messages of gen in [from, to) were written.
func (tx *Tx) journal(gen int64, from, to int) error {
	if from == to {
		return nil
	}
	tx.journaled = true
	return tx.put(key{kindJournal}.number(tx.NextVersion()), fields{}.number(gen).number(int64(from)).number(int64(to)))
}

package store

// doomed is a decision, or an entry of the log, that is about to be removed.
type doomed struct {
	decision  string
	size      int
	sequence  int64
	kind      string
	corrected int64 // the last entry of the decision's rewards, or 0
}

func (d *doomed) bytes() int { return d.size }

// Prune removes up to limit of the oldest entries: those that are older than
// before and behind the newest snapshot. A decision goes, with its rewards,
// when its last entry does. It reports whether there may be more.
func (tx *Tx) Prune(b *Bandit, before int64, limit int) (more bool, err error) {
	var old []*doomed
	bytes := 0
	err = tx.flush(query(
		`SELECT l.sequence, l.kind, l.decision, coalesce(`+decisionSize+`, 0),
			coalesce((SELECT max(r.sequence) FROM rewards r WHERE r.bandit = l.bandit AND r.decision = l.decision), 0)
		FROM log l LEFT JOIN decisions d ON d.bandit = l.bandit AND d.id = l.decision
		WHERE l.bandit = ? AND l.sequence > ? AND l.sequence <= ? AND l.time < ? ORDER BY l.sequence`,
		[]any{b.ID, b.Pruned, min(b.Snapshot, b.Pruned+int64(limit)), before},
		collectWithin(&old, &bytes, func(d *doomed) []any {
			return []any{&d.sequence, &d.kind, (*text)(&d.decision), &d.size, &d.corrected}
		}, (*doomed).bytes),
	))
	if err != nil || len(old) == 0 {
		return false, err
	}
	for _, d := range old {
		if d.corrected <= d.sequence {
			tx.removeDecision(b.ID, d.decision)
		}
		if d.kind == OutcomeEntry {
			b.PrunedOutcome = d.sequence
		}
		if d.decision != "" || d.kind == RollbackEntry {
			b.PrunedChange = d.sequence
		}
	}
	last := old[len(old)-1].sequence
	tx.write(`DELETE FROM log WHERE bandit = ? AND sequence > ? AND sequence <= ?`, b.ID, b.Pruned, last)
	b.Pruned = last
	return len(old) == limit || bytes >= MaxWork, tx.thinModels(b)
}

// Purge removes up to limit of a deleted bandit's decisions and entries, and
// in the end the bandit. It reports whether any are left.
func (tx *Tx) Purge(b *Bandit, limit int) (more bool, err error) {
	var some []*doomed
	bytes := 0
	err = tx.flush(query(
		`SELECT id, `+decisionSize+` FROM decisions d WHERE bandit = ? ORDER BY id LIMIT ?`, []any{b.ID, limit},
		collectWithin(&some, &bytes, func(d *doomed) []any { return []any{(*text)(&d.decision), &d.size} }, (*doomed).bytes),
	))
	if err != nil {
		return false, err
	}
	for _, d := range some {
		tx.removeDecision(b.ID, d.decision)
	}
	b.Pruned = min(b.Head, b.Pruned+int64(limit))
	tx.write(`DELETE FROM log WHERE bandit = ? AND sequence <= ?`, b.ID, b.Pruned)
	if len(some) == limit || bytes >= MaxWork || b.Pruned < b.Head {
		return true, nil
	}
	tx.write(`DELETE FROM snapshots WHERE bandit = ?`, b.ID)
	tx.write(`DELETE FROM models WHERE bandit = ?`, b.ID)
	tx.write(`DELETE FROM erasures WHERE bandit = ?`, b.ID)
	tx.write(`DELETE FROM bandits WHERE id = ?`, b.ID)
	return false, nil
}

func (tx *Tx) removeDecision(bandit int64, id string) {
	tx.write(`DELETE FROM rewards WHERE bandit = ? AND decision = ?`, bandit, []byte(id))
	tx.write(`DELETE FROM decisions WHERE bandit = ? AND id = ?`, bandit, []byte(id))
}

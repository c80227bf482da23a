package store

import (
	"encoding/json"
	"math"
	"slices"
)

// Rollback is an entry at which the model became what it was at an earlier one.
type Rollback struct {
	Sequence int64 `json:"sequence"`
	To       int64 `json:"to"`
}

// Rollbacks are all that a bandit has had, in order.
type Rollbacks []Rollback

// Undid reports whether an entry is no longer in the model's history. A
// rollback that is itself undone undoes nothing.
func (all Rollbacks) Undid(sequence int64) bool {
	var later *Rollback // the earliest so far that stands
	for i, r := range slices.Backward(all) {
		if later != nil && r.Sequence > later.To {
			continue
		}
		later = &all[i]
		if sequence > r.To {
			return sequence < r.Sequence
		}
	}
	return false
}

// Before returns those that precede an entry.
func (all Rollbacks) Before(sequence int64) Rollbacks {
	if i := slices.IndexFunc(all, func(r Rollback) bool { return r.Sequence >= sequence }); i >= 0 {
		return all[:i]
	}
	return all
}

// Reach returns an entry up to which the last rollback changed nothing. That is
// its point, or earlier if it undid another rollback.
func (all Rollbacks) Reach() int64 {
	reach := int64(math.MaxInt64)
	for i, r := range slices.Backward(all) {
		if i == len(all)-1 || r.Sequence > reach {
			reach = min(reach, r.To)
		}
	}
	return reach
}

// Scan reads the column, which is JSON or NULL.
func (all *Rollbacks) Scan(column any) error {
	if raw, _ := column.([]byte); len(raw) > 0 {
		return json.Unmarshal(raw, all)
	}
	return nil
}

// AddDigest stores a digest beside the model of the last entry.
func (tx *Tx) AddDigest(b *Bandit, digest []byte) {
	tx.write(`INSERT INTO models (bandit, sequence, part, data) VALUES (?, ?, ?, ?)`, b.ID, b.Head, int64(digestPart), digest)
}

// AppendRollback logs a return to the model of entry to, which file writes.
func (tx *Tx) AppendRollback(b *Bandit, now, to int64, body []byte, file Save) error {
	if err := tx.appendModel(b, now, RollbackEntry, body, file); err != nil {
		return err
	}
	b.Rollbacks = append(b.Rollbacks, Rollback{b.Head, to})
	column, err := json.Marshal(b.Rollbacks)
	tx.write(`UPDATE bandits SET rollbacks = ? WHERE id = ?`, column, b.ID)
	return err
}

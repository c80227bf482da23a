package store

import (
	"context"
	"errors"
	"slices"
)

const (
	// KeptSnapshots is the most snapshots that a bandit has.
	KeptSnapshots = 12
	// keptUploads is how many uploads and rollbacks stay once a snapshot covers them.
	keptUploads = 8
)

// Model is a snapshot or an upload, but for its file.
type Model struct {
	Sequence int64
	Digest   []byte // the dashboard's
	State    []byte // whatever else the fold needs to go on from here
}

// Snapshots lists a bandit's snapshots that have been confirmed, from the oldest.
func (s *Store) Snapshots(ctx context.Context, bandit int64) (sequences []int64, err error) {
	var last int64
	err = s.read(ctx, query(`SELECT snapshot, head FROM bandits WHERE id = ?`, []any{bandit}, func(row scanner) error {
		var snapshot, head int64
		err := row.Scan(&snapshot, &head)
		last = min(snapshot, head)
		return err
	}), listSnapshots(bandit, &sequences))
	return through(sequences, last), err
}

func through(sequences []int64, last int64) []int64 {
	return slices.DeleteFunc(sequences, func(sequence int64) bool { return sequence > last })
}

// listSnapshots includes that of schema 1, which is among the uploads but has a state.
func listSnapshots(bandit int64, sequences *[]int64) Statement {
	return query(
		`SELECT sequence FROM snapshots WHERE bandit = ? AND part = 0
		UNION SELECT sequence FROM models WHERE bandit = ? AND part = 0 AND length(data) > 0 ORDER BY 1`,
		[]any{bandit, bandit}, collectNumbers(sequences),
	)
}

// Snapshot returns one of a bandit's snapshots, confirmed or not. Its file can
// be read for as long as ctx lasts.
func (s *Store) Snapshot(ctx context.Context, bandit, sequence int64) (*Stored, error) {
	m, err := s.model(ctx, "snapshots", bandit, sequence)
	if errors.Is(err, ErrNotFound) {
		return s.Upload(ctx, bandit, sequence)
	}
	return m, err
}

// Upload returns the model that an upload or a rollback installed, if it is still kept.
func (s *Store) Upload(ctx context.Context, bandit, sequence int64) (*Stored, error) {
	return s.model(ctx, "models", bandit, sequence)
}

// AppendModel logs an uploaded model.
func (tx *Tx) AppendModel(b *Bandit, now int64, file Save) error {
	return tx.appendModel(b, now, ModelEntry, nil, file)
}

func (tx *Tx) appendModel(b *Bandit, now int64, kind string, body []byte, file Save) error {
	tx.append(b, now, kind, nil, body)
	tx.revise(b)
	return tx.addModel("models", b.ID, Model{Sequence: b.Head}, file)
}

// AddSnapshot stores a snapshot, unless a newer one is confirmed. One that is
// newer than that counts for nothing until [Tx.ConfirmSnapshot].
func (tx *Tx) AddSnapshot(b *Bandit, snapshot Model, file Save) error {
	if snapshot.Sequence < b.Snapshot {
		return nil
	}
	tx.removeSnapshots(b.ID, min(b.Snapshot+1, snapshot.Sequence), snapshot.Sequence)
	return tx.addModel("snapshots", b.ID, snapshot, file)
}

// ConfirmSnapshot lets restarts and retention rely on a snapshot, and lets go of
// the snapshots and uploads that are least worth keeping.
func (tx *Tx) ConfirmSnapshot(b *Bandit, sequence int64) error {
	if sequence <= b.Snapshot {
		return nil
	}
	var stored []int64
	if err := tx.flush(listSnapshots(b.ID, &stored)); err != nil {
		return err
	}
	if !slices.Contains(stored, sequence) {
		return ErrNotFound // another replica is saving a newer one
	}
	tx.removeSnapshots(b.ID, b.Snapshot+1, sequence-1)
	b.Snapshot = sequence
	return tx.thinModels(b)
}

func (tx *Tx) removeSnapshots(bandit, first, last int64) {
	tx.write(`DELETE FROM snapshots WHERE bandit = ? AND sequence >= ? AND sequence <= ?`, bandit, first, last)
}

func (tx *Tx) thinModels(b *Bandit) error {
	var snapshots, uploads []int64
	err := tx.flush(listSnapshots(b.ID, &snapshots), query(
		`SELECT sequence FROM models WHERE bandit = ? AND part = 0 AND sequence <= ? ORDER BY sequence DESC`,
		[]any{b.ID, b.Snapshot}, collectNumbers(&uploads),
	))
	if err != nil {
		return err
	}
	snapshots = through(snapshots, b.Snapshot)
	kept := thin(slices.Clone(snapshots), b.Pruned)
	for _, sequence := range snapshots {
		if !slices.Contains(kept, sequence) {
			tx.removeSnapshots(b.ID, sequence, sequence)
			tx.write(`UPDATE models SET data = NULL WHERE bandit = ? AND sequence = ? AND part = 0`, b.ID, sequence)
		}
	}
	for i, sequence := range uploads {
		if (i >= keptUploads || sequence <= b.Pruned) && !slices.Contains(kept, sequence) {
			tx.write(`DELETE FROM models WHERE bandit = ? AND sequence = ?`, b.ID, sequence)
		}
	}
	return nil
}

// thin chooses the snapshots to keep. Those are the two newest, the oldest that
// the log still leads on from, and between them some whose gaps grow with age.
func thin(sequences []int64, pruned int64) []int64 {
	for len(sequences) > 2 && sequences[0] < pruned {
		sequences = sequences[1:]
	}
	for len(sequences) > KeptSnapshots {
		newest := sequences[len(sequences)-1]
		gapWithout := func(i int) float64 { return float64(sequences[i+1]-sequences[i-1]) / float64(newest-sequences[i-1]) }
		least := 1
		for i := 2; i < len(sequences)-2; i++ {
			if gapWithout(i) < gapWithout(least) {
				least = i
			}
		}
		sequences = slices.Delete(sequences, least, least+1)
	}
	return sequences
}

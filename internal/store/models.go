package store

import (
	"context"
	"errors"
	"slices"
)

const (
	modelPartSize = 4 << 20 // a whole model may be larger than either database lets a value be
	digestPart    = -1
	statePart     = 0

	// KeptSnapshots is the most snapshots that a bandit has.
	KeptSnapshots = 12
	// keptUploads is how many uploads and rollbacks stay once a snapshot covers them.
	keptUploads = 8
)

// Model is a model file as of an entry: a snapshot, or an upload.
type Model struct {
	Sequence int64
	Digest   []byte // the dashboard's
	State    []byte // whatever else the fold needs to go on from here
	File     []byte
}

// Snapshots lists a bandit's snapshots, from the oldest.
func (s *Store) Snapshots(ctx context.Context, bandit int64) (sequences []int64, err error) {
	err = s.read(ctx, listSnapshots(bandit, &sequences))
	return sequences, err
}

// listSnapshots includes that of schema 1, which is among the uploads but has a state.
func listSnapshots(bandit int64, sequences *[]int64) Statement {
	return query(
		`SELECT sequence FROM snapshots WHERE bandit = ? AND part = 0
		UNION SELECT sequence FROM models WHERE bandit = ? AND part = 0 AND length(data) > 0 ORDER BY 1`,
		[]any{bandit, bandit}, collectNumbers(sequences),
	)
}

// Snapshot returns one of a bandit's snapshots.
func (s *Store) Snapshot(ctx context.Context, bandit, sequence int64) (*Model, error) {
	m, err := s.model(ctx, "snapshots", bandit, sequence)
	if errors.Is(err, ErrNotFound) {
		return s.Upload(ctx, bandit, sequence)
	}
	return m, err
}

// Upload returns the model that an upload or a rollback installed, if it is still kept.
func (s *Store) Upload(ctx context.Context, bandit, sequence int64) (*Model, error) {
	return s.model(ctx, "models", bandit, sequence)
}

// model reads all parts in one statement, so they belong together.
func (s *Store) model(ctx context.Context, table string, bandit, sequence int64) (*Model, error) {
	var found []*Model
	m := &Model{Sequence: sequence}
	err := s.read(ctx, query(
		`SELECT part, data FROM `+table+` WHERE bandit = ? AND sequence = ? ORDER BY part`, []any{bandit, sequence},
		func(row scanner) error {
			var part int64
			var data []byte
			err := row.Scan(&part, &data)
			switch found = []*Model{m}; part {
			case digestPart:
				m.Digest = data
			case statePart:
				m.State = data
			default:
				m.File = append(m.File, data...)
			}
			return err
		},
	))
	return only(found, err)
}

// AppendModel logs an uploaded model.
func (tx *Tx) AppendModel(b *Bandit, now int64, file []byte) {
	tx.appendModel(b, now, ModelEntry, nil, file)
}

func (tx *Tx) appendModel(b *Bandit, now int64, kind string, body, file []byte) {
	tx.append(b, now, kind, nil, body)
	tx.revise(b)
	tx.addModel("models", b.ID, Model{Sequence: b.Head, File: file})
}

// SaveSnapshot adds a snapshot, unless a newer one is stored, and lets go of
// the snapshots and uploads that are least worth keeping.
func (tx *Tx) SaveSnapshot(b *Bandit, snapshot Model) error {
	if snapshot.Sequence < b.Snapshot {
		return nil
	}
	b.Snapshot = snapshot.Sequence
	tx.write(`DELETE FROM snapshots WHERE bandit = ? AND sequence = ?`, b.ID, b.Snapshot)
	tx.addModel("snapshots", b.ID, snapshot)
	return tx.thinModels(b)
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
	kept := thin(slices.Clone(snapshots), b.Pruned)
	for _, sequence := range snapshots {
		if !slices.Contains(kept, sequence) {
			tx.write(`DELETE FROM snapshots WHERE bandit = ? AND sequence = ?`, b.ID, sequence)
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

func (tx *Tx) addModel(table string, bandit int64, m Model) {
	for i, data := range slices.AppendSeq([][]byte{m.Digest, m.State}, slices.Chunk(m.File, modelPartSize)) {
		if part := digestPart + i; part != digestPart || data != nil {
			tx.write(`INSERT INTO `+table+` (bandit, sequence, part, data) VALUES (?, ?, ?, ?)`, bandit, m.Sequence, part, data)
		}
	}
}

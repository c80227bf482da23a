package store

import (
	"context"
	"errors"
	"time"
)

const (
	wipePatience = 3 * time.Second
	// maxVacuum is the largest SQLite file that is rewritten whole, since writes wait meanwhile.
	maxVacuum = 64 << 20
)

const ofUnit = ` FROM decisions d WHERE bandit = ? AND unit = ? AND length(unit) > 0 ORDER BY time, ordinal`

// DecisionsOf returns the ids of a unit's decisions, from the oldest.
func (s *Store) DecisionsOf(ctx context.Context, bandit int64, unit string) (ids []string, err error) {
	err = s.read(ctx, query(`SELECT id`+ofUnit, []any{bandit, []byte(unit)}, func(row scanner) error {
		ids = append(ids, "")
		return row.Scan((*text)(&ids[len(ids)-1]))
	}))
	return ids, err
}

// OfUnit returns the oldest of a unit's decisions, and whether there may be more.
func (tx *Tx) OfUnit(bandit int64, unit string, limit int) (some []*Decision, more bool, err error) {
	bytes := 0
	err = tx.flush(query(`SELECT `+decisionColumns+ofUnit+` LIMIT ?`, []any{bandit, []byte(unit), limit},
		collectWithin(&some, &bytes, (*Decision).fields, func(d *Decision) int { return d.Size })))
	return some, len(some) == limit || bytes >= MaxWork, err
}

// Erase overwrites a decision's unit, context, actions and slate with those in d,
// and logs that.
func (tx *Tx) Erase(b *Bandit, now int64, d *Decision) {
	tx.append(b, now, ErasureEntry, &d.Join, nil)
	d.Erased = b.Head
	id := []byte(d.ID)
	tx.write(`UPDATE decisions SET unit = ?, context = ?, actions = ?, slate = ?, form = ?, erased = ? WHERE bandit = ? AND id = ?`,
		[]byte(d.Unit), d.Context, d.Actions, d.Slate, int64(d.Form), d.Erased, b.ID, id)
	tx.write(`UPDATE rewards SET unit = NULL WHERE bandit = ? AND decision = ?`, b.ID, id)
}

// EditCorrections rewrites the bodies of a decision's corrections.
func (tx *Tx) EditCorrections(bandit int64, decision string, edit func(body []byte) ([]byte, error)) error {
	var entries []*Entry
	err := tx.flush(query(
		`SELECT l.sequence, l.settings FROM rewards r CROSS JOIN log l
		WHERE r.bandit = ? AND r.decision = ? AND l.bandit = r.bandit AND l.sequence = r.sequence AND l.kind = ?`,
		[]any{bandit, []byte(decision), CorrectionEntry}, collect(&entries, func(e *Entry) []any { return []any{&e.Sequence, &e.Body} }),
	))
	for _, e := range entries {
		body, err := edit(e.Body)
		if err != nil {
			return err
		}
		tx.write(`UPDATE log SET settings = ? WHERE bandit = ? AND sequence = ?`, body, bandit, e.Sequence)
	}
	return err
}

// Erasure is something that the stored models must lose.
type Erasure struct {
	Sequence int64 // of a decision, or 0 for the events that came from no entry
	UnitKey  int64
}

// AskSift notes an erasure, until [Tx.EndSift].
func (tx *Tx) AskSift(b *Bandit, e Erasure) {
	b.Sifts.Asked++
	tx.write(`INSERT INTO erasures (bandit, sequence, unit_key) VALUES (?, ?, ?)`, b.ID, e.Sequence, e.UnitKey)
}

// Kept names a stored model.
type Kept struct {
	Sequence int64
	Snapshot bool // as against an upload or a rollback
}

func (k Kept) table() string {
	if k.Snapshot {
		return "snapshots"
	}
	return "models"
}

// BeginSift returns what is to be sifted out, and every model that is stored.
func (tx *Tx) BeginSift(b *Bandit) (erasures []*Erasure, models []*Kept, err error) {
	b.Sifts.Asked++
	err = tx.flush(query(
		`SELECT sequence, unit_key FROM erasures WHERE bandit = ?`, []any{b.ID},
		collect(&erasures, func(e *Erasure) []any { return []any{&e.Sequence, &e.UnitKey} }),
	), query(
		`SELECT sequence, true FROM snapshots WHERE bandit = ? AND part = 0 UNION ALL SELECT sequence, false FROM models WHERE bandit = ? AND part = 0`,
		[]any{b.ID, b.ID}, collect(&models, func(k *Kept) []any { return []any{&k.Sequence, &k.Snapshot} }),
	))
	return erasures, models, err
}

// Kept returns a stored model.
func (s *Store) Kept(ctx context.Context, bandit int64, k Kept) (*Stored, error) {
	return s.model(ctx, k.table(), bandit, k.Sequence)
}

// Rewrite replaces a stored model's digest and file, unless it has been let go.
func (tx *Tx) Rewrite(b *Bandit, k Kept, digest []byte, file Save) error {
	const of = ` WHERE bandit = ? AND sequence = ?`
	var states []*Model
	err := tx.flush(query(`SELECT data FROM `+k.table()+of+` AND part = 0`, []any{b.ID, k.Sequence},
		collect(&states, func(m *Model) []any { return []any{&m.State} })))
	if err != nil || len(states) == 0 {
		return err
	}
	b.Sifts.Asked++
	tx.write(`DELETE FROM `+k.table()+of, b.ID, k.Sequence)
	return tx.addModel(k.table(), b.ID, Model{k.Sequence, digest, states[0].State}, file)
}

// EndSift records that no stored model holds an erased event, or one up to an entry.
func (tx *Tx) EndSift(b *Bandit, now, through int64) {
	b.Sifts = Sifts{Asked: b.Sifts.Asked, Done: b.Sifts.Asked, Through: through, Time: now}
	tx.write(`DELETE FROM erasures WHERE bandit = ?`, b.ID)
}

// Wipe removes the copies that SQLite's files keep of what has been deleted.
// PostgreSQL's go when it vacuums.
func (s *Store) Wipe(ctx context.Context) error {
	if s.wipe == nil {
		return nil
	}
	conn, err := s.db.Acquire(ctx, true)
	if err != nil {
		return err
	}
	defer conn.Release()
	return s.wipe(ctx, conn)
}

// wipeSQLite empties the write-ahead log. What is deleted has been overwritten,
// but a row that SQLite moved earlier may have left a copy in a page's unused
// space, which only a vacuum clears.
func wipeSQLite(ctx context.Context, conn Connection) error {
	var size []int64
	err := conn.Run(ctx, []Statement{{sql: `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`, row: collectNumbers(&size)}})
	if err == nil && size[0] <= maxVacuum {
		err = conn.Run(ctx, []Statement{{sql: `VACUUM`}})
	}
	if err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < wipePatience; time.Sleep(10 * time.Millisecond) {
		var busy, frames, moved int64
		err := conn.Run(ctx, []Statement{{sql: `PRAGMA wal_checkpoint(TRUNCATE)`, row: func(row scanner) error { return row.Scan(&busy, &frames, &moved) }}})
		if err != nil || busy == 0 {
			return err
		}
	}
	return errors.New("a long read, such as a backup, keeps the write-ahead log from being emptied")
}

package store

import (
	"cmp"
	"context"
	"time"
)

const (
	// MaxWork is the bytes of one bandit's decisions after which a transaction
	// should take no more. Changing any part of a row may rewrite all of it.
	MaxWork = 8 << 20

	maxRoundTrip    = 2000 // statements
	rollbackTimeout = 2 * time.Second
)

// Tx is a transaction. Its writes are queued, and go to the database in batches.
// The next read or the commit reports their errors.
type Tx struct {
	ctx   context.Context
	store *Store
	conn  Connection
	queue []Statement
	wrote bool
	err   error // the first, after which nothing more runs
}

// Update runs change in a transaction, and returns nil once that is committed
// and synced. After an error from the commit itself, it may or may not be.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) (err error) {
	tx := &Tx{ctx: ctx, store: s}
	s.health.begin()
	defer func() { s.health.end(tx.wrote, tx.err) }()
	if tx.conn, tx.err = s.db.Acquire(ctx, true); tx.err != nil {
		return tx.err
	}
	defer tx.conn.Release()
	committed := false
	defer func() { // even after a panic
		if !committed {
			tx.rollBack()
		}
	}()
	tx.enqueue(Statement{sql: s.begin})
	if err := change(tx); err != nil {
		return err
	}
	err = tx.flush(Statement{sql: `COMMIT`})
	committed = err == nil
	return err
}

func (tx *Tx) rollBack() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tx.ctx), rollbackTimeout)
	defer cancel()
	tx.wrote = false
	// This fails only if the transaction has already ended.
	_ = tx.conn.Run(ctx, []Statement{{sql: `ROLLBACK`}})
}

func (tx *Tx) write(sql string, args ...any) {
	tx.wrote = true
	tx.enqueue(Statement{sql: sql, args: args})
}

func (tx *Tx) enqueue(s Statement) {
	tx.queue = append(tx.queue, s)
	if len(tx.queue) >= maxRoundTrip {
		_ = tx.flush() // the error is kept
	}
}

// flush runs the queue, and then the given statements.
func (tx *Tx) flush(then ...Statement) error {
	tx.queue = append(tx.queue, then...)
	if tx.err == nil && len(tx.queue) > 0 {
		tx.err = tx.conn.Run(tx.ctx, tx.queue)
	}
	tx.queue = tx.queue[:0]
	return tx.err
}

// Create adds a bandit and returns it locked, or nil if the name is taken.
func (tx *Tx) Create(name string, settings []byte, now int64) (*Bandit, error) {
	var made []*Bandit
	err := tx.flush(query(
		`INSERT INTO bandits (name, settings, created) VALUES (?, ?, ?) ON CONFLICT (name) DO NOTHING RETURNING `+banditColumns,
		[]any{name, settings, now}, collect(&made, (*Bandit).fields),
	))
	if err != nil || len(made) == 0 {
		return nil, err
	}
	return made[0], nil
}

// Lock returns a bandit, deleted or not, and keeps other writers from it until
// the transaction ends. Lock several in order of id.
func (tx *Tx) Lock(id int64) (*Bandit, error) {
	b, _, err := tx.LockAndFind(id, Wanted{})
	return b, err
}

// LockAndFind is [Tx.Lock] and then [Tx.Find], in one round trip.
func (tx *Tx) LockAndFind(id int64, wanted Wanted) (*Bandit, Found, error) {
	var locked []*Bandit
	tx.enqueue(query(`SELECT `+banditColumns+` FROM bandits WHERE id = ?`+tx.store.lockRow, []any{id}, collect(&locked, (*Bandit).fields)))
	found, err := tx.Find(id, wanted)
	b, err := only(locked, cmp.Or(err, tx.flush()))
	return b, found, err
}

var saveProgress = `UPDATE bandits SET (` + progressColumns + `) = (` + marks(progressColumns) + `) WHERE id = ?`

// Save writes a locked bandit's Progress back. The methods that take a *Bandit
// change it, so call Save after them. An empty name deletes it, for Purge to clear.
func (tx *Tx) Save(b *Bandit) {
	if b.Name == "" {
		tx.write(`UPDATE bandits SET name = NULL WHERE id = ?`, b.ID)
	}
	values := b.Progress.fields()
	for i, field := range values {
		switch field := field.(type) {
		case *int64:
			values[i] = *field
		case *text:
			values[i] = []byte(*field)
		}
	}
	tx.write(saveProgress, append(values, b.ID)...)
}

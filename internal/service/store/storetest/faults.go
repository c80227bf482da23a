package storetest

import (
	"context"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// WithFaults returns a view of a store that asks fail before each statement of a
// transaction, and once more after the commit, whose answer may be lost. An
// error stands for the database's own.
func WithFaults(s *store.Store, fail func() error) *store.Store {
	return s.Wrap(func(db store.Database) store.Database { return faultyDatabase{db, fail} })
}

type faultyDatabase struct {
	store.Database
	fail func() error
}

func (f faultyDatabase) Acquire(ctx context.Context, toWrite bool) (store.Connection, error) {
	conn, err := f.Database.Acquire(ctx, toWrite)
	if err != nil || !toWrite {
		return conn, err
	}
	return faultyConnection{conn, f.fail}, nil
}

type faultyConnection struct {
	store.Connection
	fail func() error
}

func (c faultyConnection) Run(ctx context.Context, statements []store.Statement) error {
	for i, s := range statements {
		if s.String() != `ROLLBACK` {
			if err := c.fail(); err != nil {
				return err
			}
		}
		if err := c.Connection.Run(ctx, statements[i:i+1]); err != nil {
			return err
		}
		if s.String() == `COMMIT` {
			return c.fail()
		}
	}
	return nil
}

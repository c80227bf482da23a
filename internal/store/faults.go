package store

import "context"

// WithFaults returns a view of the store for tests of failure. It asks fail
// before each statement of a transaction, and once more after the commit, whose
// answer may be lost. An error stands for the database's own.
func (s *Store) WithFaults(fail func() error) *Store {
	return &Store{db: faultyDatabase{s.db, fail}, dialect: s.dialect}
}

type faultyDatabase struct {
	database
	fail func() error
}

func (f faultyDatabase) acquire(ctx context.Context, toWrite bool) (connection, error) {
	conn, err := f.database.acquire(ctx, toWrite)
	if err != nil || !toWrite {
		return conn, err
	}
	return faultyConnection{conn, f.fail}, nil
}

type faultyConnection struct {
	connection
	fail func() error
}

func (c faultyConnection) run(ctx context.Context, statements []statement) error {
	for i, s := range statements {
		if s.sql != `ROLLBACK` {
			if err := c.fail(); err != nil {
				return err
			}
		}
		if err := c.connection.run(ctx, statements[i:i+1]); err != nil {
			return err
		}
		if s.sql == `COMMIT` {
			return c.fail()
		}
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

const sqliteReaders = 4

var sqlitePragmas = []string{
	"busy_timeout(5000)",
	"journal_mode(WAL)",
	"synchronous(FULL)", // under WAL, NORMAL does not sync a commit
	"fullfsync(1)",      // on macOS a plain fsync stops at the drive's cache
	"wal_autocheckpoint(4000)",
	"journal_size_limit(67108864)",
	"cache_size(-8000)",
}

var sqliteDialect = dialect{
	begin: `BEGIN IMMEDIATE`,
	durability: []string{
		`SELECT 'journal_mode', journal_mode FROM pragma_journal_mode`,
		`SELECT 'synchronous', synchronous FROM pragma_synchronous`,
	},
	writers:      1,
	cursor:       `SELECT coalesce((SELECT max(changed) FROM bandits), 0) + 1, purged FROM pulse WHERE id = 1`,
	changedSince: `WHERE changed >= ?`,
	entries:      `SELECT ` + entryColumns + `, 0` + entriesBetween,
}

// sqlite has one connection that writes and a few that read, each with its own
// prepared statements.
type sqlite struct {
	db      *sql.DB
	writer  chan *sqliteConn
	readers chan *sqliteConn
	closing sync.Once
}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	// SQLite's own error does not say why a file cannot be opened, and it
	// would let everyone read the file. Only a new file is opened here, since
	// closing any descriptor drops the process's locks on it.
	if file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("creating the database: %w", err)
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+url.Values{"_pragma": sqlitePragmas}.Encode())
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database %s: %w", path, err), db.Close())
	}
	s := &sqlite{db: db, writer: make(chan *sqliteConn, 1), readers: make(chan *sqliteConn, sqliteReaders)}
	for _, pool := range s.pools() {
		for range cap(pool) {
			pool <- &sqliteConn{pool: pool, prepared: map[string]*sql.Stmt{}}
		}
	}
	return &Store{db: s, dialect: sqliteDialect}, nil
}

func (s *sqlite) pools() []chan *sqliteConn { return []chan *sqliteConn{s.readers, s.writer} }

func (s *sqlite) acquire(ctx context.Context, toWrite bool) (connection, error) {
	pool := s.readers
	if toWrite {
		pool = s.writer
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case c, open := <-pool:
		if !open {
			return nil, sql.ErrConnDone
		}
		if c.conn == nil {
			var err error
			if c.conn, err = s.db.Conn(ctx); err != nil {
				c.release()
				return nil, err
			}
		}
		return c, nil
	}
}

func (s *sqlite) close() (err error) {
	s.closing.Do(func() { err = s.closeConnections() })
	return err
}

func (s *sqlite) closeConnections() error {
	var errs []error
	for _, pool := range s.pools() {
		for range cap(pool) {
			c := <-pool
			for _, stmt := range c.prepared {
				errs = append(errs, stmt.Close())
			}
			if c.conn != nil {
				errs = append(errs, c.conn.Close())
			}
		}
		close(pool)
	}
	return errors.Join(append(errs, s.db.Close())...)
}

type sqliteConn struct {
	pool     chan *sqliteConn
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (c *sqliteConn) release() { c.pool <- c }

func (c *sqliteConn) run(ctx context.Context, statements []statement) error {
	// Watching a context costs the driver a goroutine for each statement, and
	// no statement runs for long.
	steady := context.WithoutCancel(ctx)
	for _, s := range statements {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.runOne(steady, s); err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	return nil
}

func (c *sqliteConn) runOne(ctx context.Context, s statement) (err error) {
	stmt := c.prepared[s.sql]
	if stmt == nil {
		if stmt, err = c.conn.PrepareContext(ctx, s.sql); err != nil {
			return err
		}
		c.prepared[s.sql] = stmt
	}
	if s.row == nil {
		_, err = stmt.ExecContext(ctx, s.args...)
		return err
	}
	rows, err := stmt.QueryContext(ctx, s.args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := s.row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	postgresWriters     = 4
	postgresConnections = 2 * postgresWriters
	migrationLock       = 0x62616c6c617374 // "ballast"
	readOnly            = "25006"
)

// postgresSession does three things. A commit waits for the disk, whatever the
// server's default. A replica that hangs or vanishes loses its locks. And since
// every query is an index lookup, a plan made while the tables were empty stays
// right.
const postgresSession = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET idle_in_transaction_session_timeout = '5s';
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 11000;
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
	SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off`

var postgresDialect = dialect{
	begin:   `BEGIN ISOLATION LEVEL READ COMMITTED`,
	lockRow: ` FOR UPDATE`,
	durability: []string{
		`SELECT name, setting FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes')`,
	},
	writers: postgresWriters,
	// A stamp is a transaction's id. One from the future came with a backup.
	cursor:       `SELECT txid_snapshot_xmin(txid_current_snapshot()), purged FROM pulse WHERE id = 1`,
	changedSince: `WHERE changed >= ? AND changed < txid_snapshot_xmax(txid_current_snapshot())`,
	// The server sends all rows, read or not, so the query must end a page itself.
	entries: `SELECT * FROM (SELECT ` + entryColumns + `,
		coalesce(sum(` + decisionSize + `) OVER (ORDER BY l.sequence ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) >= ` +
		strconv.Itoa(pageBytes) + ` AS beyond` + entriesBetween + `) page WHERE NOT beyond`,
}

type postgres struct {
	pool     *pgxpool.Pool
	numbered sync.Map // from SQL with ? to SQL with $1, $2, …
}

func openPostgres(ctx context.Context, location string) (*Store, error) {
	config, err := pgxpool.ParseConfig(location)
	if err != nil { // which quotes the URL, and cannot always tell what part is secret
		return nil, errors.New("the PostgreSQL location is not valid: write postgres://user:password@host:port/database, " +
			"with punctuation in the password percent-encoded, or keywords with spaces between them, " +
			"and check its options and the files that they name")
	}
	if !strings.Contains(location, "pool_max_conns=") {
		config.MaxConns = postgresConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, postgresSession)
		return err
	}
	if err := migratePostgres(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Store{db: &postgres{pool: pool}, dialect: postgresDialect}, nil
}

// migratePostgres holds a lock throughout, so that replicas may start at once.
func migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	guard, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = guard.Close(ctx) }()
	if _, err := guard.Exec(ctx, `SELECT pg_advisory_lock($1)`, int64(migrationLock)); err != nil {
		return err
	}
	db := stdlib.OpenDB(*config)
	return errors.Join(migrate(ctx, db, goose.DialectPostgres, "postgres"), db.Close())
}

func (p *postgres) acquire(ctx context.Context, _ bool) (connection, error) {
	conn, err := p.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return postgresConn{p, conn}, nil
}

func (p *postgres) close() error {
	p.pool.Close()
	return nil
}

func (p *postgres) number(sql string) string {
	cached, _ := p.numbered.Load(sql)
	if numbered, ok := cached.(string); ok {
		return numbered
	}
	numbered := sql
	for n := range strings.Count(sql, "?") {
		numbered = strings.Replace(numbered, "?", "$"+strconv.Itoa(n+1), 1)
	}
	p.numbered.Store(sql, numbered)
	return numbered
}

type postgresConn struct {
	db   *postgres
	conn *pgxpool.Conn
}

func (c postgresConn) release() { c.conn.Release() }

func (c postgresConn) run(ctx context.Context, statements []statement) error {
	var batch pgx.Batch
	for _, s := range merged(statements) {
		queued := batch.Queue(c.db.number(s.sql), s.args...)
		if s.row == nil {
			continue
		}
		queued.Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := s.row(rows); errors.Is(err, errEnough) {
					break
				} else if err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := c.conn.SendBatch(ctx, &batch).Close()
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	if err != nil && ctx.Err() == nil && (c.conn.Conn().IsClosed() || refusal != nil && refusal.Code == readOnly) {
		c.db.pool.Reset() // the server has gone or is now a standby, so the idle connections are no use either
	}
	return err
}

// Package storetest gives tests real databases.
//
// PostgreSQL is used if BALLAST_TEST_POSTGRES names the folder of its programs,
// such as /usr/lib/postgresql/15/bin. The tests start clusters of their own.
// BALLAST_TEST_PGBOUNCER names PgBouncer's program likewise.
package storetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Each runs test on SQLite and on PostgreSQL, with the location of an empty
// database. The package's TestMain must call [Main].
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// EachRoute is [Each], and once more on PostgreSQL behind a pooler.
func EachRoute(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	Each(t, test)
	t.Run("pgbouncer", func(t *testing.T) { test(t, Pooled(t, Postgres(t))) })
}

// SQLite returns the path of a database that does not exist yet.
func SQLite(tb testing.TB) string { return filepath.Join(tb.TempDir(), "ballast.db") }

// Postgres returns the URL of an empty database in the cluster that a package's
// tests share, or skips the test.
func Postgres(tb testing.TB) string {
	tb.Helper()
	needPostgres(tb)
	shared.Do(func() { shared.cluster, shared.err = startCluster(initdb...) })
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	return shared.cluster.Database(tb)
}

// Main runs a package's tests, and then removes the cluster that they shared.
func Main(m *testing.M) {
	m.Run()
	if shared.cluster != nil {
		shared.cluster.remove()
	}
	if skipped.Load() {
		fmt.Fprintln(os.Stderr, skipMessage)
	}
}

// Open opens a store until the test ends.
func Open(tb testing.TB, location string) *store.Store {
	tb.Helper()
	db, err := store.Open(tb.Context(), location)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := db.Close(); err != nil {
			tb.Error(err)
		}
	})
	return db
}

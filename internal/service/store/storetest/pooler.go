package storetest

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

const poolerVariable = "BALLAST_TEST_PGBOUNCER"

// PoolSize is how many sessions the pooler shares out. They take turns, so that
// whatever a client leaves in one soon shows.
const PoolSize = 2

// Pooled starts PgBouncer in transaction mode in front of a database, and
// returns the URL that leads through it, or skips the test.
func Pooled(tb testing.TB, location string) string {
	tb.Helper()
	program := os.Getenv(poolerVariable)
	if program == "" {
		tb.Skip("skipped the tests on PgBouncer: set " + poolerVariable + " to its program, or run .ci/run postgres")
	}
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	direct, err := url.Parse(location)
	check(err)
	folder, err := newFolder()
	check(err)
	tb.Cleanup(func() { _ = os.RemoveAll(folder) })
	config := fmt.Appendf(nil, `[databases]
* = host=%s port=5432 user=ballast
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
logfile = log
`, direct.Query().Get("host"), folder, PoolSize)
	check(os.WriteFile(filepath.Join(folder, "config"), config, 0o644)) //nolint:gosec // it holds no secret, and is read by another user
	pooler := command(folder, program, "config")
	check(pooler.Start())
	tb.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	pooled := (&Cluster{folder: folder}).url(direct.Path[1:])
	check(awaitSuccess(pooled, `SELECT 1`, filepath.Join(folder, "log")))
	return pooled
}

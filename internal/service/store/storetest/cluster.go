package storetest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	programsVariable = "BALLAST_TEST_POSTGRES"
	skipMessage      = "skipped the tests on PostgreSQL: set " + programsVariable + " to the folder that holds initdb, or run .ci/run postgres"
	nobody           = 65534 // PostgreSQL will not run as root
	startTimeout     = time.Minute
)

var (
	skipped atomic.Bool
	shared  struct {
		sync.Once
		cluster *Cluster
		err     error
	}
)

func needPostgres(tb testing.TB) {
	tb.Helper()
	if os.Getenv(programsVariable) == "" {
		skipped.Store(true)
		tb.Skip(skipMessage)
	}
}

// Cluster is a PostgreSQL server in a temporary folder, with default settings.
// It listens only on a Unix socket there.
type Cluster struct {
	folder    string
	server    *exec.Cmd // nil while stopped
	databases atomic.Int64
}

// NewCluster starts a cluster that the test may crash, or skips the test.
func NewCluster(tb testing.TB) *Cluster {
	tb.Helper()
	needPostgres(tb)
	c, err := startCluster(initdb...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.remove)
	return c
}

var initdb = []string{"initdb", "-U", "ballast", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"}

// startCluster runs a command that fills a data folder, and starts a server on that.
func startCluster(fill ...string) (c *Cluster, err error) {
	c = new(Cluster)
	if c.folder, err = newFolder(); err != nil {
		return nil, err
	}
	output, err := command(c.folder, Program(fill[0]), slices.Concat(fill[1:], []string{"-D", "data"})...).CombinedOutput()
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		c.remove()
		return nil, fmt.Errorf("%s: %w\n%s", fill[0], err, output)
	}
	return c, nil
}

// Standby starts a server that follows c by asynchronous streaming replication.
func (c *Cluster) Standby(tb testing.TB) *Cluster {
	tb.Helper()
	standby, err := startCluster("pg_basebackup", "-d", c.url("postgres"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(standby.remove)
	return standby
}

// TakeLeave waits until a standby has all of its primary's commits, and promotes
// it. It gets none of the later ones.
func (c *Cluster) TakeLeave(primary *Cluster) error {
	const (
		caughtUp = `DO $$ BEGIN ASSERT (SELECT replay_lsn >= pg_current_wal_flush_lsn() FROM pg_stat_replication); END $$`
		promote  = `SELECT pg_promote()`
	)
	if err := awaitSuccess(primary.url("postgres"), caughtUp, filepath.Join(c.folder, "log")); err != nil {
		return err
	}
	return Exec(c.url("postgres"), promote)
}

// Either returns a URL for the database of a location that leads to c while it
// takes writes, and then to the next, if there is one.
func (c *Cluster) Either(location string, next *Cluster) string {
	parsed, _ := url.Parse(location)
	first := c.url(parsed.Path[1:])
	if next == nil {
		return first
	}
	return first + url.QueryEscape(","+next.folder) + "&target_session_attrs=read-write"
}

// newFolder makes one in which a server may write.
func newFolder() (string, error) {
	folder, err := os.MkdirTemp("", "ballast-pg")
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(folder, nobody, nobody)
	}
	return folder, err
}

// Program returns the path of one of PostgreSQL's programs.
func Program(name string) string { return filepath.Join(os.Getenv(programsVariable), name) }

func command(folder, program string, args ...string) *exec.Cmd {
	line := append([]string{program}, args...)
	if os.Geteuid() == 0 {
		line = append([]string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups", "--pdeathsig=QUIT"}, line...)
	}
	cmd := exec.Command(line[0], line[1:]...) //nolint:gosec // whoever runs the tests names the programs
	cmd.Dir = folder
	return cmd
}

// Start starts a cluster that has crashed, and waits until it answers.
func (c *Cluster) Start() error {
	log, err := os.Create(filepath.Join(c.folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := command(c.folder, Program("postgres"), "-D", "data", "-k", c.folder, "-p", "5432", "-c", "listen_addresses=")
	server.Stderr = log
	if err := server.Start(); err != nil {
		return err
	}
	c.server = server
	return awaitSuccess(c.url("postgres"), `SELECT 1`, log.Name())
}

func awaitSuccess(location, sql, log string) (err error) {
	for start := time.Now(); time.Since(start) < startTimeout; time.Sleep(20 * time.Millisecond) {
		if err = Exec(location, sql); err == nil {
			return nil
		}
	}
	output, _ := os.ReadFile(log)
	return fmt.Errorf("%w\n%s", err, output)
}

// Crash stops the cluster at once, so that its next start has to recover.
func (c *Cluster) Crash() {
	if c.server != nil {
		_ = c.server.Process.Signal(syscall.SIGQUIT)
		_ = c.server.Wait()
		c.server = nil
	}
}

func (c *Cluster) remove() {
	c.Crash()
	_ = os.RemoveAll(c.folder)
}

// Database creates an empty database and returns its URL.
func (c *Cluster) Database(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprint("test", c.databases.Add(1))
	if err := Exec(c.url("postgres"), `CREATE DATABASE `+name); err != nil {
		tb.Fatal(err)
	}
	return c.url(name)
}

func (c *Cluster) url(database string) string {
	return "postgres:///" + database + "?user=ballast&port=5432&host=" + url.QueryEscape(c.folder)
}

// Exec runs SQL on a connection of its own to a PostgreSQL database.
func Exec(location, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, location)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

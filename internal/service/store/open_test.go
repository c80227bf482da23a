package store_test

import (
	"database/sql"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/service/store"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func isPostgres(location string) bool { return strings.HasPrefix(location, "postgres:") }

// A killed process cannot show a missing sync, since the kernel still holds
// what it wrote. So ask the connections that do the writing.
func TestLiveConnectionsSyncEachCommit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		want := map[string]string{"journal_mode": "wal", "synchronous": "2"} // 2 is FULL
		if isPostgres(location) {
			want = map[string]string{"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on"}
			careless := `ALTER DATABASE ` + get(url.Parse(location)).Path[1:] + ` SET synchronous_commit = off`
			if err := storetest.Exec(location, careless); err != nil {
				t.Fatal(err)
			}
		}
		db := storetest.Open(t, location)
		var group errgroup.Group
		for range 16 { // at once, to reach more than one connection
			group.Go(func() error {
				got, err := db.Durability(t.Context())
				if !maps.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestReplicasMayMigrateAtOnce(t *testing.T) {
	for name, route := range map[string]func(testing.TB, string) string{
		"postgres": func(_ testing.TB, location string) string { return location }, "pgbouncer": storetest.Pooled,
	} {
		t.Run(name, func(t *testing.T) {
			location := route(t, storetest.Postgres(t))
			var group errgroup.Group
			for range 6 {
				group.Go(func() error {
					db, err := store.Open(t.Context(), location)
					if err != nil {
						return err
					}
					_, err = db.Bandits(t.Context())
					return errors.Join(err, db.Close())
				})
			}
			if err := group.Wait(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNothingIsLeftInAPoolersSessions(t *testing.T) {
	direct := storetest.Postgres(t)
	if err := storetest.Exec(direct, `ALTER DATABASE `+get(url.Parse(direct)).Path[1:]+` SET synchronous_commit = off`); err != nil {
		t.Fatal(err)
	}
	location := storetest.Pooled(t, direct)
	f := fixture{T: t, Store: storetest.Open(t, location)}
	f.id = f.create("shop").ID
	f.logOutcomes(5)
	f.same("entries", len(get(f.Entries(t.Context(), f.id, 0, 9))), 5)
	f.same("commits", get(f.Durability(t.Context()))["synchronous_commit"], "on")

	other := get(sql.Open("pgx", location+"&default_query_exec_mode=exec"))
	defer other.Close()
	for range storetest.PoolSize {
		session := get(other.Begin())
		defer func() { _ = session.Rollback() }()
		var left int
		err := session.QueryRow(`SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND setting <> reset_val)
			+ (SELECT count(*) FROM pg_prepared_statements)
			+ (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())`).Scan(&left)
		f.same("settings, statements and locks", []any{left, err}, []any{0, nil})
	}
}

func TestAFileThatIsMovedIntoPlaceIsTakenUp(t *testing.T) {
	path, backup := storetest.SQLite(t), storetest.SQLite(t)
	f := fixture{T: t, Store: storetest.Open(t, path)}
	f.id = f.create("shop").ID
	f.logOutcomes(2)
	operator := get(sql.Open("sqlite", path))
	get(operator.Exec(`VACUUM INTO ?`, backup))
	operator.Close()
	f.create("lost")

	f.same("moving away", errors.Join(os.Chmod(backup, 0o644), os.Remove(path)), nil)
	f.same("a write to no file", errors.Is(f.try(func(*store.Tx, *store.Bandit) error { return nil }), os.ErrNotExist), true)
	f.same("restoring", os.Rename(backup, path), nil)
	f.create("kept")
	f.same("closing", f.Close(), nil)

	var names []string
	for _, b := range get(storetest.Open(t, path).Bandits(t.Context())) {
		names = append(names, b.Name)
	}
	f.same("bandits", names, []string{"shop", "kept"})
	f.same("mode", get(os.Stat(path)).Mode().Perm(), os.FileMode(0o600))
}

func TestANewerSchemaIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		get(store.Open(t.Context(), location)).Close()
		driver := "sqlite"
		if isPostgres(location) {
			driver = "pgx"
		}
		db := get(sql.Open(driver, location))
		get(db.Exec(`INSERT INTO ballast_schema (version_id, is_applied) VALUES (999, true)`))
		db.Close()
		if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "upgrade Ballast") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOpeningNamesTheCauseAndNoPassword(t *testing.T) {
	folder := t.TempDir()
	notes := filepath.Join(folder, "notes.txt")
	text := strings.Repeat("not a database\n", 100)
	if err := os.WriteFile(notes, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		"":                                     "path of a SQLite file",
		"mysql://me:hunter2@db/x":              "postgres:// URL",
		"Host=db;Password=hunter2":             "postgres:// URL",
		"sqlite:shop.db":                       "path of a SQLite file",
		"host=" + folder + " password=hunter2": "failed to connect",
		"dbname=x password='hunter2":           "not valid",
		"file::memory:":                        "path of a SQLite file",
		"file:x.db?mode=memory":                `remove "mode"`,
		"file://db/x.db":                       "cannot name a host",
		"file:" + folder + "/x.db?mode=rw":     "no such file or directory",
		"postgres://me:hunter2%zz@/x":          "percent-encoded",
		filepath.Join(folder, "no", "x.db"):    "no such file or directory",
		notes:                                  "not a database",
		"postgres://me:hunter2@/x?host=" + url.QueryEscape(folder): "failed to connect",
	} {
		if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", location, err, want)
		}
	}
	if string(get(os.ReadFile(notes))) != text {
		t.Error("the file that is no database has changed")
	}
}

func TestANewFileIsPrivateWhateverItsName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my shop?#%20é.db")
	storetest.Open(t, path)
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if info := get(os.Stat(name)); info.Mode().Perm() != 0o600 || info.Size() == 0 {
			t.Errorf("%s has mode %v and %d bytes", name, info.Mode(), info.Size())
		}
	}
}

func TestEachWayToNameADatabaseOpensTheSameOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		folder := t.TempDir()
		t.Chdir(folder)
		var others []string
		if isPostgres(location) {
			parsed := get(url.Parse(location))
			others = []string{" host=" + parsed.Query().Get("host") + " port=5432 user=ballast dbname = " + parsed.Path[1:]}
		} else {
			location = filepath.Join(folder, "my shop.db")
			absolute := strings.ReplaceAll(location, " ", "%20")
			others = []string{"file:my%20shop.db", "file:./my shop.db?mode=rwc", "file:" + absolute, "file://" + absolute, "file://localhost" + absolute}
		}
		fixture{T: t, Store: storetest.Open(t, location)}.create("shop")
		for _, other := range others {
			if _, err := storetest.Open(t, other).Bandit(t.Context(), "shop"); err != nil {
				t.Errorf("%q: %v", other, err)
			}
		}
	})
}

func TestAFileThatWasNamedLikeALocationIsNotAbandoned(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"file:shop.db", "dbname=shop"} {
		storetest.Open(t, "./"+name)
		if _, err := store.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), `put "./" in front`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

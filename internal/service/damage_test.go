package service_test

import (
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const (
	digestPart = -1
	statePart  = 0
	modelPart  = 1
)

// direct opens the database behind the service's back.
func (r replica) direct() *sql.DB {
	driver, location := "pgx", r.location
	if !isPostgres(location) {
		driver, location = "sqlite", location+"?_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open(driver, location)
	r.ok(err)
	return db
}

func (r replica) execute(statement string) {
	r.Helper()
	db := r.direct()
	defer db.Close()
	_, err := db.Exec(statement)
	r.ok(err)
}

// flipBit damages a part of the stored models of the first bandit, from a sequence on.
func (r replica) flipBit(table string, from, part int) {
	r.Helper()
	r.flipBits(table, from, math.MaxInt32, part)
}

func (r replica) flipBits(table string, from, through, part int) {
	r.Helper()
	db := r.direct()
	defer db.Close()
	for flipped := 0; ; flipped++ {
		var data []byte
		err := db.QueryRow(`SELECT sequence, data FROM `+table+` WHERE bandit = 1 AND sequence >= $1 AND part = $2 ORDER BY sequence`, from, part).Scan(&from, &data)
		if (err != nil || from > through) && flipped > 0 {
			return
		}
		r.ok(err)
		data[len(data)/2] ^= 1
		_, err = db.Exec(`UPDATE `+table+` SET data = $1 WHERE bandit = 1 AND sequence = $2 AND part = $3`, data, from, part)
		r.ok(err)
		from++
	}
}

func (r replica) awaitReady() {
	r.Helper()
	r.await("readiness", func() bool { return r.Ready(r.Context()) == nil })
}

// observe returns the shop's status, and its digest as it is saved.
func (r replica) observe() (status service.Status, saved string) {
	r.ok(r.Observe(r.Context(), "shop", func(s *service.Status, d *digest.Digest) {
		text, err := d.MarshalText()
		r.ok(err)
		status, saved = *s, string(text)
	}))
	return status, saved
}

func TestADamagedSnapshotIsRebuiltFromTheLog(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		library := r.newBandit(ballast.Options{Seed: 3})
		r.ok(r.Upload(r.Context(), "shop", r.saved(library)))
		for round, damage := range []struct {
			part int
			all  bool
		}{{modelPart, false}, {statePart, false}, {digestPart, false}, {modelPart, true}, {digestPart, true}} {
			r.teach(library, uint64(round), 30)
			r.model()
			want, digested := r.observe()
			r.Close()
			from := int(want.Head)
			if damage.all {
				from = 0
			}
			r.flipBit("snapshots", from, damage.part)
			r = r.another()
			r.awaitReady()
			r.modelIs("the library's", r.saved(library))
			got, rebuilt := r.observe()
			r.same("the status and the digest", []any{got, rebuilt}, []any{want, digested})
		}
	})
}

func TestWhatCannotBeRebuiltIsCountedAndAnUploadMendsIt(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1h","half_life":50}`, func(r replica) {
		r.ok(r.tryConfigure("other", `{"default_reward":0}`))
		library := r.newBandit(ballast.Options{Seed: 1, HalfLife: 50})
		r.teach(library, 1, 30)
		r.model()
		r = r.restart()
		r.pass(2 * time.Hour)
		r.await("pruning", func() bool { return r.status().Oldest == 32 })
		r.awaitSift(library, 1)
		_, digested := r.observe()
		r.Close()
		r.flipBit("snapshots", 31, modelPart)

		r = r.another()
		r.awaitReady()
		r.decide("still served")
		r.counts(map[string]float64{"lost": 31, "learned": 0})
		r.modelIs("an untrained one", r.saved(r.newBandit(ballast.Options{Seed: 1, HalfLife: 50})))
		_, kept := r.observe()
		r.same("the digest outlives the model", kept, digested)
		r = r.restart()
		r.counts(map[string]float64{"lost": 31})
		r.ok(r.Upload(r.Context(), "shop", r.saved(library)))
		r.modelIs("the upload", r.saved(library))
		r.counts(map[string]float64{"lost": 0})
	})
}

func TestADamagedUploadIsSkipped(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		r.ok(r.Upload(r.Context(), "shop", r.saved(r.newBandit(ballast.Options{Seed: 3}))))
		r.teach(r.newLinUCB(), 1, 10)
		r.model()
		r.flipBit("models", 0, modelPart)
		_, err := r.Rollback(r.Context(), "shop", service.Point{Sequence: 5})
		r.refused(err, service.Conflict, "entry 2")
		r.another().counts(map[string]float64{"lost": 1, "learned": 10})
	})
}

func TestTheSnapshotOfSchema1MayBeDamagedToo(t *testing.T) {
	t.Parallel()
	for name, part := range map[string]int{"state": statePart, "model": modelPart} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, location string) {
				r := replica{T: t, location: location}
				r.restore(fixturePath("v1", location), location)
				r.flipBits("models", 2, 2, part) // the upload comes later
				checkFixture(startReplica(t, location))
			})
		})
	}
}

func TestRetentionDoesNotRelyOnASnapshotThatDoesNotLoad(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1h"}`, func(r replica) {
		spoil, mend := `CREATE TRIGGER spoil AFTER INSERT ON snapshots BEGIN
			UPDATE snapshots SET data = x'00' WHERE sequence = NEW.sequence AND part = 1; END`, `DROP TRIGGER spoil`
		if isPostgres(r.location) {
			spoil, mend = `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.data := ''x''; RETURN NEW; END';
				CREATE TRIGGER spoil BEFORE INSERT ON snapshots FOR EACH ROW WHEN (NEW.part = 1) EXECUTE FUNCTION spoil()`, mend+` ON snapshots`
		}
		r.execute(spoil)
		library := r.newBandit(ballast.Options{Seed: 1})
		r.teach(library, 1, 150)
		want := r.model()
		r.await("a snapshot to be read back", func() bool { return r.Troubles().BadSnapshots > 0 })
		r.pass(2 * time.Hour)
		r.decide("d")
		r.patch(`{"reward_window":"1d"}`)
		r = r.restart()
		r.modelIs("that of before", want)
		r.counts(map[string]float64{"log_oldest": 1, "lost": 0})

		r.execute(mend)
		r = r.restart()
		r.await("pruning", func() bool { return r.status().Oldest == 152 })
		r.restart().awaitSift(library, 1)
	})
}

func TestASnapshotPastTheLogsHeadIsNotTrusted(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		r.teach(r.newLinUCB(), 1, 10)
		want := r.model()
		r.teach(r.newLinUCB(), 2, 10)
		r.model()
		r.Close()
		r.execute(`DELETE FROM log WHERE sequence > 11; UPDATE bandits SET head = 11, link = (SELECT link FROM log WHERE sequence = 11)`)
		r.another().modelIs("that of the log", want)
	})
}

func TestTheMigrationRemovesASnapshotThatWasSavedPastTheHead(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		r := replica{T: t, location: location}
		r.restore(fixturePath("v2", location), location)
		const newest = `SELECT max(sequence) FROM snapshots WHERE bandit = 1`
		number := func(query string) (n int64) {
			db := r.direct()
			defer db.Close()
			r.ok(db.QueryRow(query).Scan(&n))
			return n
		}
		sound := number(newest)
		r.execute(`INSERT INTO snapshots SELECT bandit, 1000, part, data FROM snapshots WHERE bandit = 1 AND sequence = (` + newest + `);
			UPDATE bandits SET snapshot = 1000 WHERE id = 1`)
		storetest.Open(t, location)
		r.same("the newest snapshot", []int64{number(newest), number(`SELECT snapshot FROM bandits WHERE id = 1`)}, []int64{sound, sound})
	})
}

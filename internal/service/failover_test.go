package service_test

import (
	"os"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// fork copies a database as it stands, and returns the copy's location and what
// puts the copy in the original's place.
type fork func(replica) (location string, takeOver func())

// onForks runs test on a SQLite file that a backup replaces, and on a
// PostgreSQL server whose standby takes over.
func onForks(t *testing.T, settings string, test func(replica, fork)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		r := startReplica(t, storetest.SQLite(t))
		r.configure(settings)
		test(r, func(r replica) (string, func()) {
			backup := storetest.SQLite(t)
			r.ok(os.WriteFile(backup, r.backUp(), 0o600))
			return backup, func() {
				copied := storetest.SQLite(t)
				r.ok(os.WriteFile(copied, replica{T: t, location: backup}.backUp(), 0o600))
				r.ok(os.Rename(copied, r.location))
			}
		})
	})
	t.Run("postgres", func(t *testing.T) {
		primary := storetest.NewCluster(t)
		location := primary.Database(t)
		standby := primary.Standby(t)
		r := startReplica(t, primary.Either(location, standby))
		r.configure(settings)
		test(r, func(r replica) (string, func()) {
			r.ok(standby.TakeLeave(primary))
			return standby.Either(location, nil), primary.Crash
		})
	})
}

func (r replica) awaitRewind() {
	r.Helper()
	r.await("the replica to notice by itself", func() bool { return r.Troubles().Rewinds > 0 })
	r.awaitReady()
}

func TestAfterAFailoverTheModelIsThatOfTheLogThatIsLeft(t *testing.T) {
	onForks(t, `{"default_reward":"drop"}`, func(r replica, split fork) {
		library := r.newBandit(ballast.Options{Seed: 3})
		r.ok(r.Upload(r.Context(), "shop", r.saved(library)))
		r.teach(library, 1, 150)
		kept, sound := r.saved(library), r.status().Head
		r.decide("pending")
		_, takeOver := split(r)

		r.teach(r.newLinUCB(), 2, 1000) // enough for snapshots too
		r.patch(`{"frozen":true}`)
		r.closeWindows()
		r.ok(r.tryConfigure("lost", `{"default_reward":0}`))
		takeOver()
		r.awaitRewind()

		r.modelIs("that of the copy", kept)
		r.same("frozen", r.status().Frozen, false)
		r.awaitPending(0) // its window closes once more
		r.rollBack(sound)
		r.teach(library, 3, 800)
		r.modelIs("the library's", r.saved(library))
		_, err := r.Decide(r.Context(), "lost", service.Request{Actions: []byte(`["a"]`)})
		r.refused(err, service.UnknownBandit, "lost")
		r = r.restart()
		r.modelIs("the library's, after a restart", r.saved(library))
		r.rollBack(sound)
		r.modelIs("that of before", kept)
	})
}

// Others have written to the new primary before this replica reaches it, so
// its log is no shorter than the one that this replica has folded.
func TestALogThatHasGoneAnotherWayIsNoticed(t *testing.T) {
	for name, written := range map[string]int{"as long": 40, "longer": 90} {
		t.Run(name, func(t *testing.T) {
			onForks(t, `{"default_reward":0}`, func(r replica, split fork) {
				r.teach(r.newLinUCB(), 1, 30)
				location, takeOver := split(r)
				r.teach(r.newLinUCB(), 2, 40)
				r.ok(r.tryConfigure("lost", `{"default_reward":0}`))
				r.model()

				other := startReplica(r.T, location)
				other.teach(r.newLinUCB(), 3, written)
				other.ok(other.tryConfigure("found", `{"default_reward":0}`)) // which may get the id of the lost one
				want := other.model()
				takeOver()
				r.awaitRewind()
				r.modelIs("the other replica's", want)
				_, err := r.Decide(r.Context(), "lost", service.Request{Actions: []byte(`["a"]`)})
				r.refused(err, service.UnknownBandit, "lost")
			})
		})
	}
}

// The replica is stopped before it has looked at the database again.
func TestNoSnapshotOfALostLogIsSaved(t *testing.T) {
	onForks(t, `{"default_reward":0}`, func(r replica, split fork) {
		r.teach(r.newLinUCB(), 1, 10)
		want := r.model()
		r.Close()
		sleeper, err := service.Start(r.Context(), storetest.Open(r.T, r.location), service.Options{Poll: time.Hour})
		r.ok(err)
		r.Service = sleeper
		_, takeOver := split(r)
		r.teach(r.newLinUCB(), 2, 10)
		r.model()
		takeOver()
		r.await("the database", func() bool { return r.Healthy(r.Context()) == nil })
		r = r.restart()
		r.modelIs("that of the copy", want)
		r.counts(map[string]float64{"learned": 10, "log_head": 11})
	})
}

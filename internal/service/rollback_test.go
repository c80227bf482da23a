package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
)

func (r replica) rollBack(to int64) {
	r.Helper()
	_, err := r.Rollback(r.Context(), "shop", service.Point{Sequence: to})
	r.ok(err)
}

func (r replica) undone() (count int) {
	for _, line := range r.export(service.Range{}) {
		if line.Undone {
			count++
		}
	}
	return count
}

func TestARollbackUndoesWrongRewardsOnEveryReplica(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		watcher, library := r.another(), r.newBandit(ballast.Options{Seed: 1})
		r.teach(library, 1, 330) // which is no snapshot's place
		sound := epoch.Add(time.Minute)
		r.pass(time.Hour)
		r.importLines(strings.Repeat(`{"context":{"x":0.5},"actions":["a","b"],"chosen":0,"reward":100}`+"\n", 400))
		r.patch(`{"min_exploration":0.2}`)
		wrong, wrongAt := r.model(), r.status().Head
		r.decide("pending")

		to, err := r.Rollback(r.Context(), "shop", service.Point{Time: sound})
		r.same("the point", []any{to, err}, []any{int64(331), nil})
		r.same("at once, it prefers b again", r.decide("next").Probabilities[1] > 0.8, true)
		r.ok(library.SetMinExploration(0.2))
		r.teach(library, 2, 20)
		for _, replica := range []replica{watcher, r.another(), r.restart()} {
			replica.modelIs("the library's", r.saved(library))
			replica.counts(map[string]float64{"learned": 350, "undone": 400, "pending": 2})
		}
		r = watcher
		r.same("lines, and undone ones", []int{len(r.export(service.Range{})), r.undone()}, []int{750, 400})
		export := r.exported()

		r.rollBack(wrongAt)
		r.modelIs("the one that was undone", wrong)
		r.same("undone after that", r.undone(), 20)

		r.ok(r.Delete(r.Context(), "shop"))
		r.configure(`{"default_reward":0}`)
		frozen := `{"actions":["a"],"chosen":0,"reward":9,"frozen":true}`
		r.same("a re-import", r.importLines(export+frozen), service.Imported{Accepted: 350, Skipped: 401})
		r.same("only such lines", r.importLines(frozen), service.Imported{Skipped: 1})
	})
}

func TestARollbackReachesEveryPoint(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		models := map[int64][]byte{0: r.model()}
		for round := range uint64(16) { // more snapshots than are kept
			batch, _ := history(round, 110)
			r.importLines(batch)
			if round == 5 {
				r.ok(r.Upload(r.Context(), "shop", r.saved(r.newBandit(ballast.Options{Seed: 7}))))
			}
			if model := r.model(); round%3 == 2 {
				models[r.status().Head] = model
			}
		}
		for sequence, model := range models {
			r.rollBack(sequence)
			r.modelIs(fmt.Sprint("that of entry ", sequence), model)
		}
	})
}

func TestARollbackThatCannotBeMadeChangesNothing(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1d"}`, func(r replica) {
		r.teach(r.newLinUCB(), 1, 30)
		r.model()
		r = r.restart()
		r.pass(25 * time.Hour)
		r.await("pruning", func() bool { return r.status().Oldest == 32 })
		r.teach(r.newLinUCB(), 2, 5)
		before := r.status()
		for point, want := range map[service.Point]struct {
			code  service.Code
			words string
		}{
			{Sequence: 99}:                    {service.Invalid, "ends at 36"},
			{Time: epoch.Add(26 * time.Hour)}: {service.Invalid, "future"},
			{Time: epoch.Add(-time.Second)}:   {service.Invalid, "before the bandit was created"},
			{Sequence: 20}:                    {service.Conflict, "sequence 31"},
			{Time: epoch.Add(time.Hour)}:      {service.Conflict, "retention"},
		} {
			_, err := r.Rollback(r.Context(), "shop", point)
			r.refused(err, want.code, want.words)
		}
		r.same("status", r.status(), before)
		r.rollBack(31)
		r.counts(map[string]float64{"learned": 30})
	})
}

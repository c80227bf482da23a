package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// history returns a batch in which b is the better action, and its outcomes.
func history(seed uint64, count int) (batch string, outcomes []ballast.Outcome) {
	random := rand.New(rand.NewPCG(seed, 0))
	var lines strings.Builder
	for i := range count {
		x, chosen := random.Float64(), random.IntN(2)
		reward := random.ExpFloat64() + float64(3*chosen)
		fmt.Fprintf(&lines, `{"id":"%d-%d","context":{"x":%v},"actions":["a","b"],"chosen":%d,"probability":0.5,"reward":%v,"variance":1}`+"\n",
			seed, i, x, chosen, reward)
		outcomes = append(outcomes, ballast.Outcome{
			Context: ballast.Features{"x": x}, Action: ballast.Actions("a", "b")[chosen], Reward: reward, Variance: new(1.0),
		})
	}
	return lines.String(), outcomes
}

// teach gives the service and a policy of the library the same outcomes.
func (r replica) teach(policy ballast.Policy, seed uint64, count int) {
	r.Helper()
	batch, outcomes := history(seed, count)
	r.importLines(batch)
	for _, outcome := range outcomes {
		outcome.Tag = int64(seed)
		r.ok(policy.Learn(outcome))
	}
}

// awaitSift waits for the model to be the library's, less its copies of what was taught with a seed.
func (r replica) awaitSift(library *ballast.Bandit, seed int64) {
	r.Helper()
	library.Sift(func(tag int64) (int64, bool) { return tag, tag != seed })
	want := r.untagged(r.saved(library))
	r.await("the sift", func() bool { return bytes.Equal(r.untagged(r.model()), want) })
}

func (r replica) newBandit(options ballast.Options) *ballast.Bandit {
	bandit, err := ballast.NewWithOptions(options)
	r.ok(err)
	return bandit
}

func TestTheModelIsAFoldOverOutcomesSettingsAndUploads(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		watcher, library := r.another(), r.newBandit(ballast.Options{Seed: 1})
		r.teach(library, 1, 150)
		r.configure(`{"default_reward":0,"half_life":50,"min_exploration":0.2}`)
		r.ok(library.SetHalfLife(50))
		r.ok(library.SetMinExploration(0.2))
		r.teach(library, 2, 30)
		r.decide("changes nothing")
		r.modelIs("the library's", r.saved(library))

		library = r.newBandit(ballast.Options{Seed: 9})
		r.teach(library, 3, 20)
		library.Sift(func(int64) (int64, bool) { return 0, true }) // as an upload is
		r.ok(r.Upload(r.Context(), "shop", r.saved(library)))
		r.ok(library.SetHalfLife(50))
		r.ok(library.SetMinExploration(0.2))
		r.teach(library, 4, 20)
		for name, replica := range map[string]replica{"another replica": watcher, "a new one": r.another(), "a restarted one": r.restart()} {
			replica.modelIs("the library's, in "+name, r.saved(library))
			replica.counts(map[string]float64{"learned": 220})
		}
	})
}

func TestEveryPolicyServesAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	for _, info := range catalog.Policies() {
		t.Run(info.Name, func(t *testing.T) {
			config := catalog.Config{Seed: 1}
			if info.NeedsHorizon() {
				config.Horizon = 100
			}
			r := startReplica(t, storetest.SQLite(t))
			r.configure(fmt.Sprintf(`{"default_reward":0,"policy":%q,"horizon":%d}`, info.Name, config.Horizon))
			library, err := catalog.New(info.Name, config)
			r.ok(err)
			r.decide("first")
			r.teach(library, 1, 10)
			r.decide("second")
			r = r.restart()
			r.teach(library, 2, 10)
			r.modelIs("the library's", r.saved(library))
			want, err := library.Probabilities(ballast.Features{"x": 1}, ballast.Actions("a", "b"))
			r.same("probabilities", []any{r.decide("third").Probabilities, err}, []any{want, nil})
		})
	}
}

// uploadTheory installs a model that needs each reward's variance, or a bound.
func (r replica) uploadTheory(params map[string]float64) {
	r.Helper()
	policy, err := catalog.New("catoni-oful", catalog.Config{Horizon: 100, Constants: "theory", Params: params})
	r.ok(err)
	r.ok(r.Upload(r.Context(), "shop", r.saved(policy)))
}

func TestAnOutcomeThatThePolicyRejectsIsSkipped(t *testing.T) {
	onEach(t, `{"default_reward":0,"policy":"catoni-oful","horizon":100}`, func(r replica) {
		r.uploadTheory(nil)
		r.importLines(`{"actions":["a"],"chosen":0,"reward":0,"status":"defaulted"}` + "\n" + `{"actions":["a"],"chosen":0,"reward":1,"variance":1}`)
		r.counts(map[string]float64{"rejected": 1, "learned": 1, "log_lag": 0})
		r.restart().counts(map[string]float64{"rejected": 1, "learned": 1, "log_lag": 0})
	})
}

func TestAnUploadMustFitTheBandit(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		before, trained := r.model(), r.newBandit(ballast.Options{})
		linUCB, err := catalog.New("linucb", catalog.Config{})
		r.ok(err)
		r.refused(r.Upload(r.Context(), "shop", r.saved(linUCB)), service.Conflict, "linucb")
		r.refused(r.Upload(r.Context(), "shop", r.saved(r.newBandit(ballast.Options{Minimize: true}))), service.Conflict, "minimize")
		r.refused(r.Upload(r.Context(), "shop", before[:len(before)-1]), service.Invalid, "damaged")
		r.modelIs("what it was", before)

		_, outcomes := history(1, 200)
		for _, outcome := range outcomes {
			r.ok(trained.Learn(outcome))
		}
		r.ok(r.Upload(r.Context(), "shop", r.saved(trained)))
		d, err := r.tryDecide(`{"context":{"x":0.5,"renamed":1},"actions":["a","b"]}`)
		r.same("the warm start prefers b", []any{err, d.Probabilities[1] > 0.9}, []any{nil, true})
		r.counts(map[string]float64{"unseen_features": 1})
	})
}

func TestAFrozenBanditLogsButDoesNotLearn(t *testing.T) {
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		before := r.model()
		r.decide("before")
		r.configure(`{"default_reward":"drop","frozen":true}`)
		r.decide("during")
		r.reward("before", `{"value":1}`, accepted)
		r.importLines(`{"id":"imported","actions":["a"],"chosen":0,"reward":2}`)
		r.configure(`{"default_reward":"drop"}`)
		r.reward("during", `{"value":3}`, accepted)
		r.modelIs("the frozen one", before)
		r.decide("after")
		r.reward("after", `{"value":4}`, accepted)
		r.logIs("before rewarded 1", "imported rewarded 2", "during rewarded 3", "after rewarded 4")
		r.counts(map[string]float64{"learned": 1})
	})
}

func TestProbabilitiesIncludeTheHoldoutAndTheFloor(t *testing.T) {
	t.Parallel()
	r := startReplica(t, storetest.SQLite(t))
	r.configure(`{"default_reward":0,"policy":"linucb"}`)
	batch, _ := history(1, 300)
	r.importLines(batch)
	r.model()
	for settings, want := range map[string]float64{ // the chance of a, which linucb alone gives none
		`"frozen":false`:                                     0,
		`"baseline":"a","holdout":0.3`:                       0.3,
		`"baseline":"gone","holdout":0.3`:                    0,
		`"baseline":"a","holdout":1`:                         1,
		`"min_exploration":0.2`:                              0.1,
		`"baseline":"b","holdout":0.5,"min_exploration":0.2`: 0.1,
	} {
		r.configure(`{"default_reward":0,"policy":"linucb",` + settings + `}`)
		const draws = 100
		share := 0.0
		for range draws {
			d := r.decide("")
			if math.Abs(d.Probabilities[0]-want) > 1e-12 || math.Abs(d.Probabilities[1]-(1-want)) > 1e-12 || d.Probability != d.Probabilities[d.Index] {
				t.Fatalf("%s: got %+v, want a chance of %v", settings, d, want)
			}
			share += float64(1-d.Index) / draws
		}
		if math.Abs(share-want) > 1e-9+4*math.Sqrt(want*(1-want)/draws) {
			t.Errorf("%s: a was drawn with a share of %v, not %v", settings, share, want)
		}
	}
}

func TestRetentionKeepsTheModelAndThePending(t *testing.T) {
	onEach(t, `{"default_reward":0,"reward_window":"30d","retention":"1d"}`, func(r replica) {
		library := r.newBandit(ballast.Options{Seed: 1})
		r.decide("waiting")
		r.teach(library, 1, 1200)
		r.model()
		r.pass(23 * time.Hour)
		r.teach(library, 2, 5)
		r.model()
		r = r.restart() // which saves a snapshot
		r.pass(2 * time.Hour)
		r.await("pruning", func() bool { return len(r.export(service.Range{})) == 5 })
		_, err := r.tryReward("1-0", `{"value":1}`)
		r.refused(err, service.UnknownDecision, "retention")
		r.reward("waiting", `{"value":1}`, accepted)
		r.another().awaitSift(library, 1)
		r.counts(map[string]float64{"decisions": 1206, "learned": 1205, "log_oldest": 1202})
	})
}

func TestAReplicaThatPruningOvertakesLoadsTheSnapshot(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1ms"}`, func(r replica) {
		library := r.newBandit(ballast.Options{Seed: 1})
		sleeper := r
		var err error
		sleeper.Service, err = service.Start(r.Context(), storetest.Open(r.T, r.location), service.Options{Poll: time.Hour, Now: func() time.Time { return epoch }})
		r.ok(err)
		defer sleeper.Close()
		sleeper.model()
		r.teach(library, 1, 50)
		r.pass(time.Second)
		r.await("pruning", func() bool { return len(r.export(service.Range{})) == 0 })
		r.awaitSift(library, 1)
		sleeper.modelIs("the library's", r.saved(library))
	})
}

func TestADeletedNameStartsAfresh(t *testing.T) {
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		other, untrained := r.another(), r.model()
		other.decide("d")
		other.reward("d", `{"value":1}`, accepted)
		r.ok(r.Delete(r.Context(), "shop"))
		_, err := other.tryDecide(`{"actions":["a"]}`)
		r.refused(err, service.UnknownBandit, "shop")
		r.configure(`{"default_reward":0}`)
		other.decide("d")
		other.counts(map[string]float64{"decisions": 1, "pending": 1, "learned": 0})
		other.modelIs("an untrained one", untrained)
		db := storetest.Open(r.T, r.location)
		r.await("the purge", func() bool { rows, err := db.Bandits(r.Context()); return err == nil && len(rows) == 1 })
	})
}

func TestAnExportImportsAsItIs(t *testing.T) {
	const settings = `{"default_reward":0,"finish":"reward","late_rewards":"log"}`
	onEach(t, settings, func(r replica) {
		_, err := r.tryDecide(`{"id":"rich","unit":"u","context":{"a":{"b":[1,2]},"tags":["<x>","é"],"no":null},"actions":[{"features":{"p":1}},"b"]}`)
		r.ok(err)
		r.reward("rich", `{"value":-2.5,"variance":4}`, accepted)
		r.pass(time.Hour)
		r.decide("quiet")
		r.pass(time.Hour)
		r.awaitPending(0)
		r.reward("quiet", `{"value":1}`, late)
		r.importLines(`{"id":"gone","actions":["a"],"chosen":0,"status":"dropped"}`)
		lines, model := r.export(service.Range{}), r.model()
		for part, want := range map[service.Range][]service.Logged{
			{After: lines[0].Sequence}:                    lines[1:],
			{From: lines[1].Time, To: lines[2].Time}:      lines[1:2],
			{After: lines[2].Sequence, To: lines[2].Time}: nil,
		} {
			r.same(fmt.Sprint(part), r.export(part), want)
		}

		var batch strings.Builder
		for _, line := range lines {
			r.ok(json.NewEncoder(&batch).Encode(line))
		}
		r.same("into the same bandit", r.importLines(batch.String()), service.Imported{Duplicates: 3})
		r.ok(r.Delete(r.Context(), "shop"))
		r.configure(settings)
		windows := "\ufeff" + strings.ReplaceAll(batch.String(), "\n", "\r\n\r\n")
		r.same("into a new one", r.importLines(windows), service.Imported{Accepted: 3})
		r.modelIs("the exported bandit's", model)
		r.same("the second export", r.export(service.Range{}), lines)
	})
}

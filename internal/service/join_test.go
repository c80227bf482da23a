package service_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	accepted  = service.Accepted
	duplicate = service.Duplicate
	late      = service.Late
	ignored   = service.Ignored
)

func TestNothingIsLearnedUntilTheWindowCloses(t *testing.T) {
	onEach(t, `{"default_reward":-1,"reward_window":"3d","aggregate":"first","late_rewards":"log"}`, func(r replica) {
		r.decide("bought")
		r.pass(time.Second)
		r.decide("left")
		r.reward("bought", `{"value":5}`, accepted)
		r = r.restart()
		r.reward("bought", `{"value":5}`, duplicate)
		r.reward("bought", `{"value":6}`, ignored)
		r.counts(map[string]float64{"decisions": 2, "rewards": 1, "pending": 2, "learned": 0})
		waiting, err := r.Lookup(r.Context(), "shop", "bought")
		r.same("so far", []any{waiting.Status, waiting.Reward, err}, []any{event.Pending, new(5.0), nil})
		r.logIs()

		r.Close()
		r.pass(72 * time.Hour) // while no replica runs
		r = r.another()
		r.awaitPending(0)
		r.reward("bought", `{"value":5}`, duplicate)
		r.reward("left", `{"value":9}`, late)
		r.reward("left", `{"value":9}`, late)
		_, err = r.tryReward("never", `{"value":1}`)
		r.refused(err, service.UnknownDecision, `"never"`)
		r.logIs("bought rewarded 5", "left defaulted -1 late 9")
		r.counts(map[string]float64{"rewards": 1, "learned": 2, "defaulted": 1, "late": 1, "unknown": 1})
	})
}

func TestTheWindowEndsAtItsDeadline(t *testing.T) {
	onEach(t, `{"default_reward":0,"reward_window":"1m","late_rewards":"log"}`, func(r replica) {
		r.decide("just")
		r.decide("not")
		r.pass(time.Minute - time.Microsecond)
		r.reward("just", `{"value":1}`, accepted)
		r.pass(time.Microsecond)
		r.reward("not", `{"value":1}`, late)
	})
}

func TestDroppingFinishesAtTheFirstReward(t *testing.T) {
	onEach(t, `{"default_reward":"drop","aggregate":"first"}`, func(r replica) {
		r.decide("silent")
		r.decide("answered")
		r.reward("answered", `{"value":0}`, accepted)
		r.reward("answered", `{"value":3}`, ignored)
		r.counts(map[string]float64{"learned": 1, "pending": 1})
		r.pass(10 * time.Minute)
		r.awaitPending(0)
		r.logIs("answered rewarded 0", "silent dropped")
		r.counts(map[string]float64{"learned": 1, "dropped": 1, "defaulted": 0})
	})
}

func TestSummedRewardsCountOnceEach(t *testing.T) {
	onEach(t, `{"default_reward":100,"late_rewards":"log"}`, func(r replica) {
		r.decide("d")
		r.reward("d", `{"id":"order","value":30,"variance":1}`, accepted)
		r = r.restart()
		r.reward("d", `{"id":"order","value":30,"variance":1}`, duplicate)
		r.reward("d", `{"id":"refund","value":-10,"variance":2}`, accepted)
		_, err := r.tryReward("d", `{"id":"order","value":31,"variance":1}`)
		r.refused(err, service.Conflict, `"order"`)
		r.pass(time.Hour)
		r.reward("d", `{"id":"again","value":7}`, late)
		r.awaitPending(0)
		r.logIs("d rewarded 20 late 7")
		r.same("variance", r.export(service.Range{})[0].Variance, new(3.0))
	})
}

func TestASumCannotPassTheLimit(t *testing.T) {
	onEach(t, `{"default_reward":0,"aggregate":"sum"}`, func(r replica) {
		r.decide("d")
		r.reward("d", `{"id":"1","value":1e100}`, accepted)
		_, err := r.tryReward("d", `{"id":"2","value":1e100}`)
		r.refused(err, service.Invalid, "earlier rewards")
		r.pass(time.Hour)
		r.awaitPending(0)
		r.logIs("d rewarded 1e+100")
	})
}

func TestAPendingDecisionKeepsItsSettings(t *testing.T) {
	onEach(t, `{"default_reward":1,"reward_window":"1h"}`, func(r replica) {
		r.decide("old")
		r.another().configure(`{"default_reward":2,"reward_window":"1m"}`)
		r.decide("new") // perhaps before this replica has heard
		r.pass(time.Minute)
		r.awaitPending(1)
		r.pass(time.Hour)
		r.awaitPending(0)
		r.logIs("new defaulted 2", "old defaulted 1")
	})
}

func TestADeferredDecisionIsLearnedOnlyIfActivated(t *testing.T) {
	onEach(t, `{"default_reward":0,"finish":"reward"}`, func(r replica) {
		activate := func(id, want string) {
			receipt, err := r.Activate(r.Context(), "shop", id)
			r.same("activating "+id, []any{receipt.Status, err}, []any{want, nil})
		}
		for _, id := range []string{"shown", "hidden"} {
			_, err := r.Decide(r.Context(), "shop", service.Request{ID: id, Actions: []byte(`["a","b"]`), Deferred: true})
			r.ok(err)
			r.reward(id, `{"value":4}`, accepted)
		}
		r.logIs()
		activate("shown", accepted)
		activate("shown", duplicate)
		r.pass(time.Hour)
		activate("hidden", late)
		r.awaitPending(0)
		r.logIs("shown rewarded 4", "hidden dropped")
	})
}

func TestARetryGetsTheSameDecision(t *testing.T) {
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		first, err := r.tryDecide(`{"id":"d","unit":"u","context":{"x":1,"y":{"z":"k"}},"actions":["a",{"id":"b","features":{"p":2}}]}`)
		r.ok(err)
		r.reward("d", `{"value":4}`, accepted) // so the model moves on
		r = r.restart()
		again, err := r.tryDecide(`{"actions":[{"id":"a"}, {"features":{"p":2.0},"id":"b"}], "context":{"y":{"z":"k"},"x":1.0}, "unit":"u", "id":"d"}`)
		r.same("the retry", []any{again, err}, []any{first, nil})
		for _, other := range []string{
			`{"id":"d","unit":"v","context":{"x":1,"y":{"z":"k"}},"actions":["a",{"id":"b","features":{"p":2}}]}`,
			`{"id":"d","unit":"u","context":{"x":2,"y":{"z":"k"}},"actions":["a",{"id":"b","features":{"p":2}}]}`,
			`{"id":"d","unit":"u","context":{"x":1,"y":{"z":"k"}},"actions":["a",{"id":"b","features":{"p":3}}]}`,
			`{"id":"d","unit":"u","context":{"x":1,"y":{"z":"k"}},"actions":["a"]}`,
		} {
			_, err := r.tryDecide(other)
			r.refused(err, service.Conflict, `"d"`)
		}
		r.counts(map[string]float64{"decisions": 1})
	})
}

// Copies of one call meet within a group commit, and across replicas.
func TestSimultaneousRetriesCountOnce(t *testing.T) {
	const ids, copies = 20, 6
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		replicas := []replica{r, r.another()}
		var decisions [ids][copies]service.Decision
		var receipts [ids][copies]string
		var callers sync.WaitGroup
		for n := range ids * copies {
			callers.Go(func() {
				i, c := n/copies, n%copies
				var decideErr, rewardErr error
				decisions[i][c], decideErr = replicas[c%2].tryDecide(fmt.Sprintf(`{"id":"%d","actions":["a","b","c"]}`, i))
				receipts[i][c], rewardErr = replicas[1-c%2].tryReward(fmt.Sprint(i), `{"value":1}`)
				r.same("errors", []error{decideErr, rewardErr}, []error{nil, nil})
			})
		}
		callers.Wait()
		for i := range ids {
			statuses := map[string]int{}
			for c := range copies {
				r.same("a copy's answer", decisions[i][c], decisions[i][0])
				statuses[receipts[i][c]]++
			}
			r.same("receipts", statuses, map[string]int{accepted: 1, duplicate: copies - 1})
		}
		r.counts(map[string]float64{"decisions": ids, "rewards": ids, "learned": ids})
	})
}

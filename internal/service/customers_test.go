package service_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
)

// request makes a decision from the members of a request.
func (r replica) request(format string, args ...any) service.Decision {
	r.Helper()
	d, err := r.tryDecide("{" + fmt.Sprintf(format, args...) + "}")
	r.ok(err)
	return d
}

func (r replica) tryPatch(text string) error {
	patch, err := decode.Settings([]byte(text))
	if err == nil {
		_, err = r.Patch(r.Context(), "shop", patch)
	}
	return err
}

func (r replica) patch(text string) {
	r.Helper()
	r.ok(r.tryPatch(text))
}

func (r replica) lookup(id string) service.Logged {
	r.Helper()
	line, err := r.Lookup(r.Context(), "shop", id)
	r.ok(err)
	return line
}

func (r replica) rewardUnit(unit, id string, value float64, want string) {
	r.Helper()
	receipt, err := r.RewardUnit(r.Context(), "shop", unit, service.Reward{ID: id, Value: &value})
	r.same(fmt.Sprint(unit, " with ", id), []any{receipt.Status, err}, []any{want, nil})
}

// estimates are for the actions a and b, where x is 1.
func (r replica) estimates() (means []float64) {
	r.Helper()
	r.model()
	r.ok(r.Inspect(r.Context(), "shop", func(policy ballast.Policy, _ int64) (err error) {
		means, err = policy.Estimate(ballast.Features{"x": 1}, ballast.Actions("a", "b"))
		return err
	}))
	return means
}

// together calls each on many goroutines, so that its writes share commits.
func together(count int, each func(i int)) {
	var callers sync.WaitGroup
	for i := range count {
		callers.Go(func() { each(i) })
	}
	callers.Wait()
}

func TestAUnitKeepsItsDecisionWhileItHolds(t *testing.T) {
	onEach(t, `{"default_reward":0,"sticky":"1h","actions":["a","b","c","d"]}`, func(r replica) {
		first := r.request(`"id":"first","unit":"u","context":{"x":1}`)
		r.pass(time.Hour - time.Microsecond)
		r = r.restart()
		r.same("whatever the context", r.request(`"unit":"u","context":{"x":2}`), first)
		r.same("whatever the id", r.request(`"id":"other","unit":"u"`), first)
		r.same("under its own id", r.request(`"id":"first","unit":"u"`), first)
		moved := r.request(`"unit":"u","actions":["new",%q]`, first.Action.ID)
		r.same("in another list", []any{moved.ID, moved.Index, moved.Probabilities}, []any{"first", 1, []float64{0, first.Probability}})
		r.counts(map[string]float64{"decisions": 1})

		r.request(`"id":"taken","unit":"v"`)
		_, err := r.tryDecide(`{"id":"taken","unit":"u"}`)
		r.refused(err, service.Conflict, `"taken"`)
		anonymous := r.request(``)
		r.same("without a unit", r.request(``).ID == anonymous.ID, false)

		r.pass(time.Microsecond)
		r.same("once it has lapsed", r.request(`"id":"second","unit":"u"`).ID, "second")
		r.same("once it is off offer", r.request(`"id":"third","unit":"u","actions":[{"features":{"p":1}}]`).ID, "third")
		r.same("an action without an id", r.request(`"unit":"u","actions":["a",{"features":{"p":2}},{"features":{"p":1}}]`).Index, 2)
		r.same("a retry of an old one", r.request(`"id":"first","unit":"u","context":{"x":1}`), first)
		r.another().patch(`{"sticky":null}`)
		r.same("once another replica has turned it off", r.request(`"id":"fourth","unit":"u","actions":[{"features":{"p":1}}]`).ID, "fourth")
	})
}

func TestThreeReplicasGiveEachUnitOneDecision(t *testing.T) {
	const units, copies = 30, 9
	onEach(t, `{"default_reward":0,"sticky":"1d","actions":["a","b","c"]}`, func(r replica) {
		replicas := []replica{r, r.another(), r.another()}
		for round := range 2 {
			var answers [units][copies]service.Decision
			together(units*copies, func(n int) {
				var err error
				answers[n/copies][n%copies], err = replicas[n%3].tryDecide(fmt.Sprintf(`{"unit":"%d","context":{"x":%d}}`, n/copies, n))
				r.same("the error", err, nil)
			})
			for _, copies := range answers {
				for _, answer := range copies {
					r.same("a unit's answer", answer, copies[0])
				}
			}
			r.counts(map[string]float64{"decisions": float64(units * (round + 1))})
			r.pass(24 * time.Hour)
		}
	})
}

func TestTheSameUnitsAreAlwaysHeldOut(t *testing.T) {
	const units = 200
	onEach(t, `{"default_reward":0,"actions":["a","none"],"baseline":"none","holdout":0.5,"holdout_by":"unit"}`, func(r replica) {
		heldOut := func(r replica, share float64) (held [units]bool) {
			var answers [units]service.Decision
			together(units, func(i int) { answers[i], _ = r.tryDecide(fmt.Sprintf(`{"unit":"visitor-%d"}`, i)) })
			count := 0.0
			for i, d := range answers {
				line := r.lookup(d.ID)
				r.same("the log", []any{line.Holdout, line.HoldoutBy, *line.Baseline}, []any{share, "unit", 1})
				r.same("the chances", d.Probabilities, []float64{(1 - share) / 2, (1-share)/2 + share})
				held[i] = line.HeldOut
				if held[i] {
					count++
					r.same("the action", d.Action.ID, "none")
				}
			}
			if math.Abs(count/units-share) > 3*math.Sqrt(share*(1-share)/units) {
				r.Errorf("%v of %d are held out, at a share of %v", count, units, share)
			}
			return held
		}
		half := heldOut(r, 0.5)
		// From sha256sum, on "shop/visitor-0" and so on: the first digit is below 8.
		r.same("the first few", half[:6], []bool{true, false, false, true, false, true})
		r.patch(`{"holdout":0.25}`)
		for i, held := range heldOut(r.another(), 0.25) {
			if held && !half[i] {
				r.Errorf("a lower share has taken in visitor %d", i)
			}
		}
		r.same("without a unit", r.lookup(r.request(``).ID).HoldoutBy, "")
	})
}

func TestARewardByUnitCountsOnce(t *testing.T) {
	onEach(t, `{"default_reward":0,"aggregate":"sum","actions":["a","b"]}`, func(r replica) {
		_, err := r.RewardUnit(r.Context(), "shop", "u", service.Reward{ID: "early", Value: new(1.0)})
		r.refused(err, service.UnknownDecision, `unit "u"`)
		r.request(`"id":"old","unit":"u"`)
		r.rewardUnit("u", "order-1", 10, accepted)
		r.reward("old", `{"id":"order-1","value":10}`, duplicate)
		r.request(`"id":"new","unit":"u"`) // at the same instant
		r.request(`"id":"other","unit":"v"`)
		r.importLines(`{"id":"imported","unit":"u","actions":["a"],"chosen":0,"reward":0}`)
		r = r.restart()
		r.rewardUnit("u", "order-1", 10, duplicate)
		r.rewardUnit("v", "order-1", 7, accepted)
		together(6, func(int) {
			_, err := r.RewardUnit(r.Context(), "shop", "u", service.Reward{ID: "order-2", Value: new(5.0)})
			r.same("the error", err, nil)
		})
		_, err = r.RewardUnit(r.Context(), "shop", "u", service.Reward{ID: "order-1", Value: new(11.0)})
		r.refused(err, service.Conflict, "order-1")
		r.same("totals", []float64{*r.lookup("old").Reward, *r.lookup("new").Reward, *r.lookup("other").Reward}, []float64{10, 5, 7})
		r.counts(map[string]float64{"rewards": 4, "unknown": 1})
	})
}

func TestTheStoredOfferServesRequestsThatListNone(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		_, err := r.tryDecide(`{}`)
		r.refused(err, service.Invalid, "store them")
		r.another().patch(`{"actions":[{"id":"only","features":{"p":1}}]}`)
		first := r.request(`"id":"d"`)
		r.same("the action", first.Action, ballast.Action{ID: "only", Features: ballast.Features{"p": 1.0}})
		r.same("a request's own", r.request(`"actions":["mine"]`).Action.ID, "mine")
		r.patch(`{"actions":["a","b"]}`)
		r.same("a retry after the offer has changed", r.request(`"id":"d","actions":null`), first)
		r.same("the log", r.lookup("d").Actions, []ballast.Action{first.Action})
		_, err = r.tryDecide(`{"actions":[]}`)
		r.refused(err, service.Invalid, "empty")
	})
}

func TestScoresAreTheModelsEstimates(t *testing.T) {
	onEach(t, `{"default_reward":0,"sticky":"1h","actions":["a","b"]}`, func(r replica) {
		batch, _ := history(1, 100)
		r.importLines(batch)
		want := r.estimates()
		r.same("unasked", r.request(`"unit":"u","context":{"x":1}`).Estimates, []float64(nil))
		r.same("a new decision", r.request(`"scores":true,"context":{"x":1}`).Estimates, want)
		r.same("a held one", r.request(`"scores":true,"unit":"u","context":{"x":1},"actions":["b","a"]`).Estimates, []float64{want[1], want[0]})
	})
}

func TestSilentLossesAreCounted(t *testing.T) {
	onEach(t, `{"default_reward":0,"aggregate":"first","baseline":"None","holdout":0.1}`, func(r replica) {
		r.decide("d")
		r.decide("d")
		r.decide("e")
		for _, id := range []string{"first", "first", "second", "second"} {
			_, err := r.tryReward("d", fmt.Sprintf(`{"id":%q,"value":5}`, id))
			r.ok(err)
		}
		r.counts(map[string]float64{"no_baseline": 2, "ignored": 1, "rewards": 1})
		status := r.status()
		r.same("of late", []any{status.NoBaselineRun, status.RecentRewards}, []any{int64(2), "ax"})
		r.request(`"actions":["None"]`)
		r.same("once it is offered", r.status().NoBaselineRun, int64(0))
	})
}

func TestAPatchChangesOnlyWhatItNames(t *testing.T) {
	onEach(t, `{"default_reward":0,"reward_window":"3d","baseline":"a","holdout":0.2,"policy":"linucb","params":{"alpha":2}}`, func(r replica) {
		want := r.status().Settings
		r.patch(`{"Frozen":true,"params":{}}`)
		want.Frozen = true
		r.same("frozen", r.status().Settings, want)
		r.patch(`{"reward_window":null,"holdout":0}`)
		want.RewardWindow, want.Holdout = service.Duration(10*time.Minute), 0
		before := r.status()
		r.same("defaults", before.Settings, want)
		for patch, words := range map[string]string{
			`{"frozn":null}`: "frozn", `null`: "must be an object", `[]`: "must be an object", `{"default_reward":null}`: "required",
			`{"holdout_by":"user"}`: "holdout_by", `{"late_rewards":"yes"}`: "late_rewards", `{"late_rewards":"learn"}`: "cannot correct",
			`{"guardrails":["margin"]}`: "guardrails[0]", `{"actions":["a","a"]}`: "duplicate", `{"actions":"a"}`: "must be a list", `{"sticky":"2d","retention":"1d"}`: "shorter than sticky",
		} {
			r.refused(r.tryPatch(patch), service.Invalid, words)
		}
		r.refused(r.tryPatch(`{"params":{"alpha":null}}`), service.Conflict, "params is fixed")
		r.patch(`{}`)
		r.same("after those", r.status(), before)
	})
}

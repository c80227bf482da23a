package service_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const plain = `{"default_reward":0}`

func (r replica) estimatesAre(want ...float64) {
	r.Helper()
	if got := r.estimates(); math.Abs(got[0]-want[0]) > 2 || math.Abs(got[1]-want[1]) > 2 {
		r.Errorf("the estimates are %v, want about %v", got, want)
	}
}

// Action a earns 30 and b 50, but something befalls three in five of b's orders.
func TestRefundsAndLateOrdersAreLearnedWithNoSettings(t *testing.T) {
	t.Parallel()
	const orders = 300
	for _, c := range []struct {
		name           string
		inTime, after  []float64 // the rewards of those three
		meanOfB, total float64
	}{{"refunded", []float64{50, -50}, nil, 20, 15000}, {"late", nil, []float64{50}, 50, 24000}} {
		t.Run(c.name, func(t *testing.T) {
			r := startReplica(t, storetest.SQLite(t))
			r.configure(plain)
			send := func(id, kind string, values ...float64) {
				for i, value := range values {
					status, err := r.tryReward(id, fmt.Sprintf(`{"id":"%s-%d","value":%v}`, kind, i, value))
					r.same("the receipt", []any{status, err}, []any{accepted, nil})
				}
			}
			for i := range orders {
				r.request(`"id":"a%d","context":{"x":1},"actions":["a"]`, i)
				r.request(`"id":"b%d","context":{"x":1},"actions":["b"]`, i)
				r.pass(time.Millisecond)
			}
			together(orders, func(i int) {
				send(fmt.Sprint("a", i), "order", 30)
				if i%5 < 3 {
					send(fmt.Sprint("b", i), "order", c.inTime...)
				} else {
					send(fmt.Sprint("b", i), "order", 50)
				}
			})
			r.closeWindows()
			for i := range orders {
				if i%5 < 3 {
					send(fmt.Sprint("b", i), "late", c.after...)
				}
			}
			r.estimatesAre(30, c.meanOfB)
			total := 0.0
			for _, line := range r.export(service.Range{}) {
				total += *line.Reward
			}
			r.same("the export's total", total, c.total)
		})
	}
}

func TestADecisionTakesOneRewardWithoutAnID(t *testing.T) {
	onEach(t, plain, func(r replica) {
		r.decide("d")
		r.importLines(`{"id":"imported","actions":["a"],"chosen":0,"reward":5}`)
		r.reward("d", `{"value":5}`, accepted)
		r.reward("d", `{"id":"second","value":5}`, accepted)
		for range 2 { // pending, and finished
			for _, id := range []string{"d", "imported"} {
				r.reward(id, `{"value":5}`, duplicate)
				_, err := r.tryReward(id, `{"value":6}`)
				r.refused(err, service.Conflict, "give it an id of its own")
			}
			r.closeWindows()
		}
		r.logIs("imported rewarded 5", "d rewarded 10")
	})
}

func TestEveryRewardSurvivesAMove(t *testing.T) {
	const settings = `{"default_reward":0,"aggregate":"first","late_rewards":"log"}`
	onEach(t, settings, func(r replica) {
		r.request(`"id":"prompt","unit":"ann","actions":["a"]`)
		r.pass(time.Second)
		r.decide("slow")
		r.reward("prompt", `{"id":"order","value":30,"metrics":{"margin":4}}`, accepted)
		r.reward("prompt", `{"id":"second","value":7}`, ignored)
		r.reward("prompt", `{"id":"second","value":7}`, ignored)
		r.closeWindows()
		r.reward("slow", `{"id":"order","value":50,"metrics":{"margin":9}}`, late)
		r.reward("slow", `{"id":"second","value":8}`, ignored)
		lines := r.export(service.Range{})
		r.same("what is listed", []float64{lines[0].Rewards[0].Value, lines[0].IgnoredRewards[0].Value, lines[1].LateRewards[0].Value, lines[1].IgnoredRewards[0].Value},
			[]float64{30, 7, 50, 8})

		moved := func(settings string) replica {
			other := startReplica(r.T, storetest.SQLite(r.T))
			other.configure(settings)
			other.importLines(r.exported())
			other.reward("prompt", `{"id":"order","value":30,"metrics":{"margin":4}}`, duplicate)
			other.same("a second import", other.importLines(r.exported()), service.Imported{Duplicates: 2})
			return other
		}
		r.same("the export", moved(settings).exported(), r.exported())
		learner := moved(plain)
		learner.logIs("prompt rewarded 30", "slow rewarded 50")
		r.same("the metrics", learner.lookup("slow").Metrics, map[string]float64{"margin": 9})
	})
}

func TestOneIDCountsOnceHoweverItIsSent(t *testing.T) {
	onEach(t, `{"default_reward":0,"actions":["a","b"]}`, func(r replica) {
		r.request(`"id":"old","unit":"u"`)
		r.reward("old", `{"id":"by-decision","value":10}`, accepted)
		r.request(`"id":"new","unit":"u"`)
		r.rewardUnit("u", "by-decision", 10, duplicate)
		r.rewardUnit("u", "by-unit", 3, accepted)
		r.reward("old", `{"id":"by-unit","value":3}`, duplicate)
		r.reward("new", `{"id":"by-decision","value":1}`, accepted) // each decision may have an "order"
		r.same("totals", []float64{*r.lookup("old").Reward, *r.lookup("new").Reward}, []float64{10, 4})
	})
}

func TestMetricsAreSummedAndNeverLearned(t *testing.T) {
	onEach(t, `{"default_reward":0,"guardrails":["returned/orders<=+2%"]}`, func(r replica) {
		r.decide("d")
		r.reward("d", `{"id":"order","value":30,"metrics":{"margin":3,"orders":1}}`, accepted)
		r.reward("d", `{"id":"second","value":10,"metrics":{"orders":1}}`, accepted)
		_, err := r.tryReward("d", `{"id":"second","value":10,"metrics":{"orders":2}}`)
		r.refused(err, service.Conflict, "metric")
		r.closeWindows()
		before := r.status().Head
		r.reward("d", `{"id":"refund","value":-30,"metrics":{"margin":-3,"returned":1}}`, accepted)
		r.same("corrected", r.lookup("d").Metrics, map[string]float64{"margin": 0, "orders": 2, "returned": 1})
		r.rollBack(before)
		r.same("rolled back", r.export(service.Range{})[0].Metrics, map[string]float64{"margin": 3, "orders": 2})
	})
}

func TestARewardGoesByWhenItHappened(t *testing.T) {
	onEach(t, `{"default_reward":0,"actions":["a","b"],"reward_window":"1m","late_rewards":"log"}`, func(r replica) {
		r.pass(time.Second)
		r.request(`"id":"first","unit":"u"`)
		r.pass(5 * time.Minute)
		r.request(`"id":"second","unit":"u"`)
		r.closeWindows()
		send := func(id string, after time.Duration) (string, error) {
			receipt, err := r.RewardUnit(r.Context(), "shop", "u", service.Reward{ID: id, Value: new(after.Seconds()), Time: epoch.Add(after)})
			return receipt.Status, err
		}
		for after, want := range map[time.Duration]string{30 * time.Second: accepted, 2 * time.Minute: late, 301 * time.Second: accepted} {
			status, err := send(after.String(), after)
			r.same(after.String(), []any{status, err}, []any{want, nil})
		}
		_, err := send("too early", 0)
		r.refused(err, service.UnknownDecision, "at that time")
		r.logIs("first rewarded 30 late 120", "second rewarded 301")
	})
}

func TestAHoldoutIsByUnitWithNoSettings(t *testing.T) {
	onEach(t, `{"default_reward":0,"actions":["a","none"],"baseline":"none","holdout":0.3}`, func(r replica) {
		together(8*30, func(i int) {
			_, err := r.tryDecide(fmt.Sprintf(`{"unit":"%d"}`, i%30))
			r.same("the error", err, nil)
		})
		r.closeWindows()
		groups := map[string]bool{}
		for _, line := range r.export(service.Range{}) {
			groups[fmt.Sprint(line.Unit, line.HeldOut)] = true
		}
		r.same("pairs of a unit and a group", len(groups), 30)
	})
}

func TestAPutResetsOnlyWhatItDeclared(t *testing.T) {
	const script = `{"default_reward":0,"half_life":500,"frozen":false}`
	onEach(t, script, func(r replica) {
		r.patch(`{"frozen":true,"retention":"30d","baseline":"a","holdout":0.1}`)
		before := r.status()
		r.configure(`{"default_reward":0,"half_life":500}`)
		r.same("after the script ran again", r.status(), before)
		r.configure(`{"default_reward":0,"holdout":null}`)
		before.HalfLife, before.Holdout = 0, 0
		r.same("after it changed", r.status().Settings, before.Settings)
		r.configure(script)
		r.same("thawed by name", r.status().Frozen, false)
	})
}

func TestFinishFollowsTheDefaultReward(t *testing.T) {
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		for _, c := range [][2]string{
			{`{}`, "reward"}, {`{"default_reward":0}`, "window"}, {`{"default_reward":"drop"}`, "reward"},
			{`{"default_reward":0,"finish":"reward"}`, "reward"}, {`{"default_reward":1}`, "reward"},
		} {
			r.patch(c[0])
			r.same("after "+c[0], r.status().Finish, c[1])
		}
	})
}

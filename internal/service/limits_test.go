package service_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// onSQLite is onEach for a test of many decisions, whose database does not matter.
func onSQLite(t *testing.T, settings string) replica {
	t.Parallel()
	r := startReplica(t, storetest.SQLite(t))
	r.configure(settings)
	return r
}

func (r replica) usage(id string) string {
	u := r.status().Usage[id]
	if u.Left == nil {
		return fmt.Sprint(u.Used, " of ", u.Decisions)
	}
	return fmt.Sprint(u.Used, " used, ", *u.Left, " left")
}

func (r replica) findsNothingLeft(request string) {
	r.Helper()
	_, err := r.tryDecide(request)
	r.refused(err, service.LimitReached, `"coupon"`)
}

func TestCostsAndLimitsThatMakeNoSenseAreRefused(t *testing.T) {
	r := onSQLite(t, `{"default_reward":0}`)
	for members, words := range map[string]string{
		`"costs":{"a":-1}`:                                        `cost of "a"`,
		`"costs":{"a":1},"policy":"linucb"`:                       "does not take costs",
		`"limits":{"a":{}}`:                                       `{"share": 0.2}`,
		`"limits":{"a":null}`:                                     `{"share": 0.2}`,
		`"limits":{"a":{"share":20}}`:                             "from 0 to 1",
		`"limits":{"a":{"share":0.2,"per":"1d"}}`:                 `{"share": 0.2}`,
		`"limits":{"a":{"cuont":5}}`:                              "cuont",
		`"limits":{"a":{"count":-1}}`:                             "negative",
		`"limits":{"a":{"count":5}},"baseline":"a","holdout":0.1`: "cannot have a limit",
	} {
		r.refused(r.tryConfigure("other", `{"default_reward":0,`+members+`}`), service.Invalid, words)
	}
}

func TestACountHoldsThroughRetriesRestartsAndRollbacks(t *testing.T) {
	const only = `{"actions":["coupon"]}`
	onEach(t, `{"default_reward":0,"min_exploration":0.5,"limits":{"coupon":{"count":3}}}`, func(r replica) {
		for _, id := range []string{"1", "1", "2", "1"} {
			r.request(`"id":%q,"actions":["coupon"]`, id)
		}
		r.importLines(`{"actions":["coupon"],"chosen":0,"reward":1}`)
		r.same("after two", r.usage("coupon"), "2 used, 1 left")
		r = r.restart()
		other := r.another()
		other.request(`"id":"3","actions":["coupon"]`)
		r.findsNothingLeft(only)
		r.same("a retry", r.request(`"id":"3","actions":["coupon"]`).Action.ID, "coupon")
		r.same("the chances", r.request(`"actions":["coupon","none"]`).Probabilities, []float64{0, 1})
		r.rollBack(0)
		r.findsNothingLeft(only)

		other.patch(`{"limits":{"coupon":{"count":4}}}`)
		r.request(`"actions":["coupon"]`)
		r.findsNothingLeft(only)
		r.patch(`{"limits":{"coupon":{"count":1}}}`)
		r.same("under a lower count", r.usage("coupon"), "4 used, 0 left")
		r.patch(`{"limits":{"coupon":null}}`)
		r.request(`"actions":["coupon"]`)
		r.patch(`{"limits":{"coupon":{"count":1}}}`)
		r.same("under a new limit", r.usage("coupon"), "0 used, 1 left")
		r.patch(`{"limits":{"coupon":{"share":0.5}}}`)
		r.request(`"actions":["none"]`)
		r.same("under a share", r.usage("coupon"), "0 of 1")
	})
}

func TestACountStartsAgainEachPeriodWhateverTheClocks(t *testing.T) {
	const only = `{"actions":["coupon"]}`
	onEach(t, `{"default_reward":0,"limits":{"coupon":{"count":5,"per":"1d"}}}`, func(r replica) {
		r.patch(`{"limits":{"coupon":{"count":2}}}`)
		ahead := r
		ahead.elapsed = new(atomic.Int64)
		ahead = ahead.another()
		r.request(`"actions":["coupon"]`)
		ahead.pass(24 * time.Hour)
		ahead.request(`"actions":["coupon"]`)
		r.request(`"actions":["coupon"]`)
		r.findsNothingLeft(only)
		r.same("the reset", r.status().Usage["coupon"].Resets, epoch.Add(24*time.Hour))
		r.pass(25 * time.Hour)
		r.same("the next day", r.usage("coupon"), "1 used, 1 left")
		r.request(`"actions":["coupon"]`)
		ahead.findsNothingLeft(only)
	})
}

func TestAStickyCustomerKeepsAGiftThatCountsOnce(t *testing.T) {
	onEach(t, `{"default_reward":0,"sticky":"1d","limits":{"coupon":{"count":1}}}`, func(r replica) {
		together(8, func(int) {
			d, err := r.tryDecide(`{"unit":"ann","actions":["coupon"]}`)
			r.same("one customer's requests", []any{d.Action.ID, err}, []any{"coupon", nil})
		})
		r.same("with a choice", r.request(`"unit":"ann","actions":["none","coupon"]`).Action.ID, "coupon")
		r.same("usage", r.usage("coupon"), "1 used, 0 left")
		r.findsNothingLeft(`{"unit":"bob","actions":["coupon"]}`)
	})
}

func TestEachActionOfASlateCountsEvenInTheHoldout(t *testing.T) {
	onEach(t, `{"default_reward":0,"baseline":"none","holdout":1,"limits":{"coupon":{"count":2}}}`, func(r replica) {
		var got []string
		for range 3 {
			d := r.request(`"slots":2,"actions":["coupon","mail","none"]`)
			got = append(got, fmt.Sprint(d.Given(), d.Slate[1].Probability))
		}
		r.same("slates", got, []string{"[none coupon] 1", "[none coupon] 1", "[none mail] 1"})
		r.findsNothingLeft(`{"slots":3,"actions":["coupon","mail","none"]}`)
		r.request(`"range":{"low":1,"high":2}`)
		r.same("usage", r.usage("coupon"), "2 used, 0 left")
	})
}

func TestReplicasTogetherGiveNoMoreThanACount(t *testing.T) {
	onEach(t, `{"default_reward":0,"limits":{"coupon":{"count":25}}}`, func(r replica) {
		replicas := []replica{r, r.another(), r.another()}
		var given atomic.Int64
		together(90, func(i int) {
			_, err := replicas[i%3].tryDecide(fmt.Sprintf(`{"id":"%d","actions":["coupon"]}`, i/2)) // each is sent twice
			if err == nil {
				given.Add(1)
			} else {
				r.refused(err, service.LimitReached, "")
			}
		})
		r.same("answers", given.Load(), int64(50))
		r.counts(map[string]float64{"decisions": 25})
	})
}

// giftHistory teaches that the coupon adds 10 × x, for x from 0 to 1.
func giftHistory(random *rand.Rand, sign float64) string {
	var lines strings.Builder
	for i := range 600 {
		x := random.Float64()
		fmt.Fprintf(&lines, `{"context":{"x":%v},"actions":["none","coupon"],"chosen":%d,"reward":%v}`+"\n",
			x, i%2, sign*(10*x*float64(i%2)+random.NormFloat64()))
	}
	return lines.String()
}

func TestAShareGoesToThoseWhoGainMostWithTrueProbabilities(t *testing.T) {
	for name, sign := range map[string]float64{"rewards": 1, "costs": -1} {
		t.Run(name, func(t *testing.T) {
			const decisions, share = 1000, 0.2
			r := onSQLite(t, fmt.Sprintf(`{"default_reward":0,"minimize":%t,"baseline":"none","holdout":0.1,"limits":{"coupon":{"share":0.2}}}`, sign < 0))
			random := rand.New(rand.NewPCG(1, 1))
			r.importLines(giftHistory(random, sign))
			r.model()
			var gifts, expected, variance, gain float64
			for i := range decisions {
				x := random.Float64()
				d := r.request(`"id":"%d","context":{"x":%v},"actions":["none","coupon"]`, i, x)
				if d.Index == 0 && i%4 == 0 { // retries earn no room for further gifts
					r.request(`"id":"%d","context":{"x":%v},"actions":["none","coupon"]`, i, x)
				}
				p := d.Probabilities[1]
				gifts, expected, variance, gain = gifts+float64(d.Index), expected+p, variance+p*(1-p), gain+x*float64(d.Index)
				if gifts > math.Ceil(share*float64(i+1)) || p > 0.9 {
					t.Fatalf("%v gifts in %d decisions, the last with the chance %v", gifts, i+1, p)
				}
			}
			// The first who come would have a mean x of 0.5, and the best fifth 0.9.
			if gifts < 0.9*share*decisions || gain/gifts < 0.7 || math.Abs(gifts-expected) > 4*math.Sqrt(variance) {
				t.Errorf("%v gifts, where the probabilities add up to %v, with a mean x of %v", gifts, expected, gain/gifts)
			}
			r.same("usage", r.usage("coupon"), fmt.Sprint(gifts, " of ", decisions))
		})
	}
}

func TestACountForADayIsSpreadOverIt(t *testing.T) {
	r := onSQLite(t, `{"default_reward":"drop","limits":{"coupon":{"count":100,"per":"1d"}}}`)
	random := rand.New(rand.NewPCG(2, 2))
	r.importLines(giftHistory(random, 1))
	r.model()
	var quarters [4]int
	for i := range 600 {
		quarters[i/150] += r.request(`"context":{"x":%v},"actions":["none","coupon"]`, random.Float64()).Index
		r.pass(24 * time.Hour / 600)
	}
	if total := quarters[0] + quarters[1] + quarters[2] + quarters[3]; total > 100 || total < 85 || slices.Max(quarters[:]) > 40 {
		t.Errorf("the quarters of the day got %v", quarters)
	}
}

func TestCostsChangeChoicesAndNotEstimates(t *testing.T) {
	r := onSQLite(t, `{"default_reward":0}`)
	r.importLines(giftHistory(rand.New(rand.NewPCG(3, 3)), 1))
	sound := r.status().Head
	ask := func(x float64) service.Decision {
		r.model()
		return r.request(`"scores":true,"context":{"x":%v},"actions":["none","coupon"]`, x)
	}
	free := ask(0.3)
	r.patch(`{"costs":{"coupon":5}}`)
	r.rollBack(sound)
	r = r.restart()
	dear, worthIt := ask(0.3), ask(0.8)
	r.same("estimates", dear.Estimates, free.Estimates)
	r.same("the coupon is likely", []bool{free.Probabilities[1] > 0.8, dear.Probabilities[1] > 0.2, worthIt.Probabilities[1] > 0.8}, []bool{true, false, true})
	r.patch(`{"costs":null}`)
	r.same("without the cost", ask(0.3).Probabilities, free.Probabilities)
}

func TestAnUploadsLimitsGiveWayToTheBandits(t *testing.T) {
	r := onSQLite(t, `{"default_reward":0}`)
	library := r.newBandit(ballast.Options{Seed: 1})
	r.ok(library.SetLimits(map[string]ballast.Limit{"coupon": {}}))
	r.refused(r.Upload(r.Context(), "shop", r.saved(library)), service.Conflict, `"limits"`)
	r.patch(`{"limits":{"coupon":{"count":1}}}`)
	r.ok(r.Upload(r.Context(), "shop", r.saved(library)))
	r.request(`"actions":["coupon"]`)
	r.findsNothingLeft(`{"actions":["coupon"]}`)
}

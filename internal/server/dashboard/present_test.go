package dashboard

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func (s site) matches(query, pattern string) {
	s.Helper()
	if text := textOf(s.view(query)); !regexp.MustCompile(pattern).MatchString(text) {
		s.Errorf("want %s in: %s", pattern, text)
	}
}

func TestABackendThatIsNoLongerOfferedIsNamedNowhere(t *testing.T) {
	// With little exploration the model has to guess.
	for _, exploration := range []float64{0.3, 0.003} {
		s, dice := open(t, storetest.SQLite(t)), rand.New(rand.NewPCG(1, 0))
		s.configure("shop", `{"default_reward":1000,"minimize":true}`)
		call := func(actions string, count int) func(int) string {
			return func(i int) string {
				chosen, each := count-1, exploration/float64(count)
				if i < 300 {
					each = 1 / float64(count)
				}
				if dice.Float64() < each*float64(count) {
					chosen = dice.IntN(count)
				}
				if chosen == count-1 {
					each = 1 - each*float64(count-1)
				}
				return fmt.Sprintf(`{"actions":%s,"chosen":%d,"probability":%v,"reward":%v}`, actions, chosen, each, 400-100*chosen+dice.IntN(10))
			}
		}
		s.feed(0, 4000, call(`["slow","fair","quick","fastest"]`, 4))
		s.shows("", "fastest for everyone")
		s.feed(4000, 150, call(`["slow","fair","quick"]`, 3))
		s.wait(time.Minute)
		s.shows("", "(retired)", "leaves out 1 action", "quick for everyone", "!fastest best fixed", "!lways fastest")
		s.matches("", `best fixed action \S+ (\S+ better|the model’s guess It expects a lower cost[^.]* always quick)`)
	}
}

func TestLateRewardsThatAreLearnedRaiseNoWarning(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","late_rewards":"learn"}`)
	s.visit(400, s.rewardAll)
	s.wait(2 * time.Minute)
	var due []string
	for round := range 4 {
		ids := make([]string, 100)
		s.visit(len(ids), func(n int, d service.Decision) { ids[n] = d.ID })
		s.wait(2 * time.Minute)
		s.each(len(due), func(n int) { s.reward(due[n], "", 1) })
		s.wait(2 * time.Minute)
		if round > 0 { // the newest decisions always lack their rewards
			s.shows("", "Wiring looks right")
		}
		due = ids
	}
	for range 4 {
		s.visit(100, nil)
		s.wait(20 * time.Minute)
	}
	s.shows("", "Rewards have stopped arriving")
}

func TestAStallOfSecondsRaisesNoWarning(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1s","frozen":true}`)
	s.visit(300, s.rewardAll)
	s.wait(5 * time.Second)
	s.visit(100, nil)
	s.wait(5 * time.Second)
	s.shows("", "Wiring looks right")
	s.wait(time.Minute)
	s.shows("", "Rewards have stopped arriving")
}

func TestImportedOutcomesSetNoRateOfRewards(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","frozen":true}`)
	s.feed(0, 5000, func(i int) string { return fmt.Sprintf(`{"actions":["a","b"],"chosen":0,"reward":%d}`, i%10/9) })
	s.visit(50, nil)
	s.wait(2 * time.Minute)
	s.shows("", "No reward has ever arrived. 50 decisions")
	// Nor do zeros that are sent at first, and then left to the default.
	for _, sendsZeros := range []bool{true, false} {
		s.visit(400, func(n int, d service.Decision) {
			if sendsZeros || n%10 == 9 {
				s.reward(d.ID, "", float64(n%10/9))
			}
		})
		s.wait(2 * time.Minute)
		s.shows("", "Wiring looks right")
	}
}

func TestADeadBackendThatLooksFreeIsPointedOut(t *testing.T) {
	for fallback, dead := range map[string]bool{"0": true, "1000": false} {
		s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1})
		s.configure("shop", `{"default_reward":`+fallback+`,"minimize":true,"reward_window":"1m"}`)
		for range 4 {
			s.visit(100, func(n int, d service.Decision) {
				if d.Action.ID == "b" {
					s.reward(d.ID, "", float64(100+n%10))
				}
			})
			s.wait(2 * time.Minute)
		}
		if dead {
			s.shows("", `The preferred action never answers. "a" is played most`, `while "b" gets them`, "!Wiring looks right")
		} else {
			s.shows("", "Wiring looks right")
		}
	}
}

func TestARollbackTakesWrongRewardsOutOfEverything(t *testing.T) {
	s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1, SnapshotEvery: 500})
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","baseline":"a","holdout":0.3,"min_exploration":1}`)
	earn := func(count int, a, b float64) {
		s.visit(count, func(n int, d service.Decision) { s.reward(d.ID, "", []float64{a, b}[d.Index]+float64(n%3)) })
		s.wait(2 * time.Minute)
	}
	earn(900, 10, 30)
	sound := textOf(s.view(""))
	headline := regexp.MustCompile(`Lift over the holdout, per decision \+\d+\.\d+ .* better .* Held out: a \S+ \d+ decisions`).FindString(sound)
	s.wait(time.Minute)
	earn(100, 1e30, 30)
	s.shows("", "!"+headline, "e+30")

	_, err := s.Service.Rollback(t.Context(), "shop", service.Point{Time: epoch.Add(150 * time.Second)})
	s.ok(err)
	s.wait(0)
	for _, replica := range []site{s, s.replica(service.Options{})} {
		replica.wait(0)
		replica.shows("zone=60", headline, "leave out 100 decisions that a rollback undid", "Covers 900", "b for everyone",
			"rolled back to entry 901, as it was at 13:02:30", "!e+30", "Wiring looks right")
	}
	_, err = s.Service.Rollback(t.Context(), "shop", service.Point{})
	s.ok(err)
	s.wait(0)
	s.shows("", "leave out 1,000 decisions", "No decision has finished since", "rolled back to entry 0", "!Covers")
}

// The log grows by less than a quarter, and the clock stands still.
func TestTheRulesFollowARollbackAtOnce(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"half_life":50}`)
	pays := func(winner int) func(int) string {
		return func(i int) string {
			return fmt.Sprintf(`{"actions":["a","b"],"chosen":%d,"probability":0.5,"reward":%d}`, i%2, i%3+10*((i+winner+1)%2))
		}
	}
	s.feed(0, 300, pays(0))
	s.feed(0, 600, pays(1))
	s.shows("", "b for everyone")
	_, err := s.Service.Rollback(t.Context(), "shop", service.Point{Sequence: 301})
	s.ok(err)
	s.wait(0)
	s.shows("", "a for everyone")
}

func TestTheHeadlineSaysThatItStartedAfresh(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","baseline":"a","holdout":0.3}`)
	s.visit(50, s.rewardAll)
	s.wait(2 * time.Minute)
	s.shows("", "With the bandit 1.000")
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","baseline":"a","holdout":0.07}`)
	s.wait(3 * time.Minute)
	s.shows("", "Lift over the holdout Not known yet The comparison started afresh when the holdout was set or changed, 3 minutes ago", "holdout from 30% to 7%")
}

func TestTheFirstStepsFitTheBandit(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"actions":["red","blue"]}`)
	s.shows("", `--json '{"id": "visit-1", "context": {"country": "DE"}}'`)
	s.configure("shop", `{"default_reward":0,"baseline":"men's \"own\"","holdout":0.1}`)
	if want := `{"id": "men'\''s \"own\""}]}'`; !strings.Contains(textOf(s.view("")), want) {
		t.Errorf("want %s in: %s", want, textOf(s.view("")))
	}
}

// b sells twice as often as a, for three quarters of the price.
func TestBuyersWhoFinishFirstGiveNoVerdict(t *testing.T) {
	s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1})
	s.configure("shop", `{"default_reward":0,"reward_window":"1h","finish":"reward","aggregate":"first","baseline":"a","holdout":0.4,"min_exploration":1}`)
	s.visit(1200, func(n int, d service.Decision) {
		if n%3 <= d.Index {
			s.reward(d.ID, "", float64(40-10*d.Index))
		}
	})
	s.await(func(status service.Status) bool { return status.Lag == 0 })
	s.shows("", "an interval waits until few of the others are pending", "No decision of this period has finished its window", "!worse")
	s.wait(2 * time.Hour)
	s.shows("", "holdout, per decision +", "holds however often you look", "Covers 1,200")
}

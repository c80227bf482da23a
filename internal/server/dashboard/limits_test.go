package dashboard

import (
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// b earns 2 more than a, and costs 6.
func TestAnOfferThatCostsMoreThanItEarnsIsNoGain(t *testing.T) {
	s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1})
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","min_exploration":1,"baseline":"a","holdout":0.3,"costs":{"b":6}}`)
	s.visit(600, func(n int, d service.Decision) { s.reward(d.ID, "", float64(10+2*d.Index+n%2)) })
	s.wait(2 * time.Minute)
	s.matches("", `holdout, per decision -[12]\.\d+ \S+ worse .* after its actions’ costs`)
	s.shows("", "a for everyone", "a best fixed", "b No limit, at a cost of 6")
}

func TestASlateCostsWhatAllItsSlotsDo(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"costs":{"a":1,"b":2}}`)
	s.ask(`{"actions":["a","b"],"slots":2}`, func(service.Decision) float64 { return 10 })
	s.shows("", "Mean reward 7.000")
}

func TestLimitsShowWhatIsUsedAndLeft(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"costs":{"b":2},"limits":{"b":{"count":1000,"per":"1d"},"c":{"share":0.2}}}`)
	_, err := s.Service.Decide(t.Context(), "shop", service.Request{Actions: []byte(`["b"]`)})
	s.ok(err)
	s.shows("", "b At most 1,000 in 24 hours, at a cost of 2", "1 used, for 2", "999 left until Jan 2, 00:00", "c At most 20.0% of decisions 0 used 0.0% so far")

	s.feed(0, 4000, cycle) // in which b earns most
	s.shows("", "(limited)", "leaves out 1 action", "It would not keep to the limits", "!b best fixed", "!Always b")
}

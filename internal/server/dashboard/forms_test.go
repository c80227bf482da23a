package dashboard

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// ask makes 400 decisions of a request, and rewards each.
func (s site) ask(text string, reward func(service.Decision) float64) {
	s.each(400, func(int) {
		var request service.Request
		if err := json.Unmarshal([]byte(text), &request); err != nil {
			s.Error(err)
		} else if d, err := s.Service.Decide(s.Context(), "shop", request); err != nil {
			s.Error(err)
		} else {
			s.reward(d.ID, "", reward(d))
		}
	})
	s.wait(time.Hour / 2)
}

func TestAmountsAreShownInOrder(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"min_exploration":1,"baseline":"7.5","holdout":0.2}`)
	s.ask(`{"range":{"low":5,"high":15}}`, func(d service.Decision) float64 { return *d.Amount })
	s.shows("admin", "Held out: 7.5 7.5", "bands of neighbouring amounts", "Amount 15", "!others", "!more actions")
	if text := textOf(s.view("")); !regexp.MustCompile(`If always chosen 5 to .* 9\.\d to .* 10\.\d to .* to 15 `).MatchString(text) {
		t.Errorf("the bands are out of order in: %s", text)
	}
}

func TestSlatesAreShownByTheirFirstSlot(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"min_exploration":1}`)
	s.ask(`{"actions":["a","b","c"],"slots":2}`, func(d service.Decision) float64 { return float64(1 + d.Index) })
	s.shows("", "Covers 400 finished decisions", "the slot that was filled first", "Slate c, ")
}

func TestAPriceIsComparedWithItsBaseline(t *testing.T) {
	s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1})
	s.configure("shop", `{"default_reward":0,"min_exploration":1,"baseline":"5.25"}`)
	for range 4 {
		s.ask(`{"range":{"low":5,"high":15}}`, func(d service.Decision) float64 { return *d.Amount })
	}
	if text := textOf(s.view("")); !regexp.MustCompile(`Lift over baseline \+4\.\d+ \S+ better .* Always 5 to .* The baseline, 5.25, is measured by its band`).MatchString(text) {
		t.Errorf("there is no lift over the baseline in: %s", text)
	}
}

func TestEachSlotOfASlateHasItsPreference(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0}`)
	dice := rand.New(rand.NewPCG(1, 0))
	s.feed(0, 600, func(int) string { // the best action is the last
		order := dice.Perm(4)
		return fmt.Sprintf(`{"actions":["d","c","b","a"],"slate":[{"index":%d,"reward":%[1]d},{"index":%d,"reward":%[2]d},{"index":%d,"reward":%[3]d}]}`,
			order[0], order[1], order[2])
	})
	s.shows("", "Slot 0 a for everyone Slot 1 b for everyone Slot 2 c for everyone")
}

package dashboard

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/store/storetest"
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

func TestPagesAreShownByTheirFirstSlot(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"min_exploration":1}`)
	s.ask(`{"actions":["a","b","c"],"slots":2}`, func(d service.Decision) float64 { return float64(1 + d.Index) })
	s.shows("", "Covers 400 finished decisions", "the slot that was filled first", "Page c, ")
}

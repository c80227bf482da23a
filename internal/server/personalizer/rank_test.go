package personalizer_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/server/personalizer"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestFirstCallsCreateTheDefaultBanditOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		h := start(t, location, server.Keys{})
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if got := h.send(http.MethodPost, base+"/rank", `{`+twoActions+`}`); got.status != http.StatusCreated {
					t.Errorf("got %d %s", got.status, got.body)
				}
			})
		}
		calls.Wait()
		want := service.Settings{
			DefaultReward: &service.DefaultReward{}, RewardWindow: service.Duration(10 * time.Minute),
			HoldoutBy: "unit", LateRewards: "log",
			Finish: "window", Aggregate: "first", Policy: "default", Config: catalog.Config{MinExploration: 0.2},
		}
		if got := h.status("default"); got.Decisions != 8 || got.Head != 1 || !reflect.DeepEqual(got.Settings, want) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRankAnswersInPersonalizersWords(t *testing.T) {
	h := startKeyless(t)
	got := h.expect(http.StatusCreated, http.MethodPost, base+"/rank",
		`{"eventId":"e","contextFeatures":null,"excludedActions":["a","gone"],"deferActivation":null,"ownField":1,`+twoActions+`}`)
	if want := `{"ranking":[{"id":"b","probability":1},{"id":"a","probability":0}],"eventId":"e","rewardActionId":"b"}`; got.body != want {
		t.Errorf("got %s, want %s", got.body, want)
	}
	if got, want := h.lookup("e").Actions, []ballast.Action{{ID: "b", Features: ballast.Features{"size": 2.0}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the log offers %v, want %v", got, want)
	}
}

func TestRankingIsTheDistributionThatWasDrawnFrom(t *testing.T) {
	h := startKeyless(t)
	const request = `{"actions":[{"id":"hidden"},{"id":"poor"},{"id":"fair"},{"id":"good"}],"excludedActions":["hidden"]}`
	value := map[string]float64{"poor": 0, "fair": 0.98, "good": 1}
	for i := range 60 {
		r := h.rank(base, request)
		h.event(r.EventID+"/reward", fmt.Sprintf(`{"value":%v}`, value[r.RewardActionID]+float64(i%3)/5), "accepted")
	}
	h.closeWindows()
	explored := 0
	for range 60 {
		r := h.rank(base, request)
		logged, total := h.lookup(r.EventID), 0.0
		for _, ranked := range r.Ranking {
			total += ranked.Probability
		}
		if len(r.Ranking) != 4 || r.Ranking[0] != (personalizer.RankedAction{ID: r.RewardActionID, Probability: logged.Probability}) ||
			logged.Actions[logged.Chosen].ID != r.RewardActionID || math.Abs(total-1) > 1e-9 ||
			r.Ranking[1].ID == "poor" || r.Ranking[3] != (personalizer.RankedAction{ID: "hidden"}) ||
			min(r.Ranking[0].Probability, r.Ranking[2].Probability) < 0.2/3-1e-9 {
			t.Fatalf("got %+v, and logged %+v", r, logged)
		}
		if r.Ranking[0].Probability < max(r.Ranking[1].Probability, r.Ranking[2].Probability) {
			explored++
		}
	}
	if explored == 0 {
		t.Error("no ranking started with an action that was explored")
	}
}

func TestRepeatedEventID(t *testing.T) {
	h := startKeyless(t)
	const request = `{"eventId":"e","contextFeatures":[{"tags":["x","y"],"n":1}],` + twoActions + `}`
	first := h.rank(base, request)
	for range 10 {
		if again := h.rank(base, request); !reflect.DeepEqual(again, first) {
			t.Fatalf("got %+v after %+v", again, first)
		}
	}
	h.send(http.MethodPost, base+"/rank", `{"eventId":"e",`+twoActions+`}`).checkError(t, http.StatusConflict, "InvalidRankRequest", "another request")
	if got := h.status("default").Decisions; got != 1 {
		t.Errorf("%d decisions", got)
	}
}

func TestEventIDsMayHoldAnything(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		h := start(t, location, server.Keys{})
		for _, id := range []string{"a/b", "a//personalizer/b", "50% off?#", "../x", strings.Repeat("é", 256)} {
			for i, endpoint := range []string{"", "/", "/b/default", "/b/default/"} {
				id := string(rune('0'+i)) + string([]rune(id)[:min(255, len([]rune(id)))])
				if got := h.rank(endpoint+base, fmt.Sprintf(`{"eventId":%q,%s}`, id, twoActions)).EventID; got != id {
					t.Errorf("got %q, want %q", got, id)
				}
				h.expect(http.StatusNoContent, http.MethodPost, endpoint+base+"/events/"+url.PathEscape(id)+"/reward", `{"value":1}`)
			}
		}
		if got := h.status("default"); got.Rewards != 20 || got.Unknown != 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestNamedBanditsAreApartAndNotCreatedByRank(t *testing.T) {
	h := startKeyless(t)
	const request = `{"eventId":"e",` + twoActions + `}`
	h.send(http.MethodPost, "/b/news"+base+"/rank", request).checkError(t, http.StatusNotFound, "ResourceNotFound", `no bandit named "news"`)
	h.expect(http.StatusOK, http.MethodPut, "/b/news"+configuration, `{}`)
	h.rank("/b/news"+base, request)
	h.event("e/reward", `{"value":1}`, "unknown")
	h.expect(http.StatusNoContent, http.MethodPost, "/b/news"+base+"/events/e/reward", `{"value":1}`)
	if news, other := h.status("news"), h.status("default"); news.Decisions != 1 || news.Rewards != 1 || other.Decisions != 0 || other.Unknown != 1 {
		t.Errorf("got %+v and %+v", news, other)
	}
}

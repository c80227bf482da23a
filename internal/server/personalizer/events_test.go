package personalizer_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func (h *host) rankEvent(id string, deferred bool) {
	h.t.Helper()
	h.rank(base, fmt.Sprintf(`{"eventId":%q,"deferActivation":%t,%s}`, id, deferred, twoActions))
}

// checkFinished checks the status and reward that each event ended with.
func (h *host) checkFinished(want map[string]string) {
	h.t.Helper()
	for id, want := range want {
		logged := h.lookup(id)
		got := string(logged.Status)
		if logged.Reward != nil {
			got += fmt.Sprint(" ", *logged.Reward)
		}
		if got != want {
			h.t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
}

func TestEarliestRewardCountsWithinTheWait(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		h := start(t, location, server.Keys{})
		h.rankEvent("twice", false)
		h.rankEvent("late", false)
		h.event("twice/reward", `{"value":129.9}`, "accepted")
		h.event("twice/reward", `{"value":1}`, "ignored")
		h.event("elsewhere/reward", `{"value":1}`, "unknown")
		if got := h.status("default").Learned; got != 0 {
			t.Errorf("%d events were learned before their wait was over", got)
		}
		h.closeWindows()
		h.event("late/reward", `{"value":1}`, "late")
		h.checkFinished(map[string]string{"twice": "rewarded 129.9", "late": "defaulted 0"})
		if got := h.status("default"); got.Learned != 2 || got.Late != 1 || got.Unknown != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRewardsAreSummedButTheirRetriesAreNot(t *testing.T) {
	h := startKeyless(t)
	h.expect(http.StatusOK, http.MethodPut, configuration, `{"rewardAggregation":"sum"}`)
	h.rankEvent("e", false)
	const requestID = "x-ms-client-request-id"
	h.event("e/reward", `{"value":1}`, "accepted")
	h.event("e/reward", `{"value":1}`, "accepted")
	h.event("e/reward", `{"value":10}`, "accepted", requestID, "one")
	h.event("e/reward", `{"value":10}`, "duplicate", requestID, "one")
	h.event("e/reward", `{"value":10}`, "accepted", requestID, "two")
	h.event("e/reward", `{"value":100}`, "accepted", requestID, "two")
	h.closeWindows()
	h.checkFinished(map[string]string{"e": "rewarded 122"})
}

func TestDeferredEventsAreLearnedOnlyIfActivatedInTime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		h := start(t, location, server.Keys{})
		for _, id := range []string{"shown", "rewarded-first", "ignored", "hidden", "slow"} {
			h.rankEvent(id, true)
		}
		h.rankEvent("plain", false)
		h.event("shown/activate", "", "accepted")
		h.event("shown/activate", "", "duplicate")
		h.event("shown/reward", `{"value":1}`, "accepted")
		h.event("rewarded-first/reward", `{"value":2}`, "accepted")
		h.event("rewarded-first/activate", "", "accepted")
		h.event("ignored/activate", "", "accepted")
		h.event("hidden/reward", `{"value":3}`, "accepted")
		h.event("plain/activate", "", "duplicate")
		h.closeWindows()
		h.event("slow/activate", "", "late")
		h.checkFinished(map[string]string{
			"shown": "rewarded 1", "rewarded-first": "rewarded 2", "ignored": "defaulted 0", "plain": "defaulted 0",
			"hidden": "dropped", "slow": "dropped",
		})
		if got := h.status("default").Learned; got != 4 {
			t.Errorf("%d events were learned, want 4", got)
		}
	})
}

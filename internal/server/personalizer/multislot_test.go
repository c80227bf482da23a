package personalizer_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/server/personalizer"
)

const (
	preview    = "/personalizer/v1.1-preview.3"
	threeNews  = `"actions":[{"id":"news"},{"id":"sport"},{"id":"film"}]`
	mainAndBar = `"slots":[{"id":"main","features":[{"size":"large"}],"excludedActions":["sport"],"baselineAction":"film"},` +
		`{"id":"bar","excludedActions":["film","sport","gone"],"baselineAction":"news"}]`
)

func TestEveryVersionsPathsAreServed(t *testing.T) {
	h := startKeyless(t)
	for i, form := range []string{
		base + "/%s", "/personalizer/v1.1-preview.1/%s", preview + "/%s",
		"/personalizer/%s?api-version=2022-09-01-preview", "/b/default/personalizer/%s?api-version=2022-09-01-preview",
	} {
		post := func(status int, path, body string) {
			h.expect(status, http.MethodPost, fmt.Sprintf(form, path), body)
		}
		one, page := fmt.Sprint("one", i), fmt.Sprint("page", i)
		post(http.StatusCreated, "rank", `{"eventId":"`+one+`","deferActivation":true,`+twoActions+`}`)
		post(http.StatusNoContent, "events/"+one+"/activate", "")
		post(http.StatusNoContent, "events/"+one+"/reward", `{"value":1}`)
		post(http.StatusCreated, "multislot/rank", `{"eventId":"`+page+`","deferActivation":true,`+threeNews+`,`+mainAndBar+`}`)
		post(http.StatusNoContent, "multislot/events/"+page+"/activate", "")
		post(http.StatusNoContent, "multislot/events/"+page+"/reward", `{"reward":[{"slotId":"bar","value":1}]}`)
		h.expect(http.StatusOK, http.MethodGet, fmt.Sprintf(form, "configurations/service"), "")
		h.send(http.MethodGet, fmt.Sprintf(form, "model"), "").checkError(t, http.StatusNotImplemented, "OperationNotAllowed", "model calls")
	}
	if got := h.closeWindows(); got.Learned != 10 || got.Rewards != 10 {
		t.Errorf("got %+v", got)
	}
}

func TestSlotsKeepTheirExclusionsAndRewards(t *testing.T) {
	h := startKeyless(t)
	h.expect(http.StatusOK, http.MethodPut, configuration, `{"rewardAggregation":"sum"}`)
	for i := range 20 { // the bar needs the news, so only the film is left for the main slot
		got := h.expect(http.StatusCreated, http.MethodPost, preview+"/multislot/rank", fmt.Sprintf(`{"eventId":"%d",%s,%s}`, i%15, threeNews, mainAndBar))
		if want := fmt.Sprintf(`{"slots":[{"id":"main","rewardActionId":"film"},{"id":"bar","rewardActionId":"news"}],"eventId":"%d"}`, i%15); got.body != want {
			t.Fatalf("got %s", got.body)
		}
	}
	reward := func(event, list string) answer {
		return h.send(http.MethodPost, preview+"/multislot/events/"+event+"/reward", `{"reward":[`+list+`]}`, "X-Ms-Client-Request-Id", "r")
	}
	const both = `{"slotId":"bar","value":2},{"slotId":"main","value":2},{"slotId":"bar","value":2}`
	for _, c := range [][2]string{{"0", "accepted"}, {"0", "duplicate"}, {"elsewhere", "unknown"}} {
		if got := reward(c[0], both); got.status != http.StatusNoContent || got.header.Get("Ballast-Status") != c[1] {
			t.Errorf("%v: got %+v", c, got)
		}
	}
	for list, words := range map[string]string{
		"": "from 1 to 100", `{"slotId":"main"}`: "needs a slotId and a value",
		`{"slotId":"main","value":9},{"slotId":"foot","value":1}`:    "no such slot",
		`{"slotId":"main","value":9},{"slotId":"bar","value":1e200}`: "reward[1]",
	} {
		reward("0", list).checkError(t, http.StatusBadRequest, "InvalidRewardRequest", words)
	}
	slots, err := json.Marshal(h.lookup("0").Slots)
	if want := `[{"id":"main","features":{"size":"large"},"excluded":[1],"index":2,"probability":1,"reward":2},` +
		`{"id":"bar","excluded":[1,2],"index":0,"probability":1,"reward":4}]`; err != nil || string(slots) != want {
		t.Errorf("got %s, %v", slots, err)
	}
}

func TestBadSlotsAreRefused(t *testing.T) {
	h := startKeyless(t)
	for slots, words := range map[string]string{
		``: "from 1 to 100", `{}`: "needs an id", `{"id":"a"},{"id":"a"}`: "two slots", `{"id":"a","features":{}}`: "list of objects",
		`{"id":"a"},{"id":"b"},{"id":"c"},{"id":"d"}`:                                                "4 slots cannot be filled from 3",
		`{"id":"a","baselineAction":"weather"}`:                                                      "baselineAction",
		`{"id":"a","excludedActions":["news","film"]},{"id":"b","excludedActions":["film", "news"]}`: "cannot all be filled",
	} {
		h.send(http.MethodPost, preview+"/multislot/rank", `{`+threeNews+`,"slots":[`+slots+`]}`).checkError(t, http.StatusBadRequest, "InvalidRankRequest", words)
	}
}

func TestTheRestAreRankedByEstimate(t *testing.T) {
	for settings, want := range map[string]string{`{"default_reward":0}`: "c e a d b", `{"default_reward":0,"minimize":true}`: "b d a e c"} {
		h := startKeyless(t)
		h.expect(http.StatusCreated, http.MethodPut, "/v1/bandits/default", settings)
		var lines strings.Builder
		for i := range 500 {
			fmt.Fprintf(&lines, `{"actions":["a","b","c","d","e"],"chosen":%d,"reward":%d}`+"\n", i%5, []int{30, 10, 50, 20, 40}[i%5]+i%3)
		}
		h.expect(http.StatusOK, http.MethodPost, "/v1/bandits/default/outcomes", lines.String())
		h.closeWindows()
		response := h.rank(base, `{"actions":[{"id":"a"},{"id":"b"},{"id":"c"},{"id":"d"},{"id":"e"}]}`)
		if got := idsOf(response.Ranking[1:]); got != strings.Join(strings.Fields(strings.Replace(want, response.RewardActionID, "", 1)), " ") {
			t.Errorf("%s: after %s come %s", settings, response.RewardActionID, got)
		}
	}
}

func idsOf(ranking []personalizer.RankedAction) string {
	var ids []string
	for _, action := range ranking {
		ids = append(ids, action.ID)
	}
	return strings.Join(ids, " ")
}

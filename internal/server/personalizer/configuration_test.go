package personalizer_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const defaultConfiguration = `{"rewardWaitTime":"PT10M","defaultReward":0,"rewardAggregation":"earliest",` +
	`"explorationPercentage":0.2,"modelExportFrequency":"PT1S","logRetentionDays":-1}`

func TestConfigurationIsTheBanditsSettings(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		h := start(t, location, server.Keys{})
		if got := h.expect(http.StatusOK, http.MethodGet, configuration, "").body; got != defaultConfiguration {
			t.Errorf("got %s", got)
		}
		h.expect(http.StatusNotFound, http.MethodGet, "/v1/bandits/default", "")
		h.rankEvent("e", false)

		put := h.expect(http.StatusOK, http.MethodPut, configuration, `{"rewardWaitTime":"PT4H","defaultReward":-1,"rewardAggregation":"Sum",
			"explorationPercentage":0.05,"modelExportFrequency":"PT5M","logRetentionDays":7,
			"learningMode":"Online","logMirrorEnabled":false,"lastConfigurationEditDate":"2024-01-01T00:00:00Z"}`)
		const want = `{"rewardWaitTime":"PT4H","defaultReward":-1,"rewardAggregation":"sum",` +
			`"explorationPercentage":0.05,"modelExportFrequency":"PT1S","logRetentionDays":7}`
		if got := h.expect(http.StatusOK, http.MethodGet, configuration, ""); got.body != want || put.body != want {
			t.Errorf("got %s and then %s", put.body, got.body)
		}
		settings := service.Settings{
			DefaultReward: &service.DefaultReward{Value: -1}, RewardWindow: service.Duration(4 * time.Hour), Finish: "window",
			HoldoutBy: "unit", LateRewards: "log",
			Aggregate: "sum", Policy: "default", Config: catalog.Config{MinExploration: 0.05}, Retention: service.Duration(7 * 24 * time.Hour),
		}
		if got := h.status("default").Settings; !reflect.DeepEqual(got, settings) {
			t.Errorf("got %+v", got)
		}
		if got := h.expect(http.StatusOK, http.MethodPut, configuration, defaultConfiguration).body; got != defaultConfiguration {
			t.Errorf("got %s", got)
		}
	})
}

func TestConfigurationKeepsWhatItHasNoWordFor(t *testing.T) {
	h := startKeyless(t)
	h.expect(http.StatusCreated, http.MethodPut, "/v1/bandits/default",
		`{"default_reward":"drop","policy":"linucb","minimize":true,"baseline":"a","holdout":0.5,"frozen":true,"retention":"36h","reward_window":"1.5s"}`)
	want := h.status("default").Settings
	h.expect(http.StatusOK, http.MethodPut, configuration, h.expect(http.StatusOK, http.MethodGet, configuration, "").body)
	h.expect(http.StatusOK, http.MethodPut, configuration, `{"explorationPercentage":0.3}`)
	want.MinExploration = 0.3
	if got := h.status("default").Settings; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	// Learning rewards at once and defaults later would favour what is shown most.
	h.expect(http.StatusOK, http.MethodPut, configuration, `{"defaultReward":0}`)
	if got := h.status("default").Finish; got != service.FinishWindow {
		t.Errorf("finish is %q", got)
	}
}

func TestRewardWaitTimes(t *testing.T) {
	h := startKeyless(t)
	for given, want := range map[string]string{
		"00:10:00": "PT10M", "1:02:03": "PT1H2M3S", "2.00:00:00": "P2D", "00:00:00.25": "PT0.25S",
		"PT10M": "PT10M", "PT90S": "PT1M30S", "P1DT2H30M": "P1DT2H30M", "PT48H": "P2D", "P2DT1.5S": "P2DT1.5S",
		"10": "", "10:00": "", "48:00:00": "", "00:60:00": "", "-00:10:00": "", "00:00:00": "", "P": "", "P1M": "", "10m": "",
		"P36501D": "", "PT" + strings.Repeat("9", 400) + "S": "",
	} {
		got := h.send(http.MethodPut, configuration, `{"rewardWaitTime":"`+given+`"}`)
		if want == "" {
			got.checkError(t, http.StatusBadRequest, "InvalidServiceConfiguration", "rewardWaitTime")
		} else if !strings.HasPrefix(got.body, `{"rewardWaitTime":"`+want+`"`) {
			t.Errorf("%s gives %s, want %s", given, got.body, want)
		}
	}
}

func TestLogRetentionTakesAllThatTheSpecificationAllows(t *testing.T) {
	h := startKeyless(t)
	for given, want := range map[string]string{"0": "0", "1": "1", "-1": "-1", "2147483647": "-1"} {
		if got := h.expect(http.StatusOK, http.MethodPut, configuration, `{"logRetentionDays":`+given+`}`).body; !strings.HasSuffix(got, ":"+want+"}") {
			t.Errorf("%s gives %s", given, got)
		}
	}
}

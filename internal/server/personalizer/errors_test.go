package personalizer_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestRefusalsNameTheCauseAndCreateNothing(t *testing.T) {
	const (
		rank, reward, activate = "POST /rank", "POST /events/e/reward", "POST /events/e/activate"
		put                    = "PUT /configurations/service"
	)
	long, deep := strings.Repeat("x", 257), strings.Repeat(`{"a":`, 20)+"1"+strings.Repeat("}", 20)
	h := startKeyless(t)
	for _, test := range []struct {
		call, body    string
		status        int
		code, message string
	}{
		{rank, ``, 400, "InvalidRankRequest", "empty"},
		{rank, `{"actions":[`, 400, "InvalidRankRequest", "ends too soon"},
		{rank, `{}`, 400, "InvalidRankRequest", "list of actions is empty"},
		{rank, `{"actions":[{"id":"a"},{"features":[{"x":1}]}]}`, 400, "InvalidRankRequest", "actions[1] has no id"},
		{rank, `{"actions":[{"id":"a"},{"id":"a"},{"id":"b"}],"excludedActions":["a"]}`, 400, "InvalidRankRequest", `duplicate action id "a"`},
		{rank, `{"actions":[{"id":"a"},{"id":"b","features":[{"x":1e200}]}],"excludedActions":["a"]}`, 400, "InvalidRankRequest", `actions[1].features: feature "x"`},
		{rank, `{"actions":[{"id":"a","features":{"x":1}}]}`, 400, "InvalidRankRequest", "actions[0].features: it must be a list of objects"},
		{rank, `{"contextFeatures":["x"],` + twoActions + `}`, 400, "InvalidRankRequest", "contextFeatures: it must be a list of objects"},
		{rank, `{"contextFeatures":[` + deep + `],` + twoActions + `}`, 400, "InvalidRankRequest", "nested more than 16"},
		{rank, `{"excludedActions":["a","b"],` + twoActions + `}`, 400, "InvalidRankRequest", "every action"},
		{rank, `{"eventId":"` + long + `",` + twoActions + `}`, 400, "InvalidRankRequest", "eventId is longer"},
		{rank, strings.Repeat(" ", 4<<20+1), 413, "PayloadSizeExceeded", "4 MiB"},
		{reward, `{"reward":1}`, 400, "InvalidRewardRequest", "value is required"},
		{reward, `{"value":"high"}`, 400, "InvalidRewardRequest", "value must be a finite number"},
		{reward, `{"value":1e200}`, 400, "InvalidRewardRequest", "1e+100"},
		{"POST /events/" + long + "/reward", `{"value":1}`, 400, "InvalidRewardRequest", "eventId is longer"},
		{activate, ``, 400, "InvalidEventIdToActivate", `no event with id "e"`},
		{put, `{"explorationPercentage":20}`, 400, "InvalidServiceConfiguration", "a fraction"},
		{put, `{"defaultReward":1e200}`, 400, "InvalidServiceConfiguration", "1e+100"},
		{put, `{"rewardAggregation":"average"}`, 400, "InvalidServiceConfiguration", "not supported"},
		{put, `{"logRetentionDays":-2}`, 400, "InvalidServiceConfiguration", "logRetentionDays is -2"},
		{put, `{"learningMode":"Apprentice"}`, 400, "InvalidServiceConfiguration", "baseline and holdout"},
		{put, `{"logMirrorEnabled":true}`, 400, "InvalidServiceConfiguration", "not supported"},
		{put, `{"isAutoOptimizationEnabled":true}`, 400, "InvalidServiceConfiguration", "not supported"},
		{put, `{"isInferenceExplainabilityEnabled":true}`, 400, "InvalidServiceConfiguration", "not supported"},
		{"GET /configurations/policy", ``, 501, "OperationNotAllowed", "no learning settings"},
		{"POST /evaluations", `{}`, 501, "OperationNotAllowed", "ballast evaluate"},
		{"GET /logs/properties", ``, 501, "OperationNotAllowed", "/log"},
		{"DELETE /model", ``, 501, "OperationNotAllowed", "/model"},
		{"GET /rank", ``, 404, "ResourceNotFound", "it serves POST rank"},
	} {
		method, path, _ := strings.Cut(test.call, " ")
		for _, endpoint := range []string{"", "/b/default"} {
			h.send(method, endpoint+base+path, test.body).checkError(t, test.status, test.code, test.message)
		}
	}
	h.send(http.MethodPost, "/personalizer/v2.0/rank", `{}`).checkError(t, 501, "OperationNotAllowed", "supports v1.0")
	h.send(http.MethodPut, "/b/no%20name"+configuration, `{}`).checkError(t, 400, "InvalidServiceConfiguration", "cannot be a bandit's name")
	h.send(http.MethodPost, base+"/rank", `{`+twoActions+`}`, "Sec-Fetch-Site", "cross-site").checkError(t, 403, "InvalidApiAccess", "another origin")
	if all, err := h.service.List(t.Context()); len(all) > 0 || err != nil {
		t.Errorf("got %+v, %v", all, err)
	}
	h.rankEvent("other", true)
	h.send(http.MethodPost, base+"/events/e/activate", "").checkError(t, 400, "InvalidEventIdToActivate", `no event with id "e"`)
}

func TestEachKeyDoesOnlyItsOwnJob(t *testing.T) {
	h := start(t, storetest.SQLite(t), server.Keys{API: "api", Read: "read", Admin: "admin"})
	for _, call := range []struct {
		method, path, body, key string
		status                  int
	}{
		{http.MethodPost, base + "/rank", `{"eventId":"e",` + twoActions + `}`, "api", 201},
		{http.MethodPost, base + "/events/e/activate", ``, "api", 204},
		{http.MethodPost, base + "/events/e/reward", `{"value":1}`, "api", 204},
		{http.MethodGet, configuration, ``, "read", 200},
		{http.MethodPut, configuration, `{}`, "admin", 200},
	} {
		h.send(call.method, call.path, call.body).checkError(t, 401, "InvalidApiAccess", keyHeader+": KEY")
		h.send(call.method, call.path, call.body, keyHeader, "wrong").checkError(t, 401, "InvalidApiAccess", "not one of this server's")
		for _, key := range []string{"api", "read", "admin"} {
			if key == call.key || key == "admin" {
				h.expect(call.status, call.method, call.path, call.body, keyHeader, key)
				h.expect(call.status, call.method, call.path, call.body, "Authorization", "Bearer "+key)
			} else {
				h.send(call.method, call.path, call.body, keyHeader, key).checkError(t, 403, "InvalidApiAccess", "another job")
			}
		}
	}
}

func TestAnOutageAsksForARetry(t *testing.T) {
	h := startKeyless(t)
	h.rankEvent("e", false)
	h.service.Close()
	got := h.send(http.MethodPost, base+"/events/e/reward", `{"value":1}`)
	got.checkError(t, 503, "InternalServerError", "again")
	if got.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

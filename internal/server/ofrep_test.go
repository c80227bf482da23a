package server

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/open-feature/go-sdk-contrib/providers/ofrep"
	"github.com/open-feature/go-sdk/openfeature"

	"github.com/ballast-bandits/ballast/internal/service"
)

const shopFlag = "POST /ofrep/v1/evaluate/flags/shop"

// flags returns a client of OpenFeature's SDK, with its stock provider.
func (r rig) flags(options ...ofrep.Option) *openfeature.Client {
	web := httptest.NewServer(r.server)
	r.Cleanup(web.Close)
	if err := openfeature.SetNamedProviderAndWait(web.URL, ofrep.NewProvider(web.URL, options...)); err != nil {
		r.Fatal(err)
	}
	return openfeature.NewClient(web.URL)
}

func (r rig) set(patch string) {
	r.Helper()
	var changes service.Changes
	err := json.Unmarshal([]byte(patch), &changes)
	if err == nil {
		_, err = r.server.service.Patch(r.Context(), "shop", changes)
	}
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) counts() service.Status {
	r.Helper()
	status, err := r.server.service.Status(r.Context(), "shop")
	if err != nil {
		r.Fatal(err)
	}
	return status
}

func TestOpenFeatureLearnsFromRewardsByUnit(t *testing.T) {
	const visitors, last = 300, 100
	r := newRig(t, Options{})
	r.set(`{"actions":["red","blue"]}`)
	flags, liked := r.flags(), 0
	for i := range visitors {
		unit, device, likes := fmt.Sprint("visitor-", i), []string{"phone", "desktop"}[i%2], []string{"red", "blue"}[i%2]
		shown, err := flags.StringValue(t.Context(), "shop", "", openfeature.NewEvaluationContext(unit, map[string]any{"device": device}))
		if err != nil {
			t.Fatal(err)
		}
		spend := i % 3
		if shown == likes {
			spend += 10
			if i >= visitors-last {
				liked++
			}
		}
		r.call("200", "POST "+shopPath+"/units/"+unit+"/rewards", fmt.Sprintf(`{"value":%d}`, spend))
	}
	if liked < last*8/10 {
		t.Errorf("%d of the last %d visitors saw the colour that they like", liked, last)
	}
}

func TestAFlagIsAStickyDecisionForItsTargetingKey(t *testing.T) {
	r := newRig(t, Options{})
	r.set(`{"actions":["red",{"id":"blue","features":{"dark":true}}],"sticky":"1h"}`)
	flags := r.flags()
	ann := openfeature.NewEvaluationContext("ann", map[string]any{"visits": 3, "plan": map[string]any{"paid": true}})
	first, err := flags.StringValueDetails(t.Context(), "shop", "", ann)
	if err != nil {
		t.Fatal(err)
	}
	id, _ := first.FlagMetadata.GetString("decision_id")
	probability, _ := first.FlagMetadata.GetFloat("probability")
	var stored struct {
		Unit        string
		Context     json.RawMessage
		Chosen      int
		Probability float64
	}
	if err := json.Unmarshal(r.call("200", "GET "+shopPath+"/decisions/"+id, "").Body.Bytes(), &stored); err != nil {
		t.Fatal(err)
	}
	if stored.Unit != "ann" || string(stored.Context) != `{"plan":{"paid":true},"visits":3}` || stored.Probability != probability {
		t.Errorf("stored %s, %s, %v for %+v", stored.Unit, stored.Context, stored.Probability, first)
	}
	if want := []string{"red", "blue"}[stored.Chosen]; first.Value != want || first.Variant != want || first.Reason != openfeature.SplitReason {
		t.Errorf("got %+v, want %s", first, want)
	}
	again, err := flags.StringValueDetails(t.Context(), "shop", "", ann)
	if err != nil || again.Value != first.Value || again.FlagMetadata["decision_id"] != id || r.counts().Decisions != 1 {
		t.Errorf("the second time: %+v, %v", again, err)
	}
	if _, err := flags.StringValue(t.Context(), "shop", "", openfeature.EvaluationContext{}); err != nil {
		t.Errorf("without a targeting key: %v", err)
	}
	r.call("200", shopFlag, "")
}

func TestAFlagTakesTheAPIKeyInEitherHeader(t *testing.T) {
	r := newRig(t, Options{Keys: Keys{API: "api", Read: "read"}})
	r.set(`{"actions":["red"]}`)
	for key, want := range map[string]string{"api": "red", "read": "default", "": "default"} {
		for _, option := range []ofrep.Option{ofrep.WithBearerToken(key), ofrep.WithApiKeyAuth(key)} {
			if got := r.flags(option).String(t.Context(), "shop", "default", openfeature.EvaluationContext{}); got != want {
				t.Errorf("the key %q got %s, want %s", key, got, want)
			}
		}
	}
}

func TestAFlagThatFailsGivesTheDefaultAndTheCause(t *testing.T) {
	r := newRig(t, Options{})
	flags := r.flags()
	fails := func(flag string, attributes map[string]any, code openfeature.ErrorCode, cause string) {
		t.Helper()
		got, _ := flags.StringValueDetails(t.Context(), flag, "default", openfeature.NewTargetlessEvaluationContext(attributes))
		if got.Value != "default" || got.ErrorCode != code || !strings.Contains(got.ErrorMessage, cause) {
			t.Errorf("got %+v, want %s for %q", got, code, cause)
		}
	}
	fails("typo", nil, openfeature.FlagNotFoundCode, "typo")
	fails("shop", nil, openfeature.GeneralCode, `"actions" setting`)
	r.set(`{"actions":["red",{"features":{"dark":true}}]}`)
	fails("shop", nil, openfeature.GeneralCode, "an id for each action")
	r.set(`{"actions":["red"]}`)
	fails("shop", map[string]any{"visits": 1e200}, openfeature.InvalidContextCode, "visits")
	fails("shop", map[string]any{"targetingKey": 7}, openfeature.InvalidContextCode, "targetingKey must be a string")
	fails("shop", map[string]any{"essay": strings.Repeat("x", maxRequest)}, openfeature.GeneralCode, "MiB")
	if answer := r.call("400", shopFlag, `{"context":`).Body.String(); !strings.Contains(answer, `"key":"shop","errorCode":"PARSE_ERROR"`) {
		t.Errorf("broken JSON got %s", answer)
	}
	if answer := r.call("400", "POST /ofrep/v1/evaluate/flags", `{}`).Body.String(); !strings.Contains(answer, "server-side provider") {
		t.Errorf("all flags at once got %s", answer)
	}
	if made := r.counts().Decisions; made != 0 {
		t.Errorf("the refusals made %d decisions", made)
	}
	_ = r.db.Close()
	fails("shop", nil, openfeature.GeneralCode, "the database failed")
}

func TestAFlagThatIsReadTwiceIsOneDecision(t *testing.T) {
	const visitors = 40
	r := newRig(t, Options{})
	r.set(`{"actions":["a","b","c"]}`)
	flags := r.flags()
	for i := range visitors {
		visitor := openfeature.NewEvaluationContext(fmt.Sprint("visitor-", i), nil)
		if shown, again := flags.String(t.Context(), "shop", "", visitor), flags.String(t.Context(), "shop", "", visitor); shown != again || shown == "" {
			t.Errorf("visitor %d was shown %q, and then read %q", i, shown, again)
		}
	}
	if made := r.counts().Decisions; made != visitors {
		t.Errorf("%d visitors have %d decisions", visitors, made)
	}
}

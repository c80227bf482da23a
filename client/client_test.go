package client_test

import (
	"errors"
	"log/slog"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/client"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestDecisionsAndRewardsAreStoredAsGiven(t *testing.T) {
	h, c := start(t, "first")
	request := offer()
	request.Unit = "visitor-7"
	d := must(c.Decide(t.Context(), request))
	first := must(c.Reward(t.Context(), d.ID, client.Reward{Value: 0, Variance: new(2.5)}))
	second := must(c.Reward(t.Context(), d.ID, client.Reward{Value: 9}))
	h.ahead.Store(int64(time.Hour))
	late := must(c.Reward(t.Context(), d.ID, client.Reward{Value: 9}))
	if first != client.Accepted || second != client.Ignored || late != client.Ignored {
		t.Errorf("the rewards are %s, %s and %s", first, second, late)
	}
	got := h.lookup(d.ID)
	want := client.Decision{
		ID: got.ID, Index: got.Chosen, Action: request.Actions[got.Chosen],
		Probability: got.Probability, Probabilities: got.Probabilities, ModelVersion: got.ModelVersion,
	}
	if !reflect.DeepEqual(d, want) || got.Unit != "visitor-7" || *got.Reward != 0 || *got.Variance != 2.5 {
		t.Errorf("got %+v, and stored %+v", d, got)
	}
}

func TestIDsMayHoldAnything(t *testing.T) {
	h, _ := start(t, "first")
	c := must(client.New(h.URL+"/", "offers", client.Options{Key: key + "\n"}))
	for _, id := range []string{"a/b", "a/../b", "...", "50% off?#", "a+b c", strings.Repeat("é", 256)} {
		request := offer()
		request.ID = id
		d := must(c.Decide(t.Context(), request))
		if status, err := c.Reward(t.Context(), d.ID, client.Reward{Value: 1}); d.ID != id || status != client.Accepted {
			t.Errorf("%q became %q, with reward %q (%v)", id, d.ID, status, err)
		}
	}
}

type profile struct{ age int }

func (p profile) Map() map[string]any { return map[string]any{"age": p.age} }

func TestTheServiceSeesTheFeaturesThatTheLibraryWould(t *testing.T) {
	h, c := start(t, "first")
	// encoding/json alone would change the first three.
	features := ballast.Features{
		"user": profile{30}, "level": slog.LevelWarn, "ratio": float32(0.1),
		"tags": []string{"a", "b", "a"}, "taste": []float64{1, 0}, "new": false, "cart": map[string]int{"items": 2},
	}
	d := must(c.Decide(t.Context(), client.Request{Context: features, Actions: []ballast.Action{{Features: features}}}))
	labels := func(source feature.Source) map[string]float64 {
		values := map[string]float64{}
		for _, item := range must(feature.Freeze(source)).Items() {
			values[item.Label()] = item.Value
		}
		return values
	}
	stored, want := h.lookup(d.ID), labels(features)
	if !reflect.DeepEqual(labels(stored.Context), want) || !reflect.DeepEqual(labels(stored.Actions[0].Features), want) {
		t.Errorf("got %+v, want %v", stored, want)
	}
	features["tags"].([]string)[0] = "changed"
	if got := d.Action.Features["tags"].([]string); !slices.Equal(got, []string{"a", "b", "a"}) {
		t.Errorf("the decision shares its action with the request: %v", got)
	}
	if _, err := c.Decide(t.Context(), client.Request{Actions: []ballast.Action{{Features: ballast.Features{"new": false}}}}); err != nil {
		t.Error(err)
	}
}

func TestRefusalsAreTypedAndNeitherRetriedNorHiddenByAFallback(t *testing.T) {
	h, c := start(t, "first")
	decide := func(c *client.Client, id, country string) error {
		request := offerWithFallback()
		request.ID, request.Context = id, ballast.Features{"country": country}
		_, err := c.Decide(t.Context(), request)
		return err
	}
	check := func(err error, status int, code client.Code, detail string) {
		t.Helper()
		p, ok := errors.AsType[*client.Problem](err)
		if !ok || p.Status != status || p.Code != code || !strings.Contains(err.Error(), detail) ||
			errors.Is(err, client.ErrUnavailable) || len(h.received()) != 1 {
			t.Errorf("got %v after %d requests, want %d %s", err, len(h.received()), status, code)
		}
		h.inject()
	}
	other := func(bandit, key string) *client.Client {
		return must(client.New(h.URL, bandit, client.Options{Key: key}))
	}
	check(decide(other("offers", ""), "", "DE"), 401, client.Unauthorized, "BALLAST_API_KEY")
	check(decide(other("offers", "read-key"), "", "DE"), 403, client.Forbidden, "another job")
	check(decide(other("shoes", key), "", "DE"), 404, client.UnknownBandit, `"shoes"`)
	check(decide(c, strings.Repeat("x", 257), "DE"), 400, client.InvalidRequest, "256")
	if err := decide(c, "one", "DE"); err != nil {
		t.Fatal(err)
	}
	h.inject()
	check(decide(c, "one", "FR"), 409, client.Conflict, "another request")
	_, err := c.Reward(t.Context(), "two", client.Reward{Value: 1})
	check(err, 404, client.UnknownDecision, `"two"`)
	h.inject(reply(http.StatusNotFound, "<h1>No such site</h1>"))
	check(decide(c, "", "DE"), 404, "", "No such site")
}

func TestBadCallsAreNotSent(t *testing.T) {
	h, c := start(t, "first")
	decide := func(change func(*client.Request)) error {
		request := offerWithFallback()
		change(&request)
		_, err := c.Decide(t.Context(), request)
		return err
	}
	reward := func(id string, r client.Reward) error {
		_, err := c.Reward(t.Context(), id, r)
		return err
	}
	open := func(endpoint, bandit string, options client.Options) error {
		_, err := client.New(endpoint, bandit, options)
		return err
	}
	for cause, err := range map[string]error{
		"actions is empty":   decide(func(r *client.Request) { r.Actions = nil }),
		`feature "x" is NaN`: decide(func(r *client.Request) { r.Context = ballast.Features{"x": math.NaN()} }),
		`fallback "gift"`:    decide(func(r *client.Request) { r.Fallback = "gift" }),
		"kept for fallbacks": decide(func(r *client.Request) { r.ID = "fallback:1" }),
		"not valid UTF-8":    decide(func(r *client.Request) { r.ID = "\xff" }),
		"id is empty":        reward("", client.Reward{}),
		"reward is +Inf":     reward("d", client.Reward{Value: math.Inf(1)}),
		"variance is -1":     reward("d", client.Reward{Variance: new(-1.0)}),
		"must be a URL":      open(strings.TrimPrefix(h.URL, "http://"), "offers", client.Options{}),
		"no query":           open(h.URL+"?bandit=offers", "offers", client.Options{}),
		"name is empty":      open(h.URL, "", client.Options{}),
		"control character":  open(h.URL, "offers", client.Options{Key: "a\nb"}),
		"may be negative":    open(h.URL, "offers", client.Options{Attempts: -1}),
	} {
		if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, client.ErrUnavailable) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if sent := h.received(); len(sent) > 0 {
		t.Errorf("sent %q", sent)
	}
}

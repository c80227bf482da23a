package client_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/client"
	"github.com/ballast-bandits/ballast/internal/service"
)

func TestACustomerFromVisitToRefund(t *testing.T) {
	const unit = "ann/../7 é"
	h, c := start(t, "sum")
	must(h.service.Patch(t.Context(), "offers",
		service.Changes{"sticky": []byte(`"1d"`), "actions": []byte(`[{"id":"a","features":{"p":1}},{"id":"b","features":{"p":1}}]`)}))
	request := client.Request{Unit: unit, StoredActions: true, Scores: true}
	first := must(c.Decide(t.Context(), request))
	request.Context = ballast.Features{"visits": 2}
	again := must(c.Decide(t.Context(), request))
	if !reflect.DeepEqual(again, first) || len(first.Estimates) != 2 || first.Action.Features["p"] != 1.0 {
		t.Errorf("got %+v, and then %+v", first, again)
	}
	listed := must(c.Decide(t.Context(), client.Request{Unit: unit, Actions: ballast.Actions("c", "d", first.Action.ID)}))
	if listed.ID != first.ID || listed.Index != 2 {
		t.Errorf("in a list of its own it is %+v", listed)
	}

	order := must(c.RewardUnit(t.Context(), unit, client.Reward{Value: 30}))
	h.ahead.Store(int64(30 * 24 * time.Hour))
	h.inject(loseAnswer)
	refund := must(c.RewardUnit(t.Context(), unit, client.Reward{Value: -10}))
	if total := *h.lookup(first.ID).Reward; order != client.Accepted || refund != client.Duplicate || total != 20 {
		t.Errorf("the order is %s, the retried refund %s, and the total %v", order, refund, total)
	}
	_, err := c.RewardUnit(t.Context(), "stranger", client.Reward{Value: 1})
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Code != client.UnknownDecision {
		t.Errorf("for a unit with no decision: %v", err)
	}
}

func TestAFallbackFromStoredActions(t *testing.T) {
	h, _ := start(t, "first")
	h.inject(loseRequest)
	d := must(h.client(client.Options{Attempts: 1}).Decide(t.Context(), client.Request{StoredActions: true, Fallback: "none"}))
	if !d.Fallback || d.Action.ID != "none" || d.Index != -1 {
		t.Errorf("got %+v", d)
	}
}

package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/client"
)

func checkFallback(t *testing.T, d client.Decision, err error) {
	t.Helper()
	if err != nil || !d.Fallback || !errors.Is(d.Cause, client.ErrUnavailable) || d.Index != 1 || d.Action.ID != "none" ||
		d.Probability != 1 || !slices.Equal(d.Probabilities, []float64{0, 1, 0}) {
		t.Fatalf("got %+v, %v", d, err)
	}
}

func TestADeadPort(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	c := must(client.New("http://"+listener.Addr().String(), "offers", client.Options{}))
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	d, err := c.Decide(t.Context(), offerWithFallback())
	checkFallback(t, d, err)
	if status, err := c.Reward(t.Context(), d.ID, client.Reward{Value: 1}); status != client.Skipped || err != nil {
		t.Errorf("got %q, %v", status, err)
	}
	_, err = c.Decide(t.Context(), offer())
	if _, dialed := errors.AsType[*net.OpError](err); !dialed || !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("without a fallback, got %v", err)
	}
}

func TestTheDeadlineBringsTheFallback(t *testing.T) {
	h, c := start(t, "first")
	h.inject(hang)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	d, err := c.Decide(ctx, offerWithFallback())
	checkFallback(t, d, err)
	if !errors.Is(d.Cause, context.DeadlineExceeded) {
		t.Errorf("the cause is %v", d.Cause)
	}
}

func TestTheServersOwn503(t *testing.T) {
	h, _ := start(t, "first")
	h.service.Close()
	d, err := h.client(client.Options{Attempts: 1, Timeout: time.Minute}).Decide(t.Context(), offerWithFallback())
	checkFallback(t, d, err)
	if p, ok := errors.AsType[*client.Problem](d.Cause); !ok || p.Status != http.StatusServiceUnavailable || p.Code != "unavailable" || p.RetryAfter != time.Second {
		t.Errorf("the cause is %v", d.Cause)
	}
}

// The service stored a decision, perhaps for another action, and the caller
// never heard of it.
func TestAFallbacksRewardIsNotCreditedToTheServicesChoice(t *testing.T) {
	h, c := start(t, "first")
	request := offerWithFallback()
	request.ID = "visit-1"
	h.inject(loseAnswer, loseAnswer, loseAnswer, loseAnswer)
	d, err := c.Decide(t.Context(), request)
	checkFallback(t, d, err)

	var kept client.Decision
	if err := json.Unmarshal(must(json.Marshal(d)), &kept); err != nil || !kept.Fallback {
		t.Fatalf("got %+v, %v", kept, err)
	}
	h.inject()
	status := must(h.client(client.Options{}).Reward(t.Context(), kept.ID, client.Reward{Value: 100}))
	if stored := h.lookup("visit-1"); status != client.Skipped || len(h.received()) > 0 || stored.Reward != nil {
		t.Errorf("got %s, and stored %+v", status, stored)
	}
	if next := must(c.Decide(t.Context(), offerWithFallback())); next.Fallback || next.Cause != nil {
		t.Errorf("after the outage, got %+v", next)
	}
}

package client_test

import (
	"bytes"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/client"
)

func (h *host) admin(bandit string) *client.Client {
	return must(client.New(h.URL, bandit, client.Options{Key: "admin-key", Timeout: time.Minute}))
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func codeOf(err error) client.Code {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return problem.Code
	}
	return ""
}

func all(lines iter.Seq2[client.Line, error]) (got []client.Line) {
	for line, err := range lines {
		got = append(got, must(line, err))
	}
	return got
}

func outcomes(units ...string) (lines []client.Line) {
	for _, unit := range units {
		lines = append(lines, client.Line{Unit: unit, Context: ballast.Features{"x": 1}, Actions: ballast.Actions("a", "b"), Chosen: 1, Reward: new(5.0)})
	}
	return lines
}

func TestABanditsWholeLife(t *testing.T) {
	h, _ := start(t, "sum")
	c, ctx := h.admin("new"), t.Context()
	must(c.Create(ctx, client.Settings{"default_reward": 0, "half_life": 100}))
	_, err := c.Create(ctx, client.Settings{"default_reward": 1})
	equal(t, "a second creation", codeOf(err), client.BanditExists)
	must(c.Patch(ctx, client.Settings{"sticky": "1d", "half_life": nil}))
	settings := must(c.Put(ctx, client.Settings{"default_reward": 2})).All
	equal(t, "the settings", []any{settings["default_reward"], settings["sticky"], settings["half_life"]}, []any{2.0, "1d", nil})

	h.inject(loseAnswer)
	equal(t, "an import that was retried", must(c.Import(ctx, outcomes("ann", "bob", "ann"))), client.Imported{Duplicates: 3})
	lines, file := all(c.Log(ctx, client.Part{})), must(c.Download(ctx))
	must(ballast.Load(bytes.NewReader(file)))
	equal(t, "the rest of the log", all(c.Log(ctx, client.Part{After: lines[0].Sequence, From: lines[0].Time})), lines[1:])
	equal(t, "a lookup", must(c.Lookup(ctx, lines[1].ID)), lines[1])
	equal(t, "a unit", must(c.Unit(ctx, "bob")), lines[1:2])

	equal(t, "an erasure", must(c.Erase(ctx, "ann")), 2)
	changed := all(c.Changes(ctx, lines[2].Sequence))
	equal(t, "the changes", []any{len(changed), changed[0].Erased, len(must(c.Unit(ctx, "ann")))}, []any{2, true, 0})
	equal(t, "a rollback", must(c.Rollback(ctx, lines[0].Sequence)).Learned, 1)
	equal(t, "one to now", must(c.RollbackToTime(ctx, time.Now())).Learned, 1)
	uploaded := must(c.Upload(ctx, file))
	equal(t, "the version of an upload", must(c.Bandit(ctx)).ModelVersion, uploaded.LogHead)

	equal(t, "the bandits", len(must(c.Bandits(ctx))), 2)
	equal(t, "the deletion", c.Delete(ctx), nil)
	_, err = c.Bandit(ctx)
	equal(t, "afterwards", codeOf(err), client.UnknownBandit)
}

func TestABatchOfRewardsIsAnsweredByPosition(t *testing.T) {
	h, c := start(t, "sum")
	request := offer()
	request.Unit = "ann"
	d := must(c.Decide(t.Context(), request))
	h.inject(loseAnswer)
	receipts := must(c.Rewards(t.Context(), []client.Addressed{
		{Decision: "fallback:1", Reward: client.Reward{Value: 1}},
		{Decision: d.ID, Reward: client.Reward{ID: "order", Value: 30, Metrics: map[string]float64{"margin": 4}}},
		{Unit: "ann", Reward: client.Reward{Value: -10}},
		{Unit: "ann", Reward: client.Reward{Value: 7, Time: time.Now().Add(-time.Hour)}},
		{Unit: "ann", Reward: client.Reward{ID: "order", Value: 31}},
	}))
	line := h.lookup(d.ID)
	equal(t, "the receipts", []any{receipts.Skipped, receipts.Duplicate, receipts.Unknown, receipts.Refused[4].Code}, []any{1, 2, []int{3}, client.Conflict})
	equal(t, "the line", []float64{*line.Reward, line.Metrics["margin"]}, []float64{20, 4})
}

func TestALogThatIsCutShortEndsWithAnError(t *testing.T) {
	h, _ := start(t, "sum")
	c := h.admin("offers")
	must(c.Import(t.Context(), outcomes("ann", "bob")))
	h.inject(loseRequest, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		first, _ := whole.Body.ReadBytes('\n')
		_, _ = w.Write(first)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	var got []any
	for line, err := range c.Log(t.Context(), client.Part{}) {
		got = append(got, line.Unit, errors.Is(err, client.ErrUnavailable))
	}
	equal(t, "what is yielded", got, []any{"ann", false, "", true})
}

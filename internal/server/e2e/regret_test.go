package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// A shop gets a block of visitors a minute. Orders are reported in the next
// minute, newest first, and nobody reports those who buy nothing. Windows close
// as the minute after that begins, which is when the library is told too.
const (
	regretRounds = 2500
	regretSeeds  = 2
	block        = 50
)

func TestRegretOverHTTPIsNearTheLibrarys(t *testing.T) {
	t.Parallel()
	var served, library, uniform float64
	for seed := uint64(1); seed <= regretSeeds; seed++ {
		rows := shopRows(t, seed)
		served += regretOverHTTP(t, seed, rows)
		library += regretOfLibrary(t, seed, rows)
		for _, row := range rows {
			for action := range row.Actions {
				uniform += regretOf(row, action) / float64(len(row.Actions))
			}
		}
	}
	t.Logf("regret is %.0f over HTTP, %.0f in the library and %.0f for uniform play: a ratio of %.3f", served, library, uniform, served/library)
	if served > 1.25*library || served > 0.8*uniform {
		t.Fail()
	}
}

func shopRows(t *testing.T, seed uint64) []logs.Row {
	scenario, _ := sim.FindScenario("revenue")
	source := scenario.Open(seed)
	rows := make([]logs.Row, regretRounds)
	for i := range rows {
		var err error
		if rows[i], err = source.Next(); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

func regretOf(row logs.Row, action int) float64 { return slices.Max(row.Means) - row.Means[action] }

func regretOfLibrary(t *testing.T, seed uint64, rows []logs.Row) (regret float64) {
	bandit, err := ballast.NewWithOptions(ballast.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	var outcomes []ballast.Outcome
	for i, row := range rows {
		if i%block == 0 && i >= 2*block {
			for _, outcome := range outcomes[i-2*block : i-block] {
				if err := bandit.Learn(outcome); err != nil {
					t.Fatal(err)
				}
			}
		}
		d, err := bandit.Decide(row.Context, row.Actions)
		if err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, d.Outcome(row.Rewards[d.Index]))
		regret += regretOf(row, d.Index)
	}
	return regret
}

func regretOverHTTP(t *testing.T, seed uint64, rows []logs.Row) (regret float64) {
	var round atomic.Int64
	svc, err := service.Start(t.Context(), storetest.Open(t, storetest.SQLite(t)), service.Options{
		Seed: seed, Poll: 5 * time.Millisecond,
		Now: func() time.Time { i := round.Load(); return time.Unix(1e9+60*(i/block), 1000*(i%block)) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer svc.Close()
	listener := httptest.NewServer(server.New(svc, server.Options{}))
	defer listener.Close()
	api := api{t, listener.URL}
	api.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"90s"}`, nil)

	earned := make([]float64, len(rows))
	for i, row := range rows {
		round.Store(int64(i))
		if i%block == 0 && i >= block {
			await(t, "windows to close", func() bool { return api.status().Learned == int64(i-block) })
			for j := i - 1; j >= i-block; j-- {
				if earned[j] != 0 {
					api.must(http.MethodPost, fmt.Sprint(shop, "/decisions/", j, "/rewards"), fmt.Sprintf(`{"value":%v}`, earned[j]), nil)
				}
			}
		}
		request, err := json.Marshal(map[string]any{"id": fmt.Sprint(i), "context": row.Context.Map(), "actions": row.Actions})
		if err != nil {
			t.Fatal(err)
		}
		var d service.Decision
		api.must(http.MethodPost, shop+"/decisions", string(request), &d)
		earned[i] = row.Rewards[d.Index]
		regret += regretOf(row, d.Index)
	}
	if status := api.status(); status.Defaulted < 2*status.Rewards || status.Late > 0 {
		t.Errorf("most rewards should be zeros, and none late: %+v", status)
	}
	return regret
}
